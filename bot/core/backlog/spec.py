"""A task as its author wrote it."""

from enum import StrEnum

from bot.core.model import Value


class ScopeSource(StrEnum):
    DECLARED = "declared"
    INFERRED = "inferred"
    NONE = "none"


class TaskSpec(Value):
    id: str = "1"
    title: str
    text: str = ""  # Markdown for the work order, with hidden text dropped
    scope: tuple[str, ...] = ()
    scope_source: ScopeSource = ScopeSource.NONE
    shared: tuple[str, ...] = ()
    rewrites: tuple[str, ...] = ()
    priority: int | None = None
    estimate_minutes: float | None = None
    expected_tests: str = ""
    agent: str | None = None
    workflow: str | None = None
    review_only: bool = False
    labelled_bug: bool = False
    base: str | None = None
    problems: tuple[str, ...] = ()  # lines that could not be read, each with its cause; they hold the task
