"""Scouts find the scopes that nobody gave."""

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.errors import CrewError
from bot.core.lifecycle.actions import Actions, NewJob
from bot.core.lifecycle.build import agent_order, context_of
from bot.core.lifecycle.interruptions import interrupted
from bot.core.lifecycle.records import Job, JobStatus, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.orders.answers import scouted
from bot.core.orders.read_only import scout_order
from bot.core.protocol import Ending, JobKind, JobResult


def is_blind(task: Task) -> bool:
    spec = task.spec
    unscoped = spec.scope_source is ScopeSource.NONE and not spec.review_only
    return task.state is State.WAITING and unscoped and not spec.problems


def scout_of(scene: Scene, task: Task) -> Job | None:
    job = scene.run.jobs.get(_key(task))
    return job if job and job.status is not JobStatus.CANCELLED else None


def send_scout(scene: Scene, task: Task, question: str = "scope") -> NewJob:
    work = scout_order(question, task.spec, context_of(scene, task), task.answers, scene.library)
    commit = scene.tip(scene.run.base) or scene.snapshot.default_tip
    return NewJob(_key(task), task.key, agent_order(scene, task, JobKind.SCOUT, commit, work))


def hear_scouts(scene: Scene) -> Actions:
    jobs = ((task, scout_of(scene, task)) for task in scene.run.workers if is_blind(task))
    heard = [
        interrupted(scene, task, job) or task.but(spec=_scope(task.spec, job.result))
        for task, job in jobs
        if job and job.result
    ]
    return scene.save(*heard) if heard else ()


def _key(task: Task) -> str:
    return f"scout:{task.key}:{task.since}"


def _scope(spec: TaskSpec, result: JobResult) -> TaskSpec:
    """With no usable answer the task takes the whole repository, which is slow but can't collide."""
    try:
        return scouted(spec, result.answer.scope if result.ending is Ending.FINISHED else ())
    except CrewError:
        return scouted(spec, ("**",))
