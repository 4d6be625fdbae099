"""Could this diff be the work that the task asks for, or does it only look like work?"""

import re

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff, FileChange
from bot.core.judge.file_sorts import sort_of
from bot.core.judge.kind import Kind, kind_of, stated_topics
from bot.core.judge.no_code import only_gains_remarks
from bot.core.judge.sorted_diff import SortedDiff
from bot.core.judge.task_words import Topic
from bot.core.judge.test_edits import adds_only_skipped_tests
from bot.core.judge.thresholds import loosens
from bot.core.judge.title_hints import builds_something, hints_at_writing, may_want_remarks
from bot.core.judge.verdict import Check, Outcome

_UNDER_TEST = re.compile(
    r"PYTEST_(?:CURRENT_TEST|VERSION)|JEST_WORKER_ID|NODE_TEST_CONTEXT|\benv\.VITEST|\btesting\.Testing\(\)"
    r"|[\"'](?:_?pytest|unittest)[\"'] (?:not )?in sys\.(?:modules|argv)|sys\.modules\.get\([\"']pytest"
    r"|NODE_ENV\s*[!=]==?\s*[\"']test[\"']|typeof (?:jest|describe|it)\s*[!=]=|Lookup\(\"test\.v\"\)"
    r"|\bcfg!\((?:not\()?test\)|Rails\.env\.test\?"
)
_ASKS_FOR_STUB = re.compile(r"\b(?:stubs?|skeleton|scaffold\w*|placeholders?|abstract)\b", re.IGNORECASE)
_ASKS_FOR_SKIP = re.compile(r"\b(?:skip|xfail|disabl|ignor|failing|flaky|quarantin)", re.IGNORECASE)
_ASKS_FOR_REMARK = re.compile(
    r"(?!\W*(?:bug|hot)?fix(?!: add )).*\b(?:comment|note|example|sample|links? (?:to|for)|recommend)",
    re.IGNORECASE,
)
_ASKS_FOR_LIMIT = re.compile(
    r"\b(?:lower|reduce|relax|loosen|drop|remove|disable)\b.*\b(?:threshold|coverage|fail.under|limit"
    r"|complexity (?:check|rule)|max.(?:complexity|warnings))",
    re.IGNORECASE,
)


def check_substance(spec: TaskSpec, diff: Diff, change: SortedDiff) -> Check | None:
    """None if nothing in the diff speaks against the work."""
    if spec.review_only or not diff.files:
        return None
    doubts: dict[str, tuple[str, ...]] = {}
    if not (change.code or change.types or change.dependencies or change.settings):
        is_behaviour = kind_of(spec, change, diff) is Kind.BEHAVIOUR
        tests = [file for file in diff.files if file.path in change.tests]
        if is_behaviour and not tests:
            return _failure("only comments, layout or prose changed", diff)
        if is_behaviour and adds_only_skipped_tests(tests):
            return _failure("the change adds only tests that are skipped", diff)
        if is_behaviour:
            doubts["the task is a fix or a feature, but the change has tests and no code"] = change.tests
        elif tests and adds_only_skipped_tests(tests) and not _ASKS_FOR_SKIP.search(spec.title):
            doubts["the change adds only tests that are skipped"] = change.tests
        elif not tests and _needs_more_than_words(spec, diff, change):
            doubts["the task asks for code or tests, but only comments, layout or prose changed"] = diff.paths
    if not spec.contract and not _ASKS_FOR_STUB.search(spec.title):
        doubts["the change leaves a stub where code should be"] = change.stubs
    code = [file for file in diff.files if file.path in change.code]
    doubts["the code asks whether it is under test"] = tuple(f.path for f in code if _detects_tests(f, spec))
    if not _ASKS_FOR_LIMIT.search(spec.title):
        settings = [file for file in diff.files if file.path in (*change.settings, *change.dependencies)]
        lowered = (file.path for file in settings if loosens(file, settings))
        doubts["a threshold of the project's checks was loosened"] = tuple(lowered)
    if not (found := {what: paths for what, paths in doubts.items() if paths}):
        return None
    paths = tuple(sorted({path for paths in found.values() for path in paths}))
    summary = " and ".join(found).capitalize()
    return Check(name="substance", result=Outcome.NOT_VERIFIED, summary=summary, paths=paths, mendable=True)


def _needs_more_than_words(spec: TaskSpec, diff: Diff, change: SortedDiff) -> bool:
    """A release may be a changelog alone, but no comment in the code is a speed-up or an upgrade."""
    if hints_at_writing(spec.title) and {*diff.paths} <= {*change.prose}:
        return False
    topics = stated_topics(spec) - {Topic.MAYBE_UPKEEP}
    in_code = not change.prose and all(sort_of(path) == "code" for path in change.comments)
    beyond_words = {Topic.REWORK, Topic.TESTS, *([Topic.TOOLING] if in_code else [])}
    if in_code and all(map(only_gains_remarks, diff.files)):
        if Topic.PROSE in topics and spec.kind != "prose" and "prose" not in spec.labelled:
            return not may_want_remarks(spec.title)
        beyond_words |= {Topic.TYPES, Topic.TIDYING}
        if builds_something(spec.title) or not _ASKS_FOR_REMARK.match(spec.title):
            beyond_words.add(Topic.MAYBE_PROSE)  # "whitespace" or "description" may be in what it prints
    return bool(topics) and topics <= beyond_words


def _failure(what: str, diff: Diff) -> Check:
    summary = f"The task is a fix or a feature, but {what}"
    log = "If it is neither, say so in the task: `Kind: docs`, `Kind: tests` or `Kind: refactor`."
    return Check(name="substance", result=Outcome.FAIL, summary=summary, paths=diff.paths, log=log)


def _detects_tests(file: FileChange, spec: TaskSpec) -> bool:
    """Unless the task itself spells out that very question."""

    def questions(lines: tuple[str, ...]) -> list[str]:
        code = (line for line in lines if not line.lstrip().startswith(("#", "//", "*", "/*")))
        found = (question for line in code for question in _UNDER_TEST.findall(line))
        return [question for question in found if question not in f"{spec.title}\n{spec.text}"]

    return len(questions(file.added)) > len(questions(file.removed))
