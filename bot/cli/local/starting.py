"""Starting one of crew's commands as a child process."""

import os
import subprocess
import sys
import threading
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from bot.cli.main import main


@dataclass
class Forked:
    """As much of a `Popen` as it takes to watch and stop a process."""

    pid: int
    returncode: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)

    def _reap(self, options: int) -> int | None:
        if self.returncode is None and (ended := os.waitpid(self.pid, options))[0]:
            self.returncode = os.waitstatus_to_exitcode(ended[1])
        return self.returncode


Child = subprocess.Popen[bytes] | Forked


def start(
    arguments: Sequence[str], env: Mapping[str, str], sockets: Sequence[int], log: Path, fork: bool
) -> Child:
    """A fork spares the child seconds of imports. The caller may have no database open."""
    with log.open("wb") as output:
        # A lock that another thread holds stays held in a fork, and macOS's own libraries start threads.
        if fork and sys.platform == "linux" and threading.active_count() == 1:
            return _fork(arguments, env, sockets, output.fileno())
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "bot", *arguments],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=sockets,
        )


def _fork(arguments: Sequence[str], env: Mapping[str, str], sockets: Sequence[int], output: int) -> Forked:
    import_module(f"bot.cli.{arguments[0]}")
    sys.stdout.flush()
    sys.stderr.flush()
    if pid := os.fork():
        return Forked(pid)
    code = 1
    try:
        for source, standard in ((os.open(os.devnull, os.O_RDONLY), 0), (output, 1), (output, 2)):
            os.dup2(source, standard)
        kept = sorted({2, *sockets})
        for low, high in zip(kept, [*kept[1:], os.sysconf("SC_OPEN_MAX")], strict=True):
            os.closerange(low + 1, high)
        os.environ.clear()
        os.environ.update(env)
        main(arguments, prog_name="crew")
    except SystemExit as ending:
        code = ending.code if isinstance(ending.code, int) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)  # the parent's clean-up is not this process's to do
