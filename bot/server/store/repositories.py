"""Repositories: which ones the App is on, when each is due, and who may reconcile it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from bot.server.store.database import upsert
from bot.server.store.tables import repositories as table

# The comment that brings a repository to crew's notice is a little older than that moment.
GRACE_SECONDS = 600


class Fenced(Exception):
    """A later pass has taken the repository over; this one must write nothing more."""


@dataclass(frozen=True)
class Turn:
    """One pass's exclusive right to a repository."""

    id: int
    fence: int
    installation: int
    name: str
    clone_url: str | None
    known_since: float
    cursor: float
    failures: int
    sighted_since: float
    labelled: bool | None = None


_TAKE_TURN = (
    update(table)
    .where(table.c.id == bindparam("which"))
    .values(queued=False, fence=table.c.fence + 1)
    .returning(*(table.c[name] for name in Turn.__dataclass_fields__))
)
_CHANGE = update(table).where(table.c.id == bindparam("which"), table.c.fence == bindparam("held"))
_FENCE = select(table.c.fence).where(table.c.id == bindparam("which"))
_MARK_QUEUED = update(table).where(table.c.id == bindparam("which"), ~table.c.queued).values(queued=True)
_DUE = select(table.c.id).where(table.c.due_at <= bindparam("now"), ~table.c.queued)
_ANY_QUEUED = select(table.c.id).where(table.c.queued).limit(1)


def note(db: Connection, id: int, installation: int, name: str, now: float) -> None:
    current = {"installation": installation, "name": name, "installed": True, "due_at": now}
    since = now - GRACE_SECONDS
    fresh = {"known_since": since, "cursor": since, "sighted_since": now}
    insert = upsert(db, table).values(id=id, queued=False, fence=0, failures=0, **current, **fresh)
    db.execute(insert.on_conflict_do_update(index_elements=["id"], set_=current))


def installed(db: Connection) -> dict[int, tuple[int, str]]:
    rows = db.execute(select(table.c.id, table.c.installation, table.c.name).where(table.c.installed))
    return {row.id: (row.installation, row.name) for row in rows}


def names(db: Connection) -> dict[int, str]:
    return {row.id: row.name for row in db.execute(select(table.c.id, table.c.name).order_by(table.c.name))}


def is_queued(db: Connection, id: int) -> bool:
    return bool(db.scalar(select(table.c.queued).where(table.c.id == id)))


def mark_queued(db: Connection, id: int) -> bool:
    """False if it was already."""
    return bool(db.execute(_MARK_QUEUED, {"which": id}).rowcount)


def any_queued(db: Connection) -> bool:
    return db.scalar(_ANY_QUEUED) is not None


def due(db: Connection, now: float) -> list[int]:
    return list(db.scalars(_DUE, {"now": now}))


def take_turn(db: Connection, id: int, next_sweep: float) -> Turn:
    """Clears the flag first, so that whatever happens from here on wakes another pass."""
    return Turn(*db.execute(_TAKE_TURN, {"which": id, "due_at": next_sweep}).one())


def change(db: Connection, turn: Turn, **values: Any) -> None:
    """Also the fence for the rest of the transaction: the row stays locked until it ends."""
    if not db.execute(
        _CHANGE, {"which": turn.id, "held": turn.fence, "fence": turn.fence, **values}
    ).rowcount:
        raise Fenced


def check(db: Connection, turn: Turn) -> None:
    if db.scalar(_FENCE, {"which": turn.id}) != turn.fence:
        raise Fenced
