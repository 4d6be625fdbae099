"""Handing a task to an agent, from its work so far."""

from bot.core.errors import CrewError
from bot.core.lifecycle.actions import Actions, NewJob
from bot.core.lifecycle.branch import offer
from bot.core.lifecycle.budget import reservation, task_left
from bot.core.lifecycle.questions import MergeBase, Prompts
from bot.core.lifecycle.records import Cause, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.orders.work_order import Briefing, build_order
from bot.core.protocol import AgentChoice, JobKind, Order
from bot.core.report import replies


def begin(scene: Scene, task: Task) -> Actions:
    if not (target := scene.tip(task.target)):
        return scene.save(task.blocked(Cause.REFUSED, replies.no_such_branch(task.target), scene.now))
    if task_left(scene, task) <= 0:
        return scene.save(task.blocked(Cause.BUDGET, "", scene.now))
    commit = parent = scene.tip(task.branch) or target
    if task.unpushed and (earlier := offer(scene, task, scene.run.jobs[task.unpushed])):
        # The agent goes on from work that was never pushed; that commit stays out of the history.
        commit, parent = earlier, scene.run.jobs[task.unpushed].parents[0]
    base = scene.ask(MergeBase(target, parent)) if parent != target else target
    started = task.to(State.WORKING, scene.now, round=task.round + 1, attempts=task.attempts + 1, base=base)
    try:
        order = _order(scene.with_tasks(started), started, commit)
    except CrewError as error:
        return scene.save(task.blocked(Cause.UNREADABLE, str(error), scene.now))
    back_off = scene.snapshot.patience.retry_seconds if task.mishap else 0
    return scene.save(started, start=(NewJob(started.build_key, task.key, order, (parent,), back_off),))


def agent_for(scene: Scene, task: Task) -> AgentChoice:
    """The config's model and effort are for the config's agent; another agent uses its own defaults."""
    config = scene.config
    choice = AgentChoice(name=task.spec.agent or config.agent, mcp_servers=config.mcp_servers)
    if choice.name != config.agent:
        return choice
    escalated = config.escalate.model_dump(exclude_none=True) if task.feedback.checks else {}
    return choice.but(**{"model": config.model, "effort": config.effort} | escalated)


def _order(scene: Scene, task: Task, commit: str) -> Order:
    config, feedback = scene.config, task.feedback
    if isinstance(library := scene.ask(Prompts(scene.snapshot.default_tip)), str):
        raise CrewError(library)
    briefing = Briefing(
        spec=task.spec,
        bounds=scene.bounds(task),
        commands=scene.commands,
        workflow=task.spec.workflow or config.workflow,
        failures=feedback.checks,
        answers=task.answers,
    )
    work = build_order(briefing, library)
    return Order(
        kind=JobKind.BUILD,
        task_id=task.spec.id,
        attempt=task.attempts,
        commit=commit,
        commands=scene.commands,
        timeout_seconds=config.timeout,
        stall_seconds=config.stall,
        budget_usd=reservation(scene, task),
        agent=agent_for(scene, task),
        prompt=work.prompt,
        phases=work.phases,
        fix_brief=work.fix_brief,
    )
