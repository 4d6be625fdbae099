"""The workflow runs asked of GitHub Actions, and the jobs that wait for them."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from bot.core.actions_fleet import LABEL, Dispatch
from bot.core.lifecycle.records.job import JobStatus
from bot.server.store.tables import dispatches as table
from bot.server.store.tables import jobs


def unfinished_jobs(db: Connection, repository: int) -> dict[int, Row[Any]]:
    """Those that are meant for Actions, by id."""
    columns = ("id", "status", "losses", "not_before", "credential", "labels")
    query = select(*(jobs.c[name] for name in columns)).where(
        jobs.c.repository == repository,
        jobs.c.status.in_((JobStatus.QUEUED, JobStatus.LEASED)),
        jobs.c.labels.contains(LABEL),
    )
    return {job.id: job for job in db.execute(query.order_by(jobs.c.id)) if LABEL in job.labels.split()}


def add(db: Connection, dispatch: Dispatch) -> None:
    db.execute(insert(table).values(open=True, **asdict(dispatch)))


def withdraw(db: Connection, dispatch: Dispatch) -> None:
    db.execute(delete(table).where(table.c.ticket == dispatch.ticket))


def match(db: Connection, dispatch: Dispatch, workflow_run: int) -> None:
    db.execute(update(table).where(table.c.ticket == dispatch.ticket).values(workflow_run=workflow_run))


def close(db: Connection, dispatch: Dispatch) -> None:
    """The row stays, so that its runner can still hand in stopped work, or be told to leave."""
    db.execute(update(table).where(table.c.ticket == dispatch.ticket).values(open=False))


def open_in(db: Connection, repository: int) -> list[Dispatch]:
    return _where(db, (table.c.repository == repository) & table.c.open)


def of_run(db: Connection, workflow_run: int) -> Dispatch | None:
    return next(iter(_where(db, table.c.workflow_run == workflow_run)), None)


def is_awaited(db: Connection, job: int, credential: str) -> bool:
    """Whether the job still waits for the runner that holds this credential."""
    waiting = select(jobs.c.losses).where(jobs.c.id == job, jobs.c.status == JobStatus.QUEUED)
    current = (table.c.job == job) & table.c.open & (table.c.losses == waiting.scalar_subquery())
    return any(dispatch.credential == credential for dispatch in _where(db, current))


def _where(db: Connection, which: ColumnElement[bool]) -> list[Dispatch]:
    columns = (table.c[name] for name in Dispatch.__dataclass_fields__)
    return [Dispatch(*row) for row in db.execute(select(*columns).where(which))]
