"""What an agent job may spend. A job that reports no cost can't be counted, and the report says so."""

from bot.core.lifecycle.records import Task
from bot.core.lifecycle.scene import Scene

DAY_SECONDS = 86_400


def midnight(now: float) -> float:
    """The start of the budget's day, in UTC."""
    return now - now % DAY_SECONDS


def task_left(scene: Scene, task: Task) -> float:
    """Counted from the last time that a person asked for more work."""
    jobs = (job for job in scene.run.jobs.values() if job.task == task.key)
    since_asked = (job for job in jobs if job.finished_at and job.finished_at >= task.asked_at)
    return scene.config.budget.task - sum(job.cost_usd or 0 for job in since_asked)


def reservation(scene: Scene, task: Task) -> float:
    """The most that the task's next job may spend, which the day's budget must have room for."""
    return min(task_left(scene, task), scene.config.budget.day)
