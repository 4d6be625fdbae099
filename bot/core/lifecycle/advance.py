"""The next move of a run's tasks, by their state."""

from collections.abc import Callable

from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.ending import end
from bot.core.lifecycle.judging import judge, renew
from bot.core.lifecycle.publish import publish
from bot.core.lifecycle.records import Run, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.snapshot import Snapshot

_RULES: dict[State, Callable[[Scene, Task], Actions]] = {
    State.WORKING: publish,
    State.JUDGING: judge,
    State.PASSED: renew,
    State.BLOCKED: renew,
}


def advance(snapshot: Snapshot, run: Run, now: float) -> Actions:
    scene = Scene(snapshot, run, now)
    if ending := end(scene):
        return ending
    rule = _RULES.get(run.root.state)
    return rule(scene, run.root) if rule and not snapshot.config_problem else ()
