"""Reading the work out of a checkout.

The agent controls the checkout's `.git`, whose config can run programs and whose index can hide files.
So each reading uses a new git directory, and sees the checkout as plain files.
"""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot.core.errors import CrewError
from bot.core.protocol import MAX_BUNDLE_BYTES
from bot.git.repository import Author, Repository
from bot.runner.folders import scratch

AUTHOR = Author("crew", "crew@localhost")
CACHES = (
    *("__pycache__/", "*.pyc", "*.egg-info/", ".venv/", ".tox/", ".nox/", ".hypothesis/"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage"),
    *("node_modules/", ".eslintcache", ".nyc_output/", ".gradle/", ".DS_Store"),
)


class UnusableWork(CrewError):
    """What the agent left can't be sent back."""


@dataclass(frozen=True)
class Baseline:
    """How the checkout differed from its commit before the agent started."""

    untracked: frozenset[bytes] = frozenset()
    altered: dict[bytes, bytes | None] = field(default_factory=dict)  # a tracked path's fingerprint


@dataclass(frozen=True)
class Work:
    bundle: bytes | None = None
    note: str = ""


@dataclass(frozen=True)
class Snapshots:
    checkout: Path
    cache: Repository
    commit: str

    def baseline(self) -> Baseline:
        with self._reading() as reading:
            altered = {path: self._fingerprint(path) for path in reading.altered()}
            return Baseline(frozenset(reading.untracked()), altered)

    def work(self, baseline: Baseline) -> Work:
        """All that changed since the baseline, as one commit on top of the order's."""
        with self._reading() as reading:
            altered = {
                path: status
                for path, status in reading.altered().items()
                if path not in baseline.altered or baseline.altered[path] != self._fingerprint(path)
            }
            reading.update([path for path in altered if altered[path] == b"D"], "--force-remove")
            new = set(reading.untracked()) - baseline.untracked
            nested = {path for path in new if path.endswith(b"/")}
            changed = {path for path in altered if altered[path] != b"D"}
            reading.update(sorted(changed | new - nested), "--add", "--replace")
            return Work(self._bundle(reading.store), _left_out(nested))

    def _bundle(self, store: Repository) -> bytes | None:
        tree = store.run("write-tree")
        if tree == store.resolve(self.commit, "tree"):
            return None
        file = store.path / "work.bundle"
        commit = store.commit(tree, [self.commit], "The job's work", AUTHOR, time.time())
        store.write_bundle(file, commit, [self.commit])
        if (size := file.stat().st_size) > MAX_BUNDLE_BYTES:
            raise UnusableWork(
                f"The work packs to {size / 2**20:.0f} MB, over the limit of {MAX_BUNDLE_BYTES // 2**20} MB, "
                "so none of it was kept. List build output and other large files in .gitignore."
            )
        return file.read_bytes()

    @contextmanager
    def _reading(self) -> Iterator["_Reading"]:
        if self.checkout.is_symlink() or not self.checkout.is_dir():
            raise UnusableWork("The checkout was deleted or replaced, so there is no work to keep.")
        with scratch(self.checkout.parent) as folder:
            store = Repository.bare(folder)
            (folder / "objects/info/alternates").write_bytes(bytes(self.cache.path / "objects"))
            store.run("read-tree", self.commit)
            yield _Reading(store, self.checkout)

    def _fingerprint(self, path: bytes) -> bytes | None:
        file = self.checkout / os.fsdecode(path)
        if file.is_symlink():
            return bytes(file.readlink())
        if not file.is_file():
            return None
        with file.open("rb") as content:
            return b"%o " % file.stat().st_mode + hashlib.file_digest(content, "sha256").digest()


@dataclass(frozen=True)
class _Reading:
    """Plumbing only: `git add` and `git status` would run git inside a submodule, under its config."""

    store: Repository
    checkout: Path

    def altered(self) -> dict[bytes, bytes]:
        """The status letter of each tracked path that differs."""
        self._git("update-index", "-q", "--ignore-submodules", "--refresh")
        fields = self._git("diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
        return dict(zip(fields[1::2], fields[::2], strict=True))

    def untracked(self) -> list[bytes]:
        excludes = (f"--exclude={pattern}" for pattern in CACHES)
        return self._git("ls-files", "-z", "--others", "--exclude-per-directory=.gitignore", *excludes)

    def update(self, paths: Iterable[bytes], *flags: str) -> None:
        self._git("update-index", *flags, "-z", "--stdin", stdin=b"".join(path + b"\0" for path in paths))

    def _git(self, *arguments: str, stdin: bytes = b"") -> list[bytes]:
        env = {"GIT_DIR": str(self.store.path), "GIT_WORK_TREE": str(self.checkout)}
        return Repository(self.checkout).output(*arguments, stdin=stdin, env=env).split(b"\0")[:-1]


def _left_out(nested: set[bytes]) -> str:
    names = b", ".join(sorted(nested)[:10]).decode(errors="replace")
    return f"Left out, as each is a git repository of its own: {names}" if nested else ""
