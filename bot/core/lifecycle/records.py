"""What crew remembers: runs, their tasks, and the jobs that runners did for them."""

import re
from collections.abc import Mapping
from enum import StrEnum
from hashlib import sha256
from typing import Self

from bot.core.backlog.spec import Backlog, Parallel, TaskSpec
from bot.core.board.posts import BoardPost
from bot.core.judge.verdict import Check, Outcome, Verdict
from bot.core.model import Value
from bot.core.protocol import JobKind, JobResult, Noticed
from bot.core.report.model import Report

ROOT = "."
ATTEMPTS = 2
FOLLOW_UPS = 3


class State(StrEnum):
    WAITING = "waiting"
    WORKING = "working"
    JUDGING = "judging"
    PASSED = "passed"  # its verdict has no failure, which includes Not verified
    MERGED = "merged"
    BLOCKED = "blocked"
    CLOSED = "closed"


class RunKind(StrEnum):
    WORK = "work"
    PLAN = "plan"  # a scout answers `/crew plan`; nothing is held or built
    REVIEW = "review"  # `/crew review` on a PR, likewise


class Cause(StrEnum):
    """Why a task is blocked or closed."""

    FAILED = "failed"
    INCOMPLETE = "incomplete"  # some of its lanes are blocked
    CONFLICT = "conflict"
    UNREADABLE = "unreadable"
    UNAPPROVED = "unapproved"
    SETUP = "setup"
    RUNNER = "runner"
    REFUSED = "refused"
    QUESTION = "question"
    STOPPED = "stopped"
    BUDGET = "budget"
    REVIEWED = "reviewed"  # a review-only run has nothing to merge
    PULL_CLOSED = "pull_closed"
    ISSUE_CLOSED = "issue_closed"
    ISSUE_GONE = "issue_gone"


class Halt(Value):
    cause: Cause
    detail: str = ""


class Feedback(Value):
    """Why a task was reopened. Only the latest is kept, so work orders don't grow with history."""

    checks: tuple[Check, ...] = ()
    instruction: str = ""  # from a writer's review or `/crew fix`
    tests_from: str | None = None  # the review job whose reproducing tests go into the checkout
    merge: bool = False  # bring the target in first


class Task(Value):
    key: str = ROOT
    parent: str | None = None
    spec: TaskSpec
    branch: str
    target: str
    state: State = State.WAITING
    since: float  # when it entered this state
    halt: Halt | None = None

    rank: int = 0  # a lane's place in the plan
    needs: tuple[str, ...] = ()  # the lanes that must be in first
    reserved: bool = False  # a lane whose scope the run holds
    alone: bool = False  # a lane that was in a red batch, and is now tried by itself
    batch: tuple[str, ...] = ()  # the lanes that the root is integrating
    delivered: bool = False  # a lane that was in once, so further rounds only add to that
    heard: int = 0  # the last post that its work order, or for the root crew itself, has taken in
    awaits: tuple[int, ...] = ()  # the posts that a lane stopped for
    checkpoint: int | None = None  # the post whose checkpoint the root is integrating
    below: int | None = None  # the issue whose PR a root is stacked on
    requests: tuple[str, ...] = ()  # instructions that wait for the present round to end
    allowing: tuple[str, ...] = ()  # patterns from `/crew allow` that are not reserved yet
    allowed: tuple[str, ...] = ()
    rejudge: bool = False  # once it has its paths, it needs a verdict and no agent
    touched: tuple[str, ...] = ()  # patterns for the files that people's commits changed
    seen: str | None = None  # the latest such commit
    grown: tuple[str, ...] = ()  # patterns that an inferred scope has grown into

    round: int = 0  # how often it was started; names its build job
    attempts: int = 0
    allowance: int = ATTEMPTS
    follow_ups: int = 0
    feedback: Feedback = Feedback()
    answers: tuple[tuple[str, str], ...] = ()  # the latest questions, each with its answer
    asked_at: float = 0  # when a person last asked for work, which renews the budget
    paused_until: float = 0  # by the agent's usage limit

    base: str | None = None  # the target's commit that the work builds on
    head: str | None = None  # the branch's commit that is being judged
    written: tuple[str, ...] = ()  # every commit that crew set out to push
    pushing: str | None = None
    moving_to: str | None = None  # the target's commit that is being merged in
    unpushed: str | None = None  # the build job whose work is in the database alone
    files: tuple[str, ...] = ()
    pull: int | None = None

    mishap: Check | None = None  # how the latest build went wrong, whatever its diff
    claimed: tuple[str, ...] = ()
    leaks: tuple[str, ...] = ()
    trimmed: tuple[str, ...] = ()
    findings: tuple[Check, ...] = ()  # the checks of the head's diff, which are worked out once
    review_job: str | None = None
    ci_digest: str = ""
    ci_changed_at: float = 0
    verdict: Verdict | None = None

    @property
    def ended(self) -> bool:
        return self.state in (State.MERGED, State.CLOSED)

    @property
    def active(self) -> bool:
        """Its work is under way, or done and not yet merged."""
        return self.state in (State.WORKING, State.JUDGING, State.PASSED)

    @property
    def may_land(self) -> bool:
        return (
            self.state is State.PASSED and self.verdict is not None and self.verdict.outcome is Outcome.PASS
        )

    @property
    def build_key(self) -> str:
        return f"build:{self.key}:{self.round}"

    def to(self, state: State, now: float, **changes: object) -> Self:
        return self.but(**{"state": state, "since": now, "halt": None} | changes)

    def judging(self, head: str | None, now: float) -> Self:
        return self.to(State.JUDGING, now, head=head, pushing=None, unpushed=None, findings=())

    def refunded(self) -> Self:
        return self.but(attempts=self.attempts - 1)

    def blocked(self, cause: Cause, detail: str, now: float) -> Self:
        return self.to(State.BLOCKED, now, halt=Halt(cause=cause, detail=detail))

    def reopened(self, feedback: Feedback, attempts: int, now: float) -> Self:
        """The one way back to work: with feedback, and an allowance of further attempts."""
        return self.to(State.WAITING, now, feedback=feedback, allowance=self.attempts + attempts)

    def asked_again(self, feedback: Feedback, now: float) -> Self:
        """A person's request renews the attempts, the follow-ups and the budget."""
        return self.reopened(feedback, ATTEMPTS, now).but(follow_ups=0, asked_at=now, paused_until=0)


class JobStatus(StrEnum):
    QUEUED = "queued"
    LEASED = "leased"
    DONE = "done"
    CANCELLED = "cancelled"


class Job(Value):
    id: int
    key: str
    task: str
    kind: JobKind
    status: JobStatus
    commit: str
    parents: tuple[str, ...] = ()  # of the commit that crew writes for a build's tree
    result: JobResult | None = None
    background: bool = False
    reserved_usd: float = 0
    cost_usd: float | None = None
    started_at: float | None = None
    finished_at: float | None = None

    @property
    def open(self) -> bool:
        return self.status in (JobStatus.QUEUED, JobStatus.LEASED)


class Landing(Value):
    """An attempt to merge, which is not repeated until something changes."""

    head: str
    merge_state: str
    refusal: str = ""


class Run(Value):
    id: int | None = None
    kind: RunKind = RunKind.WORK
    issue: int
    title: str
    body: str  # as approved, whatever the issue says now
    approver: str
    forced: bool = False  # `/crew go`: an open PR or an assignee doesn't hold it back
    assigned: bool = False  # crew has asked; GitHub often drops an App as assignee
    assignee: str | None = None
    started_at: float
    tasks: tuple[Task, ...]
    base: str  # the branch that the work is for; a stacked root targets another
    merge_asked: bool = False
    landing: Landing | None = None
    filed: Mapping[str, int] = {}  # triage issues, by the digest of what was noticed; 0 if GitHub refused
    skipped: tuple[TaskSpec, ...] = ()
    source: str | None = None  # the file that its tasks came from
    mode: Parallel = "auto"
    reason: str = ""  # the gate's; empty until the lanes are planned
    parallel: bool = False
    proposal: tuple[TaskSpec, ...] = ()  # a scout's plan for this text
    reply: str = ""  # the comment in which a run that is not work answers
    jobs: Mapping[str, Job] = {}
    posts: tuple[BoardPost, ...] = ()
    reported_at: float = 0
    report: Report | None = None  # as last posted
    refresh: bool = False  # post it again, even if nothing changed

    @property
    def root(self) -> Task:
        return self.tasks[0]

    @property
    def lanes(self) -> tuple[Task, ...]:
        return self.tasks[1:]

    @property
    def workers(self) -> tuple[Task, ...]:
        return self.lanes or self.tasks

    @property
    def conducting(self) -> bool:
        """The root's work is its lanes', not an agent's."""
        return self.root.state is State.WORKING and self.root.build_key not in self.jobs

    @property
    def backlog(self) -> Backlog:
        specs = (
            lane.spec.but(skipped="done") if lane.state is State.MERGED else lane.spec for lane in self.lanes
        )
        return Backlog(root=self.root.spec, listed=(*specs, *self.skipped), parallel=self.mode)

    @property
    def noticed(self) -> dict[str, Noticed]:
        """By a digest of the title's words, which is what makes two of them the same."""
        items = (item for job in self.jobs.values() if job.result for item in job.result.answer.noticed)
        words = ((" ".join(re.findall(r"\w+", item.title.casefold())), item) for item in items)
        return {sha256(text.encode()).hexdigest()[:16]: item for text, item in words if text}

    def task(self, key: str) -> Task:
        return next(task for task in self.tasks if task.key == key)

    def summary_of(self, task: Task) -> str:
        """The latest thing that its builder said."""
        builds = (job for job in reversed([*self.jobs.values()]) if job.kind is JobKind.BUILD)
        said = (job.result.answer.summary for job in builds if job.task == task.key and job.result)
        return next(filter(None, said), "")

    def with_tasks(self, *changed: Task) -> Self:
        by_key = {task.key: task for task in (*self.tasks, *changed)}
        return self.but(tasks=tuple(by_key.values()))
