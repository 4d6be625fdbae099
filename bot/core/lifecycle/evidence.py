"""Evidence that runners gather: the project's own commands on a commit, in a job with no agent."""

from dataclasses import dataclass, field
from hashlib import sha256

from bot.core.diff import Diff
from bot.core.judge.blame import blame
from bot.core.judge.proof import ProofPlan, check_proof, proof_plan
from bot.core.judge.verdict import Check, Outcome
from bot.core.judge.verify import check_verify
from bot.core.lifecycle.actions import NewJob
from bot.core.lifecycle.questions import Commit, Overlay, Tree
from bot.core.lifecycle.records import JobStatus, Task
from bot.core.lifecycle.scene import Scene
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
        if not first or (check := check_verify(commands, first)).result is not Outcome.FAIL:
            return check if first else check_verify(commands, None)
        return blame(commands, first, self._result(commit, commands, "again"), self._result(base, commands))

    def proof(self, commit: str, base: str, diff: Diff) -> Check | None:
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

    def _result(self, commit: str, commands: Commands, variant: str = "") -> JobResult | None:
        """Keyed by the tree, so that the same files are never tested twice."""
        recipe = sha256(f"{commands.model_dump_json()}{variant}".encode()).hexdigest()[:12]
        key = f"verify:{self.scene.ask(Tree(commit))}:{recipe}"
        job = self.scene.run.jobs.get(key)
        if job and job.status is not JobStatus.CANCELLED:
            return job.result
        order = Order(
            kind=JobKind.VERIFY,
            task_id=self.task.spec.id,
            commit=commit,
            commands=commands,
            timeout_seconds=self.scene.config.timeout,
        )
        self.wanted.append(NewJob(key, self.task.key, order))
        return None
