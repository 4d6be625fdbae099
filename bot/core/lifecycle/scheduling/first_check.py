"""No agent starts until the guessed commands have been tried on the untouched base."""

from bot.core.judge.commands import explained
from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.records.phases import Cause, Waiting
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.obstacles import obstacle
from bot.core.lifecycle.task.interruptions import NOT_THE_AGENT
from bot.core.lifecycle.task.recipes import Chosen, choose
from bot.core.projects.checking import is_guessed


def check_first(scene: Scene, task: Task) -> Actions:
    """A run that has an obstacle waits with its check, since the base may have changed by its turn."""
    if (task.is_lane and not scene.run.coordinating) or not (chosen := _unsettled(scene, task)):
        return ()
    if not task.is_lane and obstacle(scene):
        return ()
    if chosen.pending:
        return scene.wait_for(chosen.wanted, reserves=True)
    endings = (checked.result.ending for checked in chosen.projects if checked.problem and checked.result)
    cause = NOT_THE_AGENT.get(next(endings), Cause.UNTESTABLE)
    return scene.save(transitions.block(task, cause, explained(chosen.projects), scene.now))


def awaits_check(scene: Scene, task: Task) -> bool:
    return _unsettled(scene, task) is not None


def _unsettled(scene: Scene, task: Task) -> Chosen | None:
    """`/crew go` starts a task whose tests can't run, as it may be the one that mends them."""
    if task.expect(Waiting).rejudge or task.spec.review_only or task.spec.problems:
        return None
    if not any(map(is_guessed, scene.layout.projects)):
        return None
    chosen = choose(scene, task)
    return chosen if chosen.pending or (chosen.untestable and not scene.run.forced) else None
