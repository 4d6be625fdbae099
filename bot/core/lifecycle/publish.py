"""From a finished build to crew's own commit on the task's branch, audited before the push."""

from bot.core.board.posts import PostType
from bot.core.diff import Diff
from bot.core.judge.agent import IGNORED_REQUEST, check_agent
from bot.core.judge.diff_checks import stops_push
from bot.core.judge.scope import strays
from bot.core.judge.verdict import Verdict
from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.board import parked
from bot.core.lifecycle.branch import arrived, commit_for, offer, push, synced
from bot.core.lifecycle.conclude import conclude, follow_up
from bot.core.lifecycle.holds import growth
from bot.core.lifecycle.interruptions import NOT_THE_AGENT, interrupted
from bot.core.lifecycle.questions import Changes, Contains, Merge, Overlay
from bot.core.lifecycle.records import Cause, Job, State, Task
from bot.core.lifecycle.reviewing import finish_review
from bot.core.lifecycle.scene import Scene
from bot.core.report import replies


def publish(scene: Scene, task: Task) -> Actions:
    job = scene.run.jobs[task.build_key]
    if not job.result:
        return () if job.open else follow_up(scene, task.refunded(), Cause.RUNNER, replies.job_cancelled())
    kept = task if job.result.ending in NOT_THE_AGENT else task.but(unpushed=job.key, leaks=job.result.leaks)
    if paused := interrupted(scene, kept.refunded(), job) or parked(scene, kept.refunded(), job):
        return scene.save(paused)
    if task.spec.review_only:
        return scene.save(finish_review(scene, task, job.result))
    if (merged_in := synced(scene, task, job)) != job:
        job, task = merged_in, task.but(base=merged_in.parents[-1])
    tip = scene.tip(task.branch)
    if arrived(scene, task):
        return scene.save(task.judging(tip, scene.now))
    if not (commit := offer(scene, task, job)):
        return follow_up(scene, task.refunded(), Cause.RUNNER, replies.unreadable_bundle())
    assert task.base
    if isinstance(whole := scene.ask(Changes(task.base, commit)), Diff) and (
        new := growth(scene, task, whole)
    ):
        return (Save(scene.run.with_tasks(task.but(grown=(*task.grown, *new))), reserves=True),)
    task, commit = _take_stock(scene, task, job, commit)
    if commit == task.base and _is_partly_in(scene, task):
        verdict = task.verdict or Verdict(commit=commit, checks=())
        return scene.save(task.to(State.MERGED, scene.now, unpushed=None, verdict=verdict))
    if commit == tip:
        return scene.save(task.judging(tip, scene.now))
    assert task.base
    diff = scene.ask(Changes(task.base, commit))
    # A push runs workflows with the repository's secrets, so some findings can't wait for the PR.
    if isinstance(diff, str) or stops_push(scene.bounds(task), diff, task.leaks) or not (diff.files or tip):
        verdict = Verdict(commit=commit, checks=scene.diff_checks(task, diff))
        has_work = isinstance(diff, Diff) and diff.files
        return conclude(scene, task.but(unpushed=job.key if has_work else None), verdict)
    if tip and not scene.ask(Contains(job.parents[0], tip)):
        # A person pushed while the agent worked. Their commits stay, and the agent's goes on top.
        merged = scene.ask(Merge(job.parents[0], tip, commit))
        if merged.conflicts:
            return follow_up(scene, task.but(unpushed=None).refunded(), Cause.REFUSED, replies.branch_moved())
        commit = commit_for(scene, task, job, merged.tree, (tip, *job.parents[1:]))
    return push(scene, task.but(unpushed=job.key), commit)


def _is_partly_in(scene: Scene, lane: Task) -> bool:
    """Then a round may end with nothing more to add."""
    announced = (post for post in scene.run.posts if post.type is PostType.INTEGRATED and post.to == lane.key)
    return not lane.mishap and not lane.feedback.checks and (lane.delivered or any(announced))


def _take_stock(scene: Scene, task: Task, job: Job, commit: str) -> tuple[Task, str]:
    """Notes what the judge needs from this build, and trims its strays if the config says so."""
    base = task.base
    assert job.result and base
    task = task.but(mishap=check_agent(job.result), leaks=job.result.leaks, claimed=job.result.answer.files)
    if task.feedback.instruction and commit == task.head and set(task.feedback.checks) <= {IGNORED_REQUEST}:
        task = task.but(mishap=task.mishap or IGNORED_REQUEST)
    own, whole = scene.ask(Changes(job.commit, commit)), scene.ask(Changes(base, commit))
    if isinstance(own, str) or isinstance(whole, str):
        return task, commit
    dropped = strays(scene.bounds(task), whole) if scene.config.out_of_scope == "trim" else ()
    if dropped:
        commit = commit_for(scene, task, job, scene.ask(Overlay(commit, base, dropped)), job.parents)
    # Undoing an earlier attempt's edit is a change that the agent may fairly claim, though no diff shows it.
    undone = (set(own.paths) - set(whole.paths)) | set(dropped)
    claimed = tuple(path for path in task.claimed if not any(f"/{path}".endswith(f"/{u}") for u in undone))
    return task.but(claimed=claimed, trimmed=tuple(sorted({*task.trimmed, *dropped}))), commit
