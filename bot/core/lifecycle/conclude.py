"""What a verdict does to its task."""

from bot.core.judge.verdict import Verdict
from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.records import FOLLOW_UPS, Cause, Feedback, State, Task
from bot.core.lifecycle.scene import Scene


def conclude(scene: Scene, task: Task, verdict: Verdict) -> Actions:
    task = task.but(verdict=verdict)
    if not verdict.failures:
        return scene.save_and_cancel(task.to(State.PASSED, scene.now, feedback=Feedback()))
    feedback = task.feedback.but(checks=verdict.failures)
    if may_try_again(task):
        return scene.save_and_cancel(task.reopened(feedback, task.allowance - task.attempts, scene.now))
    return scene.save_and_cancel(task.but(feedback=feedback).blocked(Cause.FAILED, "", scene.now))


def may_try_again(task: Task) -> bool:
    """An agent is never sent, unasked, to rework a commit that a person pushed."""
    persons = task.state is State.JUDGING and task.head not in task.written
    return task.attempts < task.allowance and not persons


def follow_up(scene: Scene, task: Task, cause: Cause, detail: str) -> Actions:
    """Another round for a reason that is not the agent's fault: it costs no attempt, but is capped."""
    if task.follow_ups >= FOLLOW_UPS:
        return scene.save(task.blocked(cause, detail, scene.now))
    again = task.reopened(task.feedback, task.allowance - task.attempts, scene.now)
    return scene.save(again.but(follow_ups=task.follow_ups + 1))
