"""Every change of a task's phase, and the count of its attempts. Rules say when; this says how."""

from dataclasses import replace

from bot.core.judge.verdict import Verdict
from bot.core.lifecycle.records.phases import (
    BlockCause,
    Blocked,
    Building,
    Cause,
    CloseCause,
    Closed,
    Coordinating,
    Failed,
    Judged,
    Judging,
    Merged,
    MergedBelow,
    Phase,
    Waiting,
)
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import ATTEMPTS, FOLLOW_UPS, NO_FEEDBACK, Attempts, Feedback, Task
from bot.core.lifecycle.records.work import Build
from bot.core.protocol import JobKind

# A task in any of these can be sent back, blocked, merged by a person or closed.
OPEN: tuple[type[Phase], ...] = (Waiting, Building, Coordinating, Judging, Judged, Failed, Blocked)
FROM_OPEN: tuple[type[Phase], ...] = (Waiting, Blocked, MergedBelow, Merged, Closed)
OTHER_MOVES: dict[type[Phase], tuple[type[Phase], ...]] = {
    Waiting: (Building, Coordinating, Judging),
    Building: (Judging, Failed),
    Coordinating: (Judging,),
    Judging: (Judging, Judged, Failed),
    Judged: (Judging, Failed),
    Failed: (Judging,),
    Blocked: (Judging,),
    MergedBelow: (Judging, Blocked, Merged, Closed),
    Merged: (Waiting,),
    Closed: (),
}


def _enter(task: Task, phase: Phase, now: float) -> Task:
    old, new = type(task.phase), type(phase)
    if new not in OTHER_MOVES[old] and not (old in OPEN and new in FROM_OPEN):
        raise TypeError(f"task {task.key} can't go from {task.phase.kind} to {phase.kind}")
    earlier = None if isinstance(phase, Judged | Failed) else task.verdict
    return replace(task, phase=phase, since=now, earlier_verdict=earlier)


def with_consequences(before: Run, after: Run, now: float) -> tuple[Run, tuple[str, ...]]:
    """The run as it must be stored, and the jobs to cancel: those of each task that has left its phase."""
    if before.coordinating and not after.coordinating:
        # The run no longer holds their paths.
        building = (lane for lane in after.lanes if isinstance(lane.phase, Building))
        after = after.with_tasks(*(wait(keep_build(lane), now) for lane in building))
    if not (jobs := [job for job in before.jobs.values() if job.open]):
        return after, ()
    unmoved = {(t.key, t.since) for t in before.tasks} & {(t.key, t.since) for t in after.tasks}
    keys = {key for key, _ in unmoved}
    # The judge needs the run of the base that began beside the build.
    built = {t.key for t in before.tasks if isinstance(t.phase, Building)}
    built &= {t.key for t in after.tasks if isinstance(t.phase, Judging)}
    kept = {job.key for job in jobs if job.task in built and job.kind is JobKind.VERIFY}
    return after, tuple(job.key for job in jobs if job.task not in keys and job.key not in kept)


# Starting.


def start_round(task: Task, base: str, tip: str | None, now: float) -> Task:
    task = replace(task, round=task.round + 1)
    return _enter(task, Building(Build(task.build_key, base, tip)), now)


def publish_again(task: Task, build: Build, now: float) -> Task:
    return _enter(task, Building(build), now)


def coordinate(root: Task, now: float) -> Task:
    """The lanes have the attempts, so the root counts none unless an agent must work on the whole."""
    counts = replace(root.counts, counted=True) if root.feedback == NO_FEEDBACK else root.counts
    root = replace(root, round=root.round + 1, counts=counts, work=replace(root.work, unpushed=None))
    return _enter(root, Coordinating(), now)


# Judging.


def count_attempt(task: Task) -> Task:
    return replace(task, counts=replace(task.counts, used=task.attempts, counted=True))


def judge(task: Task, head: str, now: float) -> Task:
    return _enter(replace(task, work=replace(task.work, unpushed=None)), Judging(head), now)


def accept(task: Task, verdict: Verdict, now: float) -> Task:
    return _enter(replace(task, feedback=NO_FEEDBACK), Judged(verdict), now)


def fail(task: Task, verdict: Verdict, feedback: Feedback, now: float) -> Task:
    return _enter(replace(task, feedback=feedback), Failed(verdict), now)


# Back to work.


def wait(task: Task, now: float, awaits: tuple[int, ...] = (), rejudge: bool = False) -> Task:
    keeps_paths = task.active or (isinstance(task.phase, Waiting) and task.phase.keeps_paths)
    return _enter(task, Waiting(keeps_paths and not task.is_lane, awaits, rejudge), now)


def keep_build(task: Task) -> Task:
    """For a round that ends early: the next one starts from what its agent has done."""
    if not isinstance(task.phase, Building) or task.spec.review_only:
        return task
    return replace(task, work=replace(task.work, unpushed=task.phase.build))


def next_attempt(task: Task, verdict: Verdict, feedback: Feedback, now: float) -> Task:
    again = replace(wait(task, now), earlier_verdict=verdict)
    return replace(again, feedback=feedback, counts=replace(task.counts, counted=False))


def ask_again(task: Task, feedback: Feedback, now: float) -> Task:
    """A person's request renews the attempts, the follow-ups and the budget."""
    counts = Attempts(task.counts.used, task.counts.used + ATTEMPTS)
    task = replace(task, work=replace(task.work, reviewers_tests=None))
    return replace(
        wait(keep_build(task), now), feedback=feedback, counts=counts, asked_at=now, rechecked_at=now
    )


def lose(lane: Task, now: float) -> Task:
    again = ask_again(without_pull(lane), lane.feedback, now)
    return replace(again, role=replace(lane.lane, delivered=False), phase=Waiting(lost=True))


def has_follow_up(task: Task) -> bool:
    return task.counts.follow_ups < FOLLOW_UPS


def follow_up(task: Task, now: float, awaits: tuple[int, ...] = ()) -> Task:
    """Another round of the same attempt, for a reason that is not the agent's fault."""
    return replace(
        wait(task, now, awaits), counts=replace(task.counts, follow_ups=task.counts.follow_ups + 1)
    )


def follow_up_or_block(task: Task, cause: BlockCause, detail: str, now: float) -> Task:
    return follow_up(task, now) if has_follow_up(task) else block(task, cause, detail, now)


def with_spare_attempt(task: Task) -> Task:
    """For new work on a finished task, such as a conflict: it costs no attempt, and may fail once."""
    counts = task.counts
    return replace(task, counts=replace(counts, allowed=max(counts.allowed, counts.used + 1), counted=True))


# Stopping and ending.


def block(task: Task, cause: BlockCause, detail: str, now: float) -> Task:
    return _enter(task, Blocked(cause, detail), now)


def merge_below(root: Task, head: str, merge_commit: str, closes: bool, now: float) -> Task:
    # A merge that showed on the target before the PR read as merged has left it with nothing to offer.
    seen_early = root.is_blocked_by(Cause.RESET) and root.verdict is not None and root.verdict.commit == head
    was_judged = seen_early or isinstance(root.phase, Judging | Judged | Failed)
    return _enter(root, MergedBelow(head, merge_commit, was_judged, closes and was_judged), now)


def merge(task: Task, now: float, elsewhere: str | None = None, close_issue: bool = False) -> Task:
    role = replace(task.lane, delivered=True) if task.is_lane else task.role
    task = replace(task, role=role, work=replace(task.work, unpushed=None))
    return _enter(task, Merged(elsewhere, close_issue), now)


def close(task: Task, now: float, cause: CloseCause | None = None, detail: str = "") -> Task:
    return _enter(task, Closed(cause, detail), now)


def without_pull(task: Task) -> Task:
    """Its PR is merged, so further work needs a new one."""
    return replace(task, work=replace(task.work, pull=None, earlier_pull=task.pull or task.work.earlier_pull))
