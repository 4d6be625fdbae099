"""Which server processes are alive."""

from sqlalchemy import Connection, delete, select

from bot.server.store.database import upsert
from bot.server.store.tables import servers


def beat(db: Connection, executor: str, now: float) -> None:
    seen = upsert(db, servers).values(executor=executor, seen_at=now)
    db.execute(seen.on_conflict_do_update(index_elements=["executor"], set_={"seen_at": now}))


def alive(db: Connection, since: float) -> set[str]:
    return set(db.scalars(select(servers.c.executor).where(servers.c.seen_at >= since)))


def leave(db: Connection, executor: str) -> None:
    db.execute(delete(servers).where(servers.c.executor == executor))


def forget(db: Connection, before: float) -> None:
    db.execute(delete(servers).where(servers.c.seen_at < before))
