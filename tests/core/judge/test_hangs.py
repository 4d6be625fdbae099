"""How long tests may run without the change."""

import pytest

from bot.core.judge.hangs import hang_limit, with_hang_as_failure
from bot.core.judge.trials import is_red
from bot.core.protocol import Ending, JobResult, Step


def ran(seconds, exit_code=0):
    step = Step(name="test", command="test", exit_code=exit_code, seconds=seconds)
    return JobResult(ending=Ending.FINISHED, steps=(step,))


@pytest.mark.parametrize(
    ("build", "others", "limit"),
    [
        (ran(0.5), [], 60),
        (ran(10), [ran(1)], 300),
        (ran(1, exit_code=1), [ran(10)], 300),
        (ran(1), [ran(1800, exit_code=None)], 60),
        (ran(1800, exit_code=None), [ran(1)], None),
        (JobResult(ending=Ending.FINISHED), [ran(1)], None),
        (None, [ran(1)], None),
    ],
)
def test_the_limit_follows_the_slowest_run_that_ended_once_the_build_has_timed_its_tests(
    build, others, limit
):
    assert hang_limit(build, others) == limit


@pytest.mark.parametrize(("with_change", "red"), [(10, True), (29, True), (30, None)])
def test_a_run_that_is_stopped_at_the_limit_is_red_unless_the_change_is_nearly_as_slow(with_change, red):
    stopped = ran(hang_limit(ran(10), []), exit_code=None)
    assert is_red(with_hang_as_failure(stopped, ran(with_change))) is red
