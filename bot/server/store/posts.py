"""Each run's board."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, func, insert, select, update

from bot.core.board.posts import BoardPost
from bot.server.store.tables import posts, runs

_OF_RUNS = select(posts).where(posts.c.run.in_(bindparam("ids", expanding=True))).order_by(posts.c.number)


def lock(db: Connection, run: int) -> None:
    """Until the transaction ends, nobody else posts to this board."""
    db.execute(update(runs).where(runs.c.id == run).values(issue=runs.c.issue))


def append(db: Connection, run: int, post: BoardPost) -> BoardPost:
    lock(db, run)
    number = (db.scalar(select(func.max(posts.c.number)).where(posts.c.run == run)) or 0) + 1
    post = post.but(number=number)
    db.execute(insert(posts).values(run=run, number=number, details=post.model_dump(mode="json")))
    return post


def of_runs(db: Connection, ids: Sequence[int]) -> defaultdict[int, list[BoardPost]]:
    found: defaultdict[int, list[BoardPost]] = defaultdict(list)
    for row in db.execute(_OF_RUNS, {"ids": ids}):
        found[row.run].append(BoardPost.model_validate(row.details))
    return found
