"""A database as text, a file for each table, and back.

Tables are reflected and not imported, as the present ones differ from those that a release wrote.
"""

from base64 import b64decode, b64encode

from alembic import command
from alembic.config import Config
from dbos import run_dbos_database_migrations
from sqlalchemy import Boolean, LargeBinary, MetaData, Table, func, insert, null, select

from bot.server.store.tables import metadata as crews_tables
from tests.release.stored_files import HUB, read_lines, write_lines

RUNNER = "runner-1"  # its own name holds the machine's


def save_rows(engine, fixture, hub_url):
    """From SQLite, where DBOS keeps its tables beside crew's. Of those, only unfinished work is kept."""
    schema = MetaData()
    schema.reflect(engine)
    with engine.connect() as db:
        tables = {name: list(db.execute(select(table)).mappings()) for name, table in schema.tables.items()}
    unfinished = {
        row["workflow_uuid"] for row in tables["workflow_status"] if row["status"] in ("ENQUEUED", "PENDING")
    }
    for name, rows in tables.items():
        if name in crews_tables.tables or name == "alembic_version":
            folder, kept = "rows", [_anonymous(name, row) for row in rows]
        else:
            folder, kept = "dbos", [row for row in rows if row.get("workflow_uuid") in unfinished]
        if kept:
            write_lines(fixture / folder / f"{name}.jsonl", map(_as_text, kept), hub_url)


def stored(fixture, table, hub_url=HUB):
    path = fixture / "rows" / f"{table}.jsonl"
    return read_lines(path, hub_url) if path.exists() else []


def load_rows(engine, fixture, hub_url=HUB):
    """Makes an empty database into the release's, at the release's migration."""
    config, schema = Config(), MetaData()
    config.set_main_option("script_location", "bot.server.store:migrations")
    with engine.begin() as db:
        config.attributes["connection"] = db
        command.upgrade(config, stored(fixture, "alembic_version")[0]["version_num"])
        schema.reflect(db)
        for table in schema.sorted_tables:
            if table.name != "alembic_version":
                _insert(db, table, stored(fixture, table.name, hub_url))
            if engine.name == "postgresql" and table.autoincrement_column is not None:
                sequence = func.pg_get_serial_sequence(table.name, table.autoincrement_column.name)
                db.execute(select(func.setval(sequence, func.max(table.autoincrement_column))))


def load_workflows(engine, fixture):
    """What the release had queued or was doing, in the tables of the DBOS that is installed."""
    run_dbos_database_migrations(engine.url.render_as_string(hide_password=False))
    schema = MetaData(schema="dbos" if engine.name == "postgresql" else None)
    with engine.begin() as db:
        files = {Table(path.stem, schema, autoload_with=db): path for path in fixture.glob("dbos/*.jsonl")}
        for table in schema.sorted_tables:
            _insert(db, table, read_lines(files[table]) if table in files else [])


def _anonymous(table, row):
    column = {"jobs": "runner", "runners": "name"}.get(table)
    return {**row, column: RUNNER} if row.get(column) else row


def _as_text(row):
    return {name: b64encode(v).decode() if isinstance(v, bytes) else v for name, v in row.items()}


def _insert(db, table, rows):
    for row in rows:
        db.execute(insert(table).values({name: _from_text(table.c[name], v) for name, v in row.items()}))


def _from_text(column, value):
    if value is None:
        return null()  # in a JSON column, None would be stored as JSON's null
    if isinstance(column.type, LargeBinary):
        return b64decode(value)
    return bool(value) if isinstance(column.type, Boolean) else value
