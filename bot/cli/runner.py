"""`crew runner`."""

import logging
import sys

import click

from bot.core.errors import CrewError
from bot.logs import log_as_json
from bot.runner.settings import Settings
from bot.runner.slots import Runner


@click.command("runner")
@click.option(
    "--slots", type=click.IntRange(1, 64), default=1, show_default=True, help="Jobs to run at once."
)
@click.option("--agent-command", metavar="CMD", help="Use this shell command as the agent for every job.")
@click.option("--once", is_flag=True, help="Wait for one job, do it, and exit.")
def command(slots: int, agent_command: str | None, once: bool) -> None:
    """Do a crew server's jobs on this machine.

    Needs CREW_SERVER_URL and CREW_RUNNER_TOKEN; in GitHub Actions, `id-token: write` stands in
    for the token. On SIGTERM it finishes its jobs and exits; a second signal, or Ctrl-C, kills them.
    """
    if agent_command is not None and not agent_command.strip():
        raise click.BadParameter("it is empty", param_hint="--agent-command")
    if sys.stderr.isatty():
        logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    else:
        log_as_json()
    settings = Settings.load()
    try:
        Runner(settings, agent_command, once).run(slots)
    except OSError as error:
        raise CrewError(
            f"The runner cannot work in {settings.folder}: {error}. Set CREW_HOME to a folder it can write."
        ) from error
