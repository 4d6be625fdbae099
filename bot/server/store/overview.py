"""What the dashboard reads. Every query is limited to the repositories that it is given."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, RowMapping, case, func, select

from bot.core.lifecycle.records.job import Job, JobStatus
from bot.core.protocol import JobKind
from bot.server.store import runners
from bot.server.store.tables import jobs, runs

DAY = 86_400


@dataclass(frozen=True)
class Day:
    start: float
    jobs: int = 0
    cost_usd: float = 0
    unpriced: int = 0  # agent jobs whose cost is unknown, which is not zero


def open_counts(db: Connection, repositories: Collection[int]) -> dict[int, int]:
    """For each repository that has ever had a run."""
    query = select(runs.c.repository, func.count(runs.c.open)).where(runs.c.repository.in_(repositories))
    return {row[0]: row[1] for row in db.execute(query.group_by(runs.c.repository))}


def repository_of_run(db: Connection, run: int) -> int | None:
    repository: int | None = db.scalar(select(runs.c.repository).where(runs.c.id == run))
    return repository


def job(db: Connection, id: int, repositories: Collection[int]) -> RowMapping | None:
    shown = (jobs.c[name] for name in (*Job.model_fields, "repository", "run", "runner", "log"))
    query = select(*shown, runs.c.issue).join(runs)
    return db.execute(query.where(jobs.c.id == id, jobs.c.repository.in_(repositories))).mappings().first()


def runners_serving(db: Connection, repositories: Collection[int], since: float) -> list[Row[Any]]:
    return [
        runner
        for runner in runners.seen_since(db, since)
        if any(runner.repositories is None or id in runner.repositories for id in repositories)
    ]


def open_jobs(db: Connection, repositories: Collection[int]) -> list[Row[Any]]:
    query = select(jobs.c.run, jobs.c.kind, jobs.c.status, jobs.c.runner, runs.c.issue).join(runs)
    unfinished = jobs.c.status.in_((JobStatus.QUEUED, JobStatus.LEASED))
    return list(db.execute(query.where(unfinished, jobs.c.repository.in_(repositories)).order_by(jobs.c.id)))


def cost_by_day(db: Connection, repositories: Collection[int], now: float, days: int) -> list[Day]:
    """Days in UTC, as the budget counts them; today first."""
    starts = [(now // DAY - back) * DAY for back in range(days)]
    # SQLite and PostgreSQL share no way to round down.
    day = case(*((jobs.c.finished_at >= start, back) for back, start in enumerate(starts)))
    unpriced = case((jobs.c.cost_usd.is_(None) & (jobs.c.kind != JobKind.VERIFY), 1), else_=0)
    finished = (
        select(day.label("back"), jobs.c.cost_usd, unpriced.label("unpriced"))
        .where(jobs.c.repository.in_(repositories), jobs.c.finished_at >= starts[-1])
        .where(jobs.c.started_at.is_not(None))
        .subquery()
    )
    sums = (func.count(), func.coalesce(func.sum(finished.c.cost_usd), 0), func.sum(finished.c.unpriced))
    found = {row[0]: row[1:] for row in db.execute(select(finished.c.back, *sums).group_by(finished.c.back))}
    return [Day(start, *found.get(back, ())) for back, start in enumerate(starts)]
