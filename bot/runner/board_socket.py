"""The agent's way to its runner: a unix socket in the job's folder, and a `crew` program that knows it."""

import json
import selectors
import shlex
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import bot

MAX_REQUEST_BYTES = 2**20
PATIENCE_SECONDS = 10


@contextmanager
def serve_board(folder: Path, answer: Callable[[bytes], object]) -> Iterator[None]:
    """Answers one line of JSON with another, one caller at a time. Put `folder` on the agent's PATH."""
    folder.mkdir()
    _write_program(folder / "crew", folder / "board.sock")
    stop, stopped = socket.socketpair()
    with socket.socket(socket.AF_UNIX) as listener, stop, stopped:
        # A socket's address holds about 100 bytes, so it is bound through a short link.
        with tempfile.TemporaryDirectory(dir="/tmp") as short:
            Path(short, "to").symlink_to(folder.absolute())
            listener.bind(f"{short}/to/board.sock")
        listener.listen()
        serving = threading.Thread(target=_serve, args=(listener, stopped, answer), daemon=True)
        serving.start()
        try:
            yield
        finally:
            stop.close()
            serving.join(PATIENCE_SECONDS)


def _serve(listener: socket.socket, stopped: socket.socket, answer: Callable[[bytes], object]) -> None:
    with selectors.DefaultSelector() as waiting:
        for source in (listener, stopped):
            waiting.register(source, selectors.EVENT_READ)
        while stopped.fileno() >= 0 and all(key.fileobj is listener for key, _ in waiting.select()):
            with suppress(OSError), listener.accept()[0] as caller, caller.makefile("rb") as lines:
                caller.settimeout(PATIENCE_SECONDS)
                caller.sendall(json.dumps(answer(lines.readline(MAX_REQUEST_BYTES))).encode())


def _write_program(file: Path, address: Path) -> None:
    """It runs the runner's own crew, whatever Python the project has set up."""
    paths = [str(Path(bot.__file__).parent.parent), *filter(None, sys.path[1:])]
    python = shlex.join([sys.executable, "-ISc", f"import sys; sys.path[:] = {paths!r}; import bot.__main__"])
    file.write_text(f'#!/bin/sh\nCREW_BOARD={shlex.quote(str(address))} exec {python} "$@"\n')
    file.chmod(0o755)
