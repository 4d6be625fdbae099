"""Runs, read and written whole: with their tasks, verdicts and jobs."""

from collections import defaultdict

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from bot.core.judge.verdict import Verdict
from bot.core.lifecycle.records import Job, Run, RunKind, Task
from bot.server.store import posts
from bot.server.store.database import upsert
from bot.server.store.tables import jobs, runs, tasks, verdicts

_TASK_COLUMNS = {"key", "parent", "target", "state"}


def open_runs(db: Connection, repository: int) -> tuple[Run, ...]:
    return _load(db, (runs.c.repository == repository) & (runs.c.open == True))  # noqa: E712


def by_id(db: Connection, id: int) -> Run:
    return _load(db, runs.c.id == id)[0]


def latest(
    db: Connection, repository: int, issue: int, kind: RunKind = RunKind.WORK, *, finished: bool = False
) -> Run | None:
    query = select(runs.c.id).where(
        runs.c.repository == repository, runs.c.issue == issue, runs.c.kind == kind
    )
    id = db.scalar((query.where(runs.c.open.is_(None)) if finished else query).order_by(runs.c.id.desc()))
    return by_id(db, id) if id else None


def recent(db: Connection, repository: int, most: int) -> tuple[Run, ...]:
    """Finished or not, oldest first."""
    newest = select(runs.c.id).where(runs.c.repository == repository).order_by(runs.c.id.desc()).limit(most)
    return _load(db, runs.c.id.in_(list(db.scalars(newest))))


def save(db: Connection, repository: int, run: Run, before: Run | None, now: float, finish: bool) -> int:
    """Writes what differs from `before`. Inserting a second open run for an issue fails."""
    row = {"details": run.model_dump(mode="json", exclude={"id", "kind", "issue", "tasks", "jobs", "posts"})}
    if run.id is None:
        claim = insert(runs).values(repository=repository, issue=run.issue, kind=run.kind, open=True, **row)
        id: int = db.execute(claim.returning(runs.c.id)).scalar_one()
    else:
        id = run.id
        db.execute(update(runs).where(runs.c.id == id).values(open=None if finish else True, **row))
    old = {task.key: (position, task) for position, task in enumerate(before.tasks if before else ())}
    for position, task in enumerate(run.tasks):
        if (was := old.pop(task.key, None)) != (position, task):
            _save_task(db, id, position, task, was[1].verdict if was else None, now)
    if old:
        db.execute(delete(tasks).where(tasks.c.run == id, tasks.c.key.in_(old)))
    return id


def _save_task(db: Connection, run: int, position: int, task: Task, was: Verdict | None, now: float) -> None:
    row = task.model_dump(mode="json", include=_TASK_COLUMNS) | {"run": run, "position": position}
    row["details"] = task.model_dump(mode="json", exclude=_TASK_COLUMNS | {"verdict"})
    if not task.verdict:
        row["verdict"] = None
    elif task.verdict != was:
        verdict = task.verdict.model_dump(mode="json") | {"outcome": task.verdict.outcome, "created_at": now}
        row["verdict"] = db.scalar(
            insert(verdicts).values(run=run, task=task.key, **verdict).returning(verdicts.c.id)
        )
    db.execute(upsert(db, tasks).values(row).on_conflict_do_update(index_elements=["run", "key"], set_=row))


def _load(db: Connection, which: ColumnElement[bool]) -> tuple[Run, ...]:
    rows = db.execute(select(runs).where(which).order_by(runs.c.id)).all()
    ids = [row.id for row in rows]
    if not ids:
        return ()
    tasks_of: defaultdict[int, list[Task]] = defaultdict(list)
    judged = select(tasks, verdicts.c.commit, verdicts.c.checks).outerjoin(verdicts)
    for task in db.execute(judged.where(tasks.c.run.in_(ids)).order_by(tasks.c.position)).mappings():
        verdict = {"commit": task["commit"], "checks": task["checks"]} if task["verdict"] else None
        columns = {name: task[name] for name in _TASK_COLUMNS}
        tasks_of[task["run"]].append(Task.model_validate(task["details"] | columns | {"verdict": verdict}))
    jobs_of: defaultdict[int, dict[str, Job]] = defaultdict(dict)
    listed = select(jobs.c.run, *(jobs.c[name] for name in Job.model_fields))
    for job in db.execute(listed.where(jobs.c.run.in_(ids)).order_by(jobs.c.id)).mappings():
        jobs_of[job["run"]][job["key"]] = Job.model_validate(dict(job))
    boards = posts.of_runs(db, ids)
    return tuple(
        Run(
            id=row.id,
            kind=row.kind,
            issue=row.issue,
            tasks=tuple(tasks_of[row.id]),
            jobs=jobs_of[row.id],
            posts=tuple(boards[row.id]),
            **row.details,
        )
        for row in rows
    )
