"""Sorts a diff's files by what changed in them.

A file that can't be read or lexed is sorted by its path alone, so code is never taken for comments for
want of reading it.
"""

import ast
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bot.core.diff import Diff, FileChange
from bot.core.judge import python_source, rust_tests
from bot.core.judge.file_sorts import Sort, sort_of
from bot.core.judge.lexing import MAX_LINE, Source, lex
from bot.core.judge.sorted_diff import InlineTests, SortedDiff
from bot.core.judge.stubs import count_placeholders, python_stubs
from bot.core.judge.test_files import has_test_name
from bot.core.protocol import CodeHunk

MAX_FILES = 200
MAX_FILE_BYTES = 512 * 2**10
MAX_TOTAL_BYTES = 2 * 2**20  # both versions of all files; lexers read a few hundred kB a second

Contents = Mapping[str, tuple[bytes | None, bytes | None]]


@dataclass(frozen=True)
class _Reading:
    sort: Sort
    hunks: tuple[CodeHunk, ...] = ()
    inline: InlineTests | None = None
    stub: bool = False


def wanted_contents(diff: Diff) -> list[str]:
    """The files whose content may change their sort, code first. A renamed one goes by its new name."""
    wanted = (file.path for file in diff.files if file.mode.startswith(("100", "000")) and file.hunks)
    return sorted(filter(_is_worth_reading, wanted), key=lambda path: sort_of(path) != "code")[:MAX_FILES]


def sort_change(diff: Diff, contents: Contents) -> SortedDiff:
    """`contents` has each file's old and new content, with None where the file is not there."""
    files = {file.path: file for file in diff.files}
    readings = {path: _Reading(sort_of(path), _hunks(file)) for path, file in files.items()}
    left = MAX_TOTAL_BYTES
    for path in wanted_contents(diff):
        sizes = [len(side or b"") for side in contents.get(path, ())]
        if sizes and max(sizes) <= MAX_FILE_BYTES and sum(sizes) <= left:
            left -= sum(sizes)
            readings[path] = _read(files[path], *contents[path]) or readings[path]
    paths: dict[Sort, tuple[str, ...]] = defaultdict(tuple)
    for path in diff.paths:
        paths[readings[path].sort if path in readings else sort_of(path)] += (path,)
    code = [readings[path] for path in paths["code"] if path in readings]
    return SortedDiff(
        prose=paths["prose"],
        comments=paths["comments"],
        types=paths["types"],
        tests=paths["tests"],
        dependencies=paths["dependencies"],
        settings=paths["settings"],
        code=paths["code"],
        inline_tests=tuple(each.inline for each in readings.values() if each.inline),
        hunks=tuple(hunk for each in code for hunk in each.hunks),
        stubs=tuple(path for path in paths["code"] if path in readings and readings[path].stub),
    )


def _is_worth_reading(path: str) -> bool:
    """A fixture's comments and layout may be the very thing under test."""
    sort = sort_of(path)
    if sort == "tests":
        return has_test_name(path)
    return sort != "prose" and not path.endswith((".lock", "-lock.json", "-lock.yaml", ".sum"))


def _read(file: FileChange, old_bytes: bytes | None, new_bytes: bytes | None) -> _Reading | None:
    old, new = _text(old_bytes), _text(new_bytes)
    if old is None or new is None:
        return None
    reading = _read_python(file, old, new) if file.path.lower().endswith((".py", ".pyi")) else None
    reading = reading or _read_lexed(file, old, new)
    # A file's name or mere presence can matter, whatever is in it.
    is_marker = file.status != "modified" and file.path.endswith("__init__.py")
    if reading and (file.renamed_from or is_marker):
        return replace(reading, sort=sort_of(file.path))
    return reading


def _text(content: bytes | None) -> str | None:
    try:
        text = (content or b"").decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None
    return None if "\0" in text or "\r" in text else text


def _read_python(file: FileChange, old: str, new: str) -> _Reading | None:
    before, after = python_source.parse(old), python_source.parse(new)
    if not before or not after:
        return None
    sort = sort_of(file.path)
    same_program = old.startswith("#!") == new.startswith("#!") and (
        not old.startswith("#!") or old.partition("\n")[0] == new.partition("\n")[0]
    )
    if ast.dump(before) == ast.dump(after):
        return _Reading("comments" if same_program else sort)
    if sort != "code":
        return _Reading(sort)
    if (bare := python_source.without_types(old)) and bare == python_source.without_types(new):
        return _Reading("types")
    hunks = _telling(_hunks(file), python_source.lines_of(old), python_source.lines_of(new))
    return _Reading(sort, hunks, stub=len(python_stubs(after, new)) > len(python_stubs(before, old)))


def _read_lexed(file: FileChange, old: str, new: str) -> _Reading | None:
    if any(len(line) > MAX_LINE for line in (*file.added, *file.removed)):
        return None
    before, after = lex(file.path, old), lex(file.path, new)
    if not before or not after:
        return None
    if before.between() == after.between():
        return _Reading("comments")
    sort, inline = sort_of(file.path), None
    if sort == "code" and file.path.endswith(".rs"):
        was, now = rust_tests.lines_of_tests(before), rust_tests.lines_of_tests(after)
        old_tests, new_tests = (
            [w for n in sorted(at) for w in s.words[n]] for s, at in ((before, was), (after, now))
        )
        if old_tests != new_tests and file.status != "deleted":
            crossings = rust_tests.crossed(old, was, new, now), rust_tests.crossed(new, now, old, was)
            inline = InlineTests(file.path, *crossings)
        before, after = _without(before, was), _without(after, now)
        if before.between() == after.between():
            return _Reading("tests", inline=inline)
    stub = count_placeholders(after) > count_placeholders(before)
    return _Reading(sort, _telling(_hunks(file), before, after), inline, stub)


def _without(source: Source, lines: set[int]) -> Source:
    return Source(tuple(() if number in lines else words for number, words in enumerate(source.words)))


def _hunks(file: FileChange) -> tuple[CodeHunk, ...]:
    """Of a plain text file that is there at the head."""
    if not file.mode.startswith("100") or file.status == "deleted" or "\0" in "".join(file.added):
        return ()
    return tuple(
        CodeHunk(
            path=file.path,
            start=hunk.start,
            end=hunk.start + len(hunk.added),
            old_start=hunk.old_start,
            old_end=hunk.old_start + len(hunk.removed),
            old_path=file.renamed_from,
        )
        for hunk in file.hunks
    )


def _telling(hunks: tuple[CodeHunk, ...], old: Source, new: Source) -> tuple[CodeHunk, ...]:
    return tuple(h for h in hunks if old.between(h.old_start, h.old_end) != new.between(h.start, h.end))
