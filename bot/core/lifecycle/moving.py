"""Keeping a PR on a target that moves. It is touched only when it must be, since that restarts its CI."""

from bot.core.lifecycle.actions import Actions, Retarget, SetDraft
from bot.core.lifecycle.branch import arrived, footing, push, uprooted
from bot.core.lifecycle.conclude import follow_up
from bot.core.lifecycle.questions import Merge, MergeBase, PullNow
from bot.core.lifecycle.records import Cause, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.stacks import chain
from bot.core.report import replies


def retarget(scene: Scene) -> Actions:
    """Once the PR below has ended, this one goes to where that one pointed."""
    run, root = scene.run, scene.run.root
    if not root.below:
        return ()
    open_below = [other for other in chain(scene.snapshot.work, run)[1:] if not other.root.ended]
    if open_below and open_below[0].issue == root.below:
        return ()
    below, target = (open_below[0].issue, open_below[0].root.branch) if open_below else (None, run.base)
    if root.pull and (pull := scene.ask(PullNow(root.pull))).open:
        # Until it is moved, its diff holds the other's change, so nobody may merge it.
        if not pull.draft and not scene.snapshot.was_tried(
            draft := SetDraft(pull.number, pull.node_id, True)
        ):
            return (draft,)
        if pull.target != target and not scene.snapshot.was_refused(move := Retarget(pull.number, target)):
            return (move,)
    root = root.but(below=below, target=target)
    return scene.save(root.judging(root.head, scene.now) if root.state is State.PASSED else root)


def keep_up(scene: Scene) -> Actions:
    root = scene.run.root
    target, tip = scene.tip(root.target), scene.tip(root.branch)
    if not target or not tip or not (root.state in (State.JUDGING, State.PASSED) or _is_failed_draft(root)):
        return ()
    if arrived(scene, root):
        return scene.save_and_cancel(root.judging(tip, scene.now).but(base=root.moving_to))
    if tip != root.head or not _must_move(scene, root, target, tip):
        return ()
    return update(scene, root, target)


def update(scene: Scene, root: Task, target: str) -> Actions:
    """Merges the target in. Only a real conflict needs an agent."""
    moved = footing(scene, root.but(unpushed=None), target, merge=True)
    if not moved.conflicts:
        return push(scene, root.but(moving_to=target), moved.commit)
    if root.halt:
        return ()
    again = root.refunded().but(feedback=root.feedback.but(merge=True))
    return follow_up(scene, again, Cause.CONFLICT, replies.conflicts_in(moved.conflicts))


def _is_failed_draft(root: Task) -> bool:
    return bool(root.halt and root.halt.cause in (Cause.FAILED, Cause.INCOMPLETE) and not root.unpushed)


def _must_move(scene: Scene, root: Task, target: str, tip: str) -> bool:
    base = scene.ask(MergeBase(target, tip))
    if base != tip and uprooted(scene, root, target):
        return True
    if base in (target, tip):
        return False
    below = scene.snapshot.run_of(root.below) if root.below else None
    if root.halt or below:
        return bool(below and not root.halt and below.root.state is State.PASSED)
    return bool(scene.ask(Merge(base, target, tip)).conflicts)
