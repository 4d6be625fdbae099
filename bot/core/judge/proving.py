"""The `proof` check: does what crew ran show that the task was done? Each kind of task has its own rule."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.core.judge.comparison import Comparison, bare_name
from bot.core.judge.hangs import with_hang_as_failure
from bot.core.judge.kind import Kind
from bot.core.judge.logs import tail
from bot.core.judge.removals import may_take_tests
from bot.core.judge.subject import Subject
from bot.core.judge.task_words import tells_of_fault
from bot.core.judge.test_files import has_test_name
from bot.core.judge.title_hints import hints_at_tests
from bot.core.judge.trials import Ask, Trial, counted, is_red, named, results_of
from bot.core.judge.verdict import Check, Outcome, ProofRow
from bot.core.protocol import JobResult
from bot.core.results.model import Results, Status

_RUN_APART = re.compile(r"bench|\.(?:test|spec)-d\.ts$")  # by a command of their own
PENDING = Check(
    name="proof",
    result=Outcome.NOT_VERIFIED,
    summary="Waiting for the tests to run without the change",
    pending=True,
)


@dataclass(frozen=True)
class Proof:
    check: Check
    with_change: Mapping[str, Status] = field(default_factory=dict)
    without: Mapping[str, Status] = field(default_factory=dict)

    @property
    def tests(self) -> list[str]:
        """Those that pass with the change and fail without it."""
        failed = (id for id, status in self.without.items() if status is Status.FAILED)
        return [id for id in failed if self.with_change.get(id) is Status.PASSED]


def proven(summary: str) -> Check:
    return Check(name="proof", result=Outcome.PASS, summary=summary, proves=True)


def unproven(summary: str, mendable: bool = True) -> Check:
    """`mendable` counts only where proof is required."""
    return Check(name="proof", result=Outcome.NOT_VERIFIED, summary=summary, advice=True, mendable=mendable)


def proven_by(proof: Proof) -> Check:
    tests = proof.tests
    rows = tuple(ProofRow(test=id, without=Status.FAILED, with_change=Status.PASSED) for id in named(tests))
    summary = f"{counted(tests)} failed without the change and passed with it"
    return proven(summary).but(tests=named(tests), rows=rows)


def seeks_failing_test(subject: Subject) -> bool:
    return subject.kind in (Kind.BEHAVIOUR, Kind.UNCLEAR)


def prove_prose(subject: Subject) -> Check:
    if others := sorted({*subject.diff.paths} - {*subject.change.prose, *subject.change.comments}):
        return unproven("The task is about prose, and more than prose changed").but(paths=tuple(others))
    return proven("Only prose changed")


def prove_upkeep(subject: Subject, behaviour: Check | None) -> Check:
    if subject.changes_only_words:
        return _only_words()
    if behaviour:
        return unproven("The old tests were not seen to pass unchanged")
    return proven("The old tests, unchanged, still run and pass")


def prove_tests(subject: Subject, head: Results | None, compared: Comparison | None) -> Check:
    if not head or not compared:
        return unproven("The exit code doesn't tell whether the new tests ran", mendable=False)
    if passed := [id for id in compared.added if head.statuses[id] is Status.PASSED]:
        return proven(f"{counted(passed, 'new')} ran and passed").but(tests=named(passed))
    return _not_run(subject, compared) or unproven("No test was added", mendable=False)


def prove_behaviour(ask: Ask, subject: Subject, head: Results | None, compared: Comparison | None) -> Proof:
    if subject.changes_only_words:  # whatever turned green, this change didn't do it
        return Proof(_only_words(), head.statuses if head else {})
    if not (result := ask(subject.without_change)):
        return Proof(PENDING)
    result = with_hang_as_failure(result, ask(Trial(subject.head)))
    if is_red(result) is None:
        check = _against(subject, "The tests could not be run without the change")
        return Proof(check.but(log=tail(result.detail), mendable=False), head.statuses if head else {})
    if not head:
        return Proof(_by_exit_code(subject, result))
    base = results_of(ask(Trial.of_base(subject.base))) or Results()
    new = (*compared.added, *compared.renamed) if compared else tuple(head.statuses)
    seen = statuses_without(result, new, head.unloaded) if subject.changes_tests else {}
    passed_before = dict.fromkeys(base.having(Status.PASSED), Status.PASSED)
    proof = Proof(PENDING, head.statuses, passed_before | seen)
    if mended := _mended(base, head, seen, subject):
        # A flaky test would prove any change, so both of its results must repeat.
        second = ask(replace(Trial.of_base(subject.base), again=True))
        repeated = ask(Trial(subject.head, again=True))
        if not second or not repeated:
            return proof
        again, green = statuses_without(second, mended, head.unloaded), results_of(repeated) or Results()
        steady = (id for id in mended if id in again and green.statuses.get(id) is Status.PASSED)
        proof = replace(proof, without={**proof.without, **{id: again[id] for id in steady}})
    return replace(proof, check=_verdict_on(proof, subject, base, compared))


def statuses_without(result: JobResult, new: Sequence[str], unloaded: Sequence[str]) -> dict[str, Status]:
    """A new test that doesn't import or compile without the change has failed there."""
    results = results_of(result) or Results()
    broke = bool(set(results.unloaded) - set(unloaded) or results.problem or not results.statuses)
    absent = dict.fromkeys(new, Status.FAILED) if broke and is_red(result) else {}
    return absent | dict(results.statuses)


def _only_words() -> Check:
    return unproven("Only comments, layout or prose changed, which no test can judge", mendable=False)


def _mended(base: Results, head: Results, seen: Mapping[str, Status], subject: Subject) -> list[str]:
    loads_now = set(base.unloaded) - set(head.unloaded) and not subject.changes_tests
    return [
        id
        for id in head.having(Status.PASSED)
        if id not in seen
        and (base.statuses.get(id) is Status.FAILED or (loads_now and id not in base.statuses))
    ]


def _verdict_on(proof: Proof, subject: Subject, base: Results, compared: Comparison | None) -> Check:
    if proof.tests:
        return proven_by(proof)
    words = set(re.findall(r"\b[Tt]est(?:_|[A-Z])\w+", f"{subject.spec.title}\n{subject.spec.text}"))
    red = (id for id in base.having(Status.FAILED) if proof.with_change.get(id) is not Status.PASSED)
    if asked := [id for id in red if bare_name(id) in words]:
        return unproven("A test that the task names still doesn't pass").but(tests=named(asked), advice=False)
    if edited := _red_edited_away(proof, subject, base):
        return edited
    if compared and (idle := [id for id in compared.added if proof.without.get(id) is Status.PASSED]):
        return _against(subject, "The new tests also pass without the change").but(tests=named(idle))
    if compared and (doubt := _not_run(subject, compared)):
        return doubt
    return unproven("No test fails without the change")


def _red_edited_away(proof: Proof, subject: Subject, base: Results) -> Check | None:
    """A red test that went, or now passes on the old code, may be the one that showed the fault."""
    tests = [
        id
        for id in base.having(Status.FAILED)
        if proof.without.get(id) is Status.PASSED or proof.with_change.get(id) in (None, Status.SKIPPED)
    ]
    if not tests or not subject.changes_tests:
        return None
    spec = subject.spec
    is_about_them = hints_at_tests(spec.title) and not tells_of_fault(spec.title, spec.text)
    is_asked = is_about_them or may_take_tests(spec, subject.diff)
    summary = f"{counted(tests)} failed on the base, and the change edited that failure away"
    return unproven(summary).but(tests=named(tests), advice=is_asked)


def _by_exit_code(subject: Subject, without: JobResult) -> Check:
    if is_red(without):
        summary = f"The {'new' if subject.changes_tests else 'existing'} tests fail without the change"
        return proven(summary).but(paths=subject.change.tests, log=tail(without.steps[-1].log))
    new_file = any(file.status == "added" and has_test_name(file.path) for file in subject.diff.files)
    if subject.adds_tests or new_file:
        return _against(subject, "The tests also pass without the change").but(paths=subject.change.tests)
    return unproven("No test fails without the change")


def _not_run(subject: Subject, compared: Comparison) -> Check | None:
    if not subject.adds_tests:
        return None
    if compared.added:
        return unproven("The new tests were skipped").but(tests=named(compared.added), advice=False)
    if compared.renamed:
        return None
    tests = subject.change.tests
    runs_apart = subject.kind is not Kind.BEHAVIOUR and all(map(_RUN_APART.search, tests))
    return unproven("The new tests never ran").but(
        paths=tests, advice=runs_apart or subject.kind is Kind.UNCLEAR
    )


def _against(subject: Subject, summary: str) -> Check:
    """Evidence speaks against the work only if it is known what the task was for."""
    return unproven(summary).but(advice=subject.kind is Kind.UNCLEAR)
