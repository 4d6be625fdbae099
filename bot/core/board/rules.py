"""What a task may post, whom a post goes to, and who holds a path."""

from collections.abc import Iterator, Sequence

from bot.core.backlog.spec import ScopeSource
from bot.core.board.posts import CREW, MAINTAINER, MAX_POSTS_PER_JOB, BoardPost, Posting, PostType
from bot.core.errors import CrewError
from bot.core.lifecycle.records.job import Job
from bot.core.lifecycle.records.phases import State
from bot.core.lifecycle.records.run import Run, RunKind
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.task.bounds import granted
from bot.core.protocol import Holding
from bot.core.scope import Scope

MAX_CHECKPOINTS_PER_JOB = 10
_REQUESTS = (PostType.ASK, PostType.NEED)


def admit(posting: Posting, job: Job, run: Run, others: Sequence[Run]) -> BoardPost:
    """The post as it will be stored. Raises CrewError with the reason if it is refused."""
    post = BoardPost(
        type=posting.type,
        text=posting.text.replace("\0", ""),
        to=posting.to,
        re=posting.re,
        paths=Scope(posting.paths).patterns,
        author=job.task,
        job=job.id,
        checkpoint=posting.type is PostType.CONTRACT,
    )
    _check_form(post, run)
    _check_limits(post, run)
    if post.type is PostType.CLAIM:
        _check_claim(post.paths, run.task(job.task), run, others)
    return post.but(to=_addressee(post, run))


def owner(run: Run, path: str) -> str:
    """Where several lanes list a path, it is the one's that has it now, or else gets it next."""
    wanted, keys = Scope([path]), _keys_by_id(run)
    for lane in run.lanes:
        if lane.spec.contract in keys and wanted.overlap(Scope(lane.spec.scope)):
            return keys[str(lane.spec.contract)]
    writers = (task for task in run.workers if not task.spec.review_only and task.state is not State.CLOSED)
    listing = [task for task in writers if wanted.overlap(Scope(_paths(run, task)))]
    listing.sort(
        key=lambda task: (not task.active, task.ended, -task.lane.rank if task.ended else task.lane.rank)
    )
    return listing[0].key if listing else MAINTAINER


def holdings(run: Run) -> list[Holding]:
    """What the tasks at work hold, and the contracts."""
    held = [Holding(task=task.key, paths=_paths(run, task)) for task in run.workers if task.active]
    keys = _keys_by_id(run)
    for lane in run.lanes:
        if owner := lane.spec.contract:
            held.append(Holding(task=keys.get(owner, owner), paths=lane.spec.scope, frozen=True))
    return [holding for holding in held if holding.paths]


def _keys_by_id(run: Run) -> dict[str, str]:
    return {lane.spec.id: lane.key for lane in run.lanes}


def _paths(run: Run, task: Task) -> tuple[str, ...]:
    """A CLAIM counts from the moment it is posted, before reconcile has added it to `grown`."""
    refused = {post.re for post in run.posts if post.author == CREW and post.type is PostType.NOTE}
    claimed: list[str] = []
    for post in run.posts:
        if post.author == task.key and post.type is PostType.CLAIM and post.number not in refused:
            claimed += post.paths
        elif post.author == task.key and post.type is PostType.RELEASE:
            claimed = [path for path in claimed if path not in post.paths]
    paths = dict.fromkeys((*task.spec.scope, *task.grown, *claimed))
    return tuple(path for path in paths if path not in task.spec.shared)


def _check_form(post: BoardPost, run: Run) -> None:
    if post.type is PostType.INTEGRATED:
        raise CrewError("Only crew posts INTEGRATED. To have a change of contract merged, post CONTRACT.")
    if post.type in (PostType.CLAIM, PostType.RELEASE) and not post.paths:
        raise CrewError(f"A {post.type} needs a path: crew board post {post.type} PATH.")
    if post.type in (*_REQUESTS, PostType.ANSWER, PostType.BLOCKED) and not post.text.strip():
        raise CrewError(f"This {post.type} has no text. Add it, in quotes, as the last argument.")
    if post.checkpoint and not run.lanes:
        raise CrewError("This run has one task, so there is no contract to change. Finish the task instead.")
    if post.re is not None and not 1 <= post.re <= len(run.posts):
        raise CrewError(f"There is no post #{post.re}. `crew board tail` shows the numbers.")


def _check_limits(post: BoardPost, run: Run) -> None:
    own = [earlier for earlier in run.posts if earlier.job == post.job]
    if len(own) >= MAX_POSTS_PER_JOB:
        raise CrewError(f"A job may post {MAX_POSTS_PER_JOB} times. Put the rest in your summary.")
    if post.checkpoint and sum(earlier.checkpoint for earlier in own) >= MAX_CHECKPOINTS_PER_JOB:
        raise CrewError(
            f"A job may post CONTRACT {MAX_CHECKPOINTS_PER_JOB} times. The rest is merged when you finish."
        )


def _addressee(post: BoardPost, run: Run) -> str | None:
    keys = [lane.key for lane in run.lanes if lane.key != post.author]
    if post.to in keys:
        return post.to
    if post.to in (MAINTAINER, MAINTAINER.removeprefix("@")):
        return MAINTAINER
    if post.to is not None:
        choices = ", ".join((*keys[:20], "maintainer"))
        raise CrewError(f"to={post.to[:50]} names no other task of this run. Use one of: {choices}.")
    if post.type is PostType.ANSWER and post.re:
        return run.posts[post.re - 1].author
    if post.type not in _REQUESTS:
        return None
    owners = [owner(run, path) for path in post.paths]
    if post.type is PostType.NEED and set(owners) == {post.author}:
        raise CrewError(f"{post.paths[0]} is yours: change it yourself, or add to=maintainer.")
    return next((key for key in owners if key in keys), MAINTAINER)


def _check_claim(paths: Sequence[str], task: Task, run: Run, others: Sequence[Run]) -> None:
    shared, own = Scope(task.spec.shared), Scope((*task.spec.scope, *task.grown, *granted(run, task)))
    new = [path for path in paths if not shared.covers(path)]
    wanted = Scope(new)
    for held, holder in _held_by_others(task, run, others):
        if common := wanted.overlap(held):
            raise CrewError(f'{common} is {holder}. Ask for the change: crew board post NEED PATH "why".')
    outside = [path for path in new if path not in own.patterns and not own.covers(path)]
    if outside and task.spec.scope_source is ScopeSource.DECLARED:
        raise CrewError(
            f"{outside[0]} is outside your declared scope, which a CLAIM can't widen. "
            'Ask for the change: crew board post NEED PATH "why".'
        )


def _held_by_others(task: Task, run: Run, others: Sequence[Run]) -> Iterator[tuple[Scope, str]]:
    for holding in holdings(run):
        writes_contract = holding.frozen and task.spec.contract and holding.paths == task.spec.scope
        if holding.task != task.key and not writes_contract:
            how = "in a frozen contract, owned" if holding.frozen else "held"
            yield Scope(holding.paths), f"{how} by task {holding.task}"
    for other in others:
        if other.issue != run.issue and other.kind is RunKind.WORK and other.root.active:
            holder = f"held by issue #{other.issue}"
            if other.root.state is State.PASSED:
                yield Scope.of_files(other.root.work.files), holder
            else:
                workers = (task for task in other.workers if task.lane.reserved or not task.is_lane)
                paths = (path for worker in workers for path in _paths(other, worker))
                yield Scope((*other.root.grown, *paths)), holder
