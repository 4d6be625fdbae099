"""Reading many files at once, and building a tree from parts of two, with no checkout."""

import subprocess
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.git.repository import Repository

MAX_READ_BYTES = 2**20


def read_files(repository: Repository, commit: str, paths: Iterable[str]) -> dict[str, bytes]:
    """Leaves out what is not a file, and files too large to be settings or prose."""
    wanted = set(paths)
    blobs = {}
    for entry in (
        repository.run("ls-tree", "-z", "-l", commit, "--", *wanted).split("\0")[:-1] if wanted else ()
    ):
        facts, _, path = entry.partition("\t")
        mode, _, sha, size = facts.split()
        if path in wanted and mode.startswith("100") and int(size) <= MAX_READ_BYTES:
            blobs[path] = sha
    if not blobs:
        return {}
    output = BytesIO(repository.output("cat-file", "--batch", stdin="\n".join(blobs.values()).encode()))
    return {path: output.read(int(output.readline().split()[2]) + 1)[:-1] for path in blobs}


def read_start(repository: Repository, commit: str, path: str, most: int) -> bytes | None:
    """A file's first bytes, at no cost for the rest. None if there is no such file."""
    command = repository.command("cat-file", "blob", f"{commit}:{path}")
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=repository.environment()
    ) as git:
        assert git.stdout
        start: bytes = git.stdout.read(most)  # closing the pipe then ends git
    return None if len(start) < most and git.returncode else start


def overlay(repository: Repository, onto: str, source: str, paths: Iterable[str]) -> str:
    """The tree of `onto` with these paths as `source` has them, or without them where it has none."""
    wanted, entries = set(paths), []
    fields = iter(repository.output("diff-tree", "-r", "-z", "--no-renames", onto, source).split(b"\0")[:-1])
    for change, path in zip(fields, fields, strict=True):
        _, mode, _, sha, _ = change.split()
        if path.decode(errors="backslashreplace") in wanted:
            entries.append(b"%s %s\t%s\0" % (mode, sha, path))  # mode 0 removes it
    return _edited(repository, onto, entries)


def with_contents(repository: Repository, onto: str, contents: Mapping[str, bytes]) -> str:
    """The tree of `onto` with these plain files written."""
    blobs = {
        path: repository.run("hash-object", "-w", "--stdin", stdin=text) for path, text in contents.items()
    }
    return _edited(repository, onto, [f"100644 {sha}\t{path}\0".encode() for path, sha in blobs.items()])


def _edited(repository: Repository, onto: str, entries: list[bytes]) -> str:
    with TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": str(Path(folder) / "index")}
        repository.run("read-tree", onto, env=index)
        repository.run("update-index", "-z", "--index-info", stdin=b"".join(entries), env=index)
        return repository.run("write-tree", env=index)
