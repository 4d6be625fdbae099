"""Whether an agent may start: the budgets, and its usage limit. Only reported costs are counted."""

from collections.abc import Iterator, Sequence

from bot.core.lifecycle.questions import SpentSince
from bot.core.lifecycle.records.job import Job
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.protocol import Ending
from bot.core.report import waits
from bot.core.report.waits import Wait

DAY_SECONDS = 86_400
USAGE_PAUSE_SECONDS = 1800  # when the agent doesn't say when its limit resets
LONGEST_PAUSE_SECONDS = 32 * DAY_SECONDS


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
    return max(0, min(task_left(scene, task), scene.config.budget.day))


def review_reservation(scene: Scene) -> float:
    """The builder may have spent all that the task had, and a reviewer must not be starved by that."""
    return min(scene.config.budget.task, scene.config.budget.day)


class Allowance:
    """What is left for agents today. Each job reserves all that it may spend, so several can't overdraw."""

    def __init__(self, snapshot: Snapshot, now: float) -> None:
        self._config, self._today = snapshot.config, midnight(now)
        jobs = [(run, job) for run in snapshot.runs for job in run.jobs.values()]
        self._spent = snapshot.ask(SpentSince(self._today))
        self._spent += sum(job.cost_usd or 0 for _, job in jobs if (job.finished_at or 0) >= self._today)
        self._reserved = sum(job.reserved_usd for _, job in jobs if job.open)
        # One job that meets an agent's usage limit pauses all that would use that agent, until a person asks.
        limited = (
            (until, job, run.find(job.task)) for run, job in jobs if (until := _paused_until(job)) > now
        )
        self._pauses = {
            self._agent(task): until
            for until, job, task in sorted(limited, key=lambda pause: pause[0])
            if task and task.asked_at < (job.finished_at or 0)
        }

    def pause(self, task: Task) -> Wait | None:
        agent = self._agent(task)
        return waits.for_usage_limit(agent, self._pauses[agent]) if agent in self._pauses else None

    def take(self, task: Task, dollars: float) -> Wait | None:
        """Reserves that much for the task's job, or says what it must wait for."""
        budget = self._config.budget.day
        if wait := self.pause(task):
            return wait
        if self._spent >= budget or self._spent + dollars > budget:
            return waits.for_tomorrow(self._spent, budget, self._today + DAY_SECONDS)
        if self._spent + self._reserved + dollars > budget:
            return waits.for_reserved_budget(budget)
        self._reserved += dollars
        return None

    def _agent(self, task: Task) -> str:
        return task.spec.agent or self._config.agent


def over_budget(starting: Sequence[tuple[Scene, Task]]) -> Iterator[tuple[Scene, Task, Wait]]:
    """Those of the tasks, taken in order, whose agents can't start yet."""
    allowance = Allowance(starting[0][0].snapshot, starting[0][0].now) if starting else None
    for scene, task in starting:
        if allowance and (wait := allowance.take(task, reservation(scene, task))):
            yield scene, task, wait


def review_wait(scene: Scene, task: Task) -> Wait | None:
    return Allowance(scene.snapshot, scene.now).take(task, review_reservation(scene))


def _paused_until(job: Job) -> float:
    if not (job.result and job.result.ending is Ending.USAGE_LIMIT and job.finished_at):
        return 0
    said = job.result.resume_at or 0
    return (
        said if 0 < said - job.finished_at < LONGEST_PAUSE_SECONDS else job.finished_at + USAGE_PAUSE_SECONDS
    )
