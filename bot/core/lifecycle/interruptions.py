"""Endings of an agent's job that say nothing about its work, and so cost no attempt."""

from bot.core.lifecycle.records import Cause, Job, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.protocol import Ending
from bot.core.report import replies

NOT_THE_AGENT = {Ending.SETUP_FAILED: Cause.SETUP, Ending.RUNNER_FAILED: Cause.RUNNER}
USAGE_PAUSE_SECONDS = 1800  # when the agent doesn't say when its limit resets
LONGEST_PAUSE_SECONDS = 32 * 86_400


def interrupted(scene: Scene, task: Task, job: Job) -> Task | None:
    result = job.result
    assert result and job.finished_at
    if cause := NOT_THE_AGENT.get(result.ending):
        return task.blocked(cause, replies.job_trouble(result), scene.now)
    if result.ending is Ending.USAGE_LIMIT:
        plausible = result.resume_at and 0 < result.resume_at - job.finished_at < LONGEST_PAUSE_SECONDS
        until = result.resume_at if plausible else scene.now + USAGE_PAUSE_SECONDS
        return task.to(State.WAITING, scene.now, paused_until=until)
    if question := result.answer.question.strip():
        return task.blocked(Cause.QUESTION, question, scene.now)
    return None
