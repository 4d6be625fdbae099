"""The flat task of format 1, which stored rows and programs written against that release still use."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, cast, get_args

from bot.core.backlog.spec import TaskSpec
from bot.core.judge.verdict import Check, Outcome, Verdict
from bot.core.lifecycle.records import phases
from bot.core.lifecycle.records.job import Job
from bot.core.lifecycle.records.phases import BlockCause, Cause, CloseCause, Halt, Phase, State
from bot.core.lifecycle.records.task import ATTEMPTS, FOLLOW_UPS, ROOT, Attempts, Feedback, Lane, Root, Task
from bot.core.lifecycle.records.work import Build, BuildNotes, PendingPush, Work
from bot.core.model import Value

_UNCHANGED = (
    *("key", "spec", "branch", "target", "since", "round", "feedback", "answers", "requests", "asked_at"),
    *("allowing", "allowed", "grown"),
)
_IN_WORK = ("head", "base", "files", "touched", "trimmed", "pull", "ci_digest", "ci_changed_at")
_IN_LANE = ("rank", "needs", "reserved", "delivered")
# Format 1 counted an attempt at its start, and took it back if the round ended for one of these.
_TAKEN_BACK = (Cause.SETUP, Cause.RUNNER, Cause.QUESTION, Cause.STOPPED, Cause.BUDGET, Cause.UNREADABLE)


class FlatTask(Value):
    key: str = ROOT
    parent: str | None = None
    spec: TaskSpec
    branch: str
    target: str
    state: State = State.WAITING
    since: float
    halt: Halt | None = None
    rank: int = 0
    needs: tuple[str, ...] = ()
    reserved: bool = False
    alone: bool = False
    batch: tuple[str, ...] = ()
    delivered: bool = False
    heard: int = 0
    awaits: tuple[int, ...] = ()
    checkpoint: int | None = None
    below: int | None = None
    requests: tuple[str, ...] = ()
    allowing: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()
    rejudge: bool = False
    touched: tuple[str, ...] = ()
    seen: str | None = None
    grown: tuple[str, ...] = ()
    round: int = 0
    attempts: int = 0
    allowance: int = ATTEMPTS
    follow_ups: int = 0
    feedback: Feedback = Feedback()
    answers: tuple[tuple[str, str], ...] = ()
    asked_at: float = 0
    paused_until: float = 0
    base: str | None = None
    head: str | None = None
    written: tuple[str, ...] = ()
    pushing: str | None = None
    moving_to: str | None = None
    unpushed: str | None = None
    files: tuple[str, ...] = ()
    pull: int | None = None
    mishap: Check | None = None
    claimed: tuple[str, ...] = ()
    leaks: tuple[str, ...] = ()
    trimmed: tuple[str, ...] = ()
    findings: tuple[Check, ...] = ()
    review_job: str | None = None
    ci_digest: str = ""
    ci_changed_at: float = 0
    verdict: Verdict | None = None

    @property
    def ended(self) -> bool:
        return self.state in (State.MERGED, State.CLOSED)

    @property
    def active(self) -> bool:
        return self.state in (State.WORKING, State.JUDGING, State.PASSED)

    @property
    def may_land(self) -> bool:
        return self.state is State.PASSED and bool(self.verdict and self.verdict.outcome is Outcome.PASS)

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
        return self.to(State.WAITING, now, feedback=feedback, allowance=self.attempts + attempts)

    def asked_again(self, feedback: Feedback, now: float) -> Self:
        return self.reopened(feedback, ATTEMPTS, now).but(follow_ups=0, asked_at=now, paused_until=0)

    def upgraded(self, jobs: Mapping[str, Job] | None = None) -> Task:
        """The typed task. An impossible one gets the nearest phase that is true and passes nothing."""
        phase = _phase(self, jobs)
        return Task(
            **_taken(self, _UNCHANGED),
            role=Lane(**_taken(self, _IN_LANE)) if self.parent else Root(self.below),
            phase=phase,
            work=_work(self, jobs or {}),
            earlier_verdict=None if isinstance(phase, phases.Judged | phases.Failed) else self.verdict,
            counts=_counts(self, phase),
            last_post_read=self.heard,
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Lets crew's functions read it as they would a typed task."""
            known = name in Task.__dataclass_fields__ or (name in vars(Task) and not name.startswith("_"))
            return getattr(self.upgraded(), name) if known else super().__getattr__(name)


def released_attribute(task: Task, name: str) -> Any:
    if name.startswith("_") or not (name in FlatTask.model_fields or hasattr(FlatTask, name)):
        raise AttributeError(f"a task has no {name!r}")
    work, phase, push = task.work, task.phase, task.work.pushing
    flat = FlatTask(
        **_taken(task, (*_UNCHANGED, "state", "halt", "attempts", "verdict")),
        **_taken(work, _IN_WORK) | _taken(task.lane, _IN_LANE) | _taken(work.notes, ("claimed", "leaks")),
        **_taken(phase, ("batch", "awaits", "rejudge", "findings", "review_job")),
        parent=ROOT if task.is_lane else None,
        alone=isinstance(phase, phases.Judged) and phase.retry_unbatched,
        heard=task.last_post_read,
        below=task.stacked_on,
        seen=work.head if work.by_person else None,
        allowance=task.counts.allowed,
        follow_ups=task.counts.follow_ups,
        written=work.own_commits,
        pushing=push.commit if push else None,
        moving_to=push.base if push else None,
        checkpoint=push.checkpoint if push else None,
        unpushed=work.unpushed.job if work.unpushed else None,
        mishap=work.notes.agent_failure,
    )
    return getattr(flat, name)


def _taken(source: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names if hasattr(source, name)}


def _phase(flat: FlatTask, jobs: Mapping[str, Job] | None) -> Phase:
    cause, detail = (flat.halt.cause, flat.halt.detail) if flat.halt else (None, "")
    match flat.state:
        case State.WAITING:
            return phases.Waiting(bool(flat.round and not flat.parent), flat.awaits, flat.rejudge)
        case State.WORKING if not flat.parent and jobs is not None and flat.build_key not in jobs:
            return phases.Coordinating(flat.batch)
        case State.WORKING:
            return phases.Building(_build(flat, flat.build_key, jobs or {}))
        case State.JUDGING if flat.head or not flat.branch:  # `/crew review` has neither
            return phases.Judging(flat.head or "", flat.findings, flat.review_job)
        case State.JUDGING:
            return phases.Waiting(rejudge=True)
        case State.MERGED:
            return phases.Merged(flat.target if flat.below else None)
        case State.CLOSED:
            return phases.Closed(cast(CloseCause, cause) if cause in get_args(CloseCause) else None, detail)
    if cause in get_args(BlockCause):
        return phases.Blocked(cast(BlockCause, cause), detail)
    if flat.verdict and flat.verdict.failures:
        return phases.Failed(flat.verdict)
    if flat.state is State.PASSED and not cause:
        return phases.Judged(flat.verdict or Verdict(commit=flat.head or "", checks=()), flat.alone)
    return phases.Blocked(Cause.DAMAGED)


def _build(flat: FlatTask, key: str, jobs: Mapping[str, Job]) -> Build:
    return Build(key, flat.base or (jobs[key].commit if key in jobs else ""), flat.head)


def _work(flat: FlatTask, jobs: Mapping[str, Job]) -> Work:
    building = flat.state is State.WORKING and flat.build_key in jobs
    base = flat.base if flat.state is State.WORKING else flat.moving_to or flat.base
    job = flat.build_key if building else None
    return Work(
        **_taken(flat, _IN_WORK),
        by_person=bool(flat.head and flat.head not in flat.written),
        own_commits=flat.written,
        pushing=PendingPush(flat.pushing, base, job, (), flat.checkpoint) if flat.pushing and base else None,
        unpushed=_build(flat, flat.unpushed, jobs) if flat.unpushed else None,
        notes=BuildNotes(flat.mishap, flat.claimed, flat.leaks),
    )


def _counts(flat: FlatTask, phase: Phase) -> Attempts:
    taken_back = isinstance(phase, phases.Blocked) and phase.cause in _TAKEN_BACK
    counted = not (taken_back or isinstance(phase, phases.Waiting | phases.Building))
    counted |= flat.rejudge
    used = max(0, flat.attempts - isinstance(phase, phases.Building))
    allowed = max(flat.allowance, used + (not counted))
    return Attempts(used, allowed, min(max(0, flat.follow_ups), FOLLOW_UPS), counted)
