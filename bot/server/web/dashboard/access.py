"""What a person may see, as GitHub tells it to their own token."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import NoReturn

from cachetools import TTLCache, cached

from bot.server.github.client import Client, Transport


class SignedOut(Exception):
    """There is no session, or GitHub no longer honours its token."""


@dataclass(frozen=True)
class Readable:
    id: int
    name: str
    url: str
    writable: bool


@dataclass(frozen=True)
class Viewer:
    login: str
    repositories: Mapping[int, Readable]


class Access:
    def __init__(self, transport: Transport, recheck_seconds: float) -> None:
        self._transport = transport
        remembered: TTLCache[object, Viewer] = TTLCache(1024, recheck_seconds)
        self.viewer = cached(remembered, lock=threading.Lock())(self._ask)

    def _ask(self, token: str) -> Viewer:
        identity = f"user:{sha256(token.encode()).hexdigest()}"
        github = Client(self._transport, identity, lambda: token, forget_token=_sign_out)
        login = github.get("/user")["login"]
        found = (
            Readable(it["id"], it["full_name"], it["html_url"], it.get("permissions", {}).get("push", False))
            for installation in github.pages("/user/installations", "installations")
            if not installation["suspended_at"]
            for it in github.pages(f"/user/installations/{installation['id']}/repositories", "repositories")
        )
        return Viewer(login, {each.id: each for each in sorted(found, key=lambda each: each.name.lower())})


def _sign_out() -> NoReturn:
    raise SignedOut
