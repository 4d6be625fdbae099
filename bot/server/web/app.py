"""The Flask application."""

from flask import Blueprint, Flask, Response, abort, redirect
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select
from werkzeug.exceptions import HTTPException

from bot.server import host, metrics
from bot.server.services import Services
from bot.server.setup_code import SetupCode
from bot.server.web import checklist, runners, setup, webhook
from bot.server.web.dashboard import site

MAX_FORM_BYTES = 4096  # for every route that sets no limit of its own


def create_app(
    services: Services | None, registration: Blueprint | None = None, code: SetupCode | None = None
) -> Flask:
    """Without services, no GitHub App is configured yet. `code` is the one that the server printed."""
    app = Flask("bot.server.web")
    app.config["MAX_CONTENT_LENGTH"] = MAX_FORM_BYTES

    if registration:
        app.register_blueprint(registration)
    else:
        app.register_blueprint(site.routes(services))
        app.register_blueprint(checklist.routes(services, code) if services else setup.closed_routes())
    app.add_url_rule("/setup/", "setup_with_slash", lambda: redirect("/setup"))

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[dict[str, str | None], int]:
        return {"error": error.description}, error.code or 500

    @app.get("/healthz")
    def health() -> tuple[dict[str, str], int]:
        if problem := host.git_problem():
            return {"status": problem}, 503
        if not services:
            return {"status": "no App is configured"}, 200
        with services.engine.connect() as db:
            db.execute(select(1))
        if refusal := services.background.app_watch.refusal():
            return {"status": refusal.cause}, 503
        return {"status": "ok"}, 200

    @app.get("/metrics")
    def measures() -> Response:
        if services:
            with services.engine.connect() as db:
                metrics.count_work(db)
        return Response(generate_latest(), content_type=CONTENT_TYPE_LATEST)

    if services:
        app.wsgi_app = webhook.in_front_of(app.wsgi_app, services)  # type: ignore[method-assign, assignment]
        app.register_blueprint(runners.routes(services))
    else:

        @app.post("/<path:_>")
        def unconfigured(_: str) -> str:
            abort(503, "No App is configured: open /setup, or set APP_ID, PRIVATE_KEY and WEBHOOK_SECRET.")

    return app
