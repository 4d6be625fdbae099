"""Merging lanes into the run's branch, which moves only to a merge that was verified."""

from bot.core.board.posts import BoardPost, PostType
from bot.core.judge.verdict import Check, Outcome
from bot.core.lifecycle.actions import Actions, Save, WakeAt
from bot.core.lifecycle.branch import arrived, merge_onto, push
from bot.core.lifecycle.conclude import conclude, follow_up
from bot.core.lifecycle.evidence import Evidence
from bot.core.lifecycle.records import Cause, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.report import replies
from bot.core.report.naming import merge_message

GATHER_SECONDS = 1.5  # lanes that pass this close together share one verify job


def integrate(scene: Scene, root: Task) -> Actions:
    batch = [scene.run.task(key) for key in root.batch]
    if not batch:
        return _gather(scene, root)
    if arrived(scene, root):
        merged = (lane.to(State.MERGED, scene.now, alone=False, delivered=True) for lane in batch)
        news = BoardPost(
            type=PostType.INTEGRATED, text=f"task {', '.join(root.batch)}"[:200], commit=root.pushing
        )
        return (Save(scene.run.with_tasks(root.but(batch=(), pushing=None), *merged), posts=(news,)),)
    tip = commit = scene.tip(root.branch)
    assert tip and commit
    for index, lane in enumerate(batch):
        message = merge_message(f"task {lane.key}", scene.run.issue)
        commit, conflicts = merge_onto(scene, commit, lane, message, lane.since)
        if conflicts and index:
            return scene.save(root.but(batch=root.batch[:index]))
        if conflicts:
            return follow_up(
                scene.with_tasks(root.but(batch=())),
                lane.refunded(),
                Cause.CONFLICT,
                replies.conflicts_in(conflicts),
            )
    evidence = Evidence(scene, root)
    verified = evidence.verify(commit, tip)
    if verified.pending:
        return scene.wait_for(evidence.wanted)
    if verified.result is Outcome.FAIL:
        return _send_back(scene.with_tasks(root.but(batch=())), batch, verified)
    return push(scene, root, commit)


def _gather(scene: Scene, root: Task) -> Actions:
    passed = sorted(
        (lane for lane in scene.run.lanes if lane.state is State.PASSED), key=lambda lane: lane.since
    )
    nearly = any(lane.state is State.JUDGING for lane in scene.run.lanes)
    if passed and nearly and scene.now < (enough := passed[0].since + GATHER_SECONDS):
        return (WakeAt(enough),)
    batch = passed[:1] if any(lane.alone for lane in passed) else passed
    return scene.save(root.but(batch=tuple(lane.key for lane in batch))) if batch else ()


def _send_back(scene: Scene, batch: list[Task], red: Check) -> Actions:
    if len(batch) > 1:
        return scene.save(*(lane.but(alone=True) for lane in batch))
    lane = batch[0]
    assert lane.verdict
    clash = red.but(
        name="integration", summary=f"Green alone, but red with the tasks already in: {red.summary}"
    )
    return conclude(scene, lane, lane.verdict.but(checks=(*lane.verdict.checks, clash)))
