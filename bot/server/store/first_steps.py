"""What the database shows of set-up's last steps."""

from sqlalchemy import Connection, select

from bot.server.store import runners
from bot.server.store.tables import runs


def has_runner(db: Connection, now: float) -> bool:
    return bool(runners.present(db, now))


def has_run(db: Connection) -> bool:
    return db.scalar(select(runs.c.id).limit(1)) is not None
