"""Tests that never end without the change, as the test for an endless loop doesn't."""

from collections.abc import Iterable

from bot.core.judge.trials import step_of_tests
from bot.core.protocol import JobResult

HANG_RATIO = 10
_MARGIN = 3  # the run with the change may be that much slower than those before it
LEAST_SECONDS = 60


def hang_limit(build: JobResult | None, others: Iterable[JobResult]) -> float | None:
    """The seconds after which waiting shows nothing more. None unless the build timed the new tests."""
    if not build or not _seconds(build):
        return None
    return max(LEAST_SECONDS, _MARGIN * HANG_RATIO * max(map(_seconds, (build, *others))))


def with_hang_as_failure(without: JobResult, with_change: JobResult | None) -> JobResult:
    """The run without the change, as a red one if it was stopped after far longer than the other took."""
    hung, ran = step_of_tests(without), step_of_tests(with_change) if with_change else None
    if not hung or not ran or hung.exit_code is not None or hung.seconds <= HANG_RATIO * ran.seconds:
        return without
    cut_short = hung.tests and hung.tests.but(problem="the run hit its time limit")
    return without.but(steps=(hung.but(exit_code=1, tests=cut_short),))


def _seconds(result: JobResult) -> float:
    step = step_of_tests(result)
    return step.seconds if step and step.exit_code is not None else 0
