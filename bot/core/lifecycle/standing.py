"""Who starts now, across all of a repository's runs, and what the others wait for."""

from dataclasses import dataclass, field
from functools import cached_property

from bot.core.lifecycle.budget import over_budget
from bot.core.lifecycle.foundation import foundation
from bot.core.lifecycle.holds import hold, want
from bot.core.lifecycle.lanes import dispatch
from bot.core.lifecycle.obstacles import awaited_runs, obstacle
from bot.core.lifecycle.records import ROOT, Run, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scouting import is_blind, scout_of
from bot.core.lifecycle.snapshot import Snapshot, Unanswered
from bot.core.lifecycle.stacks import stacked_with
from bot.core.planning.order import Entry, ranked
from bot.core.planning.schedule import ForPath, Hold, admit
from bot.core.protocol import JobKind
from bot.core.report import waits
from bot.core.report.waits import Wait
from bot.core.scope import Scope

LONG_WAIT_SECONDS = 1800


@dataclass
class Place:
    """One run's share of the answer."""

    starting: list[Task] = field(default_factory=list)
    waits: dict[str, Wait] = field(default_factory=dict)  # by task
    on: Run | None = None  # the run to stack on


@dataclass(frozen=True)
class Standing:
    snapshot: Snapshot
    now: float

    def scene(self, run: Run) -> Scene:
        return Scene(self.snapshot, run, self.now)

    def of(self, run: Run) -> Place:
        if not _may_start(run):
            return Place()
        if isinstance(self._places, Unanswered):
            raise Unanswered(self._places.question)
        return self._places.get(run.issue, Place())

    @cached_property
    def _places(self) -> dict[int, Place] | Unanswered:
        """Worked out once for all runs, even where a fact is missing."""
        try:
            return self._work_out()
        except Unanswered as missing:
            return missing

    def _work_out(self) -> dict[int, Place]:
        runs = [run for run in self.snapshot.work if _may_start(run) and run.issue not in self.snapshot.stuck]
        if problem := self.snapshot.config_problem:
            return {run.issue: Place(waits={ROOT: waits.for_config(problem)}) for run in runs}
        places = {run.issue: self._candidates(self.scene(run)) for run in runs}
        asking = self._in_order([run for run in runs if places[run.issue].starting])
        queue = [(self.scene(run), task) for run in asking for task in places[run.issue].starting]
        refused = {_name(scene, task): wait for scene, task in queue if (wait := self._paused(task))}
        refused |= self._admit([entry for entry in queue if _name(*entry) not in refused], places)
        spending = [(s, t) for s, t in queue if _name(s, t) not in refused and (t.parent or not s.run.lanes)]
        refused |= {_name(scene, task): wait for scene, task, wait in over_budget(spending)}
        for scene, task in queue:
            if wait := refused.get(_name(scene, task)):
                places[scene.run.issue].starting.remove(task)
                places[scene.run.issue].waits[task.key] = wait
        return places

    def _candidates(self, scene: Scene) -> Place:
        run = scene.run
        if run.conducting:
            return Place(*dispatch(scene))
        if wait := obstacle(scene):
            return Place(waits={ROOT: wait})
        if blind := [task for task in run.workers if is_blind(task)]:
            return Place([task for task in blind if not scout_of(scene, task)], {ROOT: waits.for_scout()})
        return Place([run.root])

    def _in_order(self, runs: list[Run]) -> list[Run]:
        """Work that was sent back goes on before anything new takes its paths."""
        if len(runs) < 2:
            return runs
        entries = [
            Entry(want(self.scene(run)), (), run.root.spec.estimate_minutes or 10, run.root.spec.priority)
            for run in runs
        ]
        rank = {name: index for index, name in enumerate(ranked(entries))}
        return sorted(runs, key=lambda run: (run.conducting or not run.root.round, rank[str(run.issue)]))

    def _paused(self, task: Task) -> Wait | None:
        """One task that meets an agent's usage limit pauses all that would use that agent."""
        agent = task.spec.agent or self.snapshot.config.agent
        return waits.for_usage_limit(agent, self._pauses[agent]) if agent in self._pauses else None

    @cached_property
    def _pauses(self) -> dict[str, float]:
        tasks = (task for run in self.snapshot.runs for task in run.tasks if task.paused_until > self.now)
        default = self.snapshot.config.agent
        return {t.spec.agent or default: t.paused_until for t in sorted(tasks, key=lambda t: t.paused_until)}

    def _admit(self, queue: list[tuple[Scene, Task]], places: dict[int, Place]) -> dict[str, Wait]:
        asking_paths = any(not task.parent for _, task in queue)
        held = [claim for run in self.snapshot.work if asking_paths and (claim := hold(self.scene(run)))]
        jobs = [job for run in self.snapshot.work for job in run.jobs.values() if job.open]
        limit, refused = self.snapshot.config.max_parallel, {}
        slots = limit - sum(job.kind in (JobKind.BUILD, JobKind.SCOUT) for job in jobs)
        for scene, task in queue:
            run, name = scene.run, _name(scene, task)
            # A lane's run holds its paths, and a scout holds none.
            claim, others = Hold(name, Scope()), list[Hold]()
            if not task.parent and (run.lanes or not is_blind(task)):
                claim = want(scene)
                others, places[run.issue].on = self._in_the_way(scene, claim, held)
            cause = admit([claim], others, slots).get(name)
            if cause:
                refused[name] = self._for_path(cause) if isinstance(cause, ForPath) else waits.for_slot(limit)
            slots -= not cause
            # A long waiter keeps overlapping newcomers back.
            if not cause or self.now - task.since > LONG_WAIT_SECONDS:
                held.append(claim)
        return refused

    def _in_the_way(self, scene: Scene, claim: Hold, held: list[Hold]) -> tuple[list[Hold], Run | None]:
        own = {str(issue) for issue in (scene.run.issue, *stacked_with(self.snapshot, scene.run))}
        clashing = [other for other in held if other.name not in own and claim.clash(other)]
        waits_for = {int(other.name) for other in clashing} | awaited_runs(scene)
        on = foundation(scene, waits_for)
        return ([], on) if on else (clashing, None)

    def _for_path(self, cause: ForPath) -> Wait:
        holder = self.snapshot.run_of(int(cause.holder))
        assert holder
        return waits.for_path(
            holder.issue, holder.root.pull if holder.root.state is State.PASSED else None, cause.path
        )


def _may_start(run: Run) -> bool:
    return run.root.state is State.WAITING or run.conducting


def _name(scene: Scene, task: Task) -> str:
    return f"{scene.run.issue}/{task.key}" if task.parent else str(scene.run.issue)
