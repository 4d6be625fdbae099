"""Starting the tasks whose turn it is."""

from bot.core.errors import CrewError
from bot.core.lifecycle.actions import Actions, NewJob, WakeAt
from bot.core.lifecycle.budget import task_left
from bot.core.lifecycle.build import begin
from bot.core.lifecycle.conduct import should_conduct, take_up
from bot.core.lifecycle.records import Cause, Run, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scouting import is_blind, send_scout
from bot.core.lifecycle.standing import Standing


def start(standing: Standing, run: Run) -> Actions:
    place, scene = standing.of(run), standing.scene(run)
    if not place.starting:
        return tuple(WakeAt(wait.until) for wait in place.waits.values() if wait.until)
    starting = place.starting
    if place.on:
        starting = [run.root.but(below=place.on.issue, target=place.on.root.branch)]
        scene = scene.with_tasks(*starting)
    if not starting[0].parent and not starting[0].rejudge and should_conduct(run):
        return scene.save(*take_up(scene))
    started = [_start(scene, task) for task in starting]
    return scene.save(*(task for task, _ in started), start=tuple(job for _, job in started if job))


def _start(scene: Scene, task: Task) -> tuple[Task, NewJob | None]:
    if task.rejudge:
        task = task.but(rejudge=False)
        return task.to(State.WORKING, scene.now) if task.unpushed else task.judging(
            task.head, scene.now
        ), None
    if task_left(scene, task) <= 0:
        return task.blocked(Cause.BUDGET, "", scene.now), None
    try:
        if is_blind(task) and task in scene.run.workers:
            return task, send_scout(scene, task)
        return begin(scene, task)
    except CrewError as error:
        return task.blocked(Cause.UNREADABLE, str(error), scene.now), None
