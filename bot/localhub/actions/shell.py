"""A shell command in the place of a job's steps."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event

from bot.localhub.ci_inputs import StartedJob
from bot.localhub.git import Git, GitFailed, environment


def run(
    command: str, job: StartedJob, parent: Path, stop: Event, wanted: Callable[[], bool]
) -> tuple[int, str]:
    """The exit code and output, from a clean checkout. The command is killed once it is no longer wanted."""
    variables = {
        "CI": "true",
        "GITHUB_SHA": job.sha,
        "GITHUB_JOB": job.id,
        "GITHUB_WORKFLOW": job.workflow,
        "GITHUB_EVENT_NAME": job.event,
    }
    try:
        with (
            tempfile.TemporaryDirectory(prefix="ci-", dir=parent) as folder,
            tempfile.TemporaryFile() as output,
        ):
            checkout = Git(Path(folder))
            checkout.run("clone", "--shared", "--no-checkout", str(job.repo.path), ".")
            checkout.run("checkout", "--detach", job.sha)
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                env=environment() | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            while process.poll() is None and wanted() and not stop.wait(0.02):
                pass
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            code = process.wait()
            output.seek(0)
            return code, output.read().decode(errors="replace")
    except (GitFailed, OSError) as error:
        return 1, f"{error}\n"
