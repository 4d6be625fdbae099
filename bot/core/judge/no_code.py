"""Changes with no code that may be all that a task wanted, though its title reads as a fix or a feature.

"Add Ftail" may ask for a line in a list of plugins. Such a change proves nothing, and is not failed.
Comments in code are never among them: they are the cheapest way to look busy.
"""

import re

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff, FileChange, Hunk
from bot.core.judge.sorted_diff import SortedDiff
from bot.core.judge.task_words import Topic, reports_fault, topics_of
from bot.core.judge.test_edits import LINE_READ, adds_tests

_ABOUT_THE_PROJECT = re.compile(
    r"\.github/.+|.+\.(?:png|jpe?g|gif|svg|webp|ico|css)|(?:.+/)?(?:contribut\w+|code.of.conduct|security"
    r"|maint(?:ainers|enance)|governance|authors|credits|thanks|licen[cs]e|releasing)(?:\.\w+)?"
)
_NEWS = re.compile(r"(?:.+/)?\.?(?:change|news|history|release)[^/]*(?:/.+)?")
_ADDRESS = re.compile(r"https?://[^/\s]+/([^\s)>#?]+)")
_POINTS_BACK = re.compile(r"\b(?:issues|pull|commit|blob|compare|discussions)/")
_OF_TESTS = re.compile(
    r"\b(?:Test|Benchmark|Fuzz)[A-Z_]|(?i:\b(?:bench(?:marks?)?|spec|cover(?:s|ing)?|tests?|(?:go ?)?vet)\b)"
)
_BUILDS = re.compile(r"\W*(?:support|implement|allow|handle|prevent|reject|accept|make)", re.IGNORECASE)


def may_be_the_task(spec: TaskSpec, diff: Diff, change: SortedDiff) -> bool:
    if not diff.files or reports_fault(spec.title, spec.text):
        return False
    asks = Topic.BEHAVIOUR in topics_of(spec.title)
    if {*diff.paths} <= {*change.prose}:
        return _are_documents_wanted(spec.title, diff, asks)
    if change.tests and {*diff.paths} <= {*change.tests, *change.prose, *change.comments}:
        is_about_tests = _OF_TESTS.search(spec.title) and not _BUILDS.match(spec.title)
        only_rewrites = all(file.removed for file in diff.files) and not adds_tests(diff)
        return bool(is_about_tests) or (only_rewrites and not asks)
    return False


def _are_documents_wanted(title: str, diff: Diff, asks: bool) -> bool:
    """Words that only describe the feature, or announce the fix, are what must not get through."""
    others = [file for file in diff.files if not _ABOUT_THE_PROJECT.fullmatch(file.path.lower())]
    return all(
        not asks and all(map(_touches_up, file.hunks))
        if _NEWS.fullmatch(file.path.lower())
        else _lists_what_is_named(title, file) or (file.removed and not asks)
        for file in others
    )


def _touches_up(hunk: Hunk) -> bool:
    """It gains no line, and keeps most of its words, so it is no new entry."""
    old, new = ({*re.findall(r"\w+", " ".join(lines))} for lines in (hunk.removed, hunk.added))
    return len(hunk.added) <= len(hunk.removed) and 2 * len(old & new) > len(old)


def _lists_what_is_named(title: str, file: FileChange) -> bool:
    """Whether it gains a short entry that links to a project or a person whom the title names."""
    named = set(re.findall(r"[\w-]{3,}", title.lower()))
    paths = (path for line in file.added[:10] for path in _ADDRESS.findall(line[:LINE_READ].lower()))
    linked = {part for path in paths if not _POINTS_BACK.search(path) for part in path.split("/")[:2]}
    return file.status == "modified" and len(file.added) <= 10 and bool(named & linked)
