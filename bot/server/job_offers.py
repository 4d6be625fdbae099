"""Waking the runners that wait for a job, without every one of them asking the database."""

from collections.abc import Callable
from threading import Condition, Lock
from typing import TypeVar

T = TypeVar("T")


class Offers:
    def __init__(self) -> None:
        self._changed, self._taking = Condition(), Lock()
        self.count = 0  # of announcements
        self._empty_at = -1

    def announce(self) -> None:
        with self._changed:
            self.count += 1
            self._changed.notify_all()

    def take(self, any_queued: Callable[[], bool], attempt: Callable[[], T | None]) -> T | None:
        """Once one runner finds the queue empty, the others needn't look until the next announcement."""
        with self._taking:
            count = self.count
            if count != self._empty_at and any_queued():
                return attempt()
            self._empty_at = count
            return None

    def wait(self, since: int, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.count != since, seconds)
