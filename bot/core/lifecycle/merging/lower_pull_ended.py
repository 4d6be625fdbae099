"""What becomes of a stacked run when the PR below it ends, or when it is merged into that PR."""

from dataclasses import replace

from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions, Push, Retarget, SetDraft
from bot.core.lifecycle.merging.stacks import chain
from bot.core.lifecycle.questions import LastRun, PullHead, PullNow
from bot.core.lifecycle.records.phases import Cause, Closed, Judged, Merged, MergedBelow, State
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Root, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.task.commits import holds_change

_OVER = (State.MERGED, State.CLOSED)


def retarget(scene: Scene) -> Actions:
    """Once the PR below has ended, this one goes to where that one pointed."""
    run, root, snapshot = scene.run, scene.run.root, scene.snapshot
    if not root.stacked_on:
        return ()
    below = next((x for x in chain(snapshot.work, run)[1:] if x.root.state not in _OVER), None)
    if below and below.root.branch == root.target:
        return ()
    target = below.root.branch if below else run.base
    if root.pull and (pull := scene.ask(PullNow(root.pull))).open:
        # Until it is updated, its diff holds the other's change, so nobody may merge it.
        if not pull.draft and not snapshot.was_tried(draft := SetDraft(pull.number, pull.node_id, True)):
            return (draft,)
        if pull.target == root.target and not snapshot.was_refused(move := Retarget(pull.number, target)):
            return (move,)
    lower = _lower_root(scene)
    role = Root(below.issue if below else None, lower.pull if lower and lower.state is State.MERGED else None)
    root = replace(root, role=role, target=target)
    if isinstance(root.phase, Judged):
        root = transitions.judge(root, root.phase.verdict.commit, scene.now)
    return scene.about(run.but(syncing=True)).save(root)


def follow_lower_pull(scene: Scene) -> Actions:
    """Work that was merged into another run's PR ends as that one does, as long as it is in there."""
    run, root, lower = scene.run, scene.run.root, _lower_root(scene)
    in_a_loop = chain(scene.snapshot.work, run)[-1].root.target == root.branch
    if not lower or in_a_loop or not holds_work_of(scene, _last_head(scene, lower), run):
        return _offer_again(scene, root)
    match lower.phase:
        case Merged(elsewhere):
            closes = root.expect(MergedBelow).closes and not elsewhere
            return scene.save(transitions.merge(root, scene.now, elsewhere, closes))
        case Closed(Cause.PULL_CLOSED):
            return scene.save(transitions.close(root, scene.now, Cause.PULL_CLOSED))
        case Closed():
            return _offer_again(scene, root)
    return ()


def holds_work_of(scene: Scene, commit: str | None, merged_below: Run) -> bool:
    root = merged_below.root
    if not commit:
        return False
    descends = scene.contains(commit, root.expect(MergedBelow).merge_commit)
    return descends or holds_change(scene, commit, root.work.base, root.work.head)


def _lower_root(scene: Scene) -> Task | None:
    root = scene.run.root
    found = (run.root for run in scene.snapshot.work if run.root.branch == root.target)
    if lower := next(found, None):
        return lower
    last = scene.ask(LastRun(root.stacked_on)) if root.stacked_on else None
    return last.root if last and last.root.branch == root.target else None


def _last_head(scene: Scene, lower: Task) -> str | None:
    """What reaches a branch after its PR has ended goes nowhere."""
    ended = lower.pull and not scene.ask(PullNow(lower.pull)).open
    return scene.ask(PullHead(lower.pull)) if lower.pull and ended else scene.tip(lower.branch)


def _offer_again(scene: Scene, root: Task) -> Actions:
    """The work is stranded on a branch that won't reach the base, so it needs a PR of its own."""
    tip, again = scene.tip(root.branch), transitions.without_pull(root)
    if not tip and root.pull:
        restore = Push(root.branch, scene.ask(PullHead(root.pull)), None)
        if not scene.snapshot.was_refused(restore):
            return (restore,)
    if tip and root.work.head and root.expect(MergedBelow).was_judged:
        return scene.save(transitions.judge(again, root.work.head, scene.now))
    return scene.save(transitions.block(again, Cause.STRANDED, "", scene.now))
