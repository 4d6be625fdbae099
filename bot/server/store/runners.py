"""Which runners have asked for work, and until when each counts as there."""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, update

from bot.core.actions_fleet import LABEL
from bot.core.lifecycle.records.job import JobStatus
from bot.core.protocol import OLDEST_PROTOCOL, LeaseRequest
from bot.core.staffing import GRACE_SECONDS, ONE_JOB, Presence, Queue, QueuedJob, Runner
from bot.server.store.database import upsert
from bot.server.store.jobs import SEALED, read_needs
from bot.server.store.tables import jobs, runners
from bot.server.store.tokens import Credential


def note(db: Connection, asking: LeaseRequest, credential: Credential, now: float) -> bool:
    """Whether it is new, back, or changed."""
    name = asking.runner.replace("\0", "")
    before = db.execute(select(runners).where(runners.c.name == name)).first()
    labels = (*own_labels(asking.labels), *[SEALED] * asking.can_seal)
    row = {"labels": labels, "repositories": credential.repositories, "seen_at": now}
    waits = 0 if credential.job else asking.wait_seconds + GRACE_SECONDS
    row |= {"protocol": ONE_JOB if credential.job else asking.protocol, "expected_by": now + waits}
    seen = upsert(db, runners).values(name=name, **row)
    db.execute(seen.on_conflict_do_update(index_elements=["name"], set_=row))
    if not before or (before.expected_by or 0) <= now:
        return True
    return (tuple(before.labels), before.protocol) != (labels, asking.protocol)


def own_labels(stored: Iterable[str]) -> tuple[str, ...]:
    return tuple(label for label in stored if label != SEALED)


def note_hang_up(db: Connection, name: str, asked_at: float, now: float) -> None:
    """Unless it has asked again since."""
    which = (runners.c.name == name.replace("\0", "")) & (runners.c.seen_at == asked_at)
    db.execute(update(runners).where(which).values(expected_by=now))


def note_result(db: Connection, job: int, now: float) -> None:
    """Its runner may not have asked for work since the job began, and is about to."""
    holder = select(jobs.c.runner).where(jobs.c.id == job).scalar_subquery()
    silent = (runners.c.name == holder) & (runners.c.expected_by < now) & (runners.c.protocol != ONE_JOB)
    db.execute(update(runners).where(silent).values(seen_at=now, expected_by=now + GRACE_SECONDS))


def seen_since(db: Connection, time: float) -> list[Row[Any]]:
    return list(db.execute(select(runners).where(runners.c.seen_at >= time).order_by(runners.c.name)))


def with_leases(db: Connection, rows: Iterable[Row[Any]]) -> list[Runner]:
    held = select(jobs.c.runner, func.max(jobs.c.expires_at)).where(jobs.c.status == JobStatus.LEASED)
    leased_until = {row[0]: row[1] for row in db.execute(held.group_by(jobs.c.runner))}
    return [
        Runner(
            name=row.name,
            labels=own_labels(row.labels),
            protocol=OLDEST_PROTOCOL if row.protocol is None else row.protocol,
            repositories=None if row.repositories is None else tuple(row.repositories),
            seen_at=row.seen_at,
            expected_by=row.expected_by or row.seen_at,
            leased_until=leased_until.get(row.name, 0),
            can_seal=SEALED in row.labels,
        )
        for row in rows
    ]


def present(db: Connection, now: float) -> list[Runner]:
    """Those that are busy or connected, by name."""
    return [x for x in with_leases(db, seen_since(db, 0)) if x.presence(now) is not Presence.GONE]


def queues(db: Connection, repositories: Collection[int]) -> dict[int, Queue]:
    """For those that have a queued job. One for Actions gets a runner of its own, and is left out."""
    query = select(jobs.c.repository, jobs.c.run, jobs.c.labels, jobs.c.not_before).order_by(jobs.c.id)
    waiting: dict[int, list[QueuedJob]] = {}
    for job in db.execute(
        query.where(jobs.c.status == JobStatus.QUEUED, jobs.c.repository.in_(repositories))
    ):
        needs = read_needs(job.labels)
        if LABEL not in needs.labels:
            waiting.setdefault(job.repository, []).append(QueuedJob(job.run, needs, job.not_before))
    every = with_leases(db, seen_since(db, 0)) if waiting else []
    return {id: Queue(tuple(found), tuple(x for x in every if x.serves(id))) for id, found in waiting.items()}


def awaited_in(db: Connection, since: float) -> list[int]:
    """The repositories with a job that has been queued since then, or longer."""
    waiting = (jobs.c.status == JobStatus.QUEUED) & (jobs.c.not_before <= since)
    return list(db.scalars(select(jobs.c.repository).where(waiting).distinct().order_by(jobs.c.repository)))


def forget(db: Connection, before: float) -> None:
    db.execute(delete(runners).where(runners.c.seen_at < before))
