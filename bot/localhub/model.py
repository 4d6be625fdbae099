"""What localhub remembers."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bot.localhub.git import Git, Identity

if TYPE_CHECKING:
    from bot.localhub.ci_inputs import StartedJob

Json = dict[str, Any]
ROLES = ("none", "read", "triage", "write", "maintain", "admin")

# Far from any issue number, so that a client which confuses the two fails.
new_id = itertools.count(100_001).__next__


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def now() -> str:
    return stamp(datetime.now(UTC).timestamp())


@dataclass(eq=False, kw_only=True)
class Record:
    id: int = field(default_factory=new_id)
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)

    @property
    def node_id(self) -> str:
        return f"{type(self).__name__}_{self.id}"

    def touch(self) -> None:
        self.updated_at = now()


@dataclass(eq=False)
class User(Record):
    origin: str
    login: str
    type: str = "User"
    role: str = "none"
    deleted: bool = False

    def identity(self) -> Identity:
        return Identity(self.login, f"{self.id}+{self.login}@users.noreply.github.com", now())


@dataclass(eq=False)
class Installation(Record):
    account: User
    removed: bool = False
    selection: str = "all"


@dataclass(eq=False)
class Label(Record):
    name: str
    color: str = "ededed"
    description: str | None = None


@dataclass(eq=False)
class Reaction(Record):
    user: User
    content: str


@dataclass(eq=False)
class Comment(Record):
    issue: Issue = field(repr=False)
    user: User
    body: str
    reactions: list[Reaction] = field(default_factory=list)
    hidden: bool = False


@dataclass(eq=False)
class Event(Record):
    issue: Issue = field(repr=False)
    actor: User
    kind: str
    detail: Json


@dataclass(eq=False)
class Issue(Record):
    repo: Repository = field(repr=False)
    number: int
    user: User
    title: str
    body: str | None
    state: str = "open"
    state_reason: str | None = None
    closed_at: str | None = None
    closed_by: User | None = None
    edited_at: str | None = None
    editor: User | None = None
    labels: list[Label] = field(default_factory=list)
    assignees: list[User] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    sub_issues: list[Issue] = field(default_factory=list)
    blocked_by: list[Issue] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"{self.repo.url}/issues/{self.number}"

    @property
    def html_url(self) -> str:
        return f"{self.repo.html_url}/{'pull' if isinstance(self, Pull) else 'issues'}/{self.number}"


@dataclass(eq=False)
class ReviewComment(Record):
    path: str
    line: int
    body: str
    hunk: str
    position: int = 1
    side: str = "RIGHT"
    start_line: int | None = None
    reply_to: ReviewComment | None = None  # the thread's first
    reactions: list[Reaction] = field(default_factory=list)
    hidden: bool = False
    resolved: bool = False  # kept on a thread's first


@dataclass(eq=False)
class Review(Record):
    user: User
    state: str
    body: str
    commit: str
    comments: list[ReviewComment]
    reactions: list[Reaction] = field(default_factory=list)
    hidden: bool = False


@dataclass(eq=False)
class QueueRemoval(Record):
    reason: str
    commit: str | None  # the merge group's, if it had one


@dataclass(frozen=True)
class MergeGroup:
    branch: str
    sha: str
    parent: str  # the base's tip, or the group ahead


@dataclass(eq=False, kw_only=True)
class Pull(Issue):
    head_repo: Repository = field(repr=False)
    head: str
    head_sha: str
    base: str
    base_sha: str  # as on GitHub, it lags behind the base branch until the head moves
    draft: bool
    merged_by: User | None = None
    merge_commit: str | None = None
    reviews: list[Review] = field(default_factory=list)
    mergeable: dict[tuple[str, str], bool] = field(default_factory=dict)
    merge_requests: dict[str, Json] = field(default_factory=dict)
    queue_removals: list[QueueRemoval] = field(default_factory=list)
    requested_reviewers: list[User] = field(default_factory=list)

    @property
    def inline_comments(self) -> list[ReviewComment]:
        return [comment for review in self.reviews for comment in review.comments]

    @property
    def pull_url(self) -> str:
        return f"{self.repo.url}/pulls/{self.number}"


@dataclass(eq=False)
class WorkflowRun(Record):
    name: str
    event: str
    sha: str
    status: str
    conclusion: str | None
    suite: int = field(default_factory=new_id)
    branch: str | None = None
    title: str = ""  # these two are for a dispatched run
    inputs: Json = field(default_factory=dict)
    file: str = ""

    @property
    def path(self) -> str:
        return self.file or f".github/workflows/{self.name}.yml"


@dataclass(eq=False)
class CheckRun(Record):
    """Under a workflow run, it is also that run's job."""

    name: str
    sha: str
    suite: int
    workflow: WorkflowRun | None = None
    status: str = "queued"
    conclusion: str | None = None
    started_at: str = field(default_factory=now)
    completed_at: str | None = None
    details_url: str | None = None
    output: Json = field(default_factory=dict)
    annotations: list[Json] = field(default_factory=list)
    log: str = ""
    external_id: str | None = None
    by_app: bool = False


@dataclass(eq=False)
class Status(Record):
    sha: str
    context: str
    state: str
    description: str | None
    target_url: str | None
    creator: User


@dataclass(eq=False, repr=False)
class Repository(Record):
    owner: User
    name: str
    git: Git
    default_branch: str
    installation: Installation | None
    parent: Repository | None = None

    # Switches. The rules cover the default branch.
    required_checks: list[str] = field(default_factory=list)
    classic_required_checks: list[str] = field(default_factory=list)
    required_signatures: bool = False
    merge_queue: bool = False
    requires_up_to_date: bool = False
    free_private: bool = False
    refuses_drafts: bool = False
    roles: dict[str, str] = field(default_factory=dict)

    refs: dict[str, str] = field(default_factory=dict)
    signed: set[str] = field(default_factory=set)
    labels: dict[str, Label] = field(default_factory=dict)
    issues: dict[int, Issue] = field(default_factory=dict)
    departed: dict[int, Issue | None] = field(default_factory=dict)  # transferred to, or deleted
    queue: list[tuple[Pull, User, str, str]] = field(default_factory=list)  # with method and head SHA
    workflow_runs: list[WorkflowRun] = field(default_factory=list)
    check_runs: list[CheckRun] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    merge_groups: dict[int, MergeGroup] = field(default_factory=dict)  # by pull request

    # More switches, last so that positional arguments keep their places.
    public: bool = False
    classic_merge_queue: bool = False
    job_script: Callable[[StartedJob], str | None] | None = None

    @property
    def path(self) -> Path:
        return self.git.path

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    @property
    def url(self) -> str:
        return f"{self.owner.origin}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.owner.origin}/{self.full_name}"

    @property
    def clone_url(self) -> str:
        return f"{self.html_url}.git"

    @property
    def said(self) -> list[Comment | Review | ReviewComment]:
        comments = (comment for issue in self.issues.values() for comment in issue.comments)
        reviews = (review for pull in self.pulls("all") for review in pull.reviews)
        return [*comments, *reviews, *self.inline_comments]

    @property
    def inline_comments(self) -> list[ReviewComment]:
        return [comment for pull in self.pulls("all") for comment in pull.inline_comments]

    def tip(self, branch: str) -> str | None:
        return self.refs.get(f"refs/heads/{branch}")

    def pulls(self, state: str = "open") -> list[Pull]:
        return [p for p in self.issues.values() if isinstance(p, Pull) and state in (p.state, "all")]

    def next_number(self) -> int:
        return len(self.issues) + len(self.departed) + 1

    def role(self, user: User) -> str:
        return "admin" if user is self.owner else self.roles.get(user.login, user.role)

    def grants(self, user: User, role: str) -> bool:
        return ROLES.index(self.role(user)) >= ROLES.index(role)

    def protects(self, branch: str) -> bool:
        rules = (
            self.required_checks,
            self.classic_required_checks,
            self.required_signatures,
            self.merge_queue,
            self.classic_merge_queue,
            self.requires_up_to_date,
        )
        return branch == self.default_branch and not self.free_private and any(rules)
