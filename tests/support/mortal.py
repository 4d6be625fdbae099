"""A server that dies before and after each of its writes: `python -m tests.support.mortal FD LEDGER [forget]`.

Each life is a fork of a process that has loaded crew and done nothing, so no memory is carried over. The routes,
the reconciler and the store are crew's own. One loop stands in for gunicorn and DBOS, which start too slowly
for hundreds of lives. The ledger lists the deaths so far, and a life ends at the first point that it lacks.
"""

import gc
import json
import os
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from time import time

from bot.server.offers import Offers
from sqlalchemy import event, update
from werkzeug.serving import make_server

from bot.localhub.hub import QuietHandler
from bot.logs import log_as_json
from bot.server.background import Background
from bot.server.github.app import App
from bot.server.github.client import Client, Transport
from bot.server.reconcile.mirror import Mirror
from bot.server.services import Services
from bot.server.settings import Settings
from bot.server.store import repositories, tables
from bot.server.store.database import connect
from bot.server.web.app import create_app

CRASHED = 77
_request = {}  # the one being served


def read_ledger(path):
    """Each death is a kind of write, "before" or "after", and what tells that write from others."""
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


class Reaper:
    def __init__(self, ledger):
        self._ledger, self.deaths = ledger, read_ledger(ledger)
        # A write that is repeated after the run has moved on counts as a new one.
        self._progress = sum(death[:2] == ["save", "after"] for death in self.deaths)
        self._statements = []

    def watch(self, engine):
        event.listen(engine, "before_execute", self._note)
        event.listen(engine, "rollback", lambda _: self._statements.clear())
        engine.dialect.do_commit = self._fatal(engine.dialect.do_commit, self._commit)
        Client._exchange = self._fatal(Client._exchange, self._call)
        Mirror.send = self._fatal(Mirror.send, lambda _, refspec, *__: ("push", refspec))

    def _fatal(self, write, identify):
        def watched(*arguments):
            point = identify(*arguments)
            self._die_once("before", point)
            result = write(*arguments)
            self._die_once("after", point)
            return result

        return watched

    def _die_once(self, moment, point):
        if point and (death := [point[0], moment, *point[1:]]) not in self.deaths:
            with self._ledger.open("a") as file:
                print(json.dumps(death), file=file)
            os._exit(CRASHED)

    def _note(self, _connection, statement, *_):
        if getattr(statement, "is_dml", False):
            self._statements.append(statement)

    def _commit(self, _connection):
        statements, self._statements = self._statements, []
        if not statements:
            return None
        written = sorted({statement.table.name for statement in statements})
        if _request:
            route = _request["PATH_INFO"].rpartition("/")[2]
            if route == "lease":
                leases = [statement for statement in statements if statement.table.name == "jobs"]
                return ("lease", leases[-1].compile().params["id_1"]) if leases else ("poll",)
            return route, _request["PATH_INFO"], _request.get("HTTP_X_GITHUB_DELIVERY")
        if written == ["repositories"]:
            return "turn", [sorted(statement.compile().params) for statement in statements], self._progress
        return "save" if {"runs", "events"} & set(written) else "expiry", written, self._progress

    def _call(self, _client, method, url, body, *_):
        only_reads = method == "GET" or (body or {}).get("query", "").startswith("query")
        if only_reads or url.endswith("/access_tokens"):
            return None
        return "github", method, url, re.sub(r"\d+", "", json.dumps(body)), self._progress


class _ShortPoll(Offers):
    """One thread serves everything, so a runner's poll must not hold it for long."""

    def __init__(self, stopping):
        super().__init__()
        self._stopping = stopping

    def wait(self, since, seconds):
        self._stopping.wait(0.03)
        self._stopping.set()


class Foreground(Background):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.offers = _ShortPoll(self.stopping)

    @contextmanager
    def waking(self):
        with self._engine.begin() as db:
            yield db, lambda repository: repositories.mark_queued(db, repository)

    def _look_at_queue(self):
        """`live` does so on each round."""

    def live(self, server):
        with self._engine.connect() as db:
            known = list(repositories.installed(db))
        interrupted = True  # DBOS runs the pass of a dead process again
        while True:
            for repository in known:
                with self._engine.connect() as db:
                    queued = repositories.is_queued(db, repository)
                if interrupted or queued:
                    self._reconciler.reconcile(repository)
            interrupted = False
            self.stopping.clear()
            server.handle_request()
            _request.clear()
            self._tick()


def main(fd, ledger, forget_disk):
    log_as_json()
    settings = Settings.load()
    engine = connect(settings.database)
    app = App(settings.app_id, settings.app_key(), Transport(settings.github_api_url, 0))
    background = Foreground(settings, engine, app)
    routes = create_app(Services(settings, engine, app, background))

    def serve(environ, start_response):
        _request.update(environ)
        return routes(environ | {"gunicorn.socket": environ["werkzeug.socket"]}, start_response)

    server = make_server("127.0.0.1", 0, serve, request_handler=QuietHandler, fd=fd)
    server.timeout = 0.1
    gc.disable()  # lives are short, and a collection would copy every page of the parent
    while child := os.fork():
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != CRASHED:
            sys.exit("A life ended in a way that was not ordered.")
        if forget_disk:
            shutil.rmtree(settings.crew_home, ignore_errors=True)
    reaper = Reaper(ledger)
    if reaper.deaths and reaper.deaths[-1][:2] == ["lease", "after"]:
        # No runner got that lease. This spares the test the wait for its end.
        with engine.begin() as db:
            lost = tables.jobs.c.id == reaper.deaths[-1][2]
            db.execute(update(tables.jobs).where(lost).values(expires_at=time(), runner="nobody"))
    reaper.watch(engine)
    background.live(server)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), "forget" in sys.argv[3:])
