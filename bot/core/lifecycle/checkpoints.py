"""A change of contract in mid-run: audited, verified, merged at once and announced."""

from bot.core.board.posts import BoardPost, PostType, pending_checkpoints
from bot.core.judge.hygiene import check_hygiene
from bot.core.judge.scope import strays
from bot.core.judge.verdict import Outcome
from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.branch import arrived, push
from bot.core.lifecycle.evidence import Evidence
from bot.core.lifecycle.questions import Changes, Commit, Overlay, WorkTree
from bot.core.lifecycle.records import Task
from bot.core.lifecycle.scene import Scene
from bot.core.report import replies
from bot.core.report.naming import merge_message
from bot.core.scope import Scope


def integrate_checkpoint(scene: Scene, root: Task) -> Actions:
    run = scene.run
    if root.batch or not (post := next(iter(pending_checkpoints(run.posts)), None)):
        return ()
    if root.checkpoint != post.number:
        return scene.save(root.but(checkpoint=post.number, pushing=None))
    if arrived(scene, root):
        return _answer(scene, post, BoardPost(type=PostType.INTEGRATED, text=post.text, commit=root.pushing))
    tip, lane = scene.tip(root.branch), next((lane for lane in run.lanes if lane.key == post.author), None)
    assert tip and post.job
    tree = scene.ask(WorkTree(post.job, post.number))
    if not lane or not tree or isinstance(diff := scene.ask(Changes(tip, tree)), str):
        return _refuse(scene, post, replies.unreadable_bundle())
    contracts = (other for other in run.lanes if other.spec.contract == lane.key)
    owned = Scope([pattern for other in contracts for pattern in other.spec.scope] or post.paths)
    forbidden = set(strays(scene.bounds(lane), diff))
    paths = tuple(path for path in diff.paths if owned.covers(path) and path not in forbidden)
    if not paths:
        return _refuse(scene, post, replies.no_contract_change())
    message = merge_message(f"a change of contract by task {lane.key}", run.issue)
    commit = scene.ask(Commit(scene.ask(Overlay(tip, tree, paths)), (tip,), message, root.since))
    change = scene.ask(Changes(tip, commit))
    assert not isinstance(change, str)
    evidence = Evidence(scene, root)
    if (check := check_hygiene(change)).result is Outcome.PASS:
        check = evidence.verify(commit, tip)
    if check.pending:
        return scene.wait_for(evidence.wanted)
    return _refuse(scene, post, check.evidence) if check.result is Outcome.FAIL else push(scene, root, commit)


def _refuse(scene: Scene, post: BoardPost, cause: str) -> Actions:
    return _answer(scene, post, BoardPost(type=PostType.NOTE, text=replies.not_integrated(cause)))


def _answer(scene: Scene, post: BoardPost, answer: BoardPost) -> Actions:
    run = scene.run.with_tasks(scene.run.root.but(checkpoint=None, pushing=None))
    return (Save(run, posts=(answer.but(re=post.number, to=post.author),)),)
