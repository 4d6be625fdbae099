"""A reviewer's own tests, run with the change and without it. They can be wrong, so give no FAIL."""

from dataclasses import dataclass, replace

from bot.core.judge.hangs import with_hang_as_failure
from bot.core.judge.logs import tail
from bot.core.judge.proving import PENDING, Proof, proven_by, statuses_without
from bot.core.judge.subject import Subject
from bot.core.judge.trials import Ask, Trial, counted, is_red, messages, named, results_of
from bot.core.judge.verdict import Check, Outcome
from bot.core.protocol import JobResult, Tested
from bot.core.results.model import Results, Status

NAME = "requirements"
_WAITING = Check(
    name=NAME, result=Outcome.NOT_VERIFIED, summary="Waiting for the reviewer's tests to run", pending=True
)


@dataclass(frozen=True)
class ReviewersTests:
    tree: str  # as the reviewer left it
    paths: tuple[str, ...]
    reviewed: str  # the commit that it was given

    def on(self, trial: Trial) -> Trial:
        tested = Tested.REVIEWERS_TESTS if trial.tested is Tested.CHANGE else Tested.WITHOUT_CHANGE
        return replace(trial, tested=tested).taking(self.tree, self.paths).testing(self.paths)


def run_with_proof(
    ask: Ask, subject: Subject, tests: ReviewersTests, proof: Proof
) -> tuple[Proof, Check | None]:
    """The proof with their results added, and a check if any of them fails."""
    result, without = ask(tests.on(Trial(subject.head))), ask(tests.on(subject.without_change))
    if not result or not without:
        return replace(proof, check=PENDING), None
    results = results_of(result) or Results()
    theirs = {id: status for id, status in results.statuses.items() if id not in proof.with_change}
    seen = statuses_without(with_hang_as_failure(without, result), list(theirs), results.unloaded)
    # The change's own tests have had their run, and a second chance to fail would favour flaky ones.
    seen = {id: status for id, status in seen.items() if id in theirs or not proof.without}
    proof = replace(proof, with_change={**theirs, **proof.with_change}, without={**seen, **proof.without})
    if proof.tests and (proof.check.proves or proof.check.advice):
        proof = replace(proof, check=proven_by(proof))
    return proof, _failure(ask, subject, tests, result)


def check_earlier(ask: Ask, subject: Subject, tests: ReviewersTests, dispute: str) -> Check | None:
    """The tests that were sent back to the builder, run as they were written. It gets no third try."""
    result = ask(tests.on(Trial(subject.head)))
    check = _failure(ask, subject, tests, result) if result else _WAITING
    if result and is_red(result) is None:
        check = _WAITING.but(summary="The reviewer's tests could not be run again", pending=False)
    if check and check.pending:
        return check
    if not check and not dispute:
        return None
    sides = {"The reviewer's tests": check.log if check else "", "The builder says": dispute}
    log = "\n\n".join(f"{side}:\n{text}" for side, text in sides.items() if text)
    summary = "The builder disputes the reviewer's tests" if dispute else "The reviewer's tests still fail"
    return (check or _WAITING).but(summary=summary, log=log, paths=tests.paths, pending=False, mendable=False)


def _failure(ask: Ask, subject: Subject, tests: ReviewersTests, result: JobResult) -> Check | None:
    """A test that doesn't load counts for nothing, and one that was red before the review is not theirs."""
    check = Check(name=NAME, result=Outcome.NOT_VERIFIED, summary="", mendable=True)
    if not (results := results_of(result)):
        if not is_red(result) or results_of(ask(Trial(subject.head))):
            return None
        return check.but(
            summary="The reviewer's tests fail", paths=tests.paths, log=tail(result.steps[-1].log)
        )
    if not (reviewed := ask(Trial(tests.reviewed))):
        return _WAITING
    was_red = set((results_of(reviewed) or Results()).having(Status.FAILED))
    if not (failed := [id for id in results.having(Status.FAILED) if id not in was_red]):
        return None
    summary = f"{counted(failed)} by the reviewer failed with the change"
    return check.but(summary=summary, tests=named(failed), log=messages(results, failed))
