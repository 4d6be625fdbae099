"""Questions to GitHub."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.core.judge.ci import CiFacts
from bot.core.lifecycle.facts import (
    BranchRules,
    Comment,
    Delivery,
    Inline,
    Issue,
    IssueEvent,
    Pull,
    QueuePlace,
    Review,
)
from bot.core.lifecycle.questions.base import Question


@dataclass(frozen=True)
class ReadyIssues(Question[tuple[Issue, ...]]):
    pass


@dataclass(frozen=True)
class CommentsSince(Question[tuple[Comment, ...]]):
    cursor: float


@dataclass(frozen=True)
class IssueNow(Question[Issue | None]):
    """None if it was deleted or transferred."""

    number: int


@dataclass(frozen=True)
class IssueEvents(Question[tuple[IssueEvent, ...]]):
    number: int


@dataclass(frozen=True)
class SubIssues(Question[tuple[Issue, ...]]):
    number: int


@dataclass(frozen=True)
class BlockedBy(Question[tuple[Issue, ...]]):
    number: int


@dataclass(frozen=True)
class Foreign(Question[Delivery]):
    """An issue or PR in another repository. It is unknown unless this person may read it too."""

    repository: str
    number: int
    reader: str


@dataclass(frozen=True)
class Permissions(Question[Mapping[str, str]]):
    pass


@dataclass(frozen=True)
class PullFiles(Question[tuple[str, ...]]):
    number: int


@dataclass(frozen=True)
class BodyEditedAt(Question[float | None]):
    node_id: str


@dataclass(frozen=True)
class CanWrite(Question[bool]):
    login: str


@dataclass(frozen=True)
class OpenPulls(Question[tuple[Pull, ...]]):
    pass


@dataclass(frozen=True)
class PullNow(Question[Pull]):
    number: int


@dataclass(frozen=True)
class PullInFull(Question[Pull]):
    """Never taken from a list, which is older and lacks the merge state."""

    number: int


@dataclass(frozen=True)
class PullFrom(Question[Pull | None]):
    branch: str


@dataclass(frozen=True)
class Reviews(Question[tuple[Review, ...]]):
    pull: int
    updated_at: float  # the PR's, which a review moves


@dataclass(frozen=True)
class ReviewComments(Question[tuple[tuple[str, str], ...]]):
    """Each with its place, as `path:line`."""

    pull: int
    review: int


@dataclass(frozen=True)
class InlineComments(Question[tuple[Inline, ...]]):
    pull: int
    updated_at: float  # the PR's


@dataclass(frozen=True)
class PutAside(Question[frozenset[int]]):
    """The ids of a PR's inline comments that are hidden, or in a resolved thread."""

    pull: int
    node_id: str


@dataclass(frozen=True)
class PullComments(Question[tuple[Comment, ...]]):
    """Those of its conversation."""

    pull: int


@dataclass(frozen=True)
class Rules(Question[BranchRules]):
    branch: str


@dataclass(frozen=True)
class RequiredChecks(Question[tuple[str, ...]]):
    """As last read, until a sweep's time has passed."""

    branch: str


@dataclass(frozen=True)
class InQueue(Question[QueuePlace | None]):
    """None where GitHub won't tell."""

    number: int
    node_id: str


@dataclass(frozen=True)
class FiledIssues(Question[tuple[Issue, ...]]):
    """The triage issues that crew opened, closed ones too."""


@dataclass(frozen=True)
class Checks(Question[CiFacts]):
    commit: str
    target: str


@dataclass(frozen=True)
class SettledChecks(Question[CiFacts]):
    """As last read, until a webhook names the commit or a sweep's time has passed."""

    commit: str
    target: str


@dataclass(frozen=True)
class FailureLog(Question[str]):
    """A failed check's annotations and the end of its log."""

    check_run: int
    workflow_run: int | None
