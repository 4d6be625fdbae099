"""Who starts now, across all of a repository's runs, and what the others wait for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from bot.core.lifecycle.multi_task.coordinate import should_coordinate
from bot.core.lifecycle.multi_task.order import lanes_to_start
from bot.core.lifecycle.records.phases import Judged, Waiting
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import ROOT, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.budget import Allowance, reservation
from bot.core.lifecycle.scheduling.first_check import awaits_check
from bot.core.lifecycle.scheduling.holds import keeps_paths, may_share_with, present_hold, wanted_hold
from bot.core.lifecycle.scheduling.obstacles import awaited_runs, obstacle
from bot.core.lifecycle.scheduling.scouts import needs_scout, scout_of
from bot.core.lifecycle.scheduling.stack_parent import stack_parent
from bot.core.lifecycle.snapshot import Snapshot, Unanswered
from bot.core.planning.order import DEFAULT_MINUTES, Entry, ranked
from bot.core.planning.schedule import Hold
from bot.core.protocol import JobKind
from bot.core.report import waits
from bot.core.report.waits import Wait

LONG_WAIT_SECONDS = 1800


@dataclass
class Place:
    """One run's share of the answer."""

    starting: list[Task] = field(default_factory=list)
    waits: dict[str, Wait] = field(default_factory=dict)  # by task
    on: Run | None = None  # the run to stack on
    error: Exception | None = None  # in working it out, which must trouble no other run


@dataclass(frozen=True)
class Admission:
    snapshot: Snapshot
    now: float

    def scene(self, run: Run) -> Scene:
        return Scene(self.snapshot, run, self.now)

    def of(self, run: Run) -> Place:
        if error := (place := self._place(run)).error:
            raise error
        return place

    def waits_on(self, run: Run) -> int | None:
        """The issue or PR whose merge would let the run start."""
        wait = self._place(run).waits.get(ROOT)
        return wait.on if wait else None

    def _place(self, run: Run) -> Place:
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
        places, entries = {run.issue: Place() for run in runs}, []
        for run in runs:
            with _isolated(place := places[run.issue]):
                place.starting, place.waits = _candidates(self.scene(run))
                if place.starting and len(runs) > 1:
                    hold, spec = wanted_hold(self.scene(run)), run.root.spec
                    entries.append(Entry(hold, (), spec.estimate_minutes or DEFAULT_MINUTES, spec.priority))
        if asking := [run for run in runs if places[run.issue].starting]:
            rank = {name: index for index, name in enumerate(ranked(entries))}
            turns = _Turns(self.snapshot, self.now)
            # Work that was sent back goes on before anything new takes its paths.
            asking.sort(
                key=lambda r: (not keeps_paths(r), r.coordinating or not r.root.round, rank.get(str(r.issue)))
            )
            for run in asking:
                with _isolated(place := places[run.issue]):
                    turns.give(self.scene(run), place)
        return places


class _Turns:
    """Hands out the slots, the paths and the day's budget, to one run after another."""

    def __init__(self, snapshot: Snapshot, now: float) -> None:
        self._snapshot, self._now, self._allowance = snapshot, now, Allowance(snapshot, now)
        jobs = (job for run in snapshot.work for job in run.jobs.values() if job.open)
        self._slots = snapshot.config.max_parallel - sum(
            j.kind in (JobKind.BUILD, JobKind.SCOUT) for j in jobs
        )
        self._starting: list[tuple[Run, Hold]] = []
        self._starving: list[tuple[Run, Hold]] = []  # long waiters, which keep overlapping newcomers back

    @cached_property
    def _held(self) -> list[tuple[Run, Hold]]:
        holds = ((run, present_hold(Scene(self._snapshot, run, self._now))) for run in self._snapshot.work)
        return [(run, hold) for run, hold in holds if hold]

    def give(self, scene: Scene, place: Place) -> None:
        for task in list(place.starting):
            # A lane's run holds its paths, and a scout holds none.
            hold = None if task.is_lane or (needs_scout(task) and not scene.run.lanes) else wanted_hold(scene)
            wait = (hold and self._wait_for_paths(scene, hold, place)) or self._take_slot(scene, task)
            if wait:
                place.starting.remove(task)
                place.waits[task.key] = wait
            if hold and (not wait or self._now - task.since > LONG_WAIT_SECONDS):
                (self._starving if wait else self._starting).append((scene.run, hold))

    def _take_slot(self, scene: Scene, task: Task) -> Wait | None:
        paid = needs_agent(scene.run, task)
        if self._slots <= 0:
            return (paid and self._allowance.pause(task)) or waits.for_slot(scene.config.max_parallel)
        wait = self._allowance.take(task, reservation(scene, task)) if paid else None
        self._slots -= not wait
        return wait

    def _wait_for_paths(self, scene: Scene, hold: Hold, place: Place) -> Wait | None:
        sharing, goes_on = may_share_with(scene), keeps_paths(scene.run)
        # Runs between rounds keep only newcomers out, or two of them could wait for each other.
        held = (x for x in (*self._held, *self._starving) if x[0].issue not in sharing)
        others = [*(x for x in held if not (goes_on and keeps_paths(x[0]))), *self._starting]
        clashes = [(run, path) for run, other in others if (path := hold.clash(other))]
        place.on = stack_parent(scene, {run.issue for run, _ in clashes} | awaited_runs(scene))
        if place.on or not clashes:
            return None
        holder, path = clashes[0]
        return waits.for_path(
            holder.issue, holder.root.pull if isinstance(holder.root.phase, Judged) else None, path
        )


def needs_agent(run: Run, task: Task) -> bool:
    """Whether starting the waiting task queues an agent's job."""
    if task.expect(Waiting).rejudge and (task.work.unpushed or task.work.head):
        return False
    return task.is_lane or not should_coordinate(run)


def _may_start(run: Run) -> bool:
    return isinstance(run.root.phase, Waiting) or run.coordinating


def _candidates(scene: Scene) -> tuple[list[Task], dict[str, Wait]]:
    run = scene.run
    if run.coordinating:
        ready, found = lanes_to_start(scene)
        found |= {lane.key: waits.for_check() for lane in ready if awaits_check(scene, lane)}
        return [lane for lane in ready if lane.key not in found], found
    if wait := obstacle(scene):
        return [], {ROOT: wait}
    if awaits_check(scene, run.root):
        return [], {ROOT: waits.for_check()}
    if unscoped := [task for task in run.workers if needs_scout(task)]:
        return [task for task in unscoped if not scout_of(scene, task)], {ROOT: waits.for_scout()}
    return [run.root], {}


@contextmanager
def _isolated(place: Place) -> Iterator[None]:
    try:
        yield
    except Unanswered:
        raise
    except Exception as error:
        place.starting, place.error = [], error
