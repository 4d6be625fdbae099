"""The next move of a run's tasks, by their state."""

from collections.abc import Callable, Iterator
from functools import partial

from bot.core.lifecycle.actions import Actions, WakeAt
from bot.core.lifecycle.conduct import conduct, resume
from bot.core.lifecycle.ending import end
from bot.core.lifecycle.judging import judge, renew
from bot.core.lifecycle.landing import land
from bot.core.lifecycle.lanes import plan_lanes
from bot.core.lifecycle.moving import keep_up, retarget
from bot.core.lifecycle.preview import preview
from bot.core.lifecycle.publish import publish
from bot.core.lifecycle.records import Run, RunKind, State, Task
from bot.core.lifecycle.reviewing import review_pull
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scouting import hear_scouts, is_blind
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.lifecycle.steering import heed_label, steer

_RULES: dict[State, Callable[[Scene, Task], Actions]] = {
    State.WORKING: publish,
    State.JUDGING: judge,
    State.PASSED: renew,
    State.BLOCKED: renew,
}


def advance(snapshot: Snapshot, run: Run, now: float) -> Actions:
    """One move at a time, since each saves the whole run."""
    alarms: Actions = ()
    for rule in _rules(Scene(snapshot, run, now)):
        actions = tuple(action for action in rule() if not snapshot.was_refused(action))
        if not all(isinstance(action, WakeAt) for action in actions):
            return actions
        alarms += actions
    return alarms


def _rules(scene: Scene) -> Iterator[Callable[[], Actions]]:
    run = scene.run
    if run.kind is not RunKind.WORK:
        if not scene.snapshot.config_problem:
            yield partial(preview if run.kind is RunKind.PLAN else review_pull, scene)
        return
    yield partial(end, scene)
    if run.root.ended or scene.snapshot.config_problem:
        return
    yield partial(heed_label, scene)
    yield partial(retarget, scene)
    yield from (partial(steer, scene, task) for task in run.tasks if not task.ended)
    yield partial(keep_up, scene)
    yield partial(hear_scouts, scene)
    if run.lanes and not run.reason and (run.conducting or not any(map(is_blind, run.lanes))):
        yield partial(plan_lanes, scene)
    yield partial(resume, scene)
    for lane in run.lanes:
        if lane.state in _RULES and (run.conducting or lane.state is State.BLOCKED):
            yield partial(_RULES[lane.state], scene, lane)
    if rule := conduct if run.conducting else _RULES.get(run.root.state):
        yield partial(rule, scene, run.root)
    yield partial(land, scene)
