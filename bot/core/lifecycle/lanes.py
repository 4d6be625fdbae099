"""Which of a run's lanes can still move, and which may start now."""

from dataclasses import replace

from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.board import awaited
from bot.core.lifecycle.holds import claim_of
from bot.core.lifecycle.questions import PastBuilds
from bot.core.lifecycle.records import Cause, Run, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.planning.plan import Plan, make_plan
from bot.core.planning.schedule import ForPath, admit
from bot.core.report import waits
from bot.core.report.waits import Wait


def plan_of(scene: Scene) -> Plan:
    mode = scene.snapshot.overrides.get("parallel")
    return make_plan(scene.run.backlog, scene.config, scene.ask(PastBuilds()), mode)


def plan_lanes(scene: Scene) -> Actions:
    """The run keeps the plan's order and edges, so that it does what `/crew plan` showed."""
    plan, lanes = plan_of(scene), []
    planned = {task.id: task for task in plan.tasks}
    for lane in (lane for lane in scene.run.lanes if lane.state is State.WAITING):
        entry = planned[lane.key]
        # A contract stays frozen for a lane that is planned again after the contract is in.
        lane = lane.but(rank=entry.rank, needs=tuple(dict.fromkeys((*entry.needs, *_met(scene.run, lane)))))
        lanes.append(
            lane.blocked(Cause.UNREADABLE, "\n".join(entry.problems), scene.now) if entry.problems else lane
        )
    return (Save(scene.run.with_tasks(*lanes).but(reason=plan.reason, parallel=plan.parallel)),)


def _met(run: Run, lane: Task) -> list[str]:
    merged = (other for other in run.lanes if other.state is State.MERGED)
    return [other.key for other in merged if other.spec.contract or other.key in lane.spec.depends_on]


def live(run: Run) -> list[Task]:
    """A blocked lane stops only those that depend on it."""
    going = {lane.key for lane in run.lanes if lane.active or lane.state is State.MERGED}
    waiting = [lane for lane in run.lanes if lane.state is State.WAITING]
    while reached := {lane.key for lane in waiting if lane.key not in going and going.issuperset(lane.needs)}:
        going |= reached
    return [lane for lane in run.lanes if lane.key in going and lane.state is not State.MERGED]


def dispatch(scene: Scene) -> tuple[list[Task], dict[str, Wait]]:
    """The lanes that lack only a slot, in order, and what each of the others waits for."""
    run, ready, found = scene.run, [], {}
    merged = {lane.key for lane in run.lanes if lane.state is State.MERGED}
    for lane in sorted(run.lanes, key=lambda lane: (not lane.round, lane.rank)):
        if lane.state is not State.WAITING:
            continue
        if unmet := [key for key in lane.needs if key not in merged] or awaited(run, lane):
            found[lane.key] = waits.for_tasks(unmet)
        elif not lane.reserved or not run.reason or not scene.tip(lane.target):
            found[lane.key] = waits.for_turn()
        else:
            ready.append(lane)
    active = [claim_of(scene, lane) for lane in run.lanes if lane.active]
    slots = scene.config.max_parallel if run.parallel else 1 - len(active)
    claims = [replace(claim_of(scene, lane), starving=bool(lane.round)) for lane in ready]
    for key, cause in admit(claims, active, slots).items():
        found[key] = (
            waits.for_lane(cause.holder, cause.path) if isinstance(cause, ForPath) else waits.for_turn()
        )
    return [lane for lane in ready if lane.key not in found], found
