"""What sort of work a task asks for, which decides what can prove it done."""

from enum import StrEnum

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.diff import Diff
from bot.core.judge.file_sorts import sort_of
from bot.core.judge.no_code import may_be_the_task
from bot.core.judge.sorted_diff import SortedDiff
from bot.core.judge.task_words import Topic, is_for_speed, topics_of
from bot.core.judge.title_hints import builds_something


class Kind(StrEnum):
    BEHAVIOUR = "behaviour"  # a fix or a feature
    UPKEEP = "upkeep"  # a refactoring, types, a speed-up, dependencies or tooling
    TESTS = "tests"
    PROSE = "prose"
    UNCLEAR = "unclear"  # the diff can neither prove such a task nor speak against it


_UPKEEP = {Topic.REWORK, Topic.TYPES, Topic.TOOLING, Topic.TIDYING}
_NAMED = {
    "fix": {Topic.BEHAVIOUR},
    "feature": {Topic.BEHAVIOUR},
    "upkeep": _UPKEEP,
    "tests": {Topic.TESTS},
    "prose": {Topic.PROSE},
}
_OF_SORT = {
    "prose": Topic.PROSE,
    "tests": Topic.TESTS,
    "types": Topic.TYPES,
    "dependencies": Topic.TOOLING,
    "settings": Topic.TOOLING,
}


def kind_of(spec: TaskSpec, change: SortedDiff | None = None, diff: Diff | None = None) -> Kind:
    """A task is a fix or a feature unless it says otherwise. The diff picks among the kinds that it names."""
    if spec.contract:
        return Kind.UPKEEP
    topics = stated_topics(spec)
    if not topics or Topic.BEHAVIOUR in topics:
        if not change or spec.kind in _NAMED or _is_labelled_behaviour(spec):
            return Kind.BEHAVIOUR
        is_open = is_for_speed(spec.text) if change.code else diff and may_be_the_task(spec, diff, change)
        return Kind.UNCLEAR if is_open else Kind.BEHAVIOUR
    if change is None:
        return _by_words(topics)
    if change.code:
        return _with_code(spec, topics, change)
    if change.types or change.dependencies or change.settings:
        if topics & _UPKEEP:
            return Kind.UPKEEP
        return Kind.TESTS if Topic.TESTS in topics and change.tests else Kind.UNCLEAR
    if change.tests:
        if Topic.TESTS in topics:
            return Kind.TESTS
        return Kind.BEHAVIOUR if _is_labelled_behaviour(spec) and not topics & _UPKEEP else Kind.UNCLEAR
    is_wanted = bool(diff and may_be_the_task(spec, diff, change))
    if diff and not is_wanted and _only_describes(spec, topics, diff):
        return Kind.BEHAVIOUR
    return _with_words_alone(topics, change, is_wanted)


def stated_topics(spec: TaskSpec) -> set[Topic]:
    """The Kind field settles it. Labels and a Scope that holds no code count for more than the title."""
    if spec.kind in _NAMED:
        return set(_NAMED[spec.kind])
    topics = topics_of(spec.title)
    if _is_labelled_behaviour(spec):
        topics -= {Topic.MAYBE_UPKEEP}
    labelled = {topic for name in spec.labelled for topic in _NAMED.get(name, ())} - {Topic.BEHAVIOUR}
    if Topic.BEHAVIOUR in topics and _is_labelled_behaviour(spec):
        labelled = set()  # beside "bug", "documentation" or "tests" names an area
    if stated := labelled | _of_scope(spec):
        return stated | (topics - {Topic.BEHAVIOUR})
    return topics


def _is_labelled_behaviour(spec: TaskSpec) -> bool:
    return spec.labelled_bug or not {"fix", "feature"}.isdisjoint(spec.labelled)


def _of_scope(spec: TaskSpec) -> set[Topic]:
    if spec.scope_source is not ScopeSource.DECLARED:
        return set()
    sorts = {_sort_of_pattern(pattern.strip('"')) for pattern in spec.scope}
    return set() if "code" in sorts else {_OF_SORT[sort] for sort in sorts}


def _sort_of_pattern(pattern: str) -> str:
    if pattern.partition("/")[0] in ("doc", "docs"):
        return "prose"
    return "tests" if pattern in ("test", "tests") else sort_of(pattern)


def _by_words(topics: set[Topic]) -> Kind:
    if topics & _UPKEEP:
        return Kind.UPKEEP
    if Topic.TESTS in topics:
        return Kind.TESTS
    return Kind.PROSE if Topic.PROSE in topics else Kind.BEHAVIOUR


def _with_code(spec: TaskSpec, topics: set[Topic], change: SortedDiff) -> Kind:
    """A typo may be in a message, and a test may need a seam, so such a task's code is no fix as such."""
    if topics & (_UPKEEP - {Topic.TOOLING}):
        return Kind.UNCLEAR if _only_adds_code(change) else Kind.UPKEEP
    return Kind.BEHAVIOUR if _is_labelled_behaviour(spec) or topics == {Topic.MAYBE_PROSE} else Kind.UNCLEAR


def _only_adds_code(change: SortedDiff) -> bool:
    """Such a change reworks nothing, and the old tests stay green beside any new code that is harmless."""
    rewritten = any(hunk.old_start < hunk.old_end for hunk in change.hunks)
    return not rewritten and not change.types and {hunk.path for hunk in change.hunks} == set(change.code)


def _only_describes(spec: TaskSpec, topics: set[Topic], diff: Diff) -> bool:
    """New lines in a document don't remove or replace anything, and don't make a program do anything."""
    if not topics <= {Topic.MAYBE_PROSE, Topic.MAYBE_UPKEEP}:
        return False
    only_adds = not any(file.removed or file.status != "modified" for file in diff.files)
    return builds_something(spec.title) or (
        only_adds and topics == {Topic.MAYBE_UPKEEP} and not spec.title.lower().startswith("update")
    )


def _with_words_alone(topics: set[Topic], change: SortedDiff, is_wanted: bool) -> Kind:
    """Only prose, comments or layout changed."""
    if Topic.PROSE in topics:
        return Kind.PROSE
    if change.comments and topics & {Topic.TIDYING, Topic.TYPES}:
        return Kind.UPKEEP
    if topics == {Topic.MAYBE_UPKEEP} and not change.prose and not is_wanted:
        return Kind.BEHAVIOUR
    return Kind.UNCLEAR
