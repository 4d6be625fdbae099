"""A shell command in the place of GitHub Actions."""

import os
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from bot.localhub import checks, merging
from bot.localhub.git import Git, GitFailed, environment
from bot.localhub.model import CheckRun, Pull, Repository, WorkflowRun
from bot.localhub.world import World


class Ci:
    def __init__(self, world: World, command: str) -> None:
        self.world = world
        self.command = command
        self._threads: list[threading.Thread] = []

    def start(self, pull: Pull) -> None:
        if not merging.merges_cleanly(pull):  # GitHub starts no workflow for a conflicted pull request
            return
        workflow = WorkflowRun("ci", "pull_request", pull.head_sha, "queued", None)
        job = CheckRun("ci", pull.head_sha, workflow.suite, workflow)
        checks.save_workflow(self.world, pull.repo, workflow, "in_progress", None)
        checks.save_check(self.world, pull.repo, job, "in_progress", None)
        thread = threading.Thread(target=self._run, args=(pull.repo, workflow, job), daemon=True)
        thread.start()
        self._threads.append(thread)

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def _run(self, repo: Repository, workflow: WorkflowRun, job: CheckRun) -> None:
        try:
            code, log = self._execute(repo, job.sha)
        except (GitFailed, OSError) as error:
            code, log = 1, f"{error}\n"
        conclusion = "failure" if code else "success"
        with self.world.lock:
            job.log = log
            if code:
                job.annotations = [
                    {"path": ".github", "message": f"Process completed with exit code {code}."}
                ]
            checks.save_check(self.world, repo, job, "completed", conclusion)
            checks.save_workflow(self.world, repo, workflow, "completed", conclusion)

    def _execute(self, repo: Repository, sha: str) -> tuple[int, str]:
        with (
            tempfile.TemporaryDirectory(prefix="ci-", dir=self.world.state_dir) as folder,
            tempfile.TemporaryFile() as output,
        ):
            checkout = Git(Path(folder))
            checkout.run("clone", "--shared", "--no-checkout", str(repo.path), ".")
            checkout.run("checkout", "--detach", sha)
            process = subprocess.Popen(
                self.command,
                shell=True,
                cwd=folder,
                env=environment() | {"CI": "true", "GITHUB_SHA": sha},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            while process.poll() is None and not self.world.stopping.wait(0.02):
                pass
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            code = process.wait()
            output.seek(0)
            return code, output.read().decode(errors="replace")
