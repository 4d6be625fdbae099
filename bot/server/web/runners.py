"""The routes that runners call; `bot.core.protocol` describes them."""

import logging
import select
from hashlib import sha256
from time import monotonic, time

from flask import Blueprint, Response, abort, g, request

from bot.core import protocol
from bot.core.actions_fleet import CANNOT_SEAL
from bot.core.protocol import Heartbeat, JobResult, Lease, LeaseRequest
from bot.core.staffing import GRACE_SECONDS
from bot.server import metrics
from bot.server.github.client import RateLimited, Refused, Unavailable
from bot.server.services import Services
from bot.server.store import dispatches, images, jobs, runners
from bot.server.web import board
from bot.server.web.credentials import authenticate
from bot.server.web.parsing import fence, parse, too_large, upload

TOKEN_RETRY_SECONDS = 5

log = logging.getLogger(__name__)


def routes(services: Services) -> Blueprint:
    blueprint = Blueprint("runners", __name__, url_prefix="/runner")
    seconds = services.settings.crew_lease_seconds

    @blueprint.before_request
    def admit() -> None:
        request.max_content_length = protocol.MAX_RESULT_BYTES
        g.credential = authenticate(services)
        if (id := (request.view_args or {}).get("id")) is not None:
            with services.engine.connect() as db:
                if not jobs.was_leased_with(db, id, g.credential, request.args.get("leased_at", type=float)):
                    raise jobs.LeaseLost

    @blueprint.errorhandler(jobs.LeaseLost)
    def lease_lost(_: jobs.LeaseLost) -> tuple[dict[str, str], int]:
        return {"error": "The lease has expired or the job was cancelled."}, 409

    @blueprint.errorhandler(jobs.Stopped)
    def stopped(_: jobs.Stopped) -> tuple[dict[str, str], int]:
        return {"error": "The job was stopped. Send the work so far."}, 410

    @blueprint.post("/lease")
    def lease() -> Response:
        asking = parse(LeaseRequest, request.get_data())
        _check_protocol(services, asking.protocol)
        if g.credential.job and not asking.can_seal:
            _give_up_if_sealed(services)
        with services.engine.begin() as db:
            is_new = runners.note(db, asking, g.credential, asked_at := time())
            awaited_in = runners.awaited_in(db, asked_at - GRACE_SECONDS) if is_new else []
        if awaited_in:  # their reports may say that there is no runner
            with services.background.waking() as (_, wake):
                for repository in awaited_in:
                    wake(repository)
        deadline, background = monotonic() + asking.wait_seconds, services.background
        while not _hung_up() and not background.stopping.is_set():
            _dismiss_if_job_is_gone(services)
            announced = background.offers.count
            if granted := _grant(services, asking):
                return Response(granted.model_dump_json(), mimetype="application/json")
            if (left := deadline - monotonic()) <= 0:
                break
            background.offers.wait(announced, min(left, 1))
        if _hung_up():
            with services.engine.begin() as db:
                runners.note_hang_up(db, asking.runner, asked_at, time())
        return Response(status=204)

    @blueprint.post("/jobs/<int(max=2147483647):id>/heartbeat")
    def heartbeat(id: int) -> Response:
        beat = parse(Heartbeat, request.get_data())
        with services.engine.begin() as db:
            jobs.renew(db, id, fence(), time() + seconds, beat.log)
        return Response(status=204)

    @blueprint.get("/jobs/<int(max=2147483647):id>/bundle")
    def bundle(id: int) -> Response:
        with services.engine.begin() as db:
            jobs.renew(db, id, fence(), time() + seconds)
            content = jobs.bundle(db, id, "to runner") or abort(404, "This job has no bundle.")
        return Response(content, mimetype="application/octet-stream")

    @blueprint.get("/jobs/<int(max=2147483647):id>/images/<name>")
    def image(id: int, name: str) -> Response:
        with services.engine.begin() as db:
            jobs.renew(db, id, fence(), time() + seconds)
            content = images.of_job(db, id, name) or abort(404, "This job has no such image.")
        return Response(content, mimetype="application/octet-stream")

    @blueprint.post("/jobs/<int(max=2147483647):id>/result")
    def result(id: int) -> Response:
        request.max_content_length = protocol.MAX_BUNDLE_BYTES + 2 * protocol.MAX_RESULT_BYTES
        outcome = parse(JobResult, upload("result", protocol.MAX_RESULT_BYTES) or b"")
        work = upload("bundle", protocol.MAX_BUNDLE_BYTES)
        if outcome.bundle_sha256 != (sha256(work).hexdigest() if work else None):
            abort(408, "The bundle does not match its checksum; send it again.")  # a runner retries this
        with services.background.waking() as (db, wake):
            wake(jobs.finish(db, id, fence(), outcome, work, time()))
            runners.note_result(db, id, time())
        log.info("job ended", extra={"job": id, "ending": outcome.ending})
        metrics.JOBS_ENDED.labels(outcome.ending).inc()
        return Response(status=204)

    blueprint.register_error_handler(413, too_large)
    blueprint.register_blueprint(board.routes(services))
    return blueprint


def _check_protocol(services: Services, spoken: int) -> None:
    if not protocol.OLDEST_PROTOCOL <= spoken <= protocol.PROTOCOL_VERSION:
        older = "server" if spoken > protocol.PROTOCOL_VERSION else "runner"
        versions = f"protocol {spoken}, but the server speaks {protocol.PROTOCOL_VERSION}"
        abort(400, f"This runner speaks {versions}: upgrade the {older} to the same version of crew.")
    if g.credential.job:  # a runner on Actions can take no other job, so it would wait in vain
        with services.engine.connect() as db:
            needed = jobs.needs_of(db, g.credential.job).protocol
        if spoken < needed:
            versions = f"protocol {spoken}, but its job needs {needed}"
            abort(400, f"This runner speaks {versions}: point CREW_SOURCE at the server's version of crew.")


def _give_up_if_sealed(services: Services) -> None:
    """Each further run on Actions would start from the same workflow, and cost a machine."""
    with services.engine.connect() as db:
        if not jobs.needs_of(db, g.credential.job).sealed:
            return
    with services.background.waking() as (db, wake):
        if dispatches.is_awaited(db, g.credential.job, g.credential.name):
            for repository in jobs.give_up(db, g.credential.job, CANNOT_SEAL, time()):
                wake(repository)
    abort(400, CANNOT_SEAL)


def _dismiss_if_job_is_gone(services: Services) -> None:
    if g.credential.job:
        with services.engine.connect() as db:
            if not dispatches.is_awaited(db, g.credential.job, g.credential.name):
                abort(410, "The job that this run was started for no longer needs it.")


def _grant(services: Services, asking: LeaseRequest) -> Lease | None:
    seconds = services.settings.crew_lease_seconds

    def any_queued() -> bool:
        with services.engine.connect() as db:
            return jobs.any_queued(db, time())

    def attempt() -> jobs.Leased | None:
        credential = authenticate(services)  # it may have been revoked during the wait
        with services.engine.begin() as db:
            return jobs.lease(
                db,
                asking.runner,
                time(),
                seconds,
                credential,
                asking.labels,
                asking.protocol,
                asking.can_seal,
            )

    if not (job := services.background.offers.take(any_queued, attempt)):
        return None
    log.info("job leased", extra={"job": job.id, "repository": job.name, "runner": asking.runner})
    try:
        token = services.app.token(job.installation, reading=job.repository)
    except (Unavailable, Refused, RateLimited):
        with services.engine.begin() as db:
            jobs.put_back(db, job.id, job.fence, time() + TOKEN_RETRY_SECONDS)
        return None
    return Lease(
        job_id=job.id,
        fence=job.fence,
        seconds=seconds,
        repository_id=job.repository,
        repository=job.name,
        clone_url=job.clone_url,
        token=token.value,
        has_bundle=job.has_bundle,
        order=job.order,
        leased_at=job.leased_at,
    )


def _hung_up() -> bool:
    """A job given to a runner that has gone would lie idle until its lease ran out."""
    poll = select.poll()
    poll.register(request.environ["gunicorn.socket"], select.POLLIN)
    return bool(poll.poll(0))
