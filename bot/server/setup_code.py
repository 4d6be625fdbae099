"""The one-time code that guards /setup."""

import multiprocessing
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from itsdangerous import BadData, URLSafeTimedSerializer

from bot.core.errors import CrewError

MAX_WRONG_GUESSES = 10
STATE_SECONDS = 3600  # as long as GitHub allows for a registration
SPENT = "An App is registered already, so set-up is closed."
_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"  # no look-alikes


class Denied(CrewError):
    """The visitor has not shown that they run this server."""


class SetupCode:
    """Made before gunicorn forks, so that all workers share the code, its key and its counters."""

    def __init__(self) -> None:
        self.text = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(3))
        self._states = URLSafeTimedSerializer(secrets.token_bytes(32))
        shared = multiprocessing.get_context("fork")
        self._wrong, self._spent = shared.Value("i", 0), shared.Value("b", False)

    @property
    def spent(self) -> bool:
        return bool(self._spent.value)

    def check(self, guess: str) -> None:
        with self._wrong.get_lock():
            if self._wrong.value >= MAX_WRONG_GUESSES:
                raise Denied("There were too many wrong codes. Restart crew serve for a new one.")
            if not secrets.compare_digest(_plain(guess), _plain(self.text)):
                self._wrong.value += 1
                raise Denied("That is not the code. crew serve printed it when it started.")

    def state(self, keep: bool) -> str:
        """Goes to GitHub and back, as proof that the code was given."""
        return self._states.dumps(keep)

    @contextmanager
    def spending(self, state: str) -> Iterator[bool]:
        """Gives the state's `keep`. If the block fails, the code is good for another try."""
        try:
            keep = self._states.loads(state, max_age=STATE_SECONDS)
        except BadData:
            raise Denied(
                "This registration did not start here, or is over an hour old. Start again."
            ) from None
        with self._spent.get_lock():
            if self._spent.value:
                raise Denied(SPENT)
            self._spent.value = True
        try:
            yield keep
        except BaseException:
            self._spent.value = False
            raise


def _plain(code: str) -> bytes:
    return "".join(code.replace("-", " ").split()).upper().encode()
