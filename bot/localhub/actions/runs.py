"""Workflow runs under way: their jobs start in order, and concurrency groups hold or cancel them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.core.projects.folder import Table, table
from bot.core.triggers.workflows import Job
from bot.localhub import checks
from bot.localhub.actions import jobs
from bot.localhub.actions.events import Start
from bot.localhub.ci_inputs import StartedJob
from bot.localhub.model import CheckRun, Repository, WorkflowRun
from bot.localhub.world import World

Member = WorkflowRun | CheckRun


@dataclass(eq=False)
class _Run:
    start: Start
    shown: WorkflowRun
    context: Table
    cancelled: bool = False
    checks: dict[str, list[CheckRun]] = field(default_factory=dict)  # by job id, once its turn has come

    @property
    def repo(self) -> Repository:
        return self.start.occasion.repo

    @property
    def unfinished(self) -> list[CheckRun]:
        return [check for made in self.checks.values() for check in made if not check.conclusion]

    def earlier(self, job: Job) -> dict[str, str] | None:
        """The result of each job that it needs, directly or not. None until all have ended."""
        results: dict[str, str] = {}
        for id in job.needs:
            if id not in self.checks or not all(check.conclusion for check in self.checks[id]):
                return None
            needed = next(each for each in self.start.workflow.jobs if each.id == id)
            results |= self.earlier(needed) or {}
            results[id] = jobs.result(check.conclusion for check in self.checks[id])
        return results


class Runs:
    """Hold the world's lock. `execute` gives a job's conclusion, or None if that comes later."""

    def __init__(self, world: World, execute: Callable[[StartedJob], str | None]) -> None:
        self._world = world
        self._execute = execute
        self._active: list[_Run] = []
        self._groups: dict[tuple[int, str], list[tuple[_Run, Member]]] = defaultdict(list)  # oldest first

    def add(self, start: Start) -> None:
        occasion, workflow = start.occasion, start.workflow
        shown = WorkflowRun(workflow.name, start.event.name, occasion.sha, "queued", None)
        shown.branch, shown.file = start.branch, workflow.path
        run = _Run(start, shown, start.context(shown.id))
        self._active.append(run)
        self._join(run, shown, jobs.concurrency(start.document, run.context))
        checks.save_workflow(
            self._world, run.repo, shown, "pending" if self._waits(shown) else "queued", None
        )

    def advance(self) -> None:
        while any(self._step(run) for run in list(self._active)):
            pass

    def _step(self, run: _Run) -> bool:
        """Does the run's next thing. False if it has to wait."""
        if run.shown.conclusion:
            self._active.remove(run)
            self._cancel_checks(run)
        elif self._waits(run.shown):
            return False
        elif run.shown.status != "in_progress":
            checks.save_workflow(self._world, run.repo, run.shown, "in_progress", None)
        else:
            return self._create_next(run) or self._execute_next(run) or self._complete(run)
        return True

    def _create_next(self, run: _Run) -> bool:
        for job in run.start.workflow.jobs:
            if job.id not in run.checks and (earlier := run.earlier(job)) is not None:
                run.checks[job.id] = []
                if jobs.runs(job, run.context, earlier, run.cancelled):
                    given = table(run.start.document, "jobs", job.id)
                    for name, context in jobs.checks(job, given, run.context):
                        self._join(run, self._create(run, job, name), jobs.concurrency(given, context))
                else:  # A matrix is not expanded for a job that doesn't run.
                    self._create(run, job, job.name, "cancelled" if run.cancelled else "skipped")
                return True
        return False

    def _create(self, run: _Run, job: Job, name: str, conclusion: str | None = None) -> CheckRun:
        check = CheckRun(name, run.shown.sha, run.shown.suite, run.shown)
        run.checks[job.id].append(check)
        checks.save_check(self._world, run.repo, check, "queued", conclusion)
        return check

    def _execute_next(self, run: _Run) -> bool:
        start = run.start
        for id, made in run.checks.items():
            for check in made:
                if check.status == "queued" and not self._waits(check):
                    checks.save_check(self._world, run.repo, check, "in_progress", None)
                    job = StartedJob(run.repo, check, id, run.shown, start.event.action, start.sha)
                    if conclusion := self._execute(job):
                        checks.save_check(self._world, run.repo, check, "completed", conclusion)
                    return True
        return False

    def _complete(self, run: _Run) -> bool:
        if run.unfinished:
            return False
        if len(run.checks) < len(run.start.workflow.jobs):  # `needs` names no job, or forms a loop
            conclusion = "startup_failure"
        elif run.cancelled:
            conclusion = "cancelled"
        else:
            conclusion = jobs.result(check.conclusion for made in run.checks.values() for check in made)
        checks.save_workflow(self._world, run.repo, run.shown, "completed", conclusion)
        return True

    def _join(self, run: _Run, member: Member, concurrency: jobs.Concurrency | None) -> None:
        """A group has one member running and one waiting, so a newcomer always cancels the one that waits."""
        if not concurrency:
            return
        members = self._groups[run.repo.id, concurrency.group]
        members[:] = [each for each in members if not each[1].conclusion]
        for other in members[0 if concurrency.cancels else 1 :]:
            self._cancel(*other)
        members.append((run, member))

    def _waits(self, member: Member) -> bool:
        lines = ([each for _, each in members if not each.conclusion] for members in self._groups.values())
        return any(member in line[1:] for line in lines)

    def _cancel(self, run: _Run, member: Member) -> None:
        if isinstance(member, CheckRun):
            checks.save_check(self._world, run.repo, member, "completed", "cancelled")
        elif member.status == "in_progress":  # It ends once its jobs with `if: always()` have run.
            run.cancelled = True
            self._cancel_checks(run)
        else:
            checks.save_workflow(self._world, run.repo, member, "completed", "cancelled")

    def _cancel_checks(self, run: _Run) -> None:
        for check in run.unfinished:
            self._cancel(run, check)
