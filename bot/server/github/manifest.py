"""Registering the App through GitHub's manifest flow."""

import secrets
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import requests
import yaml

from bot.core.errors import CrewError
from bot.server.credentials import Credentials
from bot.server.github.client import API_VERSION, TIMEOUT_SECONDS

# Events need a webhook address even when it is switched off, and GitHub refuses a local one.
_UNUSED_WEBHOOK = "https://example.com/webhook"


@dataclass(frozen=True)
class Registered:
    name: str
    install_url: str
    credentials: Credentials


def wanted() -> dict[str, Any]:
    """app.yml, which a wheel carries inside the package and a checkout has at its root."""
    packaged = files("bot").joinpath("app.yml")
    file = packaged if packaged.is_file() else Path(__file__).parents[3] / "app.yml"
    return dict(yaml.safe_load(file.read_text(encoding="utf-8")))


def manifest(address: str, is_public: bool) -> dict[str, Any]:
    base = wanted()
    return base | {
        "name": f"{base['name']}-{secrets.token_hex(3)}",  # a name is unique across GitHub
        "url": address,
        "redirect_url": f"{address}/setup/callback",
        "callback_urls": [f"{address}/login/callback"],
        "hook_attributes": {
            "url": f"{address}/webhook" if is_public else _UNUSED_WEBHOOK,
            "active": is_public,
        },
    }


def form_url(github_url: str, organisation: str, state: str) -> str:
    owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
    return f"{github_url}{owner}/settings/apps/new?{urlencode({'state': state})}"


def convert(api_url: str, code: str) -> Registered:
    """The one request to GitHub that carries no token. A code works once."""
    try:
        reply = requests.post(
            f"{api_url.rstrip('/')}/app-manifests/{quote(code, safe='')}/conversions",
            headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": API_VERSION},
            timeout=TIMEOUT_SECONDS,
            allow_redirects=False,
        )
    except requests.RequestException as error:
        raise CrewError(f"GitHub can't be reached ({type(error).__name__}). Reload this page.") from error
    if reply.status_code >= 500:
        raise CrewError(f"GitHub answered {reply.status_code}. Reload this page.")
    if reply.status_code != 201:
        raise CrewError(
            f"GitHub refused the registration's code ({reply.status_code}). It works once, within an hour. "
            "Delete the unfinished App on GitHub, and start again."
        )
    try:
        app = reply.json()
        credentials = Credentials(
            github_api_url=api_url,
            app_id=str(app["id"]),
            private_key=app["pem"],
            webhook_secret=app["webhook_secret"] or secrets.token_hex(20),  # null with no webhook
            client_id=app["client_id"],
            client_secret=app["client_secret"],
        )
        return Registered(app["name"], f"{app['html_url']}/installations/new", credentials)
    except (ValueError, KeyError, TypeError):
        raise CrewError("The reply holds no App's credentials. Check GITHUB_API_URL.") from None
