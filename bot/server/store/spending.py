"""What a repository's past jobs took and cost."""

from statistics import median

from sqlalchemy import Connection, bindparam, func, select

from bot.core.lifecycle.records.job import JobStatus
from bot.core.planning.plan import History
from bot.core.protocol import JobKind
from bot.server.store.tables import jobs, runs

HISTORY_JOBS = 50
_SPENT = (
    select(func.sum(jobs.c.cost_usd))
    .join(runs)
    .where(
        jobs.c.repository == bindparam("repository"),
        jobs.c.finished_at >= bindparam("since"),
        runs.c.open.is_(None),
    )
)


def spent_by_finished_runs(db: Connection, repository: int, since: float) -> float:
    return db.scalar(_SPENT, {"repository": repository, "since": since}) or 0


def history(db: Connection, repository: int) -> History:
    built = (
        (jobs.c.repository == repository) & (jobs.c.kind == JobKind.BUILD) & (jobs.c.status == JobStatus.DONE)
    )
    # A job that no runner ever started is done too.
    query = select(jobs.c.finished_at - jobs.c.started_at, jobs.c.cost_usd).where(
        built, jobs.c.started_at.is_not(None)
    )
    if not (rows := db.execute(query.order_by(jobs.c.finished_at.desc()).limit(HISTORY_JOBS)).all()):
        return History()
    costs = [cost for _, cost in rows if cost is not None]
    minutes = median(seconds for seconds, _ in rows) / 60
    return History(minutes=minutes, cost_usd=median(costs) if costs else None, jobs=len(rows))
