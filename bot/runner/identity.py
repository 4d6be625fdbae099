"""How a runner proves itself: by its token or, in a GitHub Actions job, by short-lived OIDC tokens."""

import threading
import time
from collections.abc import Callable, Mapping

import jwt
import requests

from bot.core.actions_fleet import audience_for
from bot.core.errors import CrewError
from bot.runner.client import Unreachable
from bot.runner.settings import REQUEST_TOKEN, REQUEST_URL, Settings

TIMEOUT_SECONDS = 10


def identity(settings: Settings, env: Mapping[str, str]) -> Callable[[], str]:
    if settings.runner_token:
        return lambda: settings.runner_token
    return ActionsIdentity(env[REQUEST_URL], env[REQUEST_TOKEN], audience_for(str(settings.server_url))).token


class ActionsIdentity:
    """Renews its token at half of its life, so that a short outage of the issuer costs nothing."""

    def __init__(self, url: str, request_token: str, audience: str) -> None:
        self._url, self._request_token, self._audience = url, request_token, audience
        self._token, self._renew_at, self._expires_at = "", 0.0, 0.0
        self._lock = threading.Lock()

    def token(self) -> str:
        with self._lock:
            if time.monotonic() >= self._renew_at:
                try:
                    self._renew()
                except Unreachable:
                    if time.monotonic() >= self._expires_at:
                        raise
            return self._token

    def _renew(self) -> None:
        asked = time.monotonic()
        try:
            reply = requests.get(
                self._url, params={"audience": self._audience}, auth=self._sign, timeout=TIMEOUT_SECONDS
            )
            if reply.status_code in (401, 403):
                raise CrewError("GitHub refused this job an identity token. It needs `id-token: write`.")
            reply.raise_for_status()
            token = reply.json()["value"]
            claims = jwt.decode(token, options={"verify_signature": False})
            life = claims["exp"] - claims["iat"]
        except (requests.RequestException, jwt.PyJWTError, KeyError) as error:
            raise Unreachable(f"GitHub gave no identity token: {type(error).__name__}") from error
        self._token, self._renew_at, self._expires_at = token, asked + life / 2, asked + life

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._request_token}"
        return request
