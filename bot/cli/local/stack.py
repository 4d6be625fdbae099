"""A private localhub with a real server process and a real runner process."""

import json
import os
import signal
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import requests
from sqlalchemy import Engine

from bot.cli.inputs import MAX_FILE_BYTES
from bot.cli.local.starting import Child, start
from bot.core.errors import CrewError
from bot.core.lifecycle.facts import READY
from bot.core.lifecycle.records.run import Run
from bot.git.repository import Repository
from bot.localhub.hub import LocalHub
from bot.runner.origin import origin_of
from bot.server.background import declare_queue
from bot.server.settings import Settings
from bot.server.store import runs
from bot.server.store.database import connect, migrate

LOOPBACK = "127.0.0.1"
_STORED = """SELECT (SELECT group_concat(details) FROM runs), (SELECT group_concat(details) FROM tasks),
    (SELECT group_concat(status) FROM jobs)"""


@dataclass(frozen=True)
class Stack:
    url: str
    hub: LocalHub
    repository_id: int
    origin: Repository
    mirror: Repository
    engine: Engine
    processes: Mapping[Path, Child]  # by their log

    @property
    def dashboard(self) -> str:
        """Opening it signs in as the maintainer, since localhub asks for no password."""
        return f"{self.url}/login"

    def maintainer(self, method: str, path: str, **body: Any) -> Any:
        with requests.Session() as session:
            session.trust_env = False
            session.headers["authorization"] = f"Bearer {self.hub.token('maintainer')}"
            reply = session.request(
                method, f"{self.hub.url}/repos/local/project/{path}", json=body, timeout=60
            )
        if not reply.ok:
            raise CrewError(f"localhub refused the request: {reply.text}")
        return reply.json()

    def label_new_issue(self, title: str, body: str) -> int:
        return int(self.maintainer("POST", "issues", title=title, body=body, labels=[READY])["number"])

    def runs(self) -> tuple[Run, ...]:
        self._check_processes()
        with self.engine.connect() as db:
            return runs.recent(db, self.repository_id, 100)

    def stored(self) -> object:
        """Changes when the runs do, and is far quicker to read."""
        self._check_processes()
        with self.engine.connect() as db:
            return db.exec_driver_sql(_STORED).one()

    def _check_processes(self) -> None:
        for log, process in self.processes.items():
            if process.poll() is not None:
                raise CrewError(f"crew {log.stem} stopped:\n{log.read_text(errors='replace')[-2000:]}")


@contextmanager
def local_stack(
    source: Path,
    slots: int,
    agent_command: str | None,
    overrides: Mapping[str, str | int],
    fork: bool = False,
) -> Iterator[Stack]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        home = Path(cleanup.enter_context(TemporaryDirectory(prefix="crew-", ignore_cleanup_errors=True)))
        # Listening first lets webhooks and the runner queue up while the server starts.
        listener = cleanup.enter_context(socket.create_server((LOOPBACK, 0)))
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        hub = LocalHub(home / "hub", webhook_url=f"{url}/webhook")
        cleanup.callback(hub.stop)
        hub.app_permissions["workflows"] = "write"
        hub.issue_body_limit = MAX_FILE_BYTES
        repository = hub.add_repository(source)
        joining = hub.env() | {"CREW_HOME": str(home)}
        engine = connect(f"sqlite:///{home / 'crew.db'}")
        cleanup.callback(engine.dispose)
        migrate(engine)
        declare_queue(engine)
        engine.dispose()

        # Nothing of a production set-up in this shell may reach the private server.
        inherited = {
            name: value for name, value in os.environ.items() if name.lower() not in Settings.model_fields
        }
        inherited["no_proxy"] = ",".join(
            filter(None, [LOOPBACK, os.getenv("no_proxy") or os.getenv("NO_PROXY")])
        )
        # There is one runner, and the result is a branch, whatever the config asks for.
        here = {**overrides, "runs_on": (), "auto_merge": False, "base": None}
        server_env = inherited | joining | {"CREW_CONFIG_OVERRIDES": json.dumps(here)}
        runner_env = inherited | {
            name: joining[name] for name in ("CREW_SERVER_URL", "CREW_RUNNER_TOKEN", "CREW_HOME")
        }
        runner_env["CREW_ORIGIN_URL"] = origin_of(Repository(source))
        agent = ["--agent-command", agent_command] if agent_command else []
        starts = [
            (["serve", "--host", f"fd://{listener.fileno()}"], server_env, [listener.fileno()]),
            (["runner", "--slots", str(slots), *agent], runner_env, []),
        ]
        processes = {}
        for arguments, env, sockets in starts:
            log = home / f"{arguments[0]}.log"
            processes[log] = start(arguments, env, sockets, log, fork)
            cleanup.callback(_stop, processes[log], is_server=bool(sockets))
        listener.close()
        hub.start()
        mirror = Repository(home / "mirrors" / f"{repository.id}.git")
        yield Stack(url, hub, repository.id, Repository(repository.path), mirror, engine, processes)


def _stop(process: Child, is_server: bool) -> None:
    """The runner has agents to stop. The server's data is about to be deleted, so it needs no grace."""
    children = psutil.Process(process.pid).children() if is_server and process.poll() is None else []
    process.send_signal(signal.SIGKILL if is_server else signal.SIGINT)
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    process.wait()
