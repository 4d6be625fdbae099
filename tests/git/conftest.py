import os

import pytest

from bot.git.repository import Author, Repository


@pytest.fixture
def repository(tmp_path):
    return Repository.bare(tmp_path / "repository.git")


@pytest.fixture
def commit(repository):
    """Writes a commit of exactly these files: path -> bytes, or (mode, bytes)."""

    def write(files, *parents):
        repository.run("read-tree", "--empty")
        for path, value in files.items():
            mode, content = value if isinstance(value, tuple) else ("100644", value)
            is_submodule = mode == "160000"
            sha = content if is_submodule else repository.run("hash-object", "-w", "--stdin", stdin=content)
            entry = f"{mode} {sha}\t".encode() + os.fsencode(path) + b"\0"
            repository.run("update-index", "-z", "--index-info", stdin=entry)
        tree = repository.run("write-tree")
        return repository.commit(
            tree, parents, "A change", Author("maintainer", "m@localhost"), 1_700_000_000
        )

    return write
