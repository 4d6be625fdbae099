"""When a change may leave fewer tests: its task asks for that, or they are rewritten, or their code went."""

import re
from collections.abc import Iterator

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff, FileChange
from bot.core.judge.file_sorts import sort_of
from bot.core.judge.kind import stated_topics
from bot.core.judge.task_words import Topic, asks_for_removal, tells_of_fault
from bot.core.judge.test_edits import code_lines, count_assertions, loses_tests, words_in
from bot.core.judge.title_hints import hints_at_tests

_DEFINES = re.compile(
    r"(?:[\w()]+ )*(?:def|class|func(?: \([^)]*\))?|fn|function|struct) (?:self\.)?(\w+)"
    r"|(?:[\w<>\[\]]+ )+(\w+)\([^=;]*\{|(?:const )?(_\w+) *="
)
_ASKS_IN_TEXT = re.compile(
    r"(?im)^[ \t*+\d.-]{0,12}(?:remove|delete|drop|merge|combine)[sd]?\** (?:[\w`-]+ ){0,4}tests?\b"
)
_ASKS_FOR_SKIP = re.compile(r"(?i)\b(?:skip|xfail|disabl|quarantin)")
_SUPERSEDES = re.compile(r"(?i)\b(?:replac|instead of|in favou?r of|minimum (?:\w+ )?version|migrat|switch)")
_TABLE = re.compile(r"parametrize|[pP]arameterized|\.each\b|\.forEach\(|\bsubTest\(|^for\b|#\[case")
_VALUE = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|\b\d[\d.]*""")
_UPKEEP = {Topic.REWORK, Topic.TIDYING, Topic.TOOLING, Topic.MAYBE_UPKEEP}
VALUES_KEPT = 0.8


def may_take_tests(spec: TaskSpec, diff: Diff) -> bool:
    """A revert may bring back longer code, so only other removals must leave less of it."""
    code = [file for file in diff.files if sort_of(file.path) == "code"]
    shrinks = sum(len(file.removed) - len(file.added) for file in code) > 0
    of_tests = not code and (Topic.TESTS in stated_topics(spec) or hints_at_tests(spec.title))
    asked = asks_for_removal(spec.title) or (shrinks and bool(_SUPERSEDES.search(spec.title)))
    if (code and spec.title.lower().startswith("revert")) or ((shrinks or of_tests) and asked):
        return True
    losing = [file for file in diff.files if file.removed and sort_of(file.path) == "tests"]
    return bool(losing) and (
        bool(_ASKS_IN_TEXT.search(spec.text.replace("\xa0", " ")))
        or (of_tests and all(map(_is_rewritten, losing)))
        or _test_what_went(spec, code, losing)
    )


def may_skip_tests(spec: TaskSpec, diff: Diff) -> bool:
    """As "Skip the flaky test" asks. With code beside it, the skip could hide what that code broke."""
    has_code = any(sort_of(path) == "code" for path in diff.paths)
    return not has_code and hints_at_tests(spec.title) and bool(_ASKS_FOR_SKIP.search(spec.title))


def became_a_table(file: FileChange) -> bool:
    """Whether it gained a loop over cases, and kept nearly all the values that it tested."""
    was, now = code_lines(file.removed), code_lines(file.added)
    old, new = _values(was), _values(now)
    gains_loop = sum(map(bool, map(_TABLE.search, now))) > sum(map(bool, map(_TABLE.search, was)))
    return gains_loop and len(old) > 2 and len(old & new) >= VALUES_KEPT * len(old)


def _values(lines: list[str]) -> set[str]:
    """Less the sentences, which are names and messages."""
    return {value for line in set(lines) for value in _VALUE.findall(line) if value.count(" ") < 3}


def _is_rewritten(file: FileChange) -> bool:
    """At least half as many assertions come as go, so it was not emptied."""
    came, went = count_assertions(file.added), count_assertions(file.removed)
    return came > 0 and 2 * came >= went


def _test_what_went(spec: TaskSpec, code: list[FileChange], losing: list[FileChange]) -> bool:
    """Whether each lost test uses a name that the code no longer has, and may well have given up."""
    is_upkeep = bool(stated_topics(spec) & _UPKEEP) and not tells_of_fault(spec.title, spec.text)
    names = {name for file in code for name, is_private in _defined(file) if is_private or is_upkeep}
    names -= {word for file in code for word in words_in(file.added)}
    hunks = [hunk for file in losing for hunk in file.hunks if loses_tests(file, hunk)]
    return bool(hunks) and all(not names.isdisjoint(words_in(hunk.removed)) for hunk in hunks)


def _defined(file: FileChange) -> Iterator[tuple[str, bool]]:
    """The names that its removed lines define, and whether each was for the project's own use."""
    for line in set(code_lines(file.removed)):
        if found := _DEFINES.match(line):
            name = found[found.lastindex or 0]
            if file.path.endswith((".java", ".rs")):
                yield name, not line.startswith(("pub ", "public ", "protected "))
            else:
                yield name, bool(re.match(r"[a-z]" if file.path.endswith(".go") else r"_(?!_)", name))
