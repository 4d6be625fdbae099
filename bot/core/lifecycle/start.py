"""Who starts now, across all of a repository's runs."""

from dataclasses import dataclass
from functools import cached_property

from bot.core.backlog.closing import closes
from bot.core.lifecycle.actions import Actions, WakeAt
from bot.core.lifecycle.budget import DAY_SECONDS, midnight, reservation
from bot.core.lifecycle.build import begin
from bot.core.lifecycle.questions import IssueNow, OpenPulls, SpentSince
from bot.core.lifecycle.records import Run, State
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.planning.schedule import Claim, ForPath, admit
from bot.core.report import waits
from bot.core.report.waits import Wait
from bot.core.scope import Scope

LONG_WAIT_SECONDS = 1800


@dataclass(frozen=True)
class Standing:
    """Reservations and waits, derived from the runs and never stored."""

    snapshot: Snapshot
    now: float

    def scene(self, run: Run) -> Scene:
        return Scene(self.snapshot, run, self.now)

    @cached_property
    def waits(self) -> dict[int, Wait]:
        """By issue. A waiting run that is not here starts now."""
        runs = [run for run in self.snapshot.runs if run.root.state is State.WAITING]
        runs = [run for run in runs if run.issue not in self.snapshot.stuck]
        if not runs:
            return {}
        if problem := self.snapshot.config_problem:
            return {run.issue: waits.for_config(problem) for run in runs}
        found = {run.issue: wait for run in runs if (wait := self._taken_by_others(run))}
        found |= {run.issue: wait for run in runs if (wait := self._paused(run))}
        queue = sorted((run for run in runs if run.issue not in found), key=_order)
        holders = [claim for run in self.snapshot.runs if (claim := self._hold(run))]
        limit = self.snapshot.config.max_parallel
        busy = sum(run.root.state is State.WORKING for run in self.snapshot.runs)
        for name, cause in admit([self._want(run) for run in queue], holders, limit - busy).items():
            if isinstance(cause, ForPath):
                holder = self.snapshot.run_of(int(cause.holder))
                assert holder
                finished = holder.root.pull if holder.root.state is State.PASSED else None
                found[int(name)] = waits.for_path(holder.issue, finished, cause.path)
            else:
                found[int(name)] = waits.for_slot(limit)
        return found | self._over_budget([run for run in queue if run.issue not in found])

    def _paused(self, run: Run) -> Wait | None:
        """One task that meets an agent's usage limit pauses all that would use that agent."""
        tasks = [task for other in self.snapshot.runs for task in other.tasks if task.paused_until > self.now]
        default = self.snapshot.config.agent
        agent = run.root.spec.agent or default
        until = max((task.paused_until for task in tasks if (task.spec.agent or default) == agent), default=0)
        return waits.for_usage_limit(agent, until) if until else None

    def _over_budget(self, starting: list[Run]) -> dict[int, Wait]:
        """Each job reserves all that it may spend, so jobs that run together can't overdraw the day."""
        if not starting:
            return {}
        today, budget = midnight(self.now), self.snapshot.config.budget.day
        jobs = [job for run in self.snapshot.runs for job in run.jobs.values()]
        spent = self.snapshot.ask(SpentSince(today))
        spent += sum(job.cost_usd or 0 for job in jobs if (job.finished_at or 0) >= today)
        reserved, over = sum(job.reserved_usd for job in jobs if job.open), {}
        for run in starting:
            needed = reservation(self.scene(run), run.root)
            if spent >= budget or spent + needed > budget:
                over[run.issue] = waits.for_tomorrow(spent, budget, today + DAY_SECONDS)
            elif spent + reserved + needed > budget:
                over[run.issue] = waits.for_reserved_budget(budget)
            else:
                reserved += needed
        return over

    def _want(self, run: Run) -> Claim:
        bounds = self.scene(run).bounds(run.root)
        exclusive = Scope(pattern for pattern in bounds.scope.patterns if not bounds.is_shared(pattern))
        return Claim(str(run.issue), exclusive, self.now - run.root.since > LONG_WAIT_SECONDS)

    def _hold(self, run: Run) -> Claim | None:
        if run.root.state in (State.WORKING, State.JUDGING):
            return self._want(run)
        if run.root.state is State.PASSED:
            shared = self.scene(run).bounds(run.root).shared
            return Claim(str(run.issue), Scope.of_files(p for p in run.root.files if not shared.covers(p)))
        return None

    def _taken_by_others(self, run: Run) -> Wait | None:
        """Somebody else seems to be on this issue already."""
        issue = self.snapshot.ask(IssueNow(run.issue))
        if run.forced or run.root.round or not issue:
            return None
        ours = {run.approver, self.snapshot.bot, self.snapshot.config.assignee or ""}
        if others := [name for name in issue.assignees if name.casefold() not in map(str.casefold, ours)]:
            return waits.for_assignee(others[0])
        for pull in self.snapshot.ask(OpenPulls()):
            if run.issue in closes(pull.body, self.snapshot.repository):
                return waits.for_pull(pull.number)
        return None


def start(standing: Standing, run: Run) -> Actions:
    if run.root.state is not State.WAITING:
        return ()
    if wait := standing.waits.get(run.issue):
        return (WakeAt(wait.until),) if wait.until else ()
    return begin(standing.scene(run), run.root)


def _order(run: Run) -> tuple[bool, float, float, int]:
    """Work that is under way goes on before anything new takes its paths."""
    priority = run.root.spec.priority
    return not run.root.round, float("inf") if priority is None else priority, run.started_at, run.issue
