"""Without a sandbox: a program that runs one command, and kills all it started once the runner lets go.

    guard.py INFO COMMAND...

INFO is a pipe that gets the command's process id, in the form that bubblewrap uses. Standard output
is a socket that gets the exit code, and that closes when the runner is done or dies, even by SIGKILL.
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
LINE, OUTPUT = 1, 2


def main(info: int, command: list[str]) -> None:
    if sys.platform == "linux":
        # Orphans come to this process, so one that left the process group can still be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = subprocess.Popen(command, stdout=OUTPUT, start_new_session=True)
    os.write(info, b'{"child-pid": %d}' % child.pid)
    os.close(info)
    # A service manager sends SIGTERM to every process. The runner decides when a job ends.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_report, args=(child.pid,), daemon=True).start()
    with suppress(ConnectionError):
        os.read(LINE, 1)
    _kill_descendants()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


def _report(child: int) -> None:
    """Reaps orphans too, as scripts that wait for a process to go would otherwise wait for ever."""
    with suppress(BrokenPipeError, ChildProcessError):
        while True:
            ended, how = os.wait()
            if ended == child:
                os.write(LINE, b"%d\n" % os.waitstatus_to_exitcode(how))


def _kill_descendants() -> None:
    killed: set[psutil.Process] = set()
    while found := set(psutil.Process().children(recursive=True)) - killed:
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        killed |= found


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
