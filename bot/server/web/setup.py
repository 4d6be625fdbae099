"""/setup: the pages that register the App, on a server that has none."""

import json
import logging
import re
import secrets
import shlex
from collections.abc import Callable
from time import time
from typing import Any

from flask import Blueprint, Response, render_template, request

from bot.core.errors import CrewError
from bot.server import credentials
from bot.server.github import manifest
from bot.server.settings import Settings
from bot.server.setup_code import SPENT, Denied, SetupCode
from bot.server.store import tokens
from bot.server.store.database import connect
from bot.server.web.dashboard.login import web_address

log = logging.getLogger(__name__)


def routes(settings: Settings, code: SetupCode, reload: Callable[[], None]) -> Blueprint:
    """`reload` makes the server read its settings again."""
    pages = Blueprint("setup", __name__)
    github = web_address(settings.github_api_url)
    public = str(settings.crew_public_url or "").rstrip("/")

    def address() -> str:
        return public or request.url_root.rstrip("/")

    @pages.before_request
    def only_once() -> Response | None:
        return _closed() if code.spent else None

    @pages.errorhandler(CrewError)
    def explain(error: CrewError) -> Response:
        return _page(
            "start",
            403 if isinstance(error, Denied) else 400,
            settings=settings,
            github=github,
            problem=error,
        )

    @pages.get("/")
    @pages.get("/setup")
    def start() -> Response:
        return _page("start", settings=settings, github=github)

    @pages.post("/setup")
    def hand_over() -> Response:
        request.max_content_length = 4096
        code.check(request.form.get("code", ""))
        organisation = request.form.get("organisation", "").strip().removeprefix("@")
        if not re.fullmatch(r"[\w-]{0,100}", organisation, re.ASCII):
            raise CrewError(
                "Write the organisation's name as it is in its address on GitHub, such as my-team."
            )
        state = code.state(keep=request.form.get("credentials") != "show")
        action = manifest.form_url(github, organisation, state)
        return _page("github", action=action, manifest=json.dumps(manifest.manifest(address(), bool(public))))

    @pages.get("/setup/callback")
    def finish() -> Response:
        with code.spending(request.args.get("state", "")) as keep:
            if not re.fullmatch(r"[\w-]+", given := request.args.get("code", ""), re.ASCII):
                raise CrewError("GitHub sent no code for the registration. Start again.")
            token = _runner_token(settings)  # first: nothing may fail once GitHub's code is used up
            app = manifest.convert(settings.github_api_url, given)
        file, problem, variables = None, None, app.credentials.variables()
        try:
            file = credentials.save(settings.crew_home, app.credentials) if keep else None
        except OSError as error:
            problem = f"The credentials can't be written to {settings.crew_home}: {error.strerror}."
        if not settings.database_url:
            variables["CREW_RUNNER_TOKEN"] = token  # the database will go with the disk
        log.info("registered the App %s; install it at %s", app.name, app.install_url)
        response = _page(
            "done",
            settings=settings,
            app=app,
            file=file,
            problem=problem,
            variables=variables,
            runner=f"CREW_SERVER_URL={shlex.quote(address())} CREW_RUNNER_TOKEN={token} crew runner",
        )
        if file:
            response.call_on_close(reload)
        return response

    return pages


def closed_routes() -> Blueprint:
    pages = Blueprint("setup", __name__)
    for rule in ("/setup", "/setup/callback"):
        pages.add_url_rule(rule, view_func=_closed, methods=["GET", "POST"])
    return pages


def _closed() -> Response:
    return _page("closed", 403, problem=SPENT)


def _runner_token(settings: Settings) -> str:
    engine = connect(settings.database)
    with engine.begin() as db:
        if any(token.name == "setup" for token in tokens.listed(db)):
            tokens.revoke(db, "setup")
        token = tokens.create(db, "setup", None, time())
    engine.dispose()
    return token


def _page(name: str, status: int = 200, **values: Any) -> Response:
    nonce = secrets.token_urlsafe(16)
    own = f"'nonce-{nonce}'"
    headers = {
        "Cache-Control": "no-store",
        "Referrer-Policy": "strict-origin",
        "Content-Security-Policy": (
            f"default-src 'none'; style-src {own}; script-src {own}; base-uri 'none'; frame-ancestors 'none'"
        ),
    }
    return Response(render_template(f"setup/{name}.html", nonce=nonce, **values), status, headers)
