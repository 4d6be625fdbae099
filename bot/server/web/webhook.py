"""POST /webhook: verify, store and wake."""

from time import time

import gidgethub
from flask import Blueprint, abort, request
from gidgethub.sansio import Event
from pydantic import ValidationError

from bot.server import metrics
from bot.server.services import Services
from bot.server.store import events, repositories
from bot.server.web.hints import Hint

MAX_BYTES = 25 * 2**20  # GitHub sends nothing larger
# Checks also name crew as their sender when its push started them, but they are news.
_OWN_DOINGS = ("issues", "issue_comment", "pull_request", "push")


def routes(services: Services) -> Blueprint:
    blueprint = Blueprint("webhook", __name__)
    assert services.settings.webhook_secret
    secret = services.settings.webhook_secret.get_secret_value()

    @blueprint.post("/webhook")
    def receive() -> tuple[str, int]:
        event = _verified(secret)
        try:
            hint = Hint.read(event.data)
        except ValidationError as error:
            first = error.errors()[0]
            abort(400, f"Malformed payload: {'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}.")
        # A merge queue lands a PR long after crew asked, in crew's name.
        echo = event.event in _OWN_DOINGS and hint.action != "closed" and services.app.is_bot(hint.sender)
        if hint.checked:
            services.background.memory.heard_of(hint.checked[:64])
        if hint.installation is not None and not echo:
            _record(services, hint, hint.installation, event.delivery_id)
        metrics.WEBHOOKS.inc()
        return "", 202

    return blueprint


def _verified(secret: str) -> Event:
    request.max_content_length = MAX_BYTES
    signature = request.headers.get("x-hub-signature-256", "")
    if not signature.startswith("sha256=") or not signature.isascii():
        abort(401, "No SHA-256 signature in X-Hub-Signature-256: set a webhook secret on GitHub.")
    for header in ("X-GitHub-Event", "X-GitHub-Delivery"):
        if not request.headers.get(header):
            abort(400, f"The {header} header is missing.")
    headers = {name.lower(): value for name, value in request.headers.items()}
    try:
        return Event.from_http(headers, request.get_data(), secret=secret)
    except gidgethub.ValidationFailure:
        abort(401, "Bad signature: give GitHub and crew the same webhook secret.")
    except (gidgethub.BadRequest, LookupError, RecursionError):
        abort(400, "Malformed body: send JSON as application/json, or a form with a `payload` field.")


def _record(services: Services, hint: Hint, installation: int, delivery: str) -> None:
    with services.engine.connect() as db:
        # Most deliveries find their repository queued already, and need no write.
        if not hint.sighting and all(repositories.is_queued(db, id) for id in hint.repositories):
            return
    with services.background.waking() as (db, wake):
        for id, name in hint.repositories.items():
            repositories.note(db, id, installation, name, time())
            if hint.sighting and hint.issue:
                events.add_sighting(db, id, delivery[:100], hint.issue, hint.sighting, time())
            wake(id)
