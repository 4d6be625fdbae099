"""The entry point: finds the subcommand and turns bad input into exit code 2."""

import gc
import importlib
import io
import sys
from typing import Any

import click

from bot.core.errors import CrewError

COMMANDS = (
    "demo",
    "run",
    "plan",
    "judge",
    "status",
    "init",
    "doctor",
    "serve",
    "runner",
    "token",
    "board",
    "localhub",
)


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Imports only the command that was asked for, so that a runner never loads the server."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        gc.disable()  # imports make many objects that last, and little garbage
        try:
            command: click.Command = importlib.import_module(f"bot.cli.{cmd_name}").command
        finally:
            gc.freeze()
            gc.enable()
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CrewError as error:
            raise BadInput(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="crew")
def main() -> None:
    """Turn labelled GitHub issues into judged pull requests."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack a sign that crew prints
