"""The steps of each kind of job, in a checkout that is ready."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from bot.core.protocol import MAX_LOG_CHARACTERS, Ending, JobResult, Order, Step
from bot.runner.agents.base import Agent, Outcome
from bot.runner.environment import Environments
from bot.runner.processes import Processes, shell
from bot.runner.snapshot import Snapshots, UnusableWork, Work

VERIFY_STEPS = ("setup", "lint", "types", "build", "test")


@dataclass(frozen=True)
class Blueprint:
    order: Order
    folder: Path
    snapshots: Snapshots
    processes: Processes
    environments: Environments

    def verify(self) -> JobResult:
        """A red set-up is a finding like any other, since the change may have broken it."""
        return JobResult(ending=Ending.FINISHED, steps=self._steps(*VERIFY_STEPS))

    def build(self, agent: Agent) -> tuple[JobResult, bytes | None]:
        command = agent.command(self.order.agent)
        steps = self._steps("setup")
        if steps and not steps[0].green:
            code = steps[0].exit_code
            how = f"ran past {self._limit}" if code is None else f"exited with code {code}"
            detail = f"The set-up command {how}. Fix it, or change `commands.setup` in .github/crew.yml."
            return JobResult(ending=Ending.SETUP_FAILED, detail=detail, steps=steps), None
        baseline = self.snapshots.baseline()
        outcome = self._implement(agent, command)
        try:
            ending, work = outcome.ending, self.snapshots.work(baseline)
        except UnusableWork as error:
            ending, work = Ending.AGENT_FAILED, Work(note=str(error))
        result = JobResult(
            ending=ending,
            detail=f"{work.note}\n{outcome.detail}".strip(),
            answer=outcome.answer,
            steps=steps,
            bundle_sha256=hashlib.sha256(work.bundle).hexdigest() if work.bundle else None,
        )
        return result, work.bundle

    def _implement(self, agent: Agent, command: list[str]) -> Outcome:
        result_file = self.folder / "result.json"
        about_job = {
            "CREW_TASK_ID": self.order.task_id,
            "CREW_JOB": self.order.kind.value,
            "CREW_ATTEMPT": str(self.order.attempt),
            "CREW_RESULT": str(result_file),
        }
        env = self.environments.for_agent(agent.variables) | self._environment() | about_job
        ended = self.processes.run(command, self.snapshots.checkout, env, self.order.prompt)
        self.processes.close()  # nothing may write while the work is read
        outcome = agent.outcome(ended, result_file)
        if ended.code is None:
            return Outcome(Ending.TIMED_OUT, f"The agent was stopped at {self._limit}.", outcome.answer)
        return outcome

    def _steps(self, *names: str) -> tuple[Step, ...]:
        """Runs those of the project's commands that are set, up to the first red one."""
        steps = []
        for name in names:
            if command := getattr(self.order.commands, name):
                ended = self.processes.run(shell(command), self.snapshots.checkout, self._environment())
                log = ended.output[-MAX_LOG_CHARACTERS:]
                steps.append(
                    Step(name=name, command=command, exit_code=ended.code, seconds=ended.seconds, log=log)
                )
                if ended.code != 0:
                    break
        return tuple(steps)

    def _environment(self) -> dict[str, str]:
        home, temporary = self.folder / "home", self.folder / "tmp"
        for folder in (home, temporary):
            folder.mkdir(exist_ok=True)
        return self.environments.for_project(home, temporary)

    @property
    def _limit(self) -> str:
        return f"the time limit of {self.order.timeout_seconds:g} seconds"
