"""Background work on DBOS: one queue, with one partition for each repository."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import time
from typing import Any
from uuid import uuid4

from dbos import DBOS, DBOSClient
from sqlalchemy import Connection, Engine

from bot.server.app_watch import AppWatch
from bot.server.github.app import App
from bot.server.github.client import RateLimited, Refused, Unavailable
from bot.server.job_offers import Offers
from bot.server.reconcile.memory import Memory
from bot.server.reconcile.reconciler import Reconciler
from bot.server.settings import Settings
from bot.server.store import jobs, pruning, repositories, runners, servers
from bot.server.webhook_bursts import Bursts

QUEUE = "repositories"
VERSION = "crew"  # never changes: DBOS strands the work of any other version
TICK_SECONDS = 0.25
POLL_SECONDS = 5  # DBOS's own look at the queue is dear, so the tick tells it when to look
RELEASE_SECONDS = 0.015  # for DBOS to record that a pass has ended
PRUNE_SECONDS = 3600
_QUEUE_SETTINGS: dict[str, Any] = {
    "partition_concurrency": 1,
    "worker_concurrency": 8,
    "polling_interval_sec": POLL_SECONDS,
}
log = logging.getLogger(__name__)


def declare_queue(engine: Engine) -> None:
    """In a new database, before a server starts. DBOS takes a second to notice one that comes later."""
    DBOS.migrate(engine.url.render_as_string(hide_password=False))
    client = DBOSClient(system_database_engine=engine, application_name="crew")
    client.register_queue(QUEUE, **_QUEUE_SETTINGS)
    client.destroy()


class Background:
    """One per process, started after the fork."""

    def __init__(self, settings: Settings, engine: Engine, app: App) -> None:
        self.offers = Offers()
        self.stopping = threading.Event()
        self._settings, self._engine, self._executor = settings, engine, str(uuid4())
        self.bursts = Bursts()
        self.app_watch = AppWatch(settings, app)
        self.memory = Memory(settings.crew_sweep_seconds)
        self._reconciler = Reconciler(settings, engine, app, self.offers.announce, self.memory)
        self._silence = settings.crew_lease_seconds / 2

    def start(self) -> None:
        self._every(self._settings.crew_sweep_seconds, self.app_watch.check_app)
        DBOS(
            config={
                "name": "crew",
                "system_database_url": self._engine.url.render_as_string(hide_password=False),
                "system_database_engine": self._engine,
                "application_version": VERSION,
                "executor_id": self._executor,
                "log_level": "ERROR",
                "use_listen_notify": False,
            }
        )

        @DBOS.workflow(name="reconcile", max_recovery_attempts=None)
        def reconcile(repository: int) -> None:
            self._reconciler.reconcile(repository)
            self._follow_up(repository)

        @DBOS.workflow(name="discover", max_recovery_attempts=None)
        def discover() -> None:
            try:
                self._reconciler.discover()
            except (Unavailable, Refused, RateLimited) as trouble:
                log.warning("The App's installations can't be listed: %s", trouble)

        with self._engine.begin() as db:
            servers.beat(db, self._executor, time())
            jobs.extend_leases(db, time() + self._settings.crew_lease_seconds)
        DBOS.launch()
        DBOS.register_queue(QUEUE, **_QUEUE_SETTINGS)
        self._client = DBOSClient(system_database_engine=self._engine, application_name="crew")
        self._every(TICK_SECONDS, self._tick)
        self._every(min(2, self._silence / 4), self._recover)
        self._every(self._settings.crew_sweep_seconds, self._sweep)
        self._every(min(PRUNE_SECONDS, max(1, self._settings.retention.seconds)), self._prune)

    def stop(self) -> None:
        self.stopping.set()
        self.offers.announce()
        DBOS.destroy(workflow_completion_timeout_sec=5)
        with self._engine.begin() as db:
            servers.leave(db, self._executor)

    @contextmanager
    def waking(self) -> Iterator[tuple[Connection, Callable[[int], None]]]:
        """A transaction, and a way to queue a repository's reconcile in it."""
        queued = []
        with self._engine.begin() as db:

            def wake(repository: int) -> None:
                if repositories.mark_queued(db, repository):
                    queued.append(repository)
                    self._enqueue(db, "reconcile", str(repository), str(uuid4()), repository)

            yield db, wake
        if queued:
            DBOS.wake_queue(QUEUE)

    def _enqueue(self, db: Connection, workflow: str, partition: str, id: str, *arguments: int) -> None:
        self._client.enqueue_in_transaction(
            db,
            {
                "workflow_name": workflow,
                "workflow_id": id,
                "queue_name": QUEUE,
                "queue_partition_key": partition,
                "app_version": VERSION,
            },
            *arguments,
        )

    def _follow_up(self, repository: int) -> None:
        """A wake-up that came during a pass found the repository taken, and would wait for the tick."""
        with self._engine.connect() as db:
            if repositories.is_queued(db, repository):
                threading.Timer(RELEASE_SECONDS, self._look_at_queue).start()

    def _look_at_queue(self) -> None:
        if not self.stopping.is_set():
            DBOS.wake_queue(QUEUE)

    def _tick(self) -> None:
        """What time alone brings about: deadlines, sweeps, expired leases, and other servers' jobs."""
        for id, (installation, name) in self.bursts.take_deferred().items():
            with self.waking() as (db, wake):
                repositories.note(db, id, installation, name, time())
                wake(id)
        with self._engine.connect() as db:
            due, expired = repositories.due(db, time()), jobs.any_expired(db, time())
            queued, waiting = jobs.any_queued(db, time()), repositories.any_queued(db)
        if due or expired:
            with self.waking() as (db, wake):
                for repository in sorted({*due, *(jobs.expire(db, time()) if expired else ())}):
                    wake(repository)
        if waiting:
            self._look_at_queue()
        if queued:
            self.offers.announce()

    def _recover(self) -> None:
        """A dead process blocks its repositories until another takes its work."""
        with self._engine.begin() as db:
            servers.beat(db, self._executor, time())
        pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        with self._engine.connect() as db:
            alive = servers.alive(db, time() - self._silence)
        if dead := {workflow.executor_id for workflow in pending if workflow.executor_id} - alive:
            DBOS.recover_workflows(sorted(dead))
            self._look_at_queue()

    def _sweep(self) -> None:
        over = DBOS.list_workflows(status=["SUCCESS", "ERROR"], load_input=False, load_output=False)
        if over:
            DBOS.delete_workflows([workflow.workflow_id for workflow in over])
        tick = int(time() / self._settings.crew_sweep_seconds)
        with self._engine.begin() as db:
            runners.forget(db, time() - 86_400)
            servers.forget(db, time() - 10 * self._silence)
            self._enqueue(db, "discover", "installations", f"discover-{tick}")
        self._look_at_queue()

    def _prune(self) -> None:
        """In short transactions, so that a large backlog holds up no pass."""
        retention, count = self._settings.retention, 1
        while count and not self.stopping.is_set():
            with self._engine.begin() as db:
                count = pruning.prune_batch(db, retention, time())
        with self._engine.begin() as db:
            pruning.drop_sightings(db, retention, time())

    def _every(self, seconds: float, chore: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self.stopping.is_set():
                try:
                    chore()
                except Exception:
                    log.exception("%s failed and will run again", chore.__name__)
                self.stopping.wait(seconds)

        threading.Thread(target=repeat, name=chore.__name__, daemon=True).start()
