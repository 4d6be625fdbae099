"""Checks of a checkout: its config, and its own commands at HEAD."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from bot.cli import inputs
from bot.cli.doctor_checks.finding import Finding, Skipped
from bot.cli.doctor_checks.machine import MachineSettings
from bot.core.config import CONFIG_PATH, Config, read_config
from bot.core.errors import CrewError
from bot.core.protocol import Step
from bot.git.project import read_commands, read_library
from bot.git.repository import Repository
from bot.runner.environment import Environments
from bot.runner.folders import remove
from bot.runner.isolation import choose_sandbox
from bot.runner.output import Redactor, Tail
from bot.runner.processes import Processes
from bot.runner.workspace import Workspace

_LOG_LINES = 15


def checkout(folder: Path) -> Repository:
    try:
        return inputs.checkout(folder)
    except CrewError as error:
        raise Skipped(str(error)) from error


def committed_config(folder: Path) -> Config:
    """The defaults outside a checkout."""
    try:
        return inputs.config_at(checkout(folder), "HEAD")
    except Skipped:
        return Config()
    except CrewError:
        raise Skipped("It needs a valid config at HEAD.") from None


def config(folder: Path) -> Finding:
    git = checkout(folder)
    file = git.path / CONFIG_PATH
    written = read_config(file.read_bytes() if file.is_file() else None)
    if written != (committed := inputs.config_at(git, "HEAD")):
        return Finding("warning", f"{CONFIG_PATH} is valid, but crew reads the committed one.", "Commit it.")
    read_library(git, "HEAD", git.files("HEAD")).workflow(committed.workflow)
    return Finding(
        "ok", f"{CONFIG_PATH} is valid." if file.is_file() else f"No {CONFIG_PATH}: the defaults apply."
    )


def tests(folder: Path) -> Finding:
    git, config = checkout(folder), committed_config(folder)
    commands = read_commands(git, "HEAD", git.files("HEAD"), config.commands)
    steps = {name: line for name, line in commands if line}
    with ExitStack() as cleanup:
        workspace = _clone(git, config.timeout, cleanup)
        for name, line in steps.items():
            if (step := workspace.step(name, line)).exit_code != 0:
                return _failed(step)
    if not commands.test:
        return Finding("warning", "There is no test command.", f"Set commands.test in {CONFIG_PATH}.")
    return Finding("ok", f"Passed in a clean clone of HEAD: {'; '.join(steps.values())}")


def _clone(git: Repository, seconds: float, cleanup: ExitStack) -> Workspace:
    """With a job's environment and sandbox, so that what passes here passes there."""
    settings = MachineSettings.load()
    environments = Environments(os.environ, settings)
    folder = Path(tempfile.mkdtemp(prefix="crew-doctor-")).resolve()
    cleanup.callback(remove, folder)
    processes = Processes(seconds, Redactor(environments.secrets()), Tail(1))
    cleanup.callback(processes.close)
    sandbox = choose_sandbox(settings, os.environ)
    workspace = Workspace(folder, processes, environments, sandbox and sandbox.showing([folder]), None)
    git.run(
        "clone", "--quiet", "--no-hardlinks", "--no-checkout", "--template=", ".", str(workspace.checkout)
    )
    Repository(workspace.checkout).run("checkout", "--quiet", "--detach", git.run("rev-parse", "HEAD"))
    return workspace


def _failed(step: Step) -> Finding:
    how = "ran out of time" if step.exit_code is None else f"exited with {step.exit_code}"
    return Finding(
        "failed",
        "\n".join(
            (f"In a clean clone of HEAD, `{step.command}` {how}.", *step.log.splitlines()[-_LOG_LINES:])
        ),
        f"Fix it and commit, or set commands.{step.name} in {CONFIG_PATH}. "
        "CREW_PASS_ENV gives it more variables.",
    )
