"""The steps that failed in a repository's last pass."""

from collections.abc import Mapping
from dataclasses import asdict

from sqlalchemy import Connection, bindparam, delete, insert, select

from bot.core.lifecycle.snapshot import Trouble
from bot.server.store.tables import troubles

_WHOLE_REPOSITORY = 0
_OF_REPOSITORY = select(troubles).where(troubles.c.repository == bindparam("repository"))


def load(db: Connection, repository: int) -> dict[int | None, Trouble]:
    rows = db.execute(_OF_REPOSITORY, {"repository": repository})
    return {row.issue or None: Trouble(row.step, row.cause, row.passes) for row in rows}


def replace_all(db: Connection, repository: int, found: Mapping[int | None, Trouble]) -> None:
    db.execute(delete(troubles).where(troubles.c.repository == repository))
    for issue, trouble in found.items():
        db.execute(
            insert(troubles),
            {"repository": repository, "issue": issue or _WHOLE_REPOSITORY, **asdict(trouble)},
        )
