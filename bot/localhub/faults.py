"""Failures that a test can order, and the record of requests."""

import random
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypedDict, Unpack

from bot.localhub.webhooks import Courier, Delivery

PUSH = ("POST", "/git-receive-pack$")
Kind = Literal["status", "hang", "lose_reply", "rate_limit", "secondary_rate_limit"]


@dataclass
class Call:
    method: str
    path: str
    status: int | None  # None before the reply, and for a request that hung
    who: str | None
    installation: int | None = None
    query: str = ""


class Limits(TypedDict, total=False):
    times: int
    installation: int
    who: str


@dataclass
class Fault:
    kind: Kind
    method: str
    path: str
    status: int = 0
    seconds: float = 0
    times: int = 1
    installation: int | None = None
    who: str | None = None

    def matches(self, call: Call) -> bool:
        return bool(
            self.times > 0
            and re.fullmatch(self.method.replace("*", ".*"), call.method)
            and re.search(self.path, call.path)
            and self.installation in (None, call.installation)
            and self.who in (None, call.who)
        )


@dataclass
class WebhookFault:
    copies: int
    times: int
    event: str | None


@dataclass
class Faults:
    """`method` is like `POST`, `POST|PATCH` or `*`; `path` is a regular expression, searched for."""

    courier: Courier
    before: Callable[[Call], object] | None = None
    after: Callable[[Call], object] | None = None  # once the request took effect, before the reply leaves
    _requests: list[Fault] = field(default_factory=list)
    _webhooks: list[WebhookFault] = field(default_factory=list)
    _held: list[Delivery] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def status(self, method: str, path: str, status: int = 502, **limits: Unpack[Limits]) -> Fault:
        return self._add(Fault("status", method, path, status, **limits))

    def hang(self, method: str, path: str, seconds: float = 60, **limits: Unpack[Limits]) -> Fault:
        """Stays silent, then drops the connection. The request has no effect."""
        return self._add(Fault("hang", method, path, seconds=seconds, **limits))

    def lose_reply(self, method: str, path: str, **limits: Unpack[Limits]) -> Fault:
        """Carries the request out, then drops the connection."""
        return self._add(Fault("lose_reply", method, path, **limits))

    def rate_limit(self, method: str, path: str, seconds: int = 1, **limits: Unpack[Limits]) -> Fault:
        return self._add(Fault("rate_limit", method, path, 403, seconds, **limits))

    def secondary_rate_limit(
        self, method: str, path: str, seconds: int = 1, status: int = 403, **limits: Unpack[Limits]
    ) -> Fault:
        return self._add(Fault("secondary_rate_limit", method, path, status, seconds, **limits))

    def drop_webhooks(self, times: int = 1, event: str | None = None) -> None:
        self._webhooks.append(WebhookFault(0, times, event))

    def double_webhooks(self, times: int = 1, event: str | None = None) -> None:
        self._webhooks.append(WebhookFault(2, times, event))

    def hold_webhooks(self) -> None:
        with self._lock:
            self._held = self._held or []

    def release_webhooks(self, seed: int = 0) -> None:
        """Sends what was held, shuffled."""
        with self._lock:
            held, self._held = self._held or [], None
            random.Random(seed).shuffle(held)
            for delivery in held:
                self.courier.send(delivery)

    def clear(self) -> None:
        with self._lock:
            self._requests.clear()
            self._webhooks.clear()
            self.before = self.after = None
        self.release_webhooks()

    def take(self, call: Call) -> Fault | None:
        with self._lock:
            fault = next((fault for fault in self._requests if fault.matches(call)), None)
            if fault:
                fault.times -= 1
            return fault

    def dispatch(self, delivery: Delivery) -> None:
        with self._lock:
            fault = next(
                (f for f in self._webhooks if f.times > 0 and f.event in (None, delivery.event)), None
            )
            if fault:
                fault.times -= 1
            for _ in range(fault.copies if fault else 1):
                if self._held is None:
                    self.courier.send(delivery)
                else:
                    self._held.append(delivery)

    def _add(self, fault: Fault) -> Fault:
        with self._lock:
            self._requests.append(fault)
        return fault
