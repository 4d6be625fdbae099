"""Who a runner is."""

import hmac

from flask import abort, request

from bot.server.services import Services
from bot.server.store import jobs, tokens
from bot.server.store.tokens import Credential


def authenticate(services: Services) -> Credential:
    sent, shared = (
        request.headers.get("authorization", "").removeprefix("Bearer "),
        services.settings.crew_runner_token,
    )
    if shared and hmac.compare_digest(sent.encode(), shared.get_secret_value().encode()):
        return jobs.ANYONE
    with services.engine.connect() as db:
        credential = tokens.find(db, sent)
    return credential or abort(401, "Unknown or revoked runner token: make one with `crew token create`.")
