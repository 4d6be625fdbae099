"""CI: workflows start as on GitHub, and a repository's script or the hub's command concludes their jobs."""

import threading

from bot.localhub import branches, checks
from bot.localhub.actions import events, shell
from bot.localhub.actions.runs import Runs
from bot.localhub.ci_inputs import Occasion, StartedJob
from bot.localhub.model import CheckRun, Pull, Repository
from bot.localhub.world import World


class Ci:
    def __init__(self, world: World, command: str | None) -> None:
        self.world = world
        self.command = command
        self._runs = Runs(world, self._execute)
        self._threads: list[threading.Thread] = []
        self._running: dict[tuple[int, str], list[CheckRun]] = {}  # by run and job id

    def covers(self, repo: Repository) -> bool:
        """A fork's workflows are off, as they are on GitHub until its owner turns them on."""
        return bool(repo.job_script or (self.command and not repo.parent))

    def hear(self, occasion: Occasion) -> None:
        # What a workflow does with its own token starts no other.
        if self.covers(occasion.repo) and occasion.actor is not self.world.actions_bot:
            for start in events.starts(occasion):
                self._runs.add(start)
            self.advance()

    def advance(self) -> None:
        self._runs.advance()

    def start(self, pull: Pull) -> None:
        branches.start_workflows(self.world, pull)

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def _execute(self, job: StartedJob) -> str | None:
        if job.repo.job_script:
            return job.repo.job_script(job)
        if self.command and not self.world.stopping.is_set():
            # The command knows nothing of a matrix, so its checks share one execution.
            sharing = self._running.setdefault((job.run.id, job.id), [])
            sharing.append(job.check_run)
            if len(sharing) == 1:
                thread = threading.Thread(target=self._run, args=(self.command, job, sharing), daemon=True)
                thread.start()
                self._threads.append(thread)
        return None

    def _run(self, command: str, job: StartedJob, sharing: list[CheckRun]) -> None:
        world = self.world

        def unfinished() -> list[CheckRun]:
            return [check for check in sharing if not check.conclusion]

        code, log = shell.run(command, job, world.state_dir, world.stopping, lambda: bool(unfinished()))
        failure = {"path": ".github", "message": f"Process completed with exit code {code}."}
        with world.lock:
            del self._running[job.run.id, job.id]
            for check in unfinished():
                check.log, check.annotations = log, [failure] if code else []
                checks.save_check(world, job.repo, check, "completed", "failure" if code else "success")
            self.advance()
