"""Runner tokens. Only their digests are stored."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from sqlalchemy import Connection, delete, select

from bot.core.errors import CrewError
from bot.server.store.database import upsert
from bot.server.store.tables import tokens


@dataclass(frozen=True)
class Credential:
    """What a runner has proved."""

    name: str
    repositories: Sequence[int] | None = None  # None is all of them
    job: int | None = None  # the only one that it may take


def create(db: Connection, name: str, repositories: Sequence[int] | None, now: float) -> str:
    token = f"crew_{secrets.token_urlsafe(32)}"
    row = upsert(db, tokens).values(
        name=name, digest=_digest(token), repositories=repositories, created_at=now
    )
    if not db.scalar(row.on_conflict_do_nothing().returning(tokens.c.name)):
        raise CrewError(f"There is a token named {name} already. Revoke it, or pick another name.")
    return token


def revoke(db: Connection, name: str) -> None:
    if not db.execute(delete(tokens).where(tokens.c.name == name)).rowcount:
        raise CrewError(f"There is no token named {name}. `crew token list` shows them.")


def listed(db: Connection) -> list[Credential]:
    return [
        Credential(row.name, row.repositories) for row in db.execute(select(tokens).order_by(tokens.c.name))
    ]


def find(db: Connection, token: str) -> Credential | None:
    row = db.execute(select(tokens).where(tokens.c.digest == _digest(token))).first()
    return Credential(f"token:{row.name}", row.repositories) if row else None


def _digest(token: str) -> str:
    """The token is 256 random bits, so a fast hash is enough."""
    return sha256(token.encode()).hexdigest()
