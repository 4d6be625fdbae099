"""The runner's half of the protocol, over HTTP."""

import logging
import threading
from collections.abc import Callable
from typing import Any

import requests
from pydantic import ValidationError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_when_event_set,
    wait_exponential_jitter,
)

from bot.core.board.posts import BoardPost, Posting
from bot.core.errors import CrewError
from bot.core.protocol import Board, Heartbeat, JobResult, Lease, LeaseRequest

log = logging.getLogger(__name__)
TIMEOUT_SECONDS = 60


class Unreachable(Exception):
    """The server is down, restarting or busy. Trying again may work."""


class Refused(Exception):
    """The server wants no more of this job."""


class Stopped(Refused):
    """The server wants the job ended, and its work so far."""


class Client:
    def __init__(self, url: str, token: Callable[[], str]) -> None:
        self._url = url.rstrip("/")
        self._token = token

    def lease(self, runner: str, labels: tuple[str, ...] = ()) -> Lease | None:
        try:
            reply = self._send("POST", "lease", json=LeaseRequest(runner=runner, labels=labels).model_dump())
            return None if reply.status_code == 204 else Lease.model_validate_json(reply.content)
        except Stopped:
            raise
        except Refused as error:
            raise CrewError(f"The server at {self._url} refused this runner: {error}") from None
        except ValidationError:
            raise CrewError(
                f"The reply from {self._url} is not a lease. "
                "Check CREW_SERVER_URL, and that server and runner are the same version of crew."
            ) from None

    def heartbeat(self, lease: Lease, output: str, timeout: float) -> None:
        self._send("POST", _route(lease, "heartbeat"), timeout, json=Heartbeat(log=output).model_dump())

    def bundle(self, lease: Lease) -> bytes:
        return self._send("GET", _route(lease, "bundle")).content

    def result(self, lease: Lease, result: JobResult, bundle: bytes | None) -> None:
        files = {"result": result.model_dump_json().encode()} | ({"bundle": bundle} if bundle else {})
        self._send("POST", _route(lease, "result"), files=files)

    def board(self, lease: Lease, path: str | None = None) -> Board:
        reply = self._send("GET", _route(lease, "board"), params={"path": path})
        return Board.model_validate_json(reply.content)

    def post(self, lease: Lease, posting: Posting, bundle: bytes | None) -> BoardPost:
        files = {"post": posting.model_dump_json().encode()} | ({"bundle": bundle} if bundle else {})
        return BoardPost.model_validate_json(self._send("POST", _route(lease, "board"), files=files).content)

    def _send(
        self, method: str, route: str, timeout: float = TIMEOUT_SECONDS, **body: Any
    ) -> requests.Response:
        url = f"{self._url}/runner/{route}"
        try:
            reply = requests.request(method, url, auth=self._sign, timeout=timeout, **body)
        except requests.RequestException as error:
            raise Unreachable(str(error)) from error
        if reply.status_code >= 500 or reply.status_code in (408, 429):
            raise Unreachable(_cause(reply))
        if reply.status_code == 401:
            sent = "this run's identity" if self._token().count(".") == 2 else "CREW_RUNNER_TOKEN"
            raise CrewError(f"The server at {self._url} refused {sent}: {_cause(reply)}")
        if not reply.ok:
            raise (Stopped if reply.status_code == 410 else Refused)(_cause(reply))
        return reply

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, because a ~/.netrc entry would replace a plain header."""
        request.headers["Authorization"] = f"Bearer {self._token()}"
        return request


def retry_while_unreachable(until: threading.Event) -> Retrying:
    """Repeats a call while the server is unreachable, and gives up once the event is set."""
    return Retrying(
        retry=retry_if_exception_type(Unreachable),
        wait=wait_exponential_jitter(initial=0.1, max=5, jitter=0.1),
        stop=stop_when_event_set(until),
        before_sleep=_announce_outage,
        reraise=True,
    )


def _announce_outage(state: RetryCallState) -> None:
    if state.attempt_number == 1 and state.outcome:
        log.warning("cannot reach the server, and will keep trying: %s", state.outcome.exception())


def _route(lease: Lease, name: str) -> str:
    return f"jobs/{lease.job_id}/{name}?fence={lease.fence}"


def _cause(reply: requests.Response) -> str:
    try:
        return str(reply.json()["error"])
    except (ValueError, KeyError, TypeError):
        return f"HTTP {reply.status_code} {reply.reason}"
