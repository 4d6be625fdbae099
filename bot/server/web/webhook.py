"""POST /webhook: verify, store and wake."""

import json
from collections.abc import Iterable
from time import time
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import gidgethub
from gidgethub.sansio import validate_event
from pydantic import ValidationError
from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, abort

from bot.server import metrics
from bot.server.services import Services
from bot.server.store import events, repositories
from bot.server.web.hints import Hint

MAX_BYTES = 25 * 2**20  # GitHub sends nothing larger
# Checks also name crew as their sender when its push started them, but they are news.
_OWN_DOINGS = ("issues", "issue_comment", "pull_request", "pull_request_review", "push")
_MALFORMED = "Malformed body: send JSON as application/json, or a form with a `payload` field."


def in_front_of(others: WSGIApplication, services: Services) -> WSGIApplication:
    """Nearly every request is a webhook, so this one route goes round Flask's dispatch."""
    assert services.settings.webhook_secret
    secret = services.settings.webhook_secret.get_secret_value()

    def dispatch(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if (environ["REQUEST_METHOD"], environ["PATH_INFO"]) != ("POST", "/webhook"):
            return others(environ, start)
        try:
            _receive(services, *_verified(Request(environ), secret))
        except HTTPException as error:
            refusal = Response(
                json.dumps({"error": error.description}), error.code, mimetype="application/json"
            )
            return refusal(environ, start)
        start("202 Accepted", [("Content-Length", "0")])
        return ()

    return dispatch


def _receive(services: Services, event: str, delivery: str, payload: bytes) -> None:
    try:
        hint = Hint.read(payload)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"Malformed payload: {'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}."
        abort(400, _MALFORMED if first["type"] == "json_invalid" else cause)
    if hint.checked:
        services.background.memory.heard_of(hint.checked[:64])
    # A merge queue lands a PR long after crew asked, in crew's name.
    echo = event in _OWN_DOINGS and hint.action != "closed" and services.app.is_bot(hint.sender)
    if hint.installation is not None and not echo:
        _record(services, hint, hint.installation, delivery)
    metrics.WEBHOOKS.inc()


def _verified(request: Request, secret: str) -> tuple[str, str, bytes]:
    """The event's name, the delivery's id and the JSON."""
    request.max_content_length = MAX_BYTES
    headers = request.headers
    signature = headers.get("x-hub-signature-256", "")
    if not signature.startswith("sha256=") or not signature.isascii():
        abort(401, "No SHA-256 signature in X-Hub-Signature-256: set a webhook secret on GitHub.")
    event, delivery = (
        headers.get(name) or abort(400, f"The {name} header is missing.")
        for name in ("X-GitHub-Event", "X-GitHub-Delivery")
    )
    try:
        validate_event(body := request.get_data(), signature=signature, secret=secret)
    except RequestEntityTooLarge:
        abort(413, f"The delivery is over {MAX_BYTES // 2**20} MB.")
    except gidgethub.ValidationFailure:
        abort(401, "Bad signature: give GitHub and crew the same webhook secret.")
    if request.mimetype == "application/x-www-form-urlencoded":
        return event, delivery, parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    return event, delivery, body if request.mimetype == "application/json" else abort(400, _MALFORMED)


def _record(services: Services, hint: Hint, installation: int, delivery: str) -> None:
    """Only the text that a writer approved can't be read again later, so only that is always stored."""
    for id, name in hint.repositories.items():
        if hint.sighting or services.background.bursts.is_first(id, installation, name):
            with services.background.waking() as (db, wake):
                repositories.note(db, id, installation, name, time())
                if hint.sighting and hint.issue:
                    events.add_sighting(db, id, delivery[:100], hint.issue, hint.sighting, time())
                wake(id)
