"""Tests that are named after their row in a table of cases, so that editing the table renames them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.core.diff import Diff
from bot.core.judge.test_edits import LINE_READ, defines_test
from bot.core.results.model import SEPARATOR, place_of

_STRING = re.compile(r"""(["'`])([^"'`]+)\1""")
_PATTERN = re.compile(r"[\s(\[](/)((?:\\.|\[[^]]*]|[^\\/\[])++)/")
_COMPUTED_NAME = re.compile(
    r"""\s*(?:it|test)\((?:`[^`$]*\$\{|[\w.]+[(,]|["'][^"']*["'] ?\+)|.*\)\(["'`][^"'`]*[$%]"""
)


@dataclass(frozen=True)
class Rows:
    """One side of the hunks that replace lines with others."""

    values: set[tuple[str, str]] = field(default_factory=set)  # a file, and a string on such a line
    renamed: set[str] = field(default_factory=set)  # the files in which the line that makes the names changed

    def table_of(self, id: str) -> str | None:
        """The test's group, if the diff rewrote what its name is made of."""
        (group, _, name), path = id.rpartition(SEPARATOR), place_of(id)
        parts = {name, *name.split(), *_strings([name])}
        return group if path in self.renamed or any((path, part) in self.values for part in parts) else None


def rewritten_rows(diff: Diff) -> tuple[Rows, Rows]:
    """As they were and as they are. A row that was only deleted, or only added, is in neither."""
    old, new = Rows(), Rows()
    for file in diff.files:
        for hunk in (hunk for hunk in file.hunks if hunk.removed and hunk.added):
            if _computes_a_name(hunk.removed) and _computes_a_name(hunk.added):
                old.renamed.add(file.path)
                new.renamed.add(file.path)
            elif not defines_test((*hunk.removed, *hunk.added)):
                old.values.update((file.path, text) for text in _strings(hunk.removed))
                new.values.update((file.path, text) for text in _strings(hunk.added))
    return old, new


def _computes_a_name(lines: Iterable[str]) -> bool:
    return any(_COMPUTED_NAME.match(line[:LINE_READ]) for line in lines)


def _strings(lines: Iterable[str]) -> set[str]:
    cut = [line[:LINE_READ] for line in lines]
    return {text for line in cut for sign in (_STRING, _PATTERN) for _, text in sign.findall(line)}


def moved_values(diff: Diff) -> set[str]:
    """The strings that left one line and came to another, as when a case moves to another test's table."""
    old = _strings(line for file in diff.files for line in file.removed)
    return old & _strings(line for file in diff.files for line in file.added)


def case_among(values: set[str], id: str) -> str | None:
    """The value that pytest names a case after, if it is one of these. Its other values follow a hyphen."""
    case = id.removesuffix("]").partition("[")[2][:LINE_READ]
    ends = (len(case), *(end for end in reversed(range(len(case))) if case[end] == "-"))
    return next((case[:end] for end in ends if case[:end] in values), None)
