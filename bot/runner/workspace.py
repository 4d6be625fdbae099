"""Where a job's commands run: its checkout, private folders, environment and sandbox."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from bot.core.judge.logs import ending, plain
from bot.core.protocol import MAX_LOG_CHARACTERS, Order, Step
from bot.core.redact import redact
from bot.runner.agent_start import on_runners_programs
from bot.runner.agents.base import Launch
from bot.runner.environment import Environments
from bot.runner.gathering import Gathering
from bot.runner.hooked import install_hooks
from bot.runner.isolation import Sandbox
from bot.runner.processes import Exit, Processes, shell
from bot.runner.toolchains.provided import Provided


@dataclass(frozen=True)
class Workspace:
    folder: Path  # the job's commands may write to all of it
    processes: Processes
    environments: Environments
    sandbox: Sandbox | None
    test_lock: Path | None
    reports: Sequence[str] = ()  # patterns of the JUnit XML files that the test command writes
    provided: Provided = field(default_factory=Provided)
    reuse: "Callable[[Order, Workspace], Step] | None" = None  # sets up from a prepared environment

    def __post_init__(self) -> None:
        for name in ("home", "tmp"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)

    @property
    def checkout(self) -> Path:
        return self.folder / "work"

    @property
    def programs(self) -> Path:
        """Comes first on the agent's PATH, if the job has made it."""
        return self.folder / "bin"

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="call-", dir=self.folder))

    @contextmanager
    def reaching(self, hosts: Iterable[str]) -> Iterator["Workspace"]:
        """For the runner's own downloads. In a sealed job they get a network apart, with these hosts too."""
        if not (self.sandbox and (seal := self.sandbox.seal) and seal.widened):
            yield self
            return
        with seal.widened(hosts) as enter:
            yield replace(self, sandbox=replace(self.sandbox, seal=replace(seal, enter=enter)))

    def agent_environment(self, variables: Iterable[str]) -> dict[str, str]:
        """With the project's programs on PATH, so that its `pytest` is the one that judges the work."""
        env = self.environments.for_agent(variables) | self.variables()
        return _led_by([*self._own_programs(), *self.provided.program_folders(self.folder)], env)

    def run_agent(self, launch: Launch, stall_seconds: float | None) -> Exit:
        sandbox = self.sandbox and self.sandbox.with_login(launch.env)
        runners = _led_by(self._own_programs(), self._allowed_variables())
        paths = (env.get("PATH", os.defpath) for env in (runners, launch.env))
        return self.processes.run(
            on_runners_programs(launch.command, *paths),
            self.checkout,
            launch.env,
            launch.stdin,
            sandbox=sandbox,
            stall_seconds=stall_seconds,
        )

    def run(self, command: str, env: Mapping[str, str], keep_services: bool = False) -> Exit:
        env = self.variables() | dict(env)
        return self.processes.run(
            shell(command), self.checkout, env, sandbox=self.sandbox, keep_services=keep_services
        )

    def ask(self, command: str, env: Mapping[str, str] | None = None, in_checkout: bool = True) -> Exit:
        """A command of the runner's own. Outside the checkout, no file of the project's can steer it."""
        folder = self.checkout if in_checkout else self.folder / "tmp"
        env = self.variables() | dict(env or {})
        return self.processes.run(shell(command), folder, env, sandbox=self.sandbox, shown=False)

    def set_up(self, order: Order) -> Step:
        if self.reuse and order.environment.prepare_from:
            return self.reuse(order, self)
        return self.step("setup", order.commands.setup or "")

    def step(self, name: str, command: str, only: Sequence[str] = (), seconds: float | None = None) -> Step:
        """`only` names the test files that matter. The job's time is up once the tests have had `seconds`."""
        if name != "test":
            return self._as_step(name, command, self.run(command, {}, keep_services=name == "setup"))
        hooks, checkout = self.folder.resolve() / "hooks", self.folder.resolve() / "work"
        env = install_hooks(hooks, (checkout / path for path in only), self.variables())
        with self.processes.turn(self.test_lock) if self.test_lock else nullcontext():
            gathering = Gathering(checkout, hooks / "records", self.reports)
            if seconds:
                self.processes.end_within(seconds)
            ended = self.run(command, env)
        tests = gathering.results(self._fit_to_send, timed_out=ended.code is None)
        return self._as_step(name, command, ended).but(tests=tests)

    def _as_step(self, name: str, command: str, ended: Exit) -> Step:
        # Redacted again, as a colour code may have split a secret.
        text = self.processes.redact(plain(ended.output)).replace(f"{self.checkout}/", "")
        log = ending(text, MAX_LOG_CHARACTERS)
        return Step(name=name, command=command, exit_code=ended.code, seconds=ended.seconds, log=log)

    def _fit_to_send(self, text: str) -> str:
        """Without secrets, and the same in every checkout."""
        text = redact(self.processes.redact(plain(text.encode(errors="replace").decode())))
        for job in self._paths:
            text = text.replace(f"{job}/work/", "").replace(f"{job}/work", ".").replace(f"{job}/", "../")
        return text

    @cached_property
    def _paths(self) -> tuple[str, str]:
        return str(self.folder.resolve()), str(self.folder)

    def variables(self) -> dict[str, str]:
        """What the project's commands get."""
        return _led_by(self.provided.folders(self.folder), self._allowed_variables())

    def _allowed_variables(self) -> dict[str, str]:
        env = self.environments.for_project(self.folder / "home", self.folder / "tmp")
        if not (seal := self.sandbox and self.sandbox.seal):
            return env
        java = " ".join(filter(None, (each.get("JAVA_TOOL_OPTIONS") for each in (env, seal.variables))))
        return {**env, **seal.variables, "JAVA_TOOL_OPTIONS": java}

    def _own_programs(self) -> list[Path]:
        return [self.programs] if self.programs.exists() else []


def _led_by(folders: Sequence[Path], env: dict[str, str]) -> dict[str, str]:
    path = os.pathsep.join([*map(str, folders), env.get("PATH", os.defpath)])
    return env | {"PATH": path} if folders else env
