"""What each input costs a real server at ten times its usual size, at its limit and past it.

Each input gets a new server, which is killed if it passes the cap. Arguments choose inputs by a word.
"""

import sys
import threading
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from benchmarks.server_inputs import INPUTS, MB
from tests.support.crew import Deployment, kill

CAP_BYTES, CAP_SECONDS = 2**30, 120


class Meter:
    """Times a block, and watches the memory of the server's worker together with its git processes."""

    def __init__(self, server):
        self._server = server
        (self._worker,) = psutil.Process(server.pid).children()

    def __enter__(self):
        self.peak, self._over, self._started = 0, threading.Event(), perf_counter()
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()

    def __exit__(self, *_):
        self.seconds = perf_counter() - self._started
        self._over.set()
        self._watcher.join()

    def _watch(self):
        while True:
            with suppress(psutil.NoSuchProcess):
                family = [self._worker, *self._worker.children(recursive=True)]
                self.peak = max(self.peak, sum(each.memory_info().rss for each in self._own(family)))
                if self.peak > CAP_BYTES or perf_counter() - self._started > CAP_SECONDS:
                    kill(self._server)
                    return
            if self._over.wait(0.02):
                return

    def _own(self, family):
        """A child that has yet to start its program would count the worker's memory again."""
        return [each for each in family if each is self._worker or each.name().startswith("git")]


def measured(crew, server, attempt, size):
    meter = Meter(server)
    try:
        outcome = attempt(crew, size, meter)
    except (AssertionError, OSError):
        if server.poll() is None:
            raise
        return f"**over the cap** at {meter.peak // MB:,} MB"
    return f"{meter.seconds:.1f} s and {meter.peak // MB} MB, {outcome}"


def figures(attempt, sizes):
    with TemporaryDirectory() as folder, closing(Deployment(Path(folder), database="sqlite")) as crew:
        server = crew.start_server()
        crew.wait_until_up()
        for name, size in sizes.items():
            if server.poll() is None:
                yield f"{name}: {measured(crew, server, attempt, size)}"


if __name__ == "__main__":
    for name, (attempt, sizes) in INPUTS.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            print(f"| {name} | {'; '.join(figures(attempt, sizes))} |", flush=True)
