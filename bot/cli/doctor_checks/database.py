"""Checks of the server's database. They never migrate it: an older server may be using it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import time

from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from bot.cli.doctor_checks.finding import Finding, Skipped
from bot.core.errors import CrewError
from bot.server.settings import Settings
from bot.server.store import runners as seen
from bot.server.store import servers
from bot.server.store.database import connect

RECENT_SECONDS = 120  # only for code that imports it from the first release
BEAT_SECONDS = 10  # a server leaves its mark more often than this


def database() -> Finding:
    config = Config()
    config.set_main_option("script_location", "bot.server.store:migrations")
    with _opened() as db:
        revision, kind = MigrationContext.configure(db).get_current_revision(), db.dialect.name
    if revision != ScriptDirectory.from_config(config).get_current_head():
        return Finding(
            "failed", "Its schema is not this version's.", "Start the newest crew serve, which migrates it."
        )
    return Finding("ok", f"The {kind} database answers, and its schema is current.")


def runners() -> Finding:
    try:
        with _opened() as db:
            names = [runner.name for runner in seen.present(db, time())]
    except CrewError:
        raise Skipped("It needs the server's database.") from None
    if names:
        return Finding("ok", f"Connected: {', '.join(sorted(names))}.")
    return Finding(
        "failed",
        "No runner holds a job, or is asking for one.",
        "Start crew runner with CREW_SERVER_URL, and a CREW_RUNNER_TOKEN from `crew token create NAME`.",
    )


def has_live_server() -> bool:
    """False too if the database is out of reach."""
    try:
        with _opened() as db:
            return bool(servers.alive(db, time() - BEAT_SECONDS))
    except (CrewError, Skipped):
        return False


@contextmanager
def _opened() -> Iterator[Connection]:
    try:
        settings = Settings.load()
    except CrewError:
        raise Skipped("It needs valid server settings.") from None
    if not settings.app_id:
        raise Skipped("No App is configured here.")
    address = settings.database
    if address.startswith("sqlite") and not (file := Path(address.partition(":///")[2])).exists():
        raise CrewError(f"There is no {file}. Start crew serve, or set CREW_HOME as for the server.")
    engine = connect(address)
    try:
        with engine.connect() as db:
            yield db
    except DBAPIError as error:
        raise CrewError(f"The database can't be read: {error.orig}") from error
    finally:
        engine.dispose()
