"""Running the project's own commands on a commit, in a job with no agent."""

from hashlib import sha256

from bot.core.judge.verdict import Check
from bot.core.judge.verify import check_verify
from bot.core.lifecycle.actions import NewJob
from bot.core.lifecycle.questions import Tree
from bot.core.lifecycle.records import JobStatus, Task
from bot.core.lifecycle.scene import Scene
from bot.core.protocol import JobKind, Order


def verify(scene: Scene, task: Task, commit: str) -> tuple[Check, tuple[NewJob, ...]]:
    """The check so far, and the jobs that it still needs."""
    commands = scene.commands(task)
    if not any(commands.model_dump().values()):
        return check_verify(commands, None), ()
    key = f"verify:{scene.ask(Tree(commit))}:{sha256(commands.model_dump_json().encode()).hexdigest()[:12]}"
    job = scene.run.jobs.get(key)
    if job and job.status is not JobStatus.CANCELLED:
        return check_verify(commands, job.result), ()
    order = Order(
        kind=JobKind.VERIFY,
        task_id=task.spec.id,
        commit=commit,
        commands=commands,
        timeout_seconds=scene.config.timeout,
    )
    return check_verify(commands, None), (NewJob(key, task.key, order),)
