"""Handing a task to an agent, from its work so far."""

from bot.core.lifecycle.actions import Actions, NewJob
from bot.core.lifecycle.publish import offer
from bot.core.lifecycle.questions import MergeBase
from bot.core.lifecycle.records import Cause, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.orders.build import build_prompt
from bot.core.protocol import AgentChoice, JobKind, Order
from bot.core.report import replies


def begin(scene: Scene, task: Task) -> Actions:
    if not (target := scene.tip(task.target)):
        return scene.save(task.blocked(Cause.REFUSED, replies.no_such_branch(task.target), scene.now))
    tip = scene.tip(task.branch)
    commit = parent = tip or target
    if task.unpushed and (earlier := offer(scene, task, scene.run.jobs[task.unpushed])):
        # The agent goes on from work that crew would not push; that commit stays out of the history.
        commit, parent = earlier, scene.run.jobs[task.unpushed].parents[0]
    task = task.to(
        State.WORKING,
        scene.now,
        round=task.round + 1,
        attempts=task.attempts + 1,
        base=scene.ask(MergeBase(target, parent)) if parent != target else target,
    )
    commands = scene.commands(task)
    order = Order(
        kind=JobKind.BUILD,
        task_id=task.spec.id,
        attempt=task.attempts,
        commit=commit,
        commands=commands,
        timeout_seconds=scene.config.timeout,
        agent=AgentChoice(name=task.spec.agent or scene.config.agent),
        prompt=build_prompt(task.spec, scene.bounds(task), commands, task.feedback.checks),
    )
    back_off = scene.snapshot.patience.retry_seconds if task.mishap else 0
    return scene.save(task, start=(NewJob(task.build_key, task.key, order, (parent,), back_off),))
