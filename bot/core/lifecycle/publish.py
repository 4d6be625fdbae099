"""From a finished build to crew's own commit on the task's branch, audited before the push."""

from bot.core.diff import Diff
from bot.core.judge.agent import check_agent
from bot.core.judge.changes import check_changes
from bot.core.judge.scope import check_scope, protected_paths
from bot.core.judge.verdict import Check, Outcome, Verdict
from bot.core.lifecycle.actions import Actions, Push
from bot.core.lifecycle.conclude import conclude
from bot.core.lifecycle.questions import Changes, Commit, Contains, Merge, Tree, WorkTree
from bot.core.lifecycle.records import FOLLOW_UPS, Cause, Job, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.protocol import Ending
from bot.core.report import replies
from bot.core.report.naming import commit_message

_NOT_THE_AGENT = {Ending.SETUP_FAILED: Cause.SETUP, Ending.RUNNER_FAILED: Cause.RUNNER}


def publish(scene: Scene, task: Task) -> Actions:
    job = scene.run.jobs[task.build_key]
    if not job.result:
        return () if job.open else follow_up(scene, task, Cause.RUNNER, replies.job_cancelled())
    if cause := _NOT_THE_AGENT.get(job.result.ending):
        detail = replies.job_trouble(job.result)
        return scene.save(task.but(attempts=task.attempts - 1).blocked(cause, detail, scene.now))
    tip = scene.tip(task.branch)
    if task.pushing and tip and scene.ask(Contains(tip, task.pushing)):
        return scene.save(task.to(State.JUDGING, scene.now, head=tip, pushing=None, unpushed=None))
    if not (commit := offer(scene, task, job)):
        return follow_up(scene, task, Cause.RUNNER, replies.unreadable_bundle())
    task = task.but(mishap=check_agent(job.result))
    if commit == tip:
        return scene.save(task.to(State.JUDGING, scene.now, head=tip, unpushed=None))
    assert task.base
    diff = scene.ask(Changes(task.base, commit))
    if checks := _stops_the_push(scene, task, diff, published=bool(tip)):
        verdict = Verdict(commit=commit, checks=(*checks, *filter(None, [task.mishap])))
        kept = isinstance(diff, Diff) and diff.files
        return conclude(scene, task.but(unpushed=job.key if kept else None), verdict)
    if tip and tip != job.parents[0]:
        # A person pushed while the agent worked. Their commits stay, and the agent's goes on top.
        merged = scene.ask(Merge(job.parents[0], tip, commit))
        if merged.conflicts:
            return follow_up(scene, task.but(unpushed=None), Cause.REFUSED, replies.branch_moved())
        commit = _commit(scene, task, job, merged.tree, (tip, *job.parents[1:]))
    return _push(scene, task.but(unpushed=job.key), commit, tip)


def offer(scene: Scene, task: Task, job: Job) -> str | None:
    """The job's tree as a commit that crew wrote. The agent's own history is never used."""
    if not (tree := scene.ask(WorkTree(job.id))):
        return None
    if len(job.parents) == 1 and tree == scene.ask(Tree(job.parents[0])):
        return job.parents[0]
    return _commit(scene, task, job, tree, job.parents)


def follow_up(scene: Scene, task: Task, cause: Cause, detail: str) -> Actions:
    """Another round for a reason that is not the agent's fault: it costs no attempt, but is capped."""
    task = task.but(attempts=task.attempts - 1, follow_ups=task.follow_ups + 1)
    if task.follow_ups > FOLLOW_UPS:
        return scene.save(task.blocked(cause, detail, scene.now))
    return scene.save(task.reopened(task.feedback, task.allowance - task.attempts, scene.now))


def _commit(scene: Scene, task: Task, job: Job, tree: str, parents: tuple[str, ...]) -> str:
    assert job.finished_at
    return scene.ask(Commit(tree, parents, commit_message(task.spec.title, scene.run.issue), job.finished_at))


def _stops_the_push(scene: Scene, task: Task, diff: Diff | str, published: bool) -> tuple[Check, ...]:
    """A push runs workflows with the repository's secrets, so some findings can't wait for the PR."""
    if isinstance(diff, str):
        return (Check(name="changes", result=Outcome.FAIL, summary=diff),)
    bounds = scene.bounds(task)
    if protected_paths(bounds, diff):
        return check_changes(task.spec, diff), check_scope(bounds, diff)
    return () if diff.files or published else (check_changes(task.spec, diff),)


def _push(scene: Scene, task: Task, commit: str, tip: str | None) -> Actions:
    if task.pushing != commit:
        # Recorded first: after a crash, crew must know this commit from a person's.
        return scene.save(task.but(pushing=commit, written=(*task.written, commit)))
    push = Push(task.branch, commit, tip)
    if reason := scene.snapshot.refused.get(push):
        return scene.save(task.but(pushing=None).blocked(Cause.REFUSED, reason, scene.now))
    return (push,)
