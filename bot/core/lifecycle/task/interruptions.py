"""Endings of an agent's job that leave no work to judge, and so cost no attempt."""

from bot.core.lifecycle import transitions
from bot.core.lifecycle.records.job import Job
from bot.core.lifecycle.records.phases import BlockCause, Cause
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.protocol import Ending, JobResult
from bot.core.report import replies

NOT_THE_AGENT: dict[Ending, BlockCause] = {
    Ending.SETUP_FAILED: Cause.SETUP,
    Ending.RUNNER_FAILED: Cause.RUNNER,
}


def interrupted(scene: Scene, task: Task, job: Job) -> Task | None:
    result = job.result
    assert result
    if cause := _cause(result):
        return transitions.block(task, cause, replies.job_trouble(result), scene.now)
    if result.ending is Ending.USAGE_LIMIT:
        return transitions.wait(transitions.keep_build(task), scene.now)  # until `Allowance.pause` has ended
    if question := result.answer.question.strip():
        return transitions.block(transitions.keep_build(task), Cause.QUESTION, question, scene.now)
    return None


def _cause(result: JobResult) -> BlockCause | None:
    if result.sign_in_failed:
        return Cause.SIGN_IN
    # None of such work arrives, so a second attempt would pay for it again and meet the same limit.
    return Cause.TOO_LARGE if result.too_large else NOT_THE_AGENT.get(result.ending)
