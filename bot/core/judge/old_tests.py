"""What became of the tests that were there: those that stopped running, and those that the change edited."""

from collections.abc import Mapping

from bot.core.judge.comparison import Comparison, bare_name, names_in
from bot.core.judge.logs import failing
from bot.core.judge.removals import may_skip_tests, may_take_tests
from bot.core.judge.subject import Subject
from bot.core.judge.task_words import asks_for_removal
from bot.core.judge.test_edits import weakened
from bot.core.judge.test_files import has_test_name
from bot.core.judge.tests import changed_machinery
from bot.core.judge.trials import counted, is_red, messages, named, results_of
from bot.core.judge.verdict import Check, Outcome
from bot.core.protocol import JobResult
from bot.core.results.model import Results, Status, place_of


def check_stopped(subject: Subject, compared: Comparison) -> Check | None:
    """A task that asks for something to go may take its tests along. They are then only listed."""
    if not (stopped := [*compared.skipped, *compared.missing]):
        return None
    summary = f"{counted(stopped)} passed on the base and no longer ran"
    check = Check(name="stopped", result=Outcome.NOT_VERIFIED, summary=summary, tests=named(stopped))
    cut = {path for file in subject.diff.files if file.removed for path in file.paths}
    names = {name for file in subject.diff.files for name in names_in(file.removed)}
    deleted = all(place_of(id) in cut or bare_name(id) in names for id in compared.missing)
    spec, diff = subject.spec, subject.diff
    if deleted and not compared.skipped and (asks_for_removal(spec.title) or may_take_tests(spec, diff)):
        return check.but(summary=f"{counted(stopped)} went with what the task removes", advice=True)
    if not compared.missing and may_skip_tests(spec, diff):
        return check.but(summary=f"{counted(stopped)} got the skip that the task asks for", advice=True)
    return check.but(mendable=True)


def check_behaviour(old_tests: JobResult, base: Results | None) -> Check | None:
    """The old tests that fail against the new code. Only a reviewer or a person can say if that was meant."""
    check = Check(name="behaviour", result=Outcome.NOT_VERIFIED, summary="", advice=True)
    if (red := is_red(old_tests)) is None:
        return check.but(summary="The tests could not be run as the base has them")
    results = results_of(old_tests)
    if not results or not base:
        return check.but(summary="The tests, as the base has them, fail on the new code") if red else None
    was_red = set(failing(base))
    if not (changed := [id for id in failing(results) if id not in was_red]):
        return None
    summary = f"Behaviour changed: {counted(changed)} of the base failed on the new code"
    return check.but(summary=summary, tests=named(changed), log=messages(results, changed))


def settle_edits(read: Check, subject: Subject, base: Mapping[str, Status]) -> Check | None:
    """What is left of a doubt that was read from the diff, once every old test is seen to run and pass."""
    places = {place_of(id) for id in base}
    by_file = any(map(has_test_name, places))
    doubts = {
        how: [
            p for p in paths if how == "lost assertions" or (by_file and has_test_name(p) and p not in places)
        ]
        for how, paths in weakened(subject.diff).items()
    }
    if not (left := {how: paths for how, paths in doubts.items() if paths}):
        # CI may run the tests in a way that crew's command does not, so this is still worth a look.
        machinery = tuple(changed_machinery(subject.diff, subject.commands))
        summary = "What runs the tests was changed, though the old tests all still ran and passed"
        return read.but(summary=summary, paths=machinery, advice=True) if machinery else None
    paths = tuple(sorted({path for paths in left.values() for path in paths}))
    return read.but(summary=f"Existing tests {' and '.join(left)}", paths=paths)
