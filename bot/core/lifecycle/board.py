"""What the board's posts do to a run's lanes."""

from bot.core.board.posts import MAINTAINER, BoardPost, PostType, open_requests, pending_checkpoints
from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.holds import is_free
from bot.core.lifecycle.records import ATTEMPTS, FOLLOW_UPS, Cause, Feedback, Job, Run, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.report import replies
from bot.core.scope import Scope


def settle_claims(scene: Scene) -> Actions:
    """The route refuses what it sees is held. This has the last word, because it knows every hold."""
    run = scene.run
    claims = (post for post in run.posts[run.root.heard :] if post.type in (PostType.CLAIM, PostType.RELEASE))
    if not (post := next(claims, None)):
        return ()
    run = run.with_tasks(run.root.but(heard=post.number))
    lane = next((lane for lane in run.lanes if lane.key == post.author), None)
    if not lane or lane.state is not State.WORKING:
        return (Save(run),)
    if post.type is PostType.RELEASE:
        return (Save(run.with_tasks(lane.but(grown=tuple(p for p in lane.grown if p not in post.paths)))),)
    bounds = scene.bounds(lane)
    new = tuple(path for path in post.paths if not bounds.scope.covers(path) and not bounds.is_shared(path))
    if new and (bounds.declared or not is_free(scene, lane, Scope(new))):
        refusal = BoardPost(type=PostType.NOTE, to=lane.key, re=post.number, text=replies.claim_refused())
        return (Save(run, posts=(refusal,)),)
    return (Save(run.with_tasks(lane.but(grown=(*lane.grown, *new))), reserves=True),)


def recall_owners(scene: Scene) -> Actions:
    """A request to a lane that has finished gives it another round."""
    for request in open_requests(scene.run.posts):
        if (owner := _addressee(scene.run, request)) and _will_be_recalled(owner, request):
            again = owner.refunded().reopened(Feedback(), ATTEMPTS, scene.now)
            return scene.save(again.but(follow_ups=owner.follow_ups + 1, pull=None))
    return ()


def parked(scene: Scene, lane: Task, job: Job) -> Task | None:
    """A lane that ended its job in need of something waits for it without a slot."""
    posts = scene.run.posts
    own = [post for post in posts if post.job == job.id]
    if not own or not job.result:
        return None
    gave_up = own[-1].type is PostType.BLOCKED
    asked = [post for post in own if post.type is PostType.NEED or (gave_up and post.type is PostType.ASK)]
    unmet = [post for post in open_requests(posts) if post in asked]
    if unowned := [post for post in unmet if post.to == MAINTAINER] or (
        own[-1:] if gave_up and not asked else []
    ):
        return lane.blocked(
            Cause.QUESTION, "\n".join(" ".join((*p.paths, p.text)) for p in unowned), scene.now
        )
    missed = asked and not job.result.synced and any(p.checkpoint for p in posts[asked[0].number :])
    if not (unmet or missed or gave_up) or lane.follow_ups >= FOLLOW_UPS:
        return None
    awaits = tuple(post.number for post in asked)
    return lane.to(State.WAITING, scene.now, awaits=awaits, follow_ups=lane.follow_ups + 1)


def awaited(run: Run, lane: Task) -> list[str]:
    """The lanes that a parked one waits for. It never waits for one that can't move."""
    if not lane.awaits:
        return []
    found = [post.author for post in pending_checkpoints(run.posts)]
    for request in open_requests(run.posts):
        if request.number in lane.awaits and (owner := _addressee(run, request)):
            needs_met = all(run.task(key).state is State.MERGED for key in owner.needs)
            will_start = owner.state is State.WAITING and owner.reserved and needs_met and not owner.awaits
            if owner.active or will_start or _will_be_recalled(owner, request):
                found.append(owner.key)
    return found


def _addressee(run: Run, request: BoardPost) -> Task | None:
    return next((lane for lane in run.lanes if lane.key == request.to), None)


def _will_be_recalled(owner: Task, request: BoardPost) -> bool:
    finished = owner.state is State.MERGED and not owner.spec.review_only
    return finished and owner.heard < request.number and owner.follow_ups < FOLLOW_UPS
