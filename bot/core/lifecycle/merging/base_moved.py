"""Keeping a branch on a target that moves. It is touched only when it must be, since that restarts its CI."""

from dataclasses import replace

from bot.core.judge.ci import Bucket
from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.questions import Merge, PullInFull, PullNow, SettledChecks
from bot.core.lifecycle.records.phases import BlockCause, Blocked, Cause, Judged
from bot.core.lifecycle.records.task import NO_FEEDBACK, Task
from bot.core.lifecycle.records.work import PendingPush
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.task.ci import history_of, read_ci
from bot.core.lifecycle.task.commits import base_was_rewritten, holds_change, push
from bot.core.lifecycle.task.failed_attempts import resolve_conflicts
from bot.core.lifecycle.task.starting_point import starting_point
from bot.core.report import replies


def block_if_unmergeable(scene: Scene, task: Task) -> Actions:
    """No verdict can be true of a branch with nothing to offer its target, or one offered to another."""
    obstacle = _obstacle(scene, task)
    return scene.save(transitions.block(task, *obstacle, scene.now)) if obstacle else ()


def _obstacle(scene: Scene, task: Task) -> tuple[BlockCause, str] | None:
    head, target = task.work.head, scene.tip(task.target)
    if task.pull and not task.is_lane and (named := scene.ask(PullNow(task.pull)).target) != task.target:
        return Cause.RETARGETED, replies.retargeted(named, task.target)
    if not head or not target:
        return Cause.REFUSED, replies.no_such_branch(task.target if head else task.branch)
    if not (base := scene.merge_base(target, head)) and not _may_leave_its_history(scene, task, target):
        return Cause.UNRELATED, replies.unrelated(task.branch, task.target)
    if base != head or (task.is_lane and task.work.base not in (None, head)):
        return None  # a lane's work can be in before its verdict, as after a restore
    if task.pull:
        scene.ask(PullInFull(task.pull))  # if it was merged a moment ago, `end` then sees that first
    return Cause.RESET, replies.nothing_to_offer(task.branch, task.target)


def _may_leave_its_history(scene: Scene, task: Task, target: str) -> bool:
    """A lane follows its root. A root waits to be asked, since a base is seldom replaced on purpose."""
    asked = task.work.move_onto and scene.contains(target, task.work.move_onto)
    return bool(task.work.base and (asked or task.is_lane))


def update_for_moved_base(scene: Scene, task: Task | None = None) -> Actions:
    task = task or scene.run.root
    head, target = task.work.head, scene.tip(task.target)
    if task.halt and (task.is_lane or task.work.unpushed):
        return ()
    if isinstance(task.phase, Blocked) and task.phase.cause is not Cause.INCOMPLETE:
        return ()
    return (
        merge_target_in(scene, task, target)
        if head and target and _must_move(scene, task, target, head)
        else ()
    )


def merge_target_in(scene: Scene, root: Task, target: str) -> Actions:
    """Only a real conflict needs an agent."""
    moved = starting_point(scene, replace(root, feedback=NO_FEEDBACK), target, merge=True)
    if not moved.conflicts:
        return push(scene, root, PendingPush(moved.commit, target))
    return () if root.halt else resolve_conflicts(scene, root, moved.conflicts)


def mend_on_present_base(scene: Scene) -> Actions:
    """With the base merged in, the PR fails as it would once landed, and its agent gets that evidence."""
    root, target = scene.run.root, scene.tip(scene.run.base)
    if root.stacked_on or not target or not root.work.head or scene.contains(root.work.head, target):
        return ()
    return merge_target_in(scene, transitions.with_spare_attempt(root), target)


def update_for_mended_base(scene: Scene, task: Task) -> Actions:
    """GitHub doesn't run a PR's CI again when the base that made it red is put right."""
    blamed, tip, head = history_of(task).red_base, scene.tip(task.target), task.work.head
    if task.is_lane or not (blamed and tip and head) or tip == blamed or scene.contains(head, tip):
        return ()
    there = read_ci(scene, SettledChecks(tip, task.target))
    return () if there.failing or there.bucket(Bucket.PENDING) else merge_target_in(scene, task, tip)


def _must_move(scene: Scene, task: Task, target: str, head: str) -> bool:
    if not (base := scene.merge_base(target, head)):
        return _may_leave_its_history(scene, task, target)
    if base != head and base_was_rewritten(scene, task, target):
        return True
    if base in (target, head) or task.halt or task.is_lane:
        return False
    if below := task.stacked_on and scene.snapshot.run_of(task.stacked_on):
        # A squash of this very PR can show on the target before the PR reads as merged.
        has_passed = isinstance(phase := below.root.phase, Judged) and phase.verdict.commit == target
        return has_passed and not holds_change(scene, target, base, head)
    return bool(scene.ask(Merge(base, target, head, is_merge_base=True)).conflicts)
