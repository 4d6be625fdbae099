"""What a verdict does to its task."""

from bot.core.judge.verdict import Verdict
from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.records import FOLLOW_UPS, Cause, Feedback, Run, State, Task
from bot.core.lifecycle.scene import Scene


def conclude(scene: Scene, task: Task, verdict: Verdict) -> Actions:
    task = task.but(verdict=verdict)
    if _lacks_lanes(scene.run, task):
        return scene.save_and_cancel(task.blocked(Cause.INCOMPLETE, "", scene.now))
    if not verdict.failures:
        return scene.save_and_cancel(task.to(State.PASSED, scene.now, feedback=Feedback()))
    rejected = any(check.name == "review" for check in verdict.failures)
    feedback = task.feedback.but(checks=verdict.failures, tests_from=task.review_job if rejected else None)
    if may_try_again(scene.run, task):
        return scene.save_and_cancel(task.reopened(feedback, task.allowance - task.attempts, scene.now))
    return scene.save_and_cancel(task.but(feedback=feedback).blocked(Cause.FAILED, "", scene.now))


def _lacks_lanes(run: Run, task: Task) -> bool:
    return not task.parent and any(lane.state is not State.MERGED for lane in run.lanes)


def may_try_again(run: Run, task: Task) -> bool:
    """An agent is never sent, unasked, to rework a commit that a person pushed."""
    persons = task.state is State.JUDGING and task.head not in task.written
    return task.attempts < task.allowance and not persons and not _lacks_lanes(run, task)


def follow_up(scene: Scene, task: Task, cause: Cause, detail: str) -> Actions:
    """Another round for a reason that is not the agent's fault: it costs no attempt, but is capped."""
    if task.follow_ups >= FOLLOW_UPS:
        return scene.save(task.blocked(cause, detail, scene.now))
    again = task.reopened(task.feedback, task.allowance - task.attempts, scene.now)
    return scene.save(again.but(follow_ups=task.follow_ups + 1))
