"""The real pass, the real `decide` and the real store, on a database in memory and a virtual clock."""

import sqlite3
import sys
from contextlib import contextmanager, suppress
from functools import cache
from math import inf

from pytest import MonkeyPatch
from sqlalchemy import StaticPool, create_engine

from bot.core.lifecycle.snapshot import Patience, Snapshot, Unreadable
from bot.server.github.client import Refused, Unavailable
from bot.server.reconcile import act, loop, memory
from bot.server.reconcile.world import World
from bot.server.store import repositories, runs
from bot.server.store.tables import metadata
from tests.simulation.adapters import FROM_GIT, FROM_GITHUB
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
        self._connection, self._from_git = connection, {}

    def recall(self, question, world):
        if type(question) in FROM_GIT:
            if question not in self._from_git:
                self._from_git[question] = self._connection.observe(question, world)
            return self._from_git[question]
        if self._connection.faults.armed and type(question) in FROM_GITHUB:
            raise KeyError(question)
        return self._connection.observe(question, world)


class _Log:
    """Keeps the errors that no injected fault explains."""

    def __init__(self):
        self.errors = []

    def warning(self, *_, **__):
        if not isinstance(error := sys.exception(), Refused | Unavailable | Unreadable):
            self.errors.append(error)

    exception = warning

    def info(self, *_, **__):
        pass


class _Pass(loop.Pass):
    """Records each save with the snapshot that it was decided on, and can die after any."""

    def _carry_out(self, action):
        self.actions += 1
        if self.actions > MOST_ACTIONS:
            raise Unbounded
        super()._carry_out(action)

    def _save(self, save):
        before = self.snapshot
        super()._save(save)
        self.saves.append((save, before, loop.time()))
        self.world.project.faults.after_write()


class Server:
    def __init__(self, connection, clock):
        self.connection, self.clock = connection, clock
        self._sqlite, self.engine, empty = _database()
        self.restore(empty)
        self._memory = _Memory(connection)
        self.runs, self.saves, self.errors, self.stuck, self.alarm = (), [], [], set(), None

    def back_up(self):
        return self._sqlite.serialize()

    def restore(self, backup):
        self._sqlite.deserialize(backup)

    def open_runs(self):
        with self.engine.connect() as db:
            return runs.open_runs(db, REPOSITORY)

    def latest_run(self, issue):
        with self.engine.connect() as db:
            return runs.latest(db, REPOSITORY, issue)

    def run_pass(self):
        """Afterwards `runs` are as it left them, and the other fields say what it did."""
        self.alarm, self.connection.writes, self.connection.faults.struck = None, [], False
        with self.engine.begin() as db:
            turn = repositories.take_turn(db, REPOSITORY, inf)
            open_runs = runs.open_runs(db, REPOSITORY)
        snapshot = Snapshot(NAME, "main", CREW.login, open_runs, turn.known_since, turn.cursor, 0, PATIENCE)
        world = World(self.engine, turn, self.connection, self.connection)
        one, log = _Pass(world, snapshot, lambda: None, self._memory), _Log()
        one.actions, one.saves = 0, []
        with (
            _standing_in(
                (loop, "time", self.clock),
                (loop, "log", log),
                (loop, "listed", lambda *_: {}),
                (memory, "observe", self.connection.observe),
                (act, "sign", self.connection.sign),
            ),
            suppress(Crash),
        ):
            self.alarm = one.run()
        self.runs, self.stuck = one.snapshot.runs, set(one.snapshot.stuck)
        self.saves, self.errors = one.saves, log.errors


@contextmanager
def _standing_in(*changes):
    with MonkeyPatch.context() as patch:
        for change in changes:
            patch.setattr(*change)
        yield
