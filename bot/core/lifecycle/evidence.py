"""Evidence that runners gather: the project's own commands on a commit, and a reviewer's verdict."""

from dataclasses import dataclass, field
from hashlib import sha256

from bot.core.diff import Diff
from bot.core.judge.blame import blame
from bot.core.judge.proof import ProofPlan, check_proof, proof_plan
from bot.core.judge.review import check_review
from bot.core.judge.verdict import Check, Outcome
from bot.core.judge.verify import check_verify
from bot.core.lifecycle.actions import NewJob
from bot.core.lifecycle.build import agent_order, context_of
from bot.core.lifecycle.questions import Commit, Overlay, Tree
from bot.core.lifecycle.records import JobStatus, Task
from bot.core.lifecycle.scene import Scene
from bot.core.orders.read_only import review_order
from bot.core.protocol import Commands, JobKind, JobResult, Order


@dataclass
class Evidence:
    """Each method gives its check so far, and adds the jobs that it still needs to `wanted`."""

    scene: Scene
    task: Task
    wanted: list[NewJob] = field(default_factory=list)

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
        if self.task.delivered:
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
        work = review_order(task.spec, context_of(scene, task), base, task.feedback.checks, scene.library)
        order = agent_order(scene, task, JobKind.REVIEW, commit, work)
        # The builder may have spent all that the task had, and a reviewer must not be starved by that.
        self.wanted.append(NewJob(key, task.key, order.but(budget_usd=scene.config.budget.task)))
        return check_review(None)

    def review_key(self, commit: str) -> str:
        return f"review:{self.task.key}:{self.scene.ask(Tree(commit))}:{self.task.asked_at}"

    def _result(self, commit: str, commands: Commands, variant: str = "") -> JobResult | None:
        """Keyed by the tree, so that the same files are never tested twice."""
        recipe = sha256(f"{commands.model_dump_json()}{variant}".encode()).hexdigest()[:12]
        key = f"verify:{self.scene.ask(Tree(commit))}:{recipe}"
        asked = (job for run in (self.scene.run, *self.scene.snapshot.runs) if (job := run.jobs.get(key)))
        if usable := [job for job in asked if job.status is not JobStatus.CANCELLED]:
            return next((job.result for job in usable if job.result), None)
        order = Order(
            kind=JobKind.VERIFY,
            task_id=self.task.spec.id,
            commit=commit,
            commands=commands,
            labels=self.scene.config.runs_on,
            timeout_seconds=self.scene.config.timeout,
        )
        self.wanted.append(NewJob(key, self.task.key, order))
        return None
