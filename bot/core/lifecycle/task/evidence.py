"""Evidence that runners gather: the project's own commands on a commit, and a reviewer's verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from bot.core import actions_fleet
from bot.core.diff import Diff
from bot.core.judge.commands import check_commands
from bot.core.judge.hangs import hang_limit
from bot.core.judge.proof import ProofPlan, check_proof, proof_plan
from bot.core.judge.review import check_review, gave_nothing
from bot.core.judge.suite import check_suite
from bot.core.judge.trials import Trial
from bot.core.judge.verdict import Check, Outcome
from bot.core.judge.verify import check_verify
from bot.core.lifecycle.actions import Actions, NewJob
from bot.core.lifecycle.questions import TRIAL_DATE, Changes, Commit, Overlay, Rewritten, Tree
from bot.core.lifecycle.records.job import Job, JobStatus, verify_key
from bot.core.lifecycle.records.phases import Building
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.budget import review_reservation, review_wait
from bot.core.lifecycle.task.build import agent_order, answers_for, context_of
from bot.core.lifecycle.task.recipes import Chosen, check_of, choose, environment, key_options, network
from bot.core.orders.read_only import review_order
from bot.core.projects.shell import Recipe
from bot.core.protocol import AgentChoice, Commands, Ending, JobKind, JobResult, Order, Purpose, Tested
from bot.core.report.waits import Wait


def gave_no_evidence(job: Job) -> bool:
    """Whether a verify or review job ended without saying anything about the commit."""
    if not job.result or job.kind not in (JobKind.VERIFY, JobKind.REVIEW):
        return False
    if job.kind is JobKind.REVIEW:
        return gave_nothing(job.result)
    set_up_failed = any(step.name == "setup" and not step.green for step in job.result.steps)
    return set_up_failed or job.result.ending is not Ending.FINISHED


@dataclass
class Evidence:
    """Each method gives its check so far, and adds the jobs that it still needs to `wanted`."""

    scene: Scene
    task: Task
    wanted: list[NewJob] = field(default_factory=list)
    wait: Wait | None = None  # why a reviewer can't start yet
    paths: tuple[str, ...] | None = None  # those that changed, which say what projects to test
    merged: str = ""  # what the commit to verify brings together, in words

    @cached_property
    def chosen(self) -> Chosen:
        return choose(self.scene, self.task, self.paths)

    @cached_property
    def recipe(self) -> Recipe:
        return self.chosen.recipe

    def commands_are_known(self) -> bool:
        """If not, the checks that will tell are wanted."""
        known = {job.key for job in self.wanted}
        self.wanted += [job for job in self.chosen.wanted if job.key not in known]
        return not self.chosen.pending

    def verify(self, commit: str, base: str, tested: Tested = Tested.CHANGE) -> Check:
        diff = self.scene.ask(Changes(base, commit)) if self.scene.layout.projects[1:] else None
        about = replace(self, paths=diff.paths if isinstance(diff, Diff) else ())
        if not about.commands_are_known():
            return check_verify(about.recipe.commands, None)
        head = Trial(commit, tested=tested)
        check = check_suite(about.ask, about.recipe.commands, head, Trial.of_base(base))[0]
        untested = check_commands(about.chosen.projects, (), None) if check.result is Outcome.PASS else None
        return untested.but(name=check.name) if untested and not untested.advice else check

    def proof(self, commit: str, base: str, diff: Diff) -> Check | None:
        """By the exit code alone. Verdicts take their proof from `judge_runs`."""
        if self.task.lane.delivered:
            earlier = self.task.verdict.checks if self.task.verdict else ()
            return next((check for check in earlier if check.name == "proof"), None)
        plan, commands = proof_plan(self.task.spec, diff), self.recipe.commands
        if not isinstance(plan, ProofPlan):
            return plan
        if not commands.test:
            return Check(name="proof", result=Outcome.NOT_VERIFIED, summary="No test command is known")
        trial = Trial(base, tests_only=True, tested=Tested.WITHOUT_CHANGE).taking(commit, plan.test_paths)
        return check_proof(plan, self.ask(trial))

    def review(self, commit: str, base: str, changed: Sequence[str] = ()) -> Check:
        """`changed` are the old tests that fail on the new code."""
        scene, task = self.scene, self.task
        job = scene.run.jobs.get(key := self.review_key(commit))
        if job and job.status is not JobStatus.CANCELLED:
            return check_review(job.result)
        if not self.commands_are_known():
            return check_review(None)
        self.wait = review_wait(scene, task)
        if not self.wait:
            context, earlier = context_of(scene, task), task.feedback.checks
            answers, said = answers_for(scene, task), scene.run.discussion
            work = review_order(task.spec, context, base, earlier, scene.library, answers, changed, said)
            order = agent_order(scene, task, JobKind.REVIEW, commit, work, self.recipe)
            if (name := scene.config.review.agent) and order.agent and name != order.agent.name:
                order = order.but(agent=AgentChoice(name=name, mcp_servers=order.agent.mcp_servers))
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

    def ask(self, trial: Trial) -> JobResult | None:
        scene, commit = self.scene, self._commit_of(trial)
        options = (*key_options(scene, self.recipe), *trial.only, *["again"] * trial.again)
        key = self._current(verify_key(scene.ask(Tree(commit)), self._commands(trial), options))
        if trial == Trial(commit) and (checked := check_of(scene, self.recipe, commit)):
            return checked
        shared = (
            job for run in scene.snapshot.runs if (job := run.jobs.get(key)) and not gave_no_evidence(job)
        )
        asked = filter(None, (scene.run.jobs.get(key), *shared))
        if usable := [job for job in asked if job.status is not JobStatus.CANCELLED]:
            return next((job.result for job in usable if job.result), None)
        if all(job.key != key for job in self.wanted):
            self.wanted.append(NewJob(key, self.task.key, self.order(trial)))
        return None

    def order(self, trial: Trial) -> Order:
        scene = self.scene
        return Order(
            kind=JobKind.VERIFY,
            task_id=self.task.spec.id,
            commit=self._commit_of(trial),
            commands=self._commands(trial),
            environment=environment(scene, self.recipe, trial.commit),
            labels=scene.config.runs_on,
            network=network(scene, self.recipe),
            timeout_seconds=scene.config.timeout,
            reports=scene.config.reports,
            only=trial.only,
            test_seconds=self._hang_limit() if trial.tested is Tested.WITHOUT_CHANGE else None,
            purpose=self._purpose(trial),
        )

    def _hang_limit(self) -> float | None:
        """No build has timed the tests that a person pushed."""
        jobs = self.scene.run.jobs
        build = None if self.task.work.by_person else jobs.get(self.task.build_key)
        return hang_limit(build.result if build else None, (x.result for x in jobs.values() if x.result))

    def _purpose(self, trial: Trial) -> Purpose:
        notes = (self.merged * (trial.tested is not Tested.BASE), "second run" * trial.again)
        return Purpose(tested=trial.tested, note="; ".join(filter(None, notes)))

    def _commands(self, trial: Trial) -> Commands:
        commands = self.recipe.commands
        return commands.but(lint=None, types=None) if trial.tests_only else commands

    def _commit_of(self, trial: Trial) -> str:
        commit = trial.commit
        for source, paths in trial.taken:
            commit = self._commit(self.scene.ask(Overlay(commit, source, paths)), trial)
        if trial.written:
            commit = self._commit(self.scene.ask(Rewritten(commit, trial.written)), trial)
        return commit

    def _commit(self, tree: str, trial: Trial) -> str:
        return self.scene.ask(Commit(tree, (trial.commit,), "The files of a trial\n", TRIAL_DATE))


def run_base(scene: Scene, task: Task) -> Actions:
    """While the agent works, so that the verdict need not wait for it. Other runs then share that job."""
    build = task.expect(Building).build
    job = scene.run.jobs.get(build.job)
    if not (job and job.open and job.kind is JobKind.BUILD):
        return ()
    if job.status is JobStatus.QUEUED and actions_fleet.LABEL in scene.config.runs_on:
        return ()  # each job there costs a machine, and the build may never get one
    evidence = Evidence(scene, task)
    if evidence.commands_are_known() and evidence.recipe.commands.test:
        evidence.ask(Trial.of_base(build.base))
    return scene.wait_for(evidence.wanted, reserves=True)
