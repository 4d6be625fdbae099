"""The processes of one job: one time limit, bounded output, and nothing left running."""

import fcntl
import math
import os
import selectors
import sys
import termios
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.runner.folders import last_change, locked
from bot.runner.isolation import Sandbox
from bot.runner.output import Redactor, Stream, Tail
from bot.runner.supervisor import Supervisor

KEPT_CHARACTERS = 2**18
TICK_SECONDS = 0.1
STRAGGLER_SECONDS = 1  # a process that outlives its command by more is taken for a service


class Killed(Exception):
    """The job was dropped while it ran."""


@dataclass(frozen=True)
class Exit:
    code: int | None  # None after a time-out or a stall
    seconds: float
    output: str  # the redacted tail of standard output and error
    stalled: bool = False


def shell(command: str) -> list[str]:
    return ["/bin/sh", "-c", command]


class _Silence:
    """Tells when a command has neither written output nor changed a file for too long."""

    def __init__(self, folder: Path, limit: float | None) -> None:
        self._folder, self._limit = folder, limit or math.inf
        self.since = time.time()

    def too_long(self) -> bool:
        if time.time() - self.since < self._limit:
            return False
        self.since = max(self.since, last_change(self._folder))
        return time.time() - self.since >= self._limit


class Processes:
    def __init__(self, seconds: float, redact: Redactor, live: Tail) -> None:
        self._deadline = time.monotonic() + seconds
        self.redact = redact
        self._live = live
        self._outputs = selectors.DefaultSelector()
        self._killed = threading.Event()
        self._supervisors: list[Supervisor] = []
        self._closing = ExitStack()
        self._closing.callback(self._outputs.close)

    def seconds_left(self) -> float:
        """Raises `Killed` once the job is dropped, so that every wait that asks ends then too."""
        if self._killed.is_set():
            raise Killed
        return self._deadline - time.monotonic()

    def run(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        stdin: str = "",
        *,
        sandbox: Sandbox | None = None,
        stall_seconds: float | None = None,
        keep_services: bool = False,
        shown: bool = True,
    ) -> Exit:
        """What the command leaves in the background dies with it, or with `keep_services` at `close`."""
        if self.seconds_left() <= 0:
            return Exit(None, 0, "")
        started, silence = time.monotonic(), _Silence(folder, stall_seconds)
        output, output_end = os.pipe()
        self._closing.callback(os.close, output)
        with os.fdopen(output_end, "wb"):
            supervisor = Supervisor(command, folder, env, stdin, output_end, sandbox)
        self._closing.callback(supervisor.stop)
        self._supervisors.append(supervisor)
        stream, tail = Stream(self.redact), Tail(KEPT_CHARACTERS)
        tails = (tail, self._live) if shown else (tail,)
        self._outputs.register(output, selectors.EVENT_READ, (stream, tails, silence))
        code = self._wait(supervisor, silence)
        stalled = code is None and self.seconds_left() > 0
        if code != 0 or not keep_services:
            supervisor.stop()
        # Only what is already in the pipe: a child in the background may never close it.
        waiting = int.from_bytes(fcntl.ioctl(output, termios.FIONREAD, bytes(4)), sys.byteorder)
        _keep(stream.feed(os.read(output, waiting), final=True), tails)
        return Exit(code, time.monotonic() - started, tail.take(), stalled)

    @contextmanager
    def turn(self, lock: Path) -> Iterator[None]:
        """Waits for other jobs. The clock stands still meanwhile, as the wait is not this job's fault."""
        left = self.seconds_left()
        with locked(lock, meanwhile=self.seconds_left):
            self._deadline = time.monotonic() + left
            yield

    def stop_services(self) -> list[str]:
        """Kills what the last command left running, and returns the names."""
        if not self._supervisors:
            return []
        names = self._supervisors[-1].left_running(STRAGGLER_SECONDS)
        self._supervisors[-1].stop()
        return names

    def say(self, text: str) -> None:
        """Adds the runner's own words to the live output."""
        self._live.write(self.redact(text))

    def end_within(self, seconds: float) -> None:
        """Brings the job's time limit forward, and never back."""
        self._deadline = min(self._deadline, time.monotonic() + seconds)

    def time_out(self) -> None:
        """Any thread may call this. The job ends as at its time limit, and so still returns its work."""
        self._deadline = 0

    def kill(self) -> None:
        """Any thread may call this. The job's own thread then raises `Killed`."""
        self._killed.set()

    def close(self) -> None:
        """Kills every process, and returns once that is done."""
        self._closing.close()

    def _wait(self, supervisor: Supervisor, silence: _Silence) -> int | None:
        """Reads the output of all the job's commands until this one's supervisor gives its exit code."""
        line = supervisor.line.fileno()
        self._outputs.register(line, selectors.EVENT_READ)
        try:
            while (left := self.seconds_left()) > 0 and not silence.too_long():
                for key, _ in self._outputs.select(min(left, TICK_SECONDS)):
                    chunk = os.read(key.fd, 2**16)
                    if key.fd == line:
                        return int(chunk) if chunk else supervisor.stop() or 1
                    if chunk:
                        stream, tails, its_silence = key.data
                        its_silence.since = time.time()
                        _keep(stream.feed(chunk), tails)
                    else:
                        self._outputs.unregister(key.fd)
            return None
        finally:
            self._outputs.unregister(line)


def _keep(text: str, tails: Sequence[Tail]) -> None:
    for tail in tails:
        tail.write(text)
