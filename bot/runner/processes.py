"""The processes of one job: one time limit, bounded output, and nothing left running."""

import fcntl
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from bot.runner.output import Redactor, Stream, Tail

KEPT_CHARACTERS = 2**18
_GUARD = (sys.executable, "-I", str(Path(__file__).with_name("guard.py")))


class Killed(Exception):
    """The job was dropped while it ran."""


@dataclass(frozen=True)
class Exit:
    code: int | None  # None after a time-out
    seconds: float
    output: str  # the redacted tail of standard output and error


def shell(command: str) -> list[str]:
    return ["/bin/sh", "-c", command]


class Processes:
    """What a command leaves in the background, such as a database from set-up, lives until `close`."""

    def __init__(self, seconds: float, redact: Redactor, live: Tail) -> None:
        self._deadline = time.monotonic() + seconds
        self._redact = redact
        self._live = live
        self._guards: list[subprocess.Popen[bytes]] = []
        self._outputs = selectors.DefaultSelector()
        self._lifeline, held_end = os.pipe()
        self._held_end = os.fdopen(held_end, "wb")
        self._killed = threading.Event()
        self._closing = ExitStack()
        self._closing.callback(os.close, self._lifeline)
        self._closing.callback(self._outputs.close)

    def run(self, command: Sequence[str], folder: Path, env: Mapping[str, str], stdin: str = "") -> Exit:
        if self._killed.is_set():
            raise Killed
        started = time.monotonic()
        status, output = self._start(command, folder, env, stdin)
        stream, tail = Stream(self._redact), Tail(KEPT_CHARACTERS)
        self._outputs.register(output, selectors.EVENT_READ, (stream, tail))
        code = self._wait(status)
        # Only what is already in the pipe: a child in the background may never close it.
        waiting = int.from_bytes(fcntl.ioctl(output, termios.FIONREAD, bytes(4)), sys.byteorder)
        self._keep(stream.feed(os.read(output, waiting), final=True), tail)
        return Exit(code, time.monotonic() - started, tail.take())

    def kill(self) -> None:
        """Any thread may call this."""
        self._killed.set()
        self._held_end.close()

    def close(self) -> None:
        """Kills every process, and returns once that is done."""
        self.kill()
        for guard in self._guards:
            guard.send_signal(signal.SIGCONT)
            guard.wait()
        self._closing.close()

    def _start(
        self, command: Sequence[str], folder: Path, env: Mapping[str, str], stdin: str
    ) -> tuple[int, int]:
        with ExitStack() as given_away:
            (status, status_end), (output, output_end) = os.pipe(), os.pipe()
            for ours, theirs in ((status, status_end), (output, output_end)):
                self._closing.callback(os.close, ours)
                given_away.callback(os.close, theirs)
            # A file, so that a command that never reads a long prompt blocks nobody.
            text = given_away.enter_context(tempfile.TemporaryFile())
            text.write(stdin.encode())
            text.seek(0)
            guard = subprocess.Popen(
                [*_GUARD, str(self._lifeline), str(status_end), *command],
                cwd=folder,
                env=env,
                stdin=text,
                stdout=output_end,
                stderr=output_end,
                pass_fds=(self._lifeline, status_end),
                start_new_session=True,
            )
        self._guards.append(guard)
        return status, output

    def _wait(self, status: int) -> int | None:
        """Reads the output of all the job's commands until this one's guard gives its exit code."""
        self._outputs.register(status, selectors.EVENT_READ)
        report = b""
        try:
            while (left := self._deadline - time.monotonic()) > 0:
                for key, _ in self._outputs.select(min(left, 60)):
                    chunk = os.read(key.fd, 2**16)
                    if key.fd == status:
                        report += chunk
                        if not chunk:
                            return self._guard_ended(report)
                    elif chunk:
                        stream, tail = key.data
                        self._keep(stream.feed(chunk), tail)
                    else:
                        self._outputs.unregister(key.fd)
                if self._killed.is_set():
                    raise Killed
                if report.count(b"\n") == 2:
                    return int(report.split()[1])
            return None
        finally:
            self._outputs.unregister(status)

    def _guard_ended(self, report: bytes) -> int:
        if self._killed.is_set():
            raise Killed
        if report:  # something killed the guard, so its duty falls to the runner
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(int(report.split()[0]), signal.SIGKILL)
        return self._guards[-1].wait()

    def _keep(self, text: str, tail: Tail) -> None:
        tail.write(text)
        self._live.write(text)
