"""The job queue: leases that expire, and fencing numbers that refuse a late runner."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, func, insert, select, update

from bot.core import job_log
from bot.core.lifecycle.actions import NewJob
from bot.core.lifecycle.records.job import JobStatus
from bot.core.lifecycle.records.task import FOLLOW_UPS
from bot.core.protocol import OLDEST_PROTOCOL, Ending, JobKind, JobResult, Order
from bot.core.staffing import Needs, Runner
from bot.server.store.database import upsert
from bot.server.store.tables import bundles, jobs, repositories
from bot.server.store.tokens import Credential

KEPT_LOG_CHARACTERS = job_log.KEPT_CHARACTERS
OTHERS_FIRST_SECONDS = 10  # or a broken runner, being idle, would use up all of a job's tries
ANYONE = Credential("CREW_RUNNER_TOKEN")
KEPT_BACKGROUND_JOBS = 200
# Marks a job's lowest protocol in its `labels` column. No label of a config can have these signs.
_NEEDS_PROTOCOL = "protocol>="
SEALED = "network=sealed"  # likewise; among a runner's labels, it says that the runner can seal a job


class LeaseLost(Exception):
    pass


class Stopped(Exception):
    """The build was cancelled, and its work so far is wanted."""


@dataclass(frozen=True)
class Leased:
    id: int
    fence: int
    repository: int
    installation: int
    name: str
    clone_url: str
    has_bundle: bool
    order: Order
    leased_at: float | None = None


def add(db: Connection, repository: int, run: int, job: NewJob, bundle: bytes | None, now: float) -> None:
    """A job is unique by its input; asking for a cancelled one again queues it again."""
    row = {
        "task": job.task,
        "status": JobStatus.QUEUED,
        "commit": job.order.commit,
        "parents": list(job.parents),
        "order": job.order.model_dump(mode="json"),
        "reserved_usd": job.order.budget_usd or 0,
        "not_before": now + job.delay_seconds,
        "background": job.background,
        "labels": _write_needs(job.order),
    }
    fixed = {"repository": repository, "run": run, "key": job.key, "kind": job.order.kind}
    adding = upsert(db, jobs).values(fence=0, losses=0, log="", **fixed, **row)
    cancelled = jobs.c.status == JobStatus.CANCELLED
    adding = adding.on_conflict_do_update(index_elements=["run", "key"], set_=row, where=cancelled)
    if job.background:
        _forget_background(db, run)
    if id := db.scalar(adding.returning(jobs.c.id)):
        db.execute(delete(bundles).where(bundles.c.job == id))
        if bundle:
            db.execute(insert(bundles).values(job=id, direction="to runner", content=bundle))


def _write_needs(order: Order) -> str:
    protocol = [f"{_NEEDS_PROTOCOL}{order.min_protocol}"] if order.min_protocol > OLDEST_PROTOCOL else []
    return " ".join([*sorted(order.labels), *[SEALED] * bool(order.network), *protocol]).lower()


def read_needs(column: str) -> Needs:
    words, _, protocol = column.partition(_NEEDS_PROTOCOL)
    labels = tuple(word for word in words.split() if word != SEALED)
    return Needs(labels, int(protocol or OLDEST_PROTOCOL), SEALED in words.split())


def needs_of(db: Connection, id: int) -> Needs:
    return read_needs(db.scalar(select(jobs.c.labels).where(jobs.c.id == id)) or "")


def _forget_background(db: Connection, run: int) -> None:
    """A PR that stays open is verified again for every push to its base."""
    done = select(jobs.c.id).where(jobs.c.run == run, jobs.c.background, jobs.c.status == JobStatus.DONE)
    if old := list(db.scalars(done.order_by(jobs.c.id.desc()).offset(KEPT_BACKGROUND_JOBS))):
        db.execute(delete(bundles).where(bundles.c.job.in_(old)))
        db.execute(delete(jobs).where(jobs.c.id.in_(old)))


def cancel(db: Connection, run: int, keys: Sequence[str]) -> None:
    _cancel(db, (jobs.c.run == run) & jobs.c.key.in_(keys))


def cancel_all(db: Connection, repository: int) -> None:
    _cancel(db, jobs.c.repository == repository)


def _cancel(db: Connection, which: ColumnElement[bool]) -> None:
    unfinished = jobs.c.status.in_((JobStatus.QUEUED, JobStatus.LEASED))
    db.execute(update(jobs).where(which, unfinished).values(status=JobStatus.CANCELLED))


def last_result(db: Connection, repository: int, prefix: str) -> tuple[float, JobResult] | None:
    found = select(jobs.c.finished_at, jobs.c.result).where(
        jobs.c.repository == repository, jobs.c.key.startswith(prefix), jobs.c.result.is_not(None)
    )
    row = db.execute(found.order_by(jobs.c.finished_at.desc()).limit(1)).first()
    return (row.finished_at or 0, JobResult.model_validate(row.result)) if row else None


def any_queued(db: Connection, now: float) -> bool:
    return db.scalar(_first(_available), {"now": now}) is not None


def lease(
    db: Connection,
    runner: str,
    now: float,
    seconds: float,
    credential: Credential = ANYONE,
    labels: Sequence[str] = (),
    protocol: int = OLDEST_PROTOCOL,
    can_seal: bool = False,
) -> Leased | None:
    held = {"runner": runner, "credential": credential.name, "started_at": now, "expires_at": now + seconds}
    taking = update(jobs).values(status=JobStatus.LEASED, fence=jobs.c.fence + 1, **held)
    taking = taking.returning(jobs.c.id, jobs.c.fence, jobs.c.repository, jobs.c.order)
    asking = Runner(runner, tuple(labels), protocol, None, now, now, can_seal=can_seal)
    while id := _next_in_line(db, asking, credential, now):
        if job := db.execute(taking.where(jobs.c.id == id, _available(now))).first():
            break
    else:
        return None
    home = db.execute(select(repositories).where(repositories.c.id == job.repository)).one()
    has_bundle = (
        db.scalar(select(bundles.c.job).where(bundles.c.job == job.id, bundles.c.direction == "to runner"))
        is not None
    )
    order = Order.model_validate(job.order)
    return Leased(
        job.id, job.fence, home.id, home.installation, home.name, home.clone_url, has_bundle, order, now
    )


def _next_in_line(db: Connection, runner: Runner, credential: Credential, now: float) -> int | None:
    """The repository with the fewest jobs running goes first, and within it the short verify jobs."""
    kinds = (jobs.c.repository, jobs.c.labels, jobs.c.background, jobs.c.kind)
    heads = select(func.min(jobs.c.id).label("id"), *kinds).where(_available(now)).group_by(*kinds)
    just_lost = (jobs.c.losses > 0) & (jobs.c.not_before > now - OTHERS_FIRST_SECONDS)
    heads = heads.where(~(just_lost & (jobs.c.runner == runner.name)))
    if credential.repositories is not None:
        heads = heads.where(jobs.c.repository.in_(credential.repositories))
    if credential.job:
        heads = heads.where(jobs.c.id == credential.job)

    def fits(needs: Needs) -> bool:
        # A runner that was started for this job needs no labels.
        return runner.fits(replace(needs, labels=()) if credential.job else needs)

    if not (fitting := [job for job in db.execute(heads) if fits(read_needs(job.labels))]):
        return None
    running = Counter(db.scalars(select(jobs.c.repository).where(jobs.c.status == JobStatus.LEASED)))
    return int(
        min(fitting, key=lambda j: (j.background, running[j.repository], j.kind != JobKind.VERIFY, j.id)).id
    )


def was_leased_with(db: Connection, id: int, credential: Credential, leased_at: float | None = None) -> bool:
    """Ids and fences repeat after a backup is restored, so the time tells this lease from a forgotten one."""
    job = db.execute(select(jobs.c.credential, jobs.c.started_at).where(jobs.c.id == id)).first()
    return bool(job and job.credential == credential.name and leased_at in (None, job.started_at))


def renew(db: Connection, id: int, fence: int, until: float, log: str = "") -> None:
    if not db.execute(update(jobs).where(_held(id, fence)).values(expires_at=until)).rowcount:
        raise Stopped if db.scalar(select(jobs.c.id).where(_stopped(id, fence))) else LeaseLost
    if log:  # the update above has locked the row
        so_far = db.execute(select(jobs.c.log).where(jobs.c.id == id)).scalar_one()
        grown = job_log.bounded(so_far + job_log.as_received(log))
        db.execute(update(jobs).where(jobs.c.id == id).values(log=grown))


def put_back(db: Connection, id: int, fence: int, not_before: float) -> None:
    """For a lease that never reached its runner."""
    db.execute(update(jobs).where(_held(id, fence)).values(status=JobStatus.QUEUED, not_before=not_before))


def finish(db: Connection, id: int, fence: int, result: JobResult, bundle: bytes | None, now: float) -> int:
    """Stores the result with its work, and gives the repository to wake."""
    ours = select(jobs.c.repository, jobs.c.status).where(jobs.c.id == id, jobs.c.fence == fence)
    job = db.execute(ours).first()
    if job and job.status == JobStatus.DONE:
        return int(job.repository)  # the runner never saw the first acknowledgement
    kept = {"finished_at": now, "cost_usd": result.answer.cost_usd}
    stopped = db.execute(update(jobs).where(_stopped(id, fence)).values(kept)).rowcount
    if not job or not (stopped or _end(db, _held(id, fence), result, now)):
        raise LeaseLost
    # A stopped job's result is not kept, so nothing could later tell which of its files hold a secret.
    if bundle and result.ending is not Ending.RUNNER_FAILED and not (stopped and result.leaks):
        db.execute(insert(bundles).values(job=id, direction="from runner", content=bundle))
    return int(job.repository)


def any_expired(db: Connection, now: float) -> bool:
    return db.scalar(_first(_expired), {"now": now}) is not None


def expire(db: Connection, now: float) -> set[int]:
    """Takes jobs back from silent runners, and gives the repositories to wake."""
    lost = JobResult(ending=Ending.RUNNER_FAILED, detail="Each runner that took the job went silent.")
    return _end(db, _expired(now), lost, now)


def lose(db: Connection, id: int, losses: int, credential: str, cause: str, now: float) -> bool:
    """The runner started for this job is gone. False if the job has moved on without it."""
    held = (jobs.c.status == JobStatus.LEASED) & (jobs.c.credential == credential)
    which = (jobs.c.id == id) & (jobs.c.losses == losses) & (held | (jobs.c.status == JobStatus.QUEUED))
    return bool(_end(db, which, JobResult(ending=Ending.RUNNER_FAILED, detail=cause), now))


def give_up(db: Connection, id: int, cause: str, now: float) -> set[int]:
    """Ends a queued job that another try would not help, and gives the repository to wake."""
    queued = (jobs.c.id == id) & (jobs.c.status == JobStatus.QUEUED)
    db.execute(update(jobs).where(queued).values(losses=FOLLOW_UPS))
    return _end(db, queued, JobResult(ending=Ending.RUNNER_FAILED, detail=cause), now)


def extend_leases(db: Connection, until: float) -> None:
    """While the server was down, no runner could renew."""
    db.execute(
        update(jobs)
        .where(jobs.c.status == JobStatus.LEASED, jobs.c.expires_at < until)
        .values(expires_at=until)
    )


def bundle(db: Connection, id: int, direction: str) -> bytes | None:
    """`to runner`, `from runner`, or `checkpoint-N` for the board's post N."""
    which = (bundles.c.job == id) & (bundles.c.direction == direction)
    content: bytes | None = db.scalar(select(bundles.c.content).where(which))
    return content


def drop_bundles(db: Connection, run: int) -> None:
    """For a run whose work is all in git."""
    db.execute(delete(bundles).where(bundles.c.job.in_(select(jobs.c.id).where(jobs.c.run == run))))


def start_commit(db: Connection, id: int) -> str:
    return str(db.scalar(select(jobs.c.commit).where(jobs.c.id == id)))


def _end(db: Connection, which: ColumnElement[bool], result: JobResult, now: float) -> set[int]:
    """A runner's own failure queues the job again, a few times, with growing pauses."""
    ending = update(jobs).where(which).returning(jobs.c.repository)
    touched: set[int] = set()
    if result.ending is Ending.RUNNER_FAILED:
        again = {
            "status": JobStatus.QUEUED,
            "losses": jobs.c.losses + 1,
            "not_before": now + 2 * jobs.c.losses,
        }
        touched |= set(db.scalars(ending.where(jobs.c.losses < FOLLOW_UPS).values(again)))
    done = ending.values(status=JobStatus.DONE, finished_at=now, result=result.model_dump(mode="json"))
    return touched | set(db.scalars(done.values(cost_usd=result.answer.cost_usd)))


@cache
def _first(condition: Callable[[Any], ColumnElement[bool]]) -> Select[Any]:
    """Each tick asks, and building a statement takes longer than running it."""
    return select(jobs.c.id).where(condition(bindparam("now"))).limit(1)


def _available(now: float) -> ColumnElement[bool]:
    return (jobs.c.status == JobStatus.QUEUED) & (jobs.c.not_before <= now)


def _held(id: int, fence: int) -> ColumnElement[bool]:
    return (jobs.c.id == id) & (jobs.c.fence == fence) & (jobs.c.status == JobStatus.LEASED)


def _stopped(id: int, fence: int) -> ColumnElement[bool]:
    cancelled = (jobs.c.status == JobStatus.CANCELLED) & jobs.c.finished_at.is_(None)
    return (jobs.c.id == id) & (jobs.c.fence == fence) & (jobs.c.kind == JobKind.BUILD) & cancelled


def _expired(now: float) -> ColumnElement[bool]:
    return (jobs.c.status == JobStatus.LEASED) & (jobs.c.expires_at < now)
