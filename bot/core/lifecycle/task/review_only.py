"""The end of a task that only reviews. Whatever the reviewer left in its checkout is never published."""

from dataclasses import replace

from bot.core.diff import Diff
from bot.core.judge.changes import check_changes
from bot.core.judge.review import check_review
from bot.core.judge.verdict import Outcome, Verdict
from bot.core.lifecycle import transitions
from bot.core.lifecycle.records.phases import Building, Cause
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.protocol import JobResult


def finish_review(scene: Scene, task: Task, result: JobResult) -> Task:
    review = check_review(result)
    verdict = Verdict(
        commit=task.expect(Building).build.base, checks=(check_changes(task.spec, Diff()), review)
    )
    task = transitions.count_attempt(task)
    if not task.is_lane:
        return reviewed(task, verdict, review.log if review.result is Outcome.PASS else "", scene.now)
    if verdict.failures:
        return transitions.fail(task, verdict, task.feedback, scene.now)
    return replace(transitions.merge(task, scene.now), earlier_verdict=verdict)


def reviewed(root: Task, verdict: Verdict, remarks: str, now: float) -> Task:
    closed = transitions.close(root, now, Cause.REVIEWED, remarks)
    return replace(closed, earlier_verdict=verdict, work=replace(root.work, head=verdict.commit))
