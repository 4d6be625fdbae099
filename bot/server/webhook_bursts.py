"""A burst of webhooks for one repository wakes it at the start, and then once a tick until it ends."""

from threading import Lock


class Bursts:
    def __init__(self) -> None:
        self._lock = Lock()
        self._since_tick: dict[int, tuple[int, str] | None] = {}

    def is_first(self, repository: int, installation: int, name: str) -> bool:
        with self._lock:
            first = repository not in self._since_tick
            self._since_tick[repository] = None if first else (installation, name)
        return first

    def take_deferred(self) -> dict[int, tuple[int, str]]:
        with self._lock:
            deferred = {id: latest for id, latest in self._since_tick.items() if latest}
            self._since_tick = dict.fromkeys(deferred)
        return deferred
