"""crew's own commits, and moving a task's branch to one."""

from bot.core.lifecycle.actions import Actions, Push
from bot.core.lifecycle.questions import Commit, Contains, Tree, WorkTree
from bot.core.lifecycle.records import Cause, Job, Task
from bot.core.lifecycle.scene import Scene
from bot.core.report.naming import commit_message


def offer(scene: Scene, task: Task, job: Job) -> str | None:
    """The job's tree as a commit that crew wrote. The agent's own history is never used."""
    tree = scene.ask(WorkTree(job.id))
    return commit_for(scene, task, job, tree, job.parents) if tree else None


def commit_for(scene: Scene, task: Task, job: Job, tree: str, parents: tuple[str, ...]) -> str:
    assert job.finished_at
    if len(parents) == 1 and tree == scene.ask(Tree(parents[0])):
        return parents[0]
    return scene.ask(Commit(tree, parents, commit_message(task.spec.title, scene.run.issue), job.finished_at))


def push(scene: Scene, task: Task, commit: str) -> Actions:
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
