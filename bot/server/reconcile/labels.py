"""Giving a new repository crew's labels, in the time that runs leave free."""

import logging
from threading import Lock

from sqlalchemy import Engine

from bot.core.lifecycle.facts import BLOCKED, READY, REVIEW, TRIAGE, WORKING
from bot.server.github.client import Client, RateLimited, Refused, Unavailable
from bot.server.store import repositories
from bot.server.store.repositories import Turn

LABELS = {
    READY: ("0e8a16", "Add this to have crew start on the issue"),
    WORKING: ("1d76db", "crew is working on this; remove it to stop"),
    REVIEW: ("5319e7", "crew's pull request awaits a person"),
    BLOCKED: ("d93f0b", "crew needs a person; its report says why"),
    TRIAGE: ("fbca04", "An agent noticed this outside its task"),
}
# Writes are paced, so a large installation's labels would otherwise hold every worker for minutes.
_one_at_a_time = Lock()
log = logging.getLogger(__name__)


def offer_labels(engine: Engine, client: Client, turn: Turn) -> None:
    """What is left undone is taken up after a later pass."""
    if turn.labelled or not _one_at_a_time.acquire(blocking=False):
        return
    try:
        done = _create_missing(engine, client, turn)
    except (Unavailable, RateLimited, Refused) as trouble:
        log.warning("%s did not get its labels: %s", turn.name, trouble)
        done = isinstance(trouble, Refused) and trouble.status >= 400  # a redirect is only a rename
    finally:
        _one_at_a_time.release()
    if done:
        with engine.begin() as db:
            repositories.change(db, turn, labelled=True)


def _create_missing(engine: Engine, client: Client, turn: Turn) -> bool:
    path = f"/repos/{turn.name}/labels"
    present = {label["name"].casefold() for label in client.pages(path)}
    for name, (colour, description) in LABELS.items():
        if name in present:
            continue
        with engine.connect() as db:
            repositories.check(db, turn)
            if repositories.is_queued(db, turn.id):
                return False
        try:
            client.write("POST", path, {"name": name, "color": colour, "description": description})
        except Refused as refusal:
            if refusal.status != 422:  # someone has just made it
                raise
    return True
