"""What an agent job may spend. A job that reports no cost can't be counted, and the report says so."""

from collections.abc import Iterator, Sequence

from bot.core.lifecycle.questions import SpentSince
from bot.core.lifecycle.records import Task
from bot.core.lifecycle.scene import Scene
from bot.core.report import waits
from bot.core.report.waits import Wait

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


def over_budget(starting: Sequence[tuple[Scene, Task]]) -> Iterator[tuple[Scene, Task, Wait]]:
    """Each job reserves all that it may spend, so jobs that run together can't overdraw the day."""
    if not starting:
        return
    snapshot, today = starting[0][0].snapshot, midnight(starting[0][0].now)
    budget, jobs = snapshot.config.budget.day, [job for run in snapshot.runs for job in run.jobs.values()]
    spent = snapshot.ask(SpentSince(today))
    spent += sum(job.cost_usd or 0 for job in jobs if (job.finished_at or 0) >= today)
    reserved = sum(job.reserved_usd for job in jobs if job.open)
    for scene, task in starting:
        needed = reservation(scene, task)
        if spent >= budget or spent + needed > budget:
            yield scene, task, waits.for_tomorrow(spent, budget, today + DAY_SECONDS)
        elif spent + reserved + needed > budget:
            yield scene, task, waits.for_reserved_budget(budget)
        else:
            reserved += needed
