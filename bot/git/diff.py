"""The whole diff between two commits, read with no quoting and no API cap."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from bot.core.diff import Diff, FileChange, Hunk
from bot.core.errors import CrewError
from bot.core.following.snapshots import is_snapshot, only_gains_entries
from bot.git.repository import GitError, Repository
from bot.git.trees import read_files

MAX_PATCH_BYTES = 64 * 2**20
MAX_PATCH_LINES = 5_000_000
_NO_NEWLINE = re.compile(r"\n\\.*")
MAX_SNAPSHOT_FILES = 100  # any more count as rewritten
_STATUS: dict[str, Literal["added", "deleted", "renamed"]] = {"A": "added", "D": "deleted", "R": "renamed"}
# --text, because a NUL byte or a .gitattributes line must not hide a file's lines from the judge.
_FLAGS = ("-r", "-M", "--raw", "-z", "--patch", "-U0", "--text", "--no-ext-diff", "--ignore-submodules=none")


class DiffTooLarge(CrewError):
    def __init__(self) -> None:
        limits = f"{MAX_PATCH_BYTES // 2**20} MB or {MAX_PATCH_LINES:,} lines"
        super().__init__(f"the diff is over {limits}, more than crew will judge")


def read_diff(repository: Repository, old: str, new: str) -> Diff:
    # git holds a file several times over before it prints a line of it.
    if abs(_growth(repository, old, new)) > MAX_PATCH_BYTES:
        raise DiffTooLarge
    listing, _, patch = _patch(repository, old, new).partition("\0\0")
    fields, sections = iter(listing.split("\0") if listing else ()), _sections(patch)
    files = []
    for entry in fields:
        _, mode, _, _, status = entry.split()
        renamed_from = next(fields) if status[0] == "R" else None
        # git prints a change of type, such as file to symlink, as a deletion and an addition.
        hunks = next(sections) + (next(sections) if status == "T" else ())
        kind: Literal["added", "deleted", "renamed", "modified"] = _STATUS.get(status[0], "modified")
        files.append(FileChange(next(fields), kind, renamed_from, hunks, mode))
    return Diff(tuple(_with_entries_compared(repository, old, new, files)))


def _with_entries_compared(
    repository: Repository, old: str, new: str, files: list[FileChange]
) -> Iterator[FileChange]:
    edited = [file.path for file in files if file.status == "modified" and is_snapshot(file.path)]
    before, after = (read_files(repository, side, edited[:MAX_SNAPSHOT_FILES]) for side in (old, new))
    for file in files:
        gains = file.path in before and only_gains_entries(before[file.path], after.get(file.path, b""))
        yield replace(file, only_gains_entries=True) if gains else file


def _growth(repository: Repository, old: str, new: str) -> int:
    """How many more bytes the changed files hold, without reading any. No patch is smaller than that."""
    listing = repository.output("diff-tree", "-r", "-z", "--no-renames", "--end-of-options", old, new)
    entries = (entry[1:].split() for entry in listing.split(b"\0")[:-1:2])
    sides = (side for was, now, before, after, _ in entries for side in ((-1, was, before), (1, now, after)))
    files = [(sign, blob) for sign, mode, blob in sides if mode.startswith(b"100")]
    blobs = b"\n".join(blob for _, blob in files)
    sizes = repository.output("cat-file", "--batch-check=%(objectsize)", stdin=blobs).splitlines()
    # A missing object has no size, and reading the patch then says so.
    return sum(sign * int(size) for (sign, _), size in zip(files, sizes, strict=True) if size.isdigit())


def _patch(repository: Repository, old: str, new: str) -> str:
    command = repository.command("diff-tree", *_FLAGS, "--end-of-options", old, new)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=repository.environment()
    ) as git:
        assert git.stdout and git.stderr
        output = git.stdout.read(MAX_PATCH_BYTES + 1)
        if len(output) > MAX_PATCH_BYTES or output.count(b"\n") > MAX_PATCH_LINES:
            git.kill()
            raise DiffTooLarge
        if git.wait():
            raise GitError(f"git diff failed: {git.stderr.read().decode(errors='replace').strip()}")
    return output.decode(errors="backslashreplace")


def _sections(patch: str) -> Iterator[tuple[Hunk, ...]]:
    """Each file's hunks. Inside a hunk every line has a prefix, so none can pose as a header."""
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        yield tuple(_hunk(text) for text in section.split("\n@@")[1:])


def _hunk(text: str) -> Hunk:
    """With no context, all removed lines come before all added ones."""
    added = _NO_NEWLINE.sub("", text).removesuffix("\n").split("\n+")
    removed = added.pop(0).split("\n-")
    header = removed.pop(0)
    old, new = (int(span[1:].partition(",")[0]) for span in header.split()[:2])
    # git names a side's first line, or the line before it if the side is empty.
    return Hunk(tuple(added), tuple(removed), start=new - bool(added), old_start=old - bool(removed))
