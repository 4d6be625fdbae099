"""Who a runner is."""

import hmac

import jwt
from flask import abort, request

from bot.core.actions_fleet import audience_for, issuer_for
from bot.server.github.client import Unavailable
from bot.server.github.oidc import verified_claims
from bot.server.services import Services
from bot.server.store import dispatches, jobs, tokens
from bot.server.store.tokens import Credential


def authenticate(services: Services) -> Credential:
    sent, shared = (
        request.headers.get("authorization", "").removeprefix("Bearer "),
        services.settings.crew_runner_token,
    )
    if shared and hmac.compare_digest(sent.encode(), shared.get_secret_value().encode()):
        return jobs.ANYONE
    if services.settings.crew_public_url and sent.count(".") == 2:
        return _actions_job(services, sent)
    with services.engine.connect() as db:
        credential = tokens.find(db, sent)
    return credential or abort(401, "Unknown or revoked runner token: make one with `crew token create`.")


def _actions_job(services: Services, token: str) -> Credential:
    settings = services.settings
    issuer = (settings.crew_oidc_issuer or issuer_for(settings.github_api_url)).rstrip("/")
    try:
        claims = verified_claims(token, issuer, audience_for(str(settings.crew_public_url)))
    except Unavailable as trouble:
        abort(503, str(trouble))
    except jwt.PyJWTError as error:
        abort(401, f"The identity token is not valid: {error!s:.200}.")
    with services.engine.connect() as db:
        # In this order, so that a run that is matched in between is found.
        awaited = dispatches.open_in(db, int(claims["repository_id"]))
        dispatch = dispatches.of_run(db, int(claims["run_id"]))
    if not dispatch and any(each.workflow_run is None for each in awaited):
        abort(503, "The server has not yet matched this run to its job.")
    if not dispatch or not dispatch.is_proved_by(claims):
        abort(401, "This is not a workflow run that the server started for a job.")
    return Credential(dispatch.credential, [dispatch.repository], dispatch.job)
