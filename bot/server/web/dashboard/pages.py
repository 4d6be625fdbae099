"""The pages, each limited to what its viewer may read."""

from collections.abc import Callable, Collection
from time import time
from typing import Any

from flask import Blueprint, abort, g
from sqlalchemy import Connection, Engine

from bot.core.lifecycle.merging.stacks import merge_order
from bot.core.lifecycle.records.job import Job
from bot.core.lifecycle.records.run import Run, RunKind
from bot.server.store import overview, runs
from bot.server.store.jobs import KEPT_LOG_CHARACTERS
from bot.server.web.dashboard import views
from bot.server.web.dashboard.access import Readable, Viewer
from bot.server.web.dashboard.render import render

COST_DAYS = 14
RECENT_RUNS = 30
_ID = f"<int(max={2**31 - 1}):id>"


def routes(engine: Engine, identify: Callable[[], Viewer]) -> Blueprint:
    blueprint = Blueprint("pages", __name__)

    @blueprint.before_request
    def admit() -> None:
        g.viewer = identify()

    @blueprint.get("/")
    def home() -> str:
        readable = g.viewer.repositories
        with engine.connect() as db:
            counts = overview.open_counts(db, list(readable))
            listed = [
                (readable[id], run) for id in readable if counts.get(id) for run in runs.open_runs(db, id)
            ]
            return render("home", counts=counts, **_split(listed), **_resources(db, list(readable)))

    @blueprint.get("/repositories/<int:id>")
    def repository(id: int) -> str:
        repository = _readable(id)
        with engine.connect() as db:
            current, recent = runs.open_runs(db, id), runs.recent(db, id, RECENT_RUNS)
            resources = _resources(db, [id])
        open_ids = {run.id for run in current}
        return render(
            "repository",
            repository=repository,
            holds=list(views.holds(current)),
            order=merge_order([run for run in current if run.kind is RunKind.WORK]),
            ended=[(repository, run) for run in reversed(recent) if run.id not in open_ids],
            **_split([(repository, run) for run in current]),
            **resources,
        )

    @blueprint.get(f"/runs/{_ID}")
    def run(id: int) -> str:
        with engine.connect() as db:
            repository = _readable(overview.repository_of_run(db, id))
            run = runs.by_id(db, id)
        return render("run", repository=repository, run=run, timeline=views.timeline(run, time()))

    @blueprint.get(f"/jobs/{_ID}")
    def job(id: int) -> str:
        with engine.connect() as db:
            row = overview.job(db, id, list(g.viewer.repositories))
        repository = _readable(row["repository"] if row else None)
        if not row or not repository.writable:
            abort(403, f"Job logs are for people with write access to {repository.name}.")
        cut = len(row["log"]) >= KEPT_LOG_CHARACTERS
        return render("job", repository=repository, job=Job.model_validate(dict(row)), row=row, cut=cut)

    return blueprint


def _readable(id: int | None) -> Readable:
    """What is hidden looks the same as what does not exist."""
    viewer: Viewer = g.viewer
    if id is None or id not in viewer.repositories:
        abort(404, "There is no such page, or it belongs to a repository that you can't read.")
    return viewer.repositories[id]


def _split(listed: list[tuple[Readable, Run]]) -> dict[str, Any]:
    return {
        "needed": [each for each in listed if views.needs_person(each[1])],
        "under_way": [each for each in listed if not views.needs_person(each[1])],
    }


def _resources(db: Connection, repositories: Collection[int]) -> dict[str, Any]:
    now = time()
    return {
        "runners": overview.runners_serving(db, repositories, now - overview.DAY),
        "open_jobs": overview.open_jobs(db, repositories),
        "days": overview.cost_by_day(db, repositories, now, COST_DAYS),
    }
