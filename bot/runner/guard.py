"""A program that runs one command, and kills all that it started once the runner lets go.

    guard.py LIFELINE STATUS COMMAND...

LIFELINE is a pipe that closes when the job ends or the runner dies, even by SIGKILL.
STATUS is a pipe that gets two lines: the command's process id, then its exit code.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, status: int, command: list[str]) -> None:
    if sys.platform == "linux":
        # Orphans come to this process, so one that left the process group can still be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = subprocess.Popen(command, start_new_session=True)
    # A service manager sends SIGTERM to every process. The runner decides when a job ends.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_report, args=(child.pid, status), daemon=True).start()
    os.read(lifeline, 1)
    _kill_descendants()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


def _report(child: int, status: int) -> None:
    """Reaps orphans too, as scripts that wait for a process to go would otherwise wait for ever."""
    with suppress(BrokenPipeError, ChildProcessError):
        os.write(status, b"%d\n" % child)
        while True:
            ended, how = os.wait()
            if ended == child:
                os.write(status, b"%d\n" % os.waitstatus_to_exitcode(how))


def _kill_descendants() -> None:
    killed: set[psutil.Process] = set()
    while found := set(psutil.Process().children(recursive=True)) - killed:
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        killed |= found


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
