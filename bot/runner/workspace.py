"""Where a job's commands run: its checkout, private folders, environment and sandbox."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from bot.core.protocol import MAX_LOG_CHARACTERS, Step
from bot.runner.agents.base import Launch
from bot.runner.environment import Environments
from bot.runner.isolation import Sandbox
from bot.runner.processes import Exit, Processes, shell


@dataclass(frozen=True)
class Workspace:
    folder: Path  # the job's commands may write to all of it
    processes: Processes
    environments: Environments
    sandbox: Sandbox | None
    test_lock: Path | None

    def __post_init__(self) -> None:
        for name in ("home", "tmp"):
            (self.folder / name).mkdir(parents=True)

    @property
    def checkout(self) -> Path:
        return self.folder / "work"

    @property
    def programs(self) -> Path:
        """Comes first on the agent's PATH, if the job has made it."""
        return self.folder / "bin"

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="call-", dir=self.folder))

    def agent_environment(self, variables: Iterable[str]) -> dict[str, str]:
        env = self.environments.for_agent(variables) | self._environment()
        if self.programs.exists():
            env["PATH"] = f"{self.programs}{os.pathsep}{env.get('PATH', os.defpath)}"
        return env

    def run_agent(self, launch: Launch, stall_seconds: float | None) -> Exit:
        sandbox = self.sandbox and self.sandbox.with_login(launch.env)
        return self.processes.run(
            launch.command,
            self.checkout,
            launch.env,
            launch.stdin,
            sandbox=sandbox,
            stall_seconds=stall_seconds,
        )

    def run(self, command: str, env: Mapping[str, str], keep_services: bool = False) -> Exit:
        env = self._environment() | dict(env)
        return self.processes.run(
            shell(command), self.checkout, env, sandbox=self.sandbox, keep_services=keep_services
        )

    def step(self, name: str, command: str) -> Step:
        with self.processes.turn(self.test_lock) if self.test_lock and name == "test" else nullcontext():
            ended = self.run(command, {}, keep_services=name == "setup")
        log = ended.output.replace(f"{self.checkout}/", "")[-MAX_LOG_CHARACTERS:]
        return Step(name=name, command=command, exit_code=ended.code, seconds=ended.seconds, log=log)

    def _environment(self) -> dict[str, str]:
        return self.environments.for_project(self.folder / "home", self.folder / "tmp")
