"""Within a repository's turn: starts a workflow run for each job meant for Actions, and watches it."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import inf
from time import time
from typing import Any

from sqlalchemy import Connection, Row

from bot.core import actions_fleet
from bot.core.actions_fleet import WORKFLOW, Dispatch
from bot.core.lifecycle.records.job import JobStatus
from bot.server.github.client import RateLimited, Refused, Unavailable
from bot.server.github.workflows import start_run
from bot.server.reconcile.world import World
from bot.server.settings import Settings
from bot.server.store import dispatches, jobs, repositories

LOOK_AGAIN_SECONDS = 3
RECENT_RUNS = 300
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fleet:
    world: World
    settings: Settings
    branch: str

    def tend(self) -> float:
        """Gives the time at which it needs another turn."""
        with self.world.engine.connect() as db:
            wanted = dispatches.unfinished_jobs(db, self.world.turn.id)
            sent = dispatches.open_in(db, self.world.turn.id)
        due = [inf]
        for dispatch in sent:
            if (job := wanted.get(dispatch.job)) and job.losses == dispatch.losses:
                due.append(self._watch(dispatch, wanted.pop(job.id)))
            else:
                self._retire(dispatch)
        for job in wanted.values():
            if job.status == JobStatus.QUEUED:
                due.append(job.not_before if job.not_before > time() else self._start(job))
        return min(due)

    def _start(self, job: Row[Any]) -> float:
        project, ticket = self.world.project, f"{job.id}-{secrets.token_hex(4)}"
        dispatch = Dispatch(ticket, project.id, job.id, job.losses, self.branch, time())
        if not self.settings.crew_public_url:
            return self._lose(dispatch, actions_fleet.NO_PUBLIC_URL)
        with self._fenced() as db:
            dispatches.add(db, dispatch)
        inputs = {"job": ticket, "server": str(self.settings.crew_public_url)}
        try:
            run = start_run(project, WORKFLOW, self.branch, inputs)
        except Unavailable:
            run = None  # it may have worked: the run is looked for by its title
        except (RateLimited, Refused) as refusal:
            if isinstance(refusal, Refused) and refusal.status not in (301, 307):
                project.app.forget(project.installation)  # a new token has any permission granted since
                cause = actions_fleet.why_refused(refusal.status, str(refusal), self.branch)
                return self._lose(dispatch, cause)
            with self._fenced() as db:
                dispatches.withdraw(db, dispatch)
            raise
        if run:
            dispatch = self._match(dispatch, run)
        return self._next_look(dispatch)

    def _watch(self, dispatch: Dispatch, job: Row[Any]) -> float:
        waiting = job.status == JobStatus.QUEUED
        if not waiting and job.credential != dispatch.credential:
            return inf  # an own runner with the label was quicker
        if (run := self._find(dispatch)) and not dispatch.workflow_run:
            dispatch = self._match(dispatch, run["id"])
        overdue = waiting and time() >= dispatch.deadline(self.settings.crew_actions_start_seconds)
        if not (cause := actions_fleet.why_lost(run, overdue)):
            return self._next_look(dispatch) if waiting else inf
        self._cancel_unless_over(run)
        return self._lose(dispatch, cause)

    def _retire(self, dispatch: Dispatch) -> None:
        """A run that has started leaves by itself, and may have stopped work to hand in first."""
        if (run := self._find(dispatch)) and run["status"] != "in_progress":
            self._cancel_unless_over(run)
        with self._fenced() as db:
            dispatches.close(db, dispatch)

    def _find(self, dispatch: Dispatch) -> Any:
        project = self.world.project
        # A refusal must not read as the App having lost the repository, nor an outage hold the deadline off.
        with suppress(Refused, Unavailable):
            if dispatch.workflow_run:
                return project.get(f"actions/runs/{dispatch.workflow_run}")
            recent = islice(project.pages(f"actions/workflows/{WORKFLOW}/runs", "workflow_runs"), RECENT_RUNS)
            titled = (run for run in recent if run["display_title"] == dispatch.title)
            return min(titled, key=lambda run: run["id"], default=None)
        return None

    def _match(self, dispatch: Dispatch, workflow_run: int) -> Dispatch:
        # Not fenced: whichever pass learns it, it is the same fact.
        with self.world.engine.begin() as db:
            dispatches.match(db, dispatch, workflow_run)
        log.info("workflow run %d is for the job", workflow_run, extra={"job": dispatch.job})
        return replace(dispatch, workflow_run=workflow_run)

    def _next_look(self, dispatch: Dispatch) -> float:
        deadline = dispatch.deadline(self.settings.crew_actions_start_seconds)
        return deadline if dispatch.workflow_run else min(deadline, time() + LOOK_AGAIN_SECONDS)

    def _cancel_unless_over(self, run: Any) -> None:
        if run and run["status"] != "completed":
            with self.world.engine.connect() as db:
                repositories.check(db, self.world.turn)
            with suppress(Refused, Unavailable):  # if it does start, its runner is told to leave
                self.world.project.write("POST", f"actions/runs/{run['id']}/cancel")

    def _lose(self, dispatch: Dispatch, cause: str) -> float:
        with self._fenced() as db:
            if jobs.lose(db, dispatch.job, dispatch.losses, dispatch.credential, cause, time()):
                log.warning("%s", cause, extra={"job": dispatch.job, "repository": self.world.project.name})
            dispatches.close(db, dispatch)
        return time()

    @contextmanager
    def _fenced(self) -> Iterator[Connection]:
        with self.world.engine.begin() as db:
            repositories.change(db, self.world.turn)
            yield db
