"""A merge or a close ends the run."""

from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.questions import IssueNow, PullNow
from bot.core.lifecycle.records import Cause, Halt, State
from bot.core.lifecycle.scene import Scene


def end(scene: Scene) -> Actions:
    root = scene.run.root
    if root.ended:
        return ()
    # The issue is read first: a merge closes both, and must never be taken for a plain close.
    issue = scene.ask(IssueNow(scene.run.issue))
    pull = scene.ask(PullNow(root.pull)) if root.pull else None
    if pull and pull.merged:
        return scene.save_and_cancel(root.to(State.MERGED, scene.now, head=pull.head))
    if pull and not pull.open:
        cause = Cause.PULL_CLOSED
    elif not issue or not issue.open:
        cause = Cause.ISSUE_CLOSED if issue else Cause.ISSUE_GONE
    else:
        return ()
    return scene.save_and_cancel(root.to(State.CLOSED, scene.now, halt=Halt(cause=cause)))
