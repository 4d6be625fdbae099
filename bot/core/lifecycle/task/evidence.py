"""Evidence that runners gather: the project's own commands on a commit, and a reviewer's verdict."""

from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count

from bot.core.diff import Diff
from bot.core.judge.blame import blame
from bot.core.judge.proof import ProofPlan, check_proof, proof_plan
from bot.core.judge.review import check_review
from bot.core.judge.verdict import Check, Outcome
from bot.core.judge.verify import check_verify
from bot.core.lifecycle.actions import NewJob
from bot.core.lifecycle.questions import Commit, Overlay, Tree
from bot.core.lifecycle.records.job import Job, JobStatus
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.budget import review_reservation, review_wait
from bot.core.lifecycle.task.build import agent_order, context_of
from bot.core.orders.read_only import review_order
from bot.core.protocol import Commands, Ending, JobKind, JobResult, Order
from bot.core.report.waits import Wait


def gave_no_evidence(job: Job) -> bool:
    """Whether a verify or review job ended without saying anything about the commit."""
    if not job.result or job.kind not in (JobKind.VERIFY, JobKind.REVIEW):
        return False
    if job.kind is JobKind.REVIEW:
        return check_review(job.result).result is Outcome.NOT_VERIFIED
    set_up_failed = any(step.name == "setup" and not step.green for step in job.result.steps)
    return set_up_failed or job.result.ending is not Ending.FINISHED


@dataclass
class Evidence:
    """Each method gives its check so far, and adds the jobs that it still needs to `wanted`."""

    scene: Scene
    task: Task
    wanted: list[NewJob] = field(default_factory=list)
    wait: Wait | None = None  # why a reviewer can't start yet

    def verify(self, commit: str, base: str) -> Check:
        commands = self.scene.commands
        if not any(commands.model_dump().values()):
            return check_verify(commands, None)
        first = self._result(commit, commands)
        check = check_verify(commands, first)
        if not first or check.result is not Outcome.FAIL:
            return check
        return blame(commands, first, self._result(commit, commands, "again"), self._result(base, commands))

    def proof(self, commit: str, base: str, diff: Diff) -> Check | None:
        if self.task.lane.delivered:
            earlier = self.task.verdict.checks if self.task.verdict else ()
            return next((check for check in earlier if check.name == "proof"), None)
        plan, commands = proof_plan(self.task.spec, diff), self.scene.commands
        if not isinstance(plan, ProofPlan):
            return plan
        if not commands.test:
            return Check(name="proof", result=Outcome.NOT_VERIFIED, summary="No test command is known")
        tests_alone = base
        if plan.test_paths:
            tree = self.scene.ask(Overlay(base, commit, plan.test_paths))
            tests_alone = self.scene.ask(Commit(tree, (base,), "The new tests without the change\n", 0))
        return check_proof(
            plan, self._result(tests_alone, Commands(setup=commands.setup, test=commands.test))
        )

    def review(self, commit: str, base: str) -> Check:
        scene, task = self.scene, self.task
        job = scene.run.jobs.get(key := self.review_key(commit))
        if job and job.status is not JobStatus.CANCELLED:
            return check_review(job.result)
        self.wait = review_wait(scene, task)
        if not self.wait:
            work = review_order(task.spec, context_of(scene, task), base, task.feedback.checks, scene.library)
            order = agent_order(scene, task, JobKind.REVIEW, commit, work)
            self.wanted.append(NewJob(key, task.key, order.but(budget_usd=review_reservation(scene))))
        return check_review(None)

    def review_key(self, commit: str) -> str:
        tree, asked_at = self.scene.ask(Tree(commit)), float(self.task.asked_at)  # 0 is stored as 0.0
        return self._current(f"review:{self.task.key}:{tree}:{asked_at}")

    def _current(self, key: str) -> str:
        """The key of the latest try at a job. One that gave no evidence is tried again once a person asks."""
        keys = (f"{key}:{number}" if number > 1 else key for number in count(1))
        return next(key for key in keys if not self._is_spent(self.scene.run.jobs.get(key)))

    def _is_spent(self, job: Job | None) -> bool:
        if not job or not job.result or not gave_no_evidence(job):
            return False
        paused = job.kind is JobKind.REVIEW and job.result.ending is Ending.USAGE_LIMIT
        return paused or (job.finished_at or 0) < self.task.rechecked_at

    def _result(self, commit: str, commands: Commands, variant: str = "") -> JobResult | None:
        """Keyed by the tree, so that the same files are never tested twice, even by another run."""
        scene = self.scene
        recipe = sha256(f"{commands.model_dump_json()}{variant}".encode()).hexdigest()[:12]
        key = self._current(f"verify:{scene.ask(Tree(commit))}:{recipe}")
        shared = (
            job for run in scene.snapshot.runs if (job := run.jobs.get(key)) and not gave_no_evidence(job)
        )
        asked = filter(None, (scene.run.jobs.get(key), *shared))
        if usable := [job for job in asked if job.status is not JobStatus.CANCELLED]:
            return next((job.result for job in usable if job.result), None)
        order = Order(
            kind=JobKind.VERIFY,
            task_id=self.task.spec.id,
            commit=commit,
            commands=commands,
            labels=scene.config.runs_on,
            timeout_seconds=scene.config.timeout,
        )
        self.wanted.append(NewJob(key, self.task.key, order))
        return None
