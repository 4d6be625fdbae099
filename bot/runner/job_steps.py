"""The steps of each kind of job, in a checkout that is ready."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from bot.core.judge.logs import failing, plain
from bot.core.protocol import Ending, Image, JobKind, JobResult, Order, Phase, Step
from bot.runner.agents.base import Agent, Call, Outcome
from bot.runner.agents.command import CommandAgent
from bot.runner.agents.sign_in import explained, last_words_of_refusal
from bot.runner.images import place_images
from bot.runner.phase_answers import PhaseAnswer, combined_answer, notes, red_output
from bot.runner.red_on_base import run_on_base, to_leave
from bot.runner.snapshot import TooLarge, UnusableWork, Work
from bot.runner.step_changes import StepChanges
from bot.runner.workspace import Workspace

VERIFY_STEPS = ("setup", "lint", "types", "build", "test")
_TESTS_NEED = ("setup", "build")
_SET_UP_IS_RED = "## Set-up fails\n\nThe earlier attempt may have broken it. Repair it as part of the task."


def verify(
    order: Order,
    workspace: Workspace,
    work: Work | None = None,
    progress: Callable[[str, str], object] = lambda name, command: None,
) -> JobResult:
    """A red set-up is a finding like any other, since the change may have broken it."""
    steps, changes = [], work and StepChanges(work)
    for name in VERIFY_STEPS:
        if command := getattr(order.commands, name):
            progress(name, command)
            if name == "setup":
                step = workspace.set_up(order)
            else:
                step = workspace.step(name, command, order.only, order.test_seconds)
            steps.append(changes.noted(step) if changes else step)
            if steps[-1].exit_code is None or (name in _TESTS_NEED and not steps[-1].green):
                break
    return JobResult(ending=Ending.FINISHED, steps=tuple(steps))


class _Over(Exception):
    """The job goes no further, and returns the work so far."""

    def __init__(
        self, ending: Ending, detail: str = "", resume_at: float | None = None, refusal: str = ""
    ) -> None:
        self.outcome = Outcome(ending, detail, resume_at=resume_at, refusal=refusal)


class AgentJob:
    """A job with an agent: a build, a scout or a review."""

    def __init__(
        self,
        order: Order,
        workspace: Workspace,
        work: Work,
        agent: Agent,
        may_repair_set_up: bool,
        images: Mapping[Image, bytes | None] | None = None,
    ) -> None:
        self._order, self._workspace, self._work, self._agent = order, workspace, work, agent
        self._may_repair_set_up = may_repair_set_up
        self._images = images or {}
        self._limit = f"the time limit of {order.timeout_seconds:g} seconds"
        self._calls: list[PhaseAnswer] = []
        self._steps: list[Step] = []
        self._remarks: list[str] = []

    def run(self, secrets: Collection[str]) -> tuple[JobResult, bytes | None]:
        self._agent.command(self._order.agent)  # a missing agent is found out before a long set-up
        end, bundle, too_large = Outcome(Ending.FINISHED), None, False
        try:
            self._follow()
        except _Over as over:
            end = over.outcome
        try:
            if self._order.kind is JobKind.REVIEW and all(phase.read_only for phase in self._order.phases):
                self._work.keep_only_additions()
            bundle = self._work.bundle()
        except UnusableWork as error:
            end, too_large = Outcome(Ending.AGENT_FAILED, str(error)), isinstance(error, TooLarge)
        said = (self._work.note, *self._remarks)
        details = (end.detail, *said) if too_large or end.refusal else (*said, end.detail)
        result = JobResult(
            ending=end.ending,
            detail="\n".join(filter(None, details)),
            answer=combined_answer(self._calls),
            steps=tuple(self._steps),
            resume_at=end.resume_at,
            leaks=self._work.leaks(secrets) if bundle else (),
            synced=self._work.synced,
            bundle_sha256=hashlib.sha256(bundle).hexdigest() if bundle else None,
            built_in_agent=not isinstance(self._agent, CommandAgent),
            sign_in_failed=bool(end.refusal),
            too_large=too_large,
            had_images=bool(self._images) and all(self._images.values()),
        )
        return result, bundle

    def _follow(self) -> None:
        kind = self._order.kind
        red_set_up = [] if kind is JobKind.SCOUT else self._set_up()
        repair = (_SET_UP_IS_RED, red_output(red_set_up)) if red_set_up else ()
        for phase in self._order.phases:
            self._stop_if_spent(f"the {phase.name} phase")
            outcome = self._call(phase, *repair)
            if outcome.ending is not Ending.FINISHED:
                raise _Over(outcome.ending, outcome.detail, refusal=outcome.refusal)
            self._remarks.append(outcome.detail)
        if kind is not JobKind.BUILD or not (self._work.changed or self._order.regenerate):
            return
        if red_set_up and self._red("setup"):
            raise _Over(Ending.FINISHED, "Set-up still fails, so lint and tests were not run.")
        self._fix("lint-fix", self._red("lint") + self._red("types"))
        red = self._red("build") or self._red("test")
        self._keep_what_follows()
        self._fix_tests(red)

    def _keep_what_follows(self) -> None:
        """Before the test fix, which may then change these files like the rest of the work."""
        try:
            self._work.keep_regenerated(self._order.regenerate)
            self._work.keep_new_snapshots()
        except UnusableWork as error:
            raise _Over(Ending.FINISHED, str(error)) from None

    def _fix_tests(self, steps: list[Step]) -> None:
        """What is red on the base too is not this work's doing, and gets no fix."""
        red, on_base = failing(steps[0].tests) if steps else [], self._order.red_on_base
        if red and on_base is None:
            on_base = tuple(run_on_base(self._order, self._workspace, self._work, red))
        leave = to_leave(red, on_base or ())
        if not red or leave != red:
            self._fix("test-fix", steps, leave)

    def _set_up(self) -> list[Step]:
        red = self._red("setup")
        if red and (red[0].exit_code is None or not self._may_repair_set_up):
            code = red[0].exit_code
            how = f"ran past {self._limit}" if code is None else f"exited with code {code}"
            remedy = "Fix it, or change `commands.setup` in .github/crew.yml."
            raise _Over(Ending.SETUP_FAILED, f"The set-up command {how}. {remedy}")
        return red

    def _red(self, name: str) -> list[Step]:
        """Runs a project command, if it is set, and returns it if it was red."""
        command = getattr(self._order.commands, name)
        if not command:
            return []
        first = name == "setup" and not self._calls  # what an agent has touched gets no prepared copy
        step = self._workspace.set_up(self._order) if first else self._workspace.step(name, command)
        self._steps.append(step)
        self._work.disturb()
        if step.exit_code is None and self._calls:
            raise _Over(
                Ending.FINISHED, f"The agent finished, but the {name} command ran past {self._limit}."
            )
        return [] if step.green else [step]

    def _fix(self, name: str, red: list[Step], leave: Sequence[str] = ()) -> None:
        """Nothing is run again afterwards, as a verify job follows."""
        if not red:
            return
        self._stop_if_spent(f"the {name}")
        phase = Phase(name=name, brief=self._order.fix_brief)
        outcome = self._call(phase, red_output(red, leave), is_fix=True)
        if outcome.ending is Ending.FINISHED:
            self._remarks.append(outcome.detail)
            return
        self._remarks.append(f"The {name} did not finish. {outcome.detail}")
        if outcome.ending is Ending.TIMED_OUT:
            raise _Over(Ending.FINISHED)

    def _call(self, phase: Phase, *more: str, is_fix: bool = False) -> Outcome:
        order, workspace = self._order, self._workspace
        about_job = {
            "CREW_TASK_ID": order.task_id,
            "CREW_JOB": order.kind.value,
            "CREW_ATTEMPT": str(order.attempt),
        }
        images = place_images(self._images, folder := workspace.new_folder())
        call = Call(
            choice=order.agent,
            prompt="\n\n".join(filter(None, (order.prompt, images, phase.brief, notes(self._calls), *more))),
            folder=folder,
            env=workspace.agent_environment(self._agent.variables) | about_job,
            phase=phase.name,
            budget_usd=self._budget_left(),
        )
        launch, before = self._agent.launch(call), self._work.tree
        try:
            with self._watching(phase):
                ended = workspace.run_agent(launch, order.stall_seconds)
                outcome = self._agent.outcome(ended, call.result_file)
                self._calls.append(PhaseAnswer(phase, outcome.answer, is_fix))
        except UnusableWork as error:
            raise _Over(Ending.FINISHED if is_fix else Ending.AGENT_FAILED, str(error)) from None
        if outcome.ending is Ending.USAGE_LIMIT:
            raise _Over(outcome.ending, outcome.detail, outcome.resume_at)
        if outcome.answer.question:
            raise _Over(Ending.FINISHED)
        if ended.stalled:
            quiet = f"{order.stall_seconds:g} seconds with no output and no file change"
            return Outcome(Ending.STALLED, f"The agent was stopped after {quiet}.")
        if ended.code is None:
            return Outcome(Ending.TIMED_OUT, f"The agent was stopped at {self._limit}.")
        refusal = outcome.refusal
        # From an agent that got work done, such words are more likely the project's own.
        if outcome.ending is Ending.AGENT_FAILED and ended.code and self._work.tree == before:
            refusal = refusal or last_words_of_refusal(plain(ended.output))
        if refusal:
            detail = explained(refusal, self._agent.variables, call.env)
            return Outcome(Ending.SETUP_FAILED, detail, refusal=refusal)
        return outcome

    def _watching(self, phase: Phase) -> AbstractContextManager[None]:
        if self._order.kind is JobKind.SCOUT:
            return nullcontext()
        if phase.read_only and self._order.kind is JobKind.BUILD:
            return self._work.undoing()
        return self._work.keeping()

    def _budget_left(self) -> float | None:
        spent = sum(call.answer.cost_usd or 0 for call in self._calls)
        return None if self._order.budget_usd is None else round(self._order.budget_usd - spent, 6)

    def _stop_if_spent(self, what: str) -> None:
        if (left := self._budget_left()) is not None and left <= 0:
            budget = f"${self._order.budget_usd:.2f}"
            raise _Over(Ending.FINISHED, f"The job's budget of {budget} is spent, so {what} did not start.")
