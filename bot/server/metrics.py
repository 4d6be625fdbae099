"""What `/metrics` shows. No label names a repository, since the route needs no sign-in."""

from prometheus_client import Counter, Gauge, Histogram
from sqlalchemy import Connection, func, select

from bot.core.lifecycle.records.job import JobStatus
from bot.core.lifecycle.records.phases import State
from bot.server.store.tables import jobs, runs, tasks

WEBHOOKS = Counter("crew_webhooks", "Deliveries accepted by this process")
JOBS_ENDED = Counter("crew_jobs_ended", "Results received by this process", ["ending"])
GITHUB_REQUESTS = Counter("crew_github_requests", "Requests to GitHub's API", ["method", "status"])
RECONCILE_SECONDS = Histogram("crew_reconcile_seconds", "Time for one pass over a repository")
_TASKS = Gauge("crew_tasks", "Tasks of open runs, in the whole database", ["state"])
_JOBS = Gauge("crew_jobs", "Unfinished jobs, in the whole database", ["status"])


def count_work(db: Connection) -> None:
    open_tasks = select(tasks.c.state, func.count()).join(runs).where(runs.c.open).group_by(tasks.c.state)
    counts = dict(db.execute(open_tasks).tuples().all())
    for state in State:
        _TASKS.labels(state).set(counts.get(state, 0))
    for status in (JobStatus.QUEUED, JobStatus.LEASED):
        _JOBS.labels(status).set(db.scalar(select(func.count()).where(jobs.c.status == status)) or 0)
