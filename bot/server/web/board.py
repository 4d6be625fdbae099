"""The board's routes, which a runner calls for its agent."""

from time import time

from flask import Blueprint, Response, abort, request
from sqlalchemy import Connection, insert, select

from bot.core import protocol
from bot.core.board import rules
from bot.core.board.posts import Posting
from bot.core.errors import CrewError
from bot.core.protocol import Board, JobKind
from bot.server.services import Services
from bot.server.store import jobs, posts, runs, tables
from bot.server.web.parsing import fence, parse, upload


def routes(services: Services) -> Blueprint:
    """Register it inside the runners' blueprint, which authenticates."""
    blueprint = Blueprint("board", __name__, url_prefix="/jobs/<int(max=2147483647):id>/board")

    def leased(db: Connection, id: int) -> tuple[int, int, str]:
        """The job's repository, run and task."""
        jobs.renew(db, id, fence(), time() + services.settings.crew_lease_seconds)
        column = tables.jobs.c
        about = select(column.repository, column.run, column.task, column.kind)
        job = db.execute(about.where(column.id == id)).one()
        if job.kind != JobKind.BUILD:
            abort(403, "Only a build job has a board.")
        return job.repository, job.run, job.task

    @blueprint.errorhandler(CrewError)
    def refuse(error: CrewError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 422

    @blueprint.get("")
    def read(id: int) -> Response:
        with services.engine.begin() as db:
            _, run_id, task = leased(db, id)
            run = runs.by_id(db, run_id)
        owner = rules.owner(run, request.args["path"]) if "path" in request.args else None
        board = Board(task=task, posts=run.posts, holdings=tuple(rules.holdings(run)), owner=owner)
        return Response(board.model_dump_json(), mimetype="application/json")

    @blueprint.post("")
    def post(id: int) -> Response:
        request.max_content_length = protocol.MAX_BUNDLE_BYTES + 2 * protocol.MAX_RESULT_BYTES
        posting = parse(Posting, upload("post", protocol.MAX_RESULT_BYTES) or b"")
        work = upload("bundle", protocol.MAX_BUNDLE_BYTES)
        with services.background.waking() as (db, wake):
            repository, run_id, _ = leased(db, id)
            posts.lock(db, run_id)
            open_runs = runs.open_runs(db, repository)
            if not (run := next((run for run in open_runs if run.id == run_id), None)):
                raise jobs.LeaseLost
            job = next(job for job in run.jobs.values() if job.id == id)
            stored = posts.append(db, run_id, rules.admit(posting, job, run, open_runs))
            if stored.checkpoint and work:  # with no bundle, the checkpoint is the job's start
                direction = f"checkpoint-{stored.number}"
                db.execute(insert(tables.bundles).values(job=id, direction=direction, content=work))
            wake(repository)
        return Response(stored.model_dump_json(), mimetype="application/json")

    return blueprint
