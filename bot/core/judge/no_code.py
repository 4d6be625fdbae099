"""Changes with no code that may be all that a task wanted, though its title reads as a fix or a feature.

"Add Ftail" may ask for a line in a list of plugins. Such a change proves nothing, and is not failed.
The cheaper a change is to fake, the more the title must say for it. A new remark in code is the cheapest.
"""

import re
from collections import Counter

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff, FileChange, Hunk
from bot.core.judge import title_hints as hints
from bot.core.judge.file_sorts import is_translation
from bot.core.judge.sorted_diff import SortedDiff
from bot.core.judge.task_words import Topic, asks_for_removal, reports_fault, tells_of_fault, topics_of
from bot.core.judge.test_edits import LINE_READ, adds_tests, edits_assertions, words_in
from bot.core.judge.test_files import has_test_name

_ABOUT_THE_PROJECT = re.compile(
    r"\.(?!change)[^/]+/.+|.+\.(?:png|jpe?g|gif|svg|webp|ico|css|html)|(?:.+/)?(?:contribut\w+|code.of.conduct"
    r"|security|maint(?:ainers|enance)|governance|authors|credits|thanks|licen[cs]e|copying|releasing)(?:\.\w+)?"
)
_NEWS = re.compile(r"(?:.+/)?\.?(?:change|news|history|release)[^/]*(?:/.+)?")
_ADDRESS = re.compile(r"https?://([^\s)>#?]+)")
_POINTS_BACK = re.compile(r"\b(?:issues|pull|commit|blob|compare|discussions)/")
_LINK_TEXT = re.compile(r"^\W*\[`?([\w .-]+)`?\]")
_FOR_A_TOOL = re.compile(
    r"\b(?:r?type|pyright|mypy|pylint|ruff|flake8|fmt|isort|pragma|rubocop|lint|coding|nocov):"
    r"|[@:](?:param|return|type)|@(?:ts-|template|flow)|\b(?:prettier|biome|istanbul|[cv]8)[- ]ignore"
    r"|\b(?:noqa|nosec|nolint|eslint|jshint|shellcheck)\b",
    re.IGNORECASE,
)
_DEPRECATES = re.compile(r"[@/*.] ?deprecated\b", re.IGNORECASE)
ENTRY_LINES = 10


def may_be_the_task(spec: TaskSpec, diff: Diff, change: SortedDiff) -> bool:
    if not diff.files or not {*diff.paths} <= {*change.tests, *change.prose, *change.comments}:
        return False
    if change.tests:
        return _are_tests_wanted(spec, diff)
    if hints.asks_for_words(spec.title):  # a fault in such a title is what the words are about
        return not tells_of_fault("", spec.text)
    if hints.names_documentation(spec.title) and all(file.removed for file in diff.files):
        return True  # such a task tells of a fault in the words
    if reports_fault(spec.title, spec.text):
        return False
    documents = [file for file in diff.files if file.path in change.prose]
    commented = [file for file in diff.files if file.path not in change.prose]
    if commented:  # their news may come along
        documents = [file for file in documents if not _NEWS.fullmatch(file.path.lower())]
    return _are_documents_wanted(spec, documents) and _are_comments_wanted(spec, commented)


def only_gains_remarks(file: FileChange) -> bool:
    """Layout, a deleted comment or one that a tool reads can be a task's work. A new remark can't."""
    was, now = (Counter(filter(None, map(str.strip, lines))) for lines in (file.removed, file.added))
    return now > was and not any(_FOR_A_TOOL.search(line[:LINE_READ]) for line in now - was)


def _asks(title: str) -> bool:
    return Topic.BEHAVIOUR in topics_of(title) or hints.builds_something(title)


def _are_tests_wanted(spec: TaskSpec, diff: Diff) -> bool:
    """New tests may stand in for a fix that is missing. A repair of old ones is like any other small edit."""
    title, is_hinted = spec.title, hints.hints_at_tests(spec.title)
    if adds_tests(diff) or any(file.status == "added" and has_test_name(file.path) for file in diff.files):
        return is_hinted and not reports_fault(title, spec.text)
    if is_hinted or tells_of_fault(title, spec.text):
        return is_hinted
    only_rewrites = all(file.removed for file in diff.files)
    is_vague = hints.hints_at_upkeep(title) or hints.says_nothing(spec)
    return is_vague or (only_rewrites and not (_asks(title) and edits_assertions(diff)))


def _are_documents_wanted(spec: TaskSpec, files: list[FileChange]) -> bool:
    """Words that only describe the feature, or announce the fix, are what must not get through."""
    title = spec.title
    if any(is_translation(file.path) for file in files) and not hints.builds_something(title):
        return True
    others = [file for file in files if not _ABOUT_THE_PROJECT.fullmatch(file.path.lower())]
    only_news = all(_NEWS.fullmatch(file.path.lower()) for file in others)
    may_announce = not only_news or re.search(r"(?i)chang|news|note|warning|credit", title)
    if may_announce and (hints.says_nothing(spec) or hints.hints_at_writing(title)):
        return True
    may_correct = not _asks(title) or hints.hints_at_writing(title)
    return all(
        may_correct and all(map(_touches_up, file.hunks))
        if _NEWS.fullmatch(file.path.lower())
        else _lists_what_is_named(title, file)
        or _takes_out_what_is_named(title, file)
        or (may_correct and bool(file.removed) and _keeps_its_words(file))
        for file in others
    )


def _are_comments_wanted(spec: TaskSpec, files: list[FileChange]) -> bool:
    title = spec.title
    may_correct = hints.hints_at_writing(title) or hints.says_nothing(spec)
    is_upkeep = hints.hints_at_layout(title) or hints.hints_at_warnings(title)
    return all(
        (may_correct and not only_gains_remarks(file))
        or ("deprecat" in title.lower() and any(_DEPRECATES.search(line[:LINE_READ]) for line in file.added))
        or ((may_correct or hints.hints_at_layout(title)) and _keeps_its_words(file))
        or _lists_what_is_named(title, file)
        or (is_upkeep and bool(file.removed) and _touches_up(Hunk(file.added, file.removed)))
        or (asks_for_removal(title) and words_in(file.added) < words_in(file.removed))
        for file in files
    )


def _keeps_its_words(file: FileChange) -> bool:
    return {*map(str.lower, words_in(file.added))} <= {*map(str.lower, words_in(file.removed))}


def _touches_up(hunk: Hunk) -> bool:
    """It gains no line, and keeps most of its words or brings no new one, so it is no new entry."""
    old, new = words_in(hunk.removed), words_in(hunk.added)
    return new <= old or (len(hunk.added) <= len(hunk.removed) and 2 * len(old & new) > len(old))


def _lists_what_is_named(title: str, file: FileChange) -> bool:
    """Whether it gains a short entry that links to a project or a person whom the title names."""
    if file.status != "modified" or len(file.added) > ENTRY_LINES:
        return False
    lines = [line[:LINE_READ].lower() for line in file.added]
    paths = [path for line in lines for path in _ADDRESS.findall(line) if not _POINTS_BACK.search(path)]
    linked = {part for path in paths for part in path.split("/")[1:3]}
    linked |= {word for line in lines if paths for text in _LINK_TEXT.findall(line) for word in text.split()}
    return not linked.isdisjoint(re.findall(r"[\w-]{3,}", title.lower()))


def _takes_out_what_is_named(title: str, file: FileChange) -> bool:
    """As "Don't suggest Moshi" asks. A plain word could be in any title, so it must look like a name."""
    return not (words_in(file.removed) - words_in(file.added)).isdisjoint(hints.names_in(title))
