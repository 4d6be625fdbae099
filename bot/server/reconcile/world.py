"""What one pass over a repository reads from and writes to."""

from dataclasses import dataclass

from sqlalchemy import Engine

from bot.server.github.project import Project
from bot.server.reconcile.mirror import Mirror
from bot.server.store.repositories import Turn


@dataclass(frozen=True)
class World:
    engine: Engine
    turn: Turn
    project: Project
    mirror: Mirror
