"""crew token"""

from time import time

import click

from bot.cli.output import json_option, print_json
from bot.core.errors import CrewError
from bot.server.settings import Settings
from bot.server.store import repositories, tokens
from bot.server.store.database import open_existing


@click.group("token")
def command() -> None:
    """Manage runner tokens, in the server's database."""


@command.command()
@click.argument("name")
@click.option("--repo", "repos", metavar="OWNER/NAME", multiple=True, help="Limit it to these. Default: all.")
def create(name: str, repos: tuple[str, ...]) -> None:
    """Print a new token. It is shown only this once."""
    with open_existing(Settings.load().database).begin() as db:
        ids = {full_name.lower(): id for id, full_name in repositories.names(db).items()}
        if unknown := [repo for repo in repos if repo.lower() not in ids]:
            raise CrewError(
                f"crew has not seen {unknown[0]}. Install the App there, with the server running."
            )
        token = tokens.create(db, name, [ids[repo.lower()] for repo in repos] or None, time())
    click.echo(token)


@command.command("list")
@json_option
def show(as_json: bool) -> None:
    """List the tokens, and what each reaches."""
    with open_existing(Settings.load().database).connect() as db:
        names = repositories.names(db)
        found = {t.name: [names[id] for id in t.repositories or ()] or None for t in tokens.listed(db)}
    if as_json:
        return print_json(
            {"tokens": [{"name": name, "repositories": repos} for name, repos in found.items()]}
        )
    lines = (f"{name}: {', '.join(repos or ['all repositories'])}" for name, repos in found.items())
    return click.echo("\n".join(lines) or "No tokens yet.")


@command.command()
@click.argument("name")
def revoke(name: str) -> None:
    """End a token at once. Its jobs go to other runners when their leases run out."""
    with open_existing(Settings.load().database).begin() as db:
        tokens.revoke(db, name)
