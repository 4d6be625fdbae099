import pytest

from bot.core.judge.verify import check_verify
from bot.core.protocol import Commands, Ending, JobResult, Step

BOTH = Commands(lint="ruff check", test="pytest")
LINT = Step(name="lint", command="ruff check", exit_code=0)
TEST = Step(name="test", command="pytest", exit_code=0)


def finished(*steps):
    return JobResult(ending=Ending.FINISHED, steps=steps)


def test_a_pass_names_what_ran():
    check = check_verify(BOTH, finished(LINT, TEST))
    assert check.result == "PASS"
    assert check.summary == "lint (ruff check), test (pytest) passed in a clean checkout"


def test_a_red_step_fails_with_the_end_of_its_log():
    check = check_verify(BOTH, finished(LINT, TEST.but(exit_code=1, log="noise\n" * 999 + "1 failed\n")))
    assert (check.result, check.summary) == ("FAIL", "test (pytest) failed in a clean checkout")
    assert check.log.startswith("$ pytest\n") and check.log.endswith("1 failed") and len(check.log) < 500


@pytest.mark.parametrize(
    ("commands", "result", "pending", "absent"),
    [
        (BOTH, None, True, False),
        (Commands(), None, False, True),
        (Commands(test=""), None, False, True),
        (Commands(lint="ruff check"), finished(LINT), False, True),
        (BOTH, finished(LINT), False, False),
    ],
)
def test_without_a_test_run_nothing_is_verified(commands, result, pending, absent):
    check = check_verify(commands, result)
    assert (check.result, check.pending, check.absent) == ("NOT_VERIFIED", pending, absent)


@pytest.mark.parametrize("ending", [ending for ending in Ending if ending is not Ending.FINISHED])
def test_an_unfinished_run_blames_nobody(ending):
    check = check_verify(BOTH, JobResult(ending=ending, detail="cause", steps=(TEST.but(exit_code=None),)))
    assert (check.result, check.pending, check.absent) == ("NOT_VERIFIED", False, False)
    assert "cause" in check.log
