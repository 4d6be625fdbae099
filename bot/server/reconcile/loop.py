"""One pass over a repository: decide, carry out, and decide again until nothing is left to do."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from time import time

from bot.core.lifecycle.actions import Action, Fault, Look, MoveCursor, NewJob, Save, WakeAt, Write
from bot.core.lifecycle.budget import midnight
from bot.core.lifecycle.decide import Step, decide
from bot.core.lifecycle.questions import Consumed, Filed, LastRun, SpentSince
from bot.core.lifecycle.records import Run, State
from bot.core.lifecycle.snapshot import Snapshot
from bot.server.github.client import CHECK_FENCE, RateLimited, Refused
from bot.server.reconcile.act import Answers, act
from bot.server.reconcile.memory import Known, Memory, listed
from bot.server.reconcile.world import World
from bot.server.store import events, jobs, posts, repositories, runs
from bot.server.store.repositories import Fenced

log = logging.getLogger(__name__)


@dataclass
class Pass:
    world: World
    snapshot: Snapshot
    jobs_queued: Callable[[], None]
    memory: Memory
    answers: Answers = field(init=False)

    def run(self) -> float | None:
        """Gives the time at which a deadline needs another pass."""
        outside = CHECK_FENCE.set(self._check_fence)
        try:
            return self._run()
        finally:
            CHECK_FENCE.reset(outside)

    def _check_fence(self) -> None:
        with self.world.engine.connect() as db:
            repositories.check(db, self.world.turn)

    def _run(self) -> float | None:
        self.answers = Known(self.memory, self.world)
        self.answers.update(listed(self.snapshot, self.world))
        last: tuple[Step, ...] = ()
        while (decision := decide(replace(self.snapshot, answers=self.answers), time())).steps:
            for step in decision.steps:
                try:
                    if step in last:
                        raise RuntimeError(f"this step changed nothing: {step.actions[0]!r:.300}")
                    for action in step.actions:
                        self._carry_out(action)
                except (Fenced, RateLimited):
                    raise
                except Exception:
                    log.exception("put off", extra=self._about(step.issue))
                    self.snapshot = replace(self.snapshot, stuck=self.snapshot.stuck | {step.issue})
            last = decision.steps
        return decision.wake_at

    def _about(self, issue: int | None) -> dict[str, object]:
        run = self.snapshot.run_of(issue) if issue else None
        return {"repository": self.snapshot.repository, "issue": issue, "run": run and run.id}

    def _log_changes(self, run: Run, started: Sequence[NewJob]) -> None:
        old = self.snapshot.run_of(run.issue)
        before, about = {task.key: task.state for task in (old.tasks if old else ())}, self._about(run.issue)
        for task in (task for task in run.tasks if before.get(task.key) is not task.state):
            log.info("task is %s", task.state, extra=about | {"run": run.id, "task": task.key})
        for job in (run.jobs[job.key] for job in started):
            log.info(
                "%s job queued", job.kind, extra=about | {"run": run.id, "task": job.task, "job": job.id}
            )

    def _carry_out(self, action: Action) -> None:
        match action:
            case Look(question):
                if question not in self.answers:
                    self.memory.look(question, self.world, self.answers)
            case Save():
                self._save(action)
            case MoveCursor(to):
                with self.world.engine.begin() as db:
                    repositories.change(db, self.world.turn, cursor=to)
                self.snapshot = replace(self.snapshot, cursor=to)
            case Fault(error):
                raise error
            case WakeAt():
                pass
            case _:
                self._write(action)

    def _write(self, write: Write) -> None:
        try:
            act(write, self.world, self.answers)
        except Refused as refusal:
            if refusal.status in (301, 307):
                raise  # renamed meanwhile: the next pass has the new name
            log.warning("GitHub refused %s: %s", type(write).__name__, refusal, extra=self._about(None))
            self.snapshot = replace(self.snapshot, refused={**self.snapshot.refused, write: str(refusal)})
        else:
            self.snapshot = replace(self.snapshot, done=self.snapshot.done | {write})

    def _save(self, save: Save) -> None:
        repository, now, run = self.world.turn.id, time(), save.run
        bundles = [self.world.mirror.pack(job.order.commit) for job in save.start]
        with self.world.engine.begin() as db:
            repositories.change(db, self.world.turn)
            if save.consume:
                events.consume(db, repository, save.consume, now, save.about)
            if run:
                id = runs.save(db, repository, run, self.snapshot.run_of(run.issue), now, save.finish)
                if save.finish and all(task.state is State.MERGED for task in run.tasks):
                    jobs.drop_bundles(db, id)
                if save.cancel:
                    jobs.cancel(db, id, save.cancel)
                for job, bundle in zip(save.start, bundles, strict=True):
                    jobs.add(db, repository, id, job, bundle, now)
                for post in save.posts:
                    posts.append(db, id, post)
                run = runs.by_id(db, id) if save.start or save.cancel or save.posts else run.but(id=id)
        if save.start:
            self.jobs_queued()
        if save.consume:
            self.answers[Consumed(save.consume)] = True
            self.answers.pop(Filed(save.consume.removeprefix("noticed:")), None)
        if run:
            self._log_changes(run, save.start)
            by_id = {other.id: other for other in (*self.snapshot.runs, run)}
            if save.finish:
                self.answers[LastRun(run.issue, run.kind)] = by_id.pop(run.id)
                self.answers.pop(SpentSince(midnight(now)), None)
            self.snapshot = replace(self.snapshot, runs=tuple(by_id.values()))
