"""The real pass, the real `decide` and the real store, on a database in memory and a virtual clock."""

import sqlite3
from contextlib import ExitStack
from functools import cache
from math import inf

from sqlalchemy import StaticPool, create_engine

from bot.core.lifecycle import questions as q
from bot.core.lifecycle.snapshot import Patience, Snapshot
from bot.server.github.client import Refused, Unavailable
from bot.server.reconcile import loop, memory
from bot.server.reconcile.world import World
from bot.server.store import repositories, runs
from bot.server.store.tables import metadata
from tests.simulation.faults import Crash
from tests.simulation.github import CREW, NAME

REPOSITORY = 7
MOST_ACTIONS = 3000
PATIENCE = Patience(10, 2, 60, retry_seconds=0, progress_seconds=10)


class Clock:
    def __init__(self):
        self.now = 1_900_000_000.0

    def __call__(self):
        self.now += 0.001
        return self.now


class Unbounded(BaseException):
    pass


@cache
def _database():
    """One for the process, so that its statements are compiled once. Each world loads its own content."""
    connection = sqlite3.connect(":memory:", isolation_level="IMMEDIATE")
    connection.execute("PRAGMA foreign_keys=ON")
    engine = create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)
    metadata.create_all(engine)
    with engine.begin() as db:
        repositories.note(db, REPOSITORY, 1, NAME, Clock().now)
    return connection, engine, connection.serialize()


class _Memory(memory.Memory):
    """Answers at once unless a fault is armed, which spares `decide` a restart for every question."""

    def __init__(self, connection):
        super().__init__(0)
        self._connection, self._from_git, self.answers = connection, {}, {}

    def recall(self, question, world):
        if isinstance(question, q.Lasting):
            if question not in self._from_git:
                self._from_git[question] = self._connection.observe(question, world)
            return self._from_git[question]
        if self._connection.faults.armed:
            raise KeyError(question)
        return self._connection.observe(question, world)


class _Pass(loop.Pass):
    actions = 0

    def _carry_out(self, action):
        if (self.__dict__.setdefault("count", [])).append(action) or len(self.count) > MOST_ACTIONS:
            raise Unbounded
        super()._carry_out(action)

    def _save(self, save):
        before = self.snapshot
        super()._save(save)
        self.server.saves.append((save, before, self.server.clock.now))
        self.server.connection.faults.after_write()


class Server:
    def __init__(self, connection, clock):
        self.connection, self.clock = connection, clock
        self._sqlite, self.engine, empty = _database()
        self.restore(empty)
        self._memory = _Memory(connection)
        self.saves, self.errors, self.stuck, self.alarm = [], [], set(), None

    def back_up(self):
        return self._sqlite.serialize()

    def restore(self, backup):
        self._sqlite.deserialize(backup)

    def run_pass(self):
        """Afterwards `runs` are as it left them, and the other fields say what it did."""
        self.saves, self.errors, self.alarm, self.connection.writes = [], [], None, []
        self.connection.faults.struck = False
        with self.engine.begin() as db:
            turn = repositories.take_turn(db, REPOSITORY, inf)
            open_runs = runs.open_runs(db, REPOSITORY)
        snapshot = Snapshot(NAME, "main", CREW.login, open_runs, turn.known_since, turn.cursor, 0, PATIENCE)
        world = World(self.engine, turn, self.connection, self.connection)
        one = _Pass(world, snapshot, lambda: None, self._memory)
        one.server = self
        with ExitStack() as patches:
            for module, name, stand_in in (
                (loop, "time", self.clock),
                (loop, "log", self),
                (loop, "listed", lambda *_: {}),
                (memory, "observe", self.connection.observe),
            ):
                patches.callback(setattr, module, name, getattr(module, name))
                setattr(module, name, stand_in)
            try:
                self.alarm = one.run()
            except Crash:
                self.connection.refs.clear()
        self.runs, self.stuck = one.snapshot.runs, set(one.snapshot.stuck)

    # As the pass's log.

    def exception(self, *_, **__):
        import sys

        if not isinstance(error := sys.exception(), Refused | Unavailable):
            self.errors.append(error)

    def info(self, *_, **__):
        pass

    warning = info
