"""Folders and locks under the data folder, which several runner processes may share."""

import fcntl
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(file: Path, wait: bool = True) -> Iterator[None]:
    """Excludes other threads and processes. The kernel frees the lock of a process that dies."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as handle:
        fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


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
                with suppress(OSError), locked(other / "lock", wait=False):
                    remove(other)
            folder = held.enter_context(scratch(jobs))
            held.enter_context(locked(folder / "lock"))
        yield folder


def remove(folder: Path) -> None:
    """Copes with read-only folders, such as Go's module cache, and with any depth. Follows no link."""
    subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
    subprocess.run(["rm", "-rf", folder], capture_output=True)
