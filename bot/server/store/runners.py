"""Which runners have asked for work."""

from typing import Any

from sqlalchemy import Connection, Row, delete, select

from bot.core.protocol import LeaseRequest
from bot.server.store.database import upsert
from bot.server.store.tables import runners
from bot.server.store.tokens import Credential


def note(db: Connection, asking: LeaseRequest, credential: Credential, now: float) -> None:
    row = {"labels": asking.labels, "repositories": credential.repositories, "seen_at": now}
    seen = upsert(db, runners).values(name=asking.runner.replace("\0", ""), **row)
    db.execute(seen.on_conflict_do_update(index_elements=["name"], set_=row))


def seen_since(db: Connection, time: float) -> list[Row[Any]]:
    return list(db.execute(select(runners).where(runners.c.seen_at >= time).order_by(runners.c.name)))


def forget(db: Connection, before: float) -> None:
    db.execute(delete(runners).where(runners.c.seen_at < before))
