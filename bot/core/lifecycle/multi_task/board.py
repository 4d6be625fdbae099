"""What the board's posts do to a run's lanes."""

from collections.abc import Sequence
from dataclasses import replace

from bot.core.board.posts import MAINTAINER, BoardPost, PostType, open_requests, pending_checkpoints
from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.records.job import Job
from bot.core.lifecycle.records.phases import Building, Cause, Merged, Waiting
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.holds import is_free
from bot.core.report import replies
from bot.core.scope import Scope


def announcement(keys: Sequence[str], commit: str) -> BoardPost:
    return BoardPost(type=PostType.INTEGRATED, text=f"task {', '.join(keys)}"[:200], commit=commit)


def settle_claims(scene: Scene) -> Actions:
    """Decides the next CLAIM or RELEASE. The route refuses some, but only this knows every hold."""
    unread = scene.run.posts[scene.run.root.last_post_read :]
    if not (post := next((post for post in unread if post.type in (PostType.CLAIM, PostType.RELEASE)), None)):
        return ()
    root, lane = replace(scene.run.root, last_post_read=post.number), scene.run.find(post.author)
    if not lane or not isinstance(lane.phase, Building):
        return scene.save(root)
    if post.type is PostType.RELEASE:
        return scene.save(root, replace(lane, grown=tuple(p for p in lane.grown if p not in post.paths)))
    bounds = scene.bounds(lane)
    new = tuple(path for path in post.paths if not bounds.scope.covers(path) and not bounds.is_shared(path))
    if new and (bounds.declared or not is_free(scene, lane, Scope(new))):
        refusal = BoardPost(type=PostType.NOTE, to=lane.key, re=post.number, text=replies.claim_refused())
        return (Save(scene.run.with_tasks(root), posts=(refusal,)),)
    return scene.save_reserving(root, replace(lane, grown=(*lane.grown, *new)))


def recall_owners(scene: Scene) -> Actions:
    """A request to a lane that has finished gives it another round."""
    for request in open_requests(scene.run.posts):
        if (owner := scene.run.find(request.to)) and _will_be_recalled(owner, request):
            owner = transitions.with_spare_attempt(transitions.without_pull(owner))
            return scene.save(transitions.follow_up(owner, scene.now))
    return ()


def wait_for_requests(scene: Scene, lane: Task, job: Job) -> Task | None:
    """A lane that ended its job in need of something waits for it without a slot."""
    posts = scene.run.posts
    own = [post for post in posts if post.job == job.id]
    if not own or not job.result:
        return None
    gave_up = own[-1].type is PostType.BLOCKED
    asked = [post for post in own if post.type is PostType.NEED or (gave_up and post.type is PostType.ASK)]
    unmet = [post for post in open_requests(posts) if post in asked]
    unowned = [post for post in unmet if post.to == MAINTAINER] or (own[-1:] if gave_up and not asked else [])
    if unowned:
        question = "\n".join(" ".join((*post.paths, post.text)) for post in unowned)
        return transitions.block(transitions.keep_build(lane), Cause.QUESTION, question, scene.now)
    missed = asked and not job.result.synced and any(post.checkpoint for post in posts[asked[0].number :])
    if not (unmet or missed or gave_up) or not transitions.has_follow_up(lane):
        return None
    return transitions.follow_up(
        transitions.keep_build(lane), scene.now, tuple(post.number for post in asked)
    )


def awaited(run: Run, lane: Task) -> list[str]:
    """The lanes that this one stopped for. It never waits for one that can't move."""
    if not (isinstance(lane.phase, Waiting) and lane.phase.awaits):
        return []
    found, merged = (
        [post.author for post in pending_checkpoints(run.posts)],
        {x.key for x in run.merged_lanes},
    )
    for request in open_requests(run.posts):
        if request.number in lane.phase.awaits and (owner := run.find(request.to)):
            is_next = owner.lane.reserved and merged.issuperset(owner.lane.needs)
            will_start = is_next and isinstance(owner.phase, Waiting) and not owner.phase.awaits
            if owner.active or will_start or _will_be_recalled(owner, request):
                found.append(owner.key)
    return found


def _will_be_recalled(owner: Task, request: BoardPost) -> bool:
    finished = isinstance(owner.phase, Merged) and not owner.spec.review_only
    return finished and owner.last_post_read < request.number and transitions.has_follow_up(owner)
