"""Which of a run's lanes can still move, and which may start now."""

from dataclasses import replace

from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.multi_task.board import awaited
from bot.core.lifecycle.questions import PastBuilds
from bot.core.lifecycle.records.phases import Cause, Merged, Waiting
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.holds import task_hold
from bot.core.planning.plan import Plan, make_plan
from bot.core.planning.schedule import ForPath, admit
from bot.core.report import waits
from bot.core.report.waits import Wait


def plan_of(scene: Scene) -> Plan:
    mode = scene.snapshot.overrides.get("parallel")
    return make_plan(scene.run.backlog, scene.config, scene.ask(PastBuilds()), mode)


def plan_lanes(scene: Scene) -> Actions:
    """The run keeps the plan's order and edges, so that it does what `/crew plan` showed."""
    run, plan, lanes = scene.run, plan_of(scene), []
    planned, keys = {task.id: task for task in plan.tasks}, {lane.spec.id: lane.key for lane in run.lanes}
    merged = run.merged_lanes
    for lane in (lane for lane in run.lanes if not lane.active and not lane.ended):
        entry = planned[lane.spec.id]
        # A contract stays frozen for a lane that is planned again after the contract is in.
        met = (x.key for x in merged if x.spec.contract or x.spec.id in lane.spec.depends_on)
        needs = tuple(dict.fromkeys((*(keys[id] for id in entry.needs if id in keys), *met)))
        lane = replace(lane, role=replace(lane.lane, rank=entry.rank, needs=needs))
        problems = "\n".join(entry.problems)
        lanes.append(transitions.block(lane, Cause.UNREADABLE, problems, scene.now) if problems else lane)
    return (Save(run.with_tasks(*lanes).but(reason=plan.reason, parallel=plan.parallel)),)


def can_move(run: Run) -> list[Task]:
    """The lanes that are at work or will be. A blocked one stops only those that depend on it."""
    going = {lane.key for lane in run.lanes if lane.active or isinstance(lane.phase, Merged)}
    waiting = [lane for lane in run.lanes if isinstance(lane.phase, Waiting)]
    while reached := {x.key for x in waiting if x.key not in going and going.issuperset(x.lane.needs)}:
        going |= reached
    return [lane for lane in run.lanes if lane.key in going and not isinstance(lane.phase, Merged)]


def lanes_to_start(scene: Scene) -> tuple[list[Task], dict[str, Wait]]:
    """The lanes that lack only a slot, in order, and what each of the others waits for."""
    run, ready, found = scene.run, [], {}
    merged, ids = {lane.key for lane in run.merged_lanes}, {lane.key: lane.spec.id for lane in run.lanes}
    waiting = (lane for lane in run.lanes if isinstance(lane.phase, Waiting))
    for lane in sorted(waiting, key=lambda lane: (not lane.round, lane.lane.rank)):
        if unmet := [key for key in lane.lane.needs if key not in merged] or awaited(run, lane):
            found[lane.key] = waits.for_tasks([ids.get(key, key) for key in unmet])
        elif not lane.lane.reserved or not run.reason or not scene.tip(lane.target):
            found[lane.key] = waits.for_turn()
        else:
            ready.append(lane)
    active = [task_hold(scene, lane) for lane in run.lanes if lane.active]
    slots = scene.config.max_parallel if run.parallel else 1 - len(active)
    holds = [replace(task_hold(scene, lane), starving=bool(lane.round)) for lane in ready]
    for key, cause in admit(holds, active, slots).items():
        found[key] = (
            waits.for_lane(ids[cause.holder], cause.path) if isinstance(cause, ForPath) else waits.for_turn()
        )
    return [lane for lane in ready if lane.key not in found], found
