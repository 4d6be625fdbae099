"""The dashboard as one blueprint: sign-in, pages, error pages and security headers."""

from flask import Blueprint, Response, request
from werkzeug.exceptions import HTTPException

from bot.server.github.client import RateLimited, Refused, Unavailable
from bot.server.services import Services
from bot.server.web.dashboard import pages
from bot.server.web.dashboard.access import Access, SignedOut
from bot.server.web.dashboard.login import CALLBACK, Login
from bot.server.web.dashboard.render import render

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def routes(services: Services | None) -> Blueprint:
    blueprint = Blueprint("dashboard", __name__, static_folder="static", static_url_path="/dashboard")

    @blueprint.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @blueprint.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[str, int]:
        return render("problem", title=error.name, text=error.description), error.code or 500

    @blueprint.errorhandler(SignedOut)
    def invite(_: SignedOut) -> tuple[str, int]:
        return render("sign_in", page=request.path), 200 if request.path == "/" else 401

    @blueprint.errorhandler(Unavailable)
    @blueprint.errorhandler(RateLimited)
    @blueprint.errorhandler(Refused)
    def withhold(error: Exception) -> tuple[str, int]:
        text = f"crew shows nothing until GitHub confirms what you may read. Try again shortly. ({error})"
        return render("problem", title="GitHub did not answer", text=text), 503

    if not (services and services.settings.client_id and services.settings.client_secret):
        blueprint.add_url_rule("/", "off", lambda: render("off", has_app=bool(services), callback=CALLBACK))
        return blueprint

    settings = services.settings
    login = Login(settings, services.settings.client_id, services.settings.client_secret.get_secret_value())
    access = Access(services.app.transport, settings.crew_access_seconds)
    blueprint.add_url_rule("/login", view_func=login.begin)
    blueprint.add_url_rule(CALLBACK, view_func=login.finish)
    blueprint.add_url_rule("/logout", view_func=login.end, methods=["POST"])
    blueprint.register_blueprint(pages.routes(services.engine, lambda: access.viewer(login.token())))
    return blueprint
