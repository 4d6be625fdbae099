"""A merge or a close ends the run."""

from bot.core.judge.verdict import Verdict
from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.questions import IssueNow, PullInFull, PullNow
from bot.core.lifecycle.records import Cause, Halt, State, Task
from bot.core.lifecycle.scene import Scene


def end(scene: Scene) -> Actions:
    root = scene.run.root
    if root.ended:
        return ()
    # The issue is read first: a merge closes both, and must never be taken for a plain close.
    issue = scene.ask(IssueNow(scene.run.issue))
    pull = scene.ask((PullNow if issue and issue.open else PullInFull)(root.pull)) if root.pull else None
    if pull and pull.merged:
        return _end_with(scene, root.to(State.MERGED, scene.now, head=pull.head))
    if pull and not pull.open:
        cause = Cause.PULL_CLOSED
    elif not issue or not issue.open:
        cause = Cause.ISSUE_CLOSED if issue else Cause.ISSUE_GONE
    else:
        return _lanes_merged_by_hand(scene)
    return _end_with(scene, root.to(State.CLOSED, scene.now, halt=Halt(cause=cause)))


def _end_with(scene: Scene, root: Task) -> Actions:
    unfinished = (lane for lane in scene.run.lanes if lane.active or lane.state is State.WAITING)
    return scene.save_and_cancel(root, *(lane.to(State.CLOSED, scene.now) for lane in unfinished))


def _lanes_merged_by_hand(scene: Scene) -> Actions:
    for lane in scene.run.lanes:
        offered = lane.pull and not lane.ended and lane.key not in scene.run.root.batch
        if lane.pull and offered and (pull := scene.ask(PullNow(lane.pull))).merged:
            verdict = lane.verdict or Verdict(commit=pull.head, checks=())
            return scene.save_and_cancel(lane.to(State.MERGED, scene.now, head=pull.head, verdict=verdict))
    return ()
