"""The root of lanes at work: it opens the run's branch, integrates, and is judged once no lane can move."""

from bot.core.backlog.ticking import archive_of, ticked
from bot.core.judge.verdict import Verdict
from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.board import recall_owners, settle_claims
from bot.core.lifecycle.branch import arrived, push
from bot.core.lifecycle.checkpoints import integrate_checkpoint
from bot.core.lifecycle.integration import integrate
from bot.core.lifecycle.judging import checks_of_lanes
from bot.core.lifecycle.lanes import live
from bot.core.lifecycle.questions import Commit, Content, Rewritten
from bot.core.lifecycle.records import Cause, Feedback, Run, State, Task
from bot.core.lifecycle.reviewing import reviewed
from bot.core.lifecycle.scene import Scene
from bot.core.report import replies
from bot.core.report.naming import commit_message


def should_conduct(run: Run) -> bool:
    """Otherwise the root itself was sent back, and an agent works on the whole."""
    return bool(run.lanes and (live(run) or run.root.feedback == Feedback()))


def take_up(scene: Scene) -> tuple[Task, ...]:
    root = scene.run.root
    if not (target := scene.tip(root.target)):
        return (root.blocked(Cause.REFUSED, replies.no_such_branch(root.target), scene.now),)
    root = root.to(State.WORKING, scene.now, round=root.round + 1, base=root.base or target, batch=())
    return root, *(lane.but(reserved=True) for lane in scene.run.lanes)


def conduct(scene: Scene, root: Task) -> Actions:
    going, tip = live(scene.run), scene.tip(root.branch)
    assert root.base
    if going and not tip:
        return push(scene, root, root.base)
    if not root.batch and not root.checkpoint and arrived(scene, root):
        return scene.save(root.but(pushing=None))
    if steps := settle_claims(scene) or recall_owners(scene) or integrate_checkpoint(scene, root):
        return steps
    if root.checkpoint:
        return ()
    if steps := integrate(scene, root):
        return steps
    merged = {lane.key for lane in scene.run.lanes if lane.state is State.MERGED}
    if root.batch or any(lane.active or (lane.reserved and merged.issuperset(lane.needs)) for lane in going):
        return ()
    if going or root.feedback != Feedback():
        return scene.save(root.to(State.WAITING, scene.now))  # to reserve a changed scope, or for an agent
    if all(lane.spec.review_only for lane in scene.run.lanes):
        return scene.save(
            reviewed(root, Verdict(commit=root.base, checks=checks_of_lanes(scene.run)), "", scene.now)
        )
    if not tip or tip == root.base:
        return scene.save(root.blocked(Cause.INCOMPLETE, "", scene.now))
    if (final := _with_ticks(scene, tip)) != tip:
        return push(scene, root, final)
    return scene.save(root.judging(tip, scene.now))


def _with_ticks(scene: Scene, tip: str) -> str:
    run, source = scene.run, scene.run.source
    if not source:
        return tip
    text, archive = (scene.ask(Content(tip, path)) or b"" for path in (source, archive_of(source) or source))
    done = {lane.key for lane in run.lanes if lane.state is State.MERGED}
    files = ticked(
        source, text.decode(errors="surrogateescape"), archive.decode(errors="surrogateescape"), done
    )
    if not files:
        return tip
    tree = scene.ask(
        Rewritten(tip, tuple((p, new.encode(errors="surrogateescape")) for p, new in files.items()))
    )
    return scene.ask(
        Commit(tree, (tip,), commit_message("chore: mark the finished tasks", run.issue), run.root.since)
    )


def resume(scene: Scene) -> Actions:
    """A lane that goes back to work takes its run with it."""
    root = scene.run.root
    over = root.state in (State.JUDGING, State.PASSED) or (root.halt and root.halt.cause is Cause.INCOMPLETE)
    return scene.save_and_cancel(root.to(State.WAITING, scene.now)) if over and live(scene.run) else ()
