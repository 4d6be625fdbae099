"""crew's own commits, and moving a task's branch to one."""

from dataclasses import dataclass

from bot.core.judge.scope import strays
from bot.core.judge.test_files import is_test_file
from bot.core.lifecycle.actions import Actions, Push
from bot.core.lifecycle.questions import (
    Changes,
    Commit,
    Contains,
    Merge,
    MergeBase,
    Overlay,
    Rules,
    Signed,
    Tree,
    WorkTree,
)
from bot.core.lifecycle.records import Cause, Job, Task
from bot.core.lifecycle.scene import Scene
from bot.core.report.naming import commit_message, merge_message


def offer(scene: Scene, task: Task, job: Job) -> str | None:
    """The job's tree as a commit that crew wrote. The agent's own history is never used."""
    tree = scene.ask(WorkTree(job.id))
    return commit_for(scene, task, job, tree, job.parents) if tree else None


def synced(scene: Scene, task: Task, job: Job) -> Job:
    """Where the agent merged the run's branch in, that commit is a parent, if it really is on the branch."""
    commit, target = job.result and job.result.synced, scene.tip(task.target)
    if not commit or not target or not task.parent or not scene.ask(Contains(target, commit)):
        return job
    if scene.ask(Contains(job.parents[-1], commit)):
        return job
    return job.but(
        parents=(commit,) if scene.ask(Contains(commit, job.parents[0])) else (job.parents[0], commit)
    )


def commit_for(scene: Scene, task: Task, job: Job, tree: str, parents: tuple[str, ...]) -> str:
    if len(parents) == 1 and tree == scene.ask(Tree(parents[0])):
        return parents[0]
    return scene.ask(
        Commit(tree, parents, commit_message(task.spec.title, scene.run.issue), job.finished_at or 0)
    )


def push(scene: Scene, task: Task, commit: str) -> Actions:
    if scene.ask(Rules(scene.run.base)).signed:
        commit = scene.ask(Signed(commit))
    if task.pushing != commit:
        # Recorded first: after a crash, crew must know this commit from a person's.
        return scene.save(task.but(pushing=commit, written=(*task.written, commit)))
    moving = Push(task.branch, commit, scene.tip(task.branch))
    if reason := scene.snapshot.refused.get(moving):
        return scene.save(task.but(pushing=None).blocked(Cause.REFUSED, reason, scene.now))
    return (moving,)


def arrived(scene: Scene, task: Task) -> bool:
    """Whether the recorded push has happened, perhaps with a person's commits on top since."""
    tip = scene.tip(task.branch)
    return bool(task.pushing and tip and scene.ask(Contains(tip, task.pushing)))


@dataclass(frozen=True)
class Footing:
    """A task's work so far, and the parents that its next commit gets."""

    commit: str
    parents: tuple[str, ...]
    base: str
    conflicts: tuple[str, ...] = ()


def footing(scene: Scene, task: Task, target: str, merge: bool) -> Footing:
    """With `merge`, the target is brought in, with conflict markers where need be."""
    tip = scene.tip(task.branch)
    commit = tip if tip and not scene.ask(Contains(target, tip)) else target
    parents: tuple[str, ...] = (commit,)
    job = synced(scene, task, scene.run.jobs[task.unpushed]) if task.unpushed else None
    if job and (earlier := offer(scene, task, job)):
        # The agent goes on from work that was never pushed; that commit stays out of the history.
        commit, parents = earlier, job.parents
    if review := scene.run.jobs.get(task.feedback.tests_from or ""):
        commit = _with_reproducing_tests(scene, task, commit, review)
    base = target if commit == target else scene.ask(MergeBase(target, commit))
    if commit != target and uprooted(scene, task, target):
        assert task.base
        base = task.base
    elif not merge or base == target:
        return Footing(commit, parents, base)
    merged = scene.ask(Merge(base, target, commit, scene.bounds(task).shared.patterns))
    parents = (target,) if scene.ask(Contains(target, parents[0])) else (parents[0], target)
    commit = scene.ask(Commit(merged.tree, parents, merge_message(task.target, scene.run.issue), task.since))
    return Footing(commit, parents, target, merged.conflicts)


def _with_reproducing_tests(scene: Scene, task: Task, commit: str, review: Job) -> str:
    if not (tree := scene.ask(WorkTree(review.id))) or isinstance(
        diff := scene.ask(Changes(review.commit, tree)), str
    ):
        return commit
    forbidden = set(strays(scene.bounds(task), diff))
    tests = tuple(path for path in diff.paths if is_test_file(path) and path not in forbidden)
    if not tests:
        return commit
    return scene.ask(Commit(scene.ask(Overlay(commit, tree, tests)), (commit,), "The reviewer's tests\n", 0))


def uprooted(scene: Scene, task: Task, target: str) -> bool:
    """What it builds on was squashed, rebased or dropped, so its diff would show that work as its own."""
    return bool(task.base and not task.parent and not scene.ask(Contains(target, task.base)))


def merge_onto(scene: Scene, onto: str, task: Task, message: str, when: float) -> tuple[str, tuple[str, ...]]:
    """The commit with the task's head merged in, and the files that conflict."""
    assert task.head
    base = scene.ask(MergeBase(onto, task.head))
    if base in (onto, task.head):
        return task.head if base == onto else onto, ()
    merged = scene.ask(Merge(base, onto, task.head, scene.bounds(task).shared.patterns))
    return scene.ask(Commit(merged.tree, (onto, task.head), message, when)), merged.conflicts
