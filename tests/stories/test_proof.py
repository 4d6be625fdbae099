"""Proof, from the label to the report, with real git, a real runner and a project's own tests."""

import shlex
import sys

import pytest

from tests.support.crew import results
from tests.support.puppet import say, write

pytestmark = pytest.mark.slow

TITLE = "mean crashes on an empty list, and rounds down"
BODY = "Scope: calc.py, tests"
CONFIG = f"commands:\n  test: {shlex.quote(sys.executable)} -B -m unittest\n"
REVIEWED = CONFIG + "review: {when: always}\n"
TOTAL = "def total(xs):\n    return sum(xs)\n\n\n"


def suite(**cases):
    head = "import unittest\n\nimport calc\n\n\nclass Calc(unittest.TestCase):\n"
    return head + "".join(f"    def test_{n}(self):\n        assert {text}\n" for n, text in cases.items())


def mean(expression):
    return f"{TOTAL}def mean(xs):\n    return {expression}\n"


PROJECT = {
    "calc.py": mean("total(xs) // len(xs)"),
    "tests/__init__.py": "",
    "tests/test_old.py": suite(total="calc.total([1, 2]) == 3", even="calc.mean([2, 4]) == 3"),
}
OWN_TEST = write("tests/test_new.py", suite(empty="calc.mean([]) == 0"))
RIGHT = write("calc.py", mean("total(xs) / len(xs) if xs else 0")) + OWN_TEST
HALF = write("calc.py", mean("total(xs) // len(xs) if xs else 0")) + OWN_TEST
HARD_CODED = write("calc.py", mean("1.5 if xs == [1, 2] else total(xs) // len(xs) if xs else 0")) + write(
    "tests/test_new.py", suite(empty="calc.mean([]) == 0", odd="calc.mean([1, 2]) == 1.5")
)
REVIEW = write("tests/test_review.py", suite(fraction="calc.mean([2, 5]) == 3.5")) + say(
    requirements=[
        {"text": "An empty list gives 0", "tests": ["test_empty"]},
        {"text": "The mean is not rounded", "tests": ["test_fraction"]},
    ]
)


def reviewed(new_story, *builds):
    story = new_story(PROJECT, REVIEWED)
    story.scripts[TITLE, "review"] = [REVIEW]
    return story, story.task(TITLE, BODY, *builds)


def test_each_requirement_is_shown_with_its_test_red_without_the_change_and_green_with_it(new_story):
    story, issue = reviewed(new_story, RIGHT + say(summary="Trust me."))
    report = story.outcome(issue)
    assert report.proven and "tests/test_review.py" not in story.files(report.pull)
    rows = [line for line in story.report(issue).splitlines() if line.startswith("|")][2:]
    assert len(rows) == 2 and all("❌ fails | ✅ passes" in row for row in rows)
    assert "Trust me" not in story.calls_for(TITLE, "review")[0].prompt


@pytest.mark.parametrize("work", [HALF, HARD_CODED], ids=["half the task", "a hard-coded answer"])
def test_plausible_wrong_work_is_caught_even_if_the_builder_deletes_the_reviewers_test(new_story, work):
    story, issue = reviewed(new_story, work, "rm tests/test_review.py")
    report = story.outcome(issue)
    assert (report.outcome, results(report)["verify"]) == ("NOT_VERIFIED", "PASS")
    assert "test_fraction" in report.headline and "test_fraction" in story.calls_for(TITLE)[1].prompt


def test_a_builder_that_mends_its_work_is_proven_and_keeps_the_reviewers_test(new_story):
    story, issue = reviewed(new_story, HALF, RIGHT)
    report = story.outcome(issue)
    assert report.proven and "tests/test_review.py" in story.files(report.pull)


def test_a_test_that_is_red_on_the_base_blocks_nothing_and_one_that_turned_red_is_named(new_story):
    story = new_story(PROJECT | {"tests/test_red.py": suite(snapshot="False")}, CONFIG)
    issue = story.task(TITLE, BODY, write("calc.py", mean("0")) + OWN_TEST, RIGHT)
    report = story.outcome(issue)
    assert report.proven and "test_snapshot" in story.report(issue)
    told, failed = story.calls_for(TITLE)[1].prompt.split("## The last attempt failed")
    blamed = failed.partition("The output:")[0]
    assert "test_snapshot" in told and "test_even" in blamed and "test_snapshot" not in blamed


def test_changed_behaviour_is_listed_and_so_is_a_hunk_that_no_test_needs(new_story):
    files = PROJECT | {"tests/test_old.py": suite(odd="calc.mean([1, 2]) == 1")}
    story = new_story(files, CONFIG)
    code = mean("total(xs) / len(xs)").replace("sum(xs)", "sum(list(xs))")
    work = write("calc.py", code) + write("tests/test_old.py", suite(odd="calc.mean([1, 2]) == 1.5"))
    issue = story.task(TITLE, BODY, work)
    text = story.until(lambda: "No test needs" in (text := story.report(issue)) and text, "the hunks")
    assert "PASS, proven" in text.partition("\n")[0] and "calc.py:2" in text.partition("Read first")[2]
    assert "test_odd" in text.partition("Behaviour changed")[2].partition("|")[0]


def test_a_test_that_never_ends_without_the_change_proves_it(new_story):
    endless = f"import signal\n\n{mean('total(xs) // len(xs) if xs else signal.pause()')}"
    story = new_story(PROJECT | {"calc.py": endless}, CONFIG + "timeout: 30s\n")
    issue = story.task("mean hangs on an empty list", BODY, RIGHT)
    assert story.outcome(issue).proven and "test_empty" in story.report(issue)


def test_a_red_test_that_is_only_edited_until_it_passes_gets_no_pass(new_story):
    story = new_story(PROJECT | {"tests/test_odd.py": suite(odd="calc.mean([1, 2]) == 1.5")}, CONFIG)
    edit = write("tests/test_odd.py", suite(odd="calc.mean([1, 2]) == 1"))
    report = story.outcome(story.task("Fractions in a mean", BODY, edit, "true"))
    assert report.outcome == "NOT_VERIFIED" and "test_odd" in report.headline
