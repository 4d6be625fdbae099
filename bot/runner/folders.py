"""Folders and locks under the data folder, which several runner processes may share."""

import fcntl
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(
    file: Path, meanwhile: Callable[[], object] = lambda: None, kind: int = fcntl.LOCK_EX
) -> Iterator[None]:
    """Excludes other threads and processes. The kernel frees the lock of a process that dies.

    `meanwhile` is called while another holds the lock, and may raise to give up.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as handle:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(handle, kind | fcntl.LOCK_NB)
                break
            meanwhile()
            time.sleep(0.01)
        yield


def give_up() -> None:
    raise BlockingIOError


def last_change(folder: Path) -> float:
    """When anything in the folder was last written, made or removed."""
    latest = 0.0
    for parent, _, files in os.walk(folder):
        for name in (".", *files):
            with suppress(OSError):
                latest = max(latest, Path(parent, name).lstat().st_ctime)
    return latest


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="", dir=parent))
    try:
        yield folder
    finally:
        remove(folder)


@contextmanager
def jobs_folder(home: Path) -> Iterator[Path]:
    """A folder for this process's jobs. Those of runners that were killed are removed first."""
    jobs = home / "jobs"
    jobs.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        with locked(home / "jobs.lock"):
            for other in jobs.iterdir():
                with suppress(OSError), locked(other / "lock", give_up):
                    remove(other)
            folder = held.enter_context(scratch(jobs))
            held.enter_context(locked(folder / "lock"))
        yield folder


def remove(folder: Path) -> None:
    """Copes with read-only folders, such as Go's module cache, and with any depth. Follows no link."""
    if os.path.lexists(folder) and subprocess.run(["rm", "-rf", folder], capture_output=True).returncode:
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        subprocess.run(["rm", "-rf", folder], capture_output=True)
