"""/setup: the pages that register the App, on a server that has none."""

import json
import re
from collections.abc import Callable
from hmac import compare_digest
from typing import cast
from urllib.parse import urlencode

from flask import Blueprint, g, redirect, request
from werkzeug import Response

from bot.core.errors import CrewError
from bot.server import host, loopback
from bot.server.github import manifest
from bot.server.registration import Registration, register
from bot.server.settings import Settings
from bot.server.setup_code import Denied, SetupCode
from bot.server.web import checklist
from bot.server.web.dashboard.login import web_address
from bot.server.web.setup_cookies import RunnerTokenCookie, Visit
from bot.server.web.setup_page import address, render


def routes(settings: Settings, code: SetupCode, reload: Callable[[], None]) -> Blueprint:
    """`reload` makes the server read its settings again."""
    pages, steps = Blueprint("setup", __name__), _Steps(settings, code, reload)
    pages.before_request(steps.arrive)
    pages.after_request(steps.remember)
    pages.register_error_handler(CrewError, steps.explain)
    pages.add_url_rule("/", view_func=steps.start)
    pages.add_url_rule("/setup", view_func=steps.start)
    pages.add_url_rule("/setup", view_func=steps.hand_over, methods=["POST"])
    pages.add_url_rule("/setup/callback", view_func=steps.finish)
    pages.add_url_rule("/setup/callback", view_func=steps.resume, methods=["POST"])
    return pages


def closed_routes() -> Blueprint:
    """For a server with neither an App nor a code: its App was taken away while it ran."""
    pages = Blueprint("setup", __name__)

    @pages.route("/setup", methods=["GET", "POST"])
    @pages.route("/setup/callback", methods=["GET", "POST"])
    def closed() -> Response:
        return render("closed", 403)

    return pages


class _Steps:
    """Each is safe to repeat, and finds how far this browser has come in its `Visit`."""

    def __init__(self, settings: Settings, code: SetupCode, reload: Callable[[], None]) -> None:
        self._settings, self._code, self._reload = settings, code, reload
        self._github = web_address(settings.github_api_url)

    @property
    def _visit(self) -> Visit:
        if "visit" not in g:
            g.visit = Visit.read()
        return cast(Visit, g.visit)

    def arrive(self) -> Response | None:
        # GitHub will send the browser to the public URL, and its cookies must be there too.
        if request.method == "GET" and self._settings.public_url in loopback.other_names(request.url_root):
            return redirect(self._settings.public_url + request.full_path.removesuffix("?"))
        if request.method == "POST" and (made := Registration.of(self._code)):
            return checklist.before_first_use(self._settings, made, is_owner=False, status=403)
        return None

    def remember(self, response: Response) -> Response:
        # Another site's form comes without the cookie, and must not replace it.
        if "visit" in g and (request.method == "GET" or _is_from_here()):
            self._visit.write(response, self._settings)
        return response

    def explain(self, error: CrewError) -> Response:
        if request.method == "POST":
            self._visit.problem = str(error)
            return redirect("/setup", 303)  # so that a reload sends no code again
        status = 403 if isinstance(error, Denied) else 503 if isinstance(error, manifest.TryAgain) else 400
        return self._form(status, str(error))

    def start(self) -> Response:
        if made := Registration.of(self._code):
            cookie = RunnerTokenCookie(self._settings, made.app.credentials.private_key)
            is_owner = bool(cookie.read()) or self._code.accepts(self._visit.proof)
            status = 200 if is_owner or made.is_usable else 403
            return checklist.before_first_use(self._settings, made, is_owner, status)
        problem, self._visit.problem = self._visit.problem, ""
        status = 200 if not problem else 400 if self._code.accepts(self._visit.proof) else 403
        return self._form(status, problem)

    def hand_over(self) -> Response:
        visit = self._visit
        visit.organisation = request.form.get("organisation", "").strip().removeprefix("@")[:101]
        visit.keep = request.form.get("credentials") != "show"
        state = self._admit()
        if not re.fullmatch(r"[\w-]{0,100}", visit.organisation, re.ASCII):
            raise CrewError(
                "Write the organisation's name as it is in its address on GitHub, such as my-team."
            )
        wanted = manifest.manifest(address(self._settings), bool(self._settings.public_url), visit.app_name)
        action = manifest.form_url(self._github, visit.organisation, state)
        return render("github", action=action, manifest=json.dumps(wanted))

    def resume(self) -> Response:
        query = {"state": self._admit(), "code": self._visit.github_code}
        return redirect(f"/setup/callback?{urlencode(query)}", 303)

    def finish(self) -> Response:
        visit, given = self._visit, request.args.get("code", "")
        began_in, _, proof = request.args.get("state", "").partition(".")
        if not self._code.accepts(proof):
            # A restart ends every proof. The visit's id still shows that this is no stranger's App.
            if not compare_digest(began_in.encode(), visit.id.encode()):
                raise Denied("This registration did not start in this browser. Start again.")
            proof = visit.proof
        if not re.fullmatch(r"[\w-]{1,200}", given, re.ASCII):
            raise CrewError("GitHub sent no code for the registration. Start again.")
        visit.github_code = given
        if (keep := self._code.keep_of(proof)) is None:
            return self.start()
        visit.proof, visit.keep = proof, keep
        try:
            made = register(self._settings, self._code, proof, given)
        except manifest.CodeRefused:
            visit.github_code = ""
            raise
        visit.github_code = ""
        response = checklist.before_first_use(self._settings, made, is_owner=True)
        if made.is_usable:
            response.call_on_close(self._reload)
        return response

    def _admit(self) -> str:
        """Asks for the code only once, and gives the state that goes to GitHub and back."""
        visit = self._visit
        if not (self._code.accepts(visit.proof) and _is_from_here()):
            if not (guess := request.form.get("code", "").strip()):
                raise Denied("Give the code that crew serve printed when it last started.")
            self._code.check(guess)
        visit.proof = self._code.state(visit.keep)
        return f"{visit.id}.{visit.proof}"

    def _form(self, status: int, problem: str) -> Response:
        return render(
            "resume" if self._visit.github_code else "start",
            status,
            problem=problem,
            settings=self._settings,
            github=self._github,
            visit=self._visit,
            needs_code=not self._code.accepts(self._visit.proof),
            left_over=host.left_over(self._settings),
        )


def _is_from_here() -> bool:
    return request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
