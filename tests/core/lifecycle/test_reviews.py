"""The reviewer, and `/crew review`."""

import pytest

from bot.core.backlog.markdown import MAX_COMMENTS
from tests.core.lifecycle.stories import (
    A,
    answers,
    branches,
    is_ready,
    open_jobs,
    open_pulls,
    passed,
    persons_pull,
    reply_to,
    work_until,
)
from tests.simulation.world import World


@pytest.mark.parametrize(("ending", "outcome"), [("agent_failed", "Not verified"), ("rejects", "FAIL")])
def test_a_reviewer_can_stop_a_change_and_silence_is_not_consent(ending, outcome):
    world = World()
    world.open_issue(1, "Round refunds", A)
    while jobs := open_jobs(world, 1):
        world.work(1, ending if jobs[0][0] == "review" else "good")
    assert f"**{outcome}" in world.headline(1) and f"**review** {outcome}" in world.report(1)
    assert world.pull(1).draft


def test_a_reviewers_findings_and_tests_go_to_the_builder_and_the_fix_is_reviewed():
    world = World()
    world.open_issue(1, "Change", f"{A}\nReview: yes\nKind: refactor")
    work_until(world, 1, "review")
    answers(world, 1, {"tests/test_owner.py": "assert"}, verdict="FIX FIRST", findings=["Anyone can delete."])
    world.finish(1)
    fix = world.orders(1)[1]
    assert "Anyone can delete." in fix.prompt and "tests/test_owner.py" in world.git.files(fix.commit)
    assert is_ready(world, 1) and len(world.orders(1, "review")) == 2


def test_a_review_only_task_changes_nothing():
    world = World()
    world.open_issue(1, "Audit A", "Mode: review-only")
    answers(world, 1, {"src/new.py": "x"}, verdict="FIX FIRST", findings=["A is 1."])
    assert "FAIL: The reviewer says FIX FIRST" in world.headline(1) and "A is 1." in world.report(1)
    assert (branches(world), open_pulls(world), len(world.agents.orders)) == ([], [], 1)


@pytest.mark.parametrize("first", ["review", "verify"])
@pytest.mark.parametrize(("text", "outcome"), [("fine", "✅ **PASS"), ("BROKEN", "❌ **FAIL")])
def test_a_review_on_request_is_paid_for_once(first, text, outcome):
    world = World()
    pull = persons_pull(world, "theirs", "src/a.py", text)
    world.say(pull, "/crew review")
    assert "under way" in reply_to(world, pull, "/crew review")
    run = next(run for run in world.runs if run.issue == pull)
    world.agents.take(run, next(job for job in run.jobs.values() if job.kind == first))
    world.settle()
    assert len(world.orders(pull, "review")) == 1 and branches(world) == []
    assert world.replies(pull)[-1].startswith(outcome) and "The reviewer says SHIP" in world.replies(pull)[-1]


def test_a_review_of_crews_own_pull_request_is_paid_for_once_and_leaves_its_run_alone():
    world = World()
    pull = passed(world, 1)
    world.say(1, "/crew review", on_pull=True)
    world.settle()
    [verdict] = world.replies(pull.number)
    assert "SHIP" in verdict and len(world.orders(pull.number, "review")) == 1 and is_ready(world, 1)


def test_a_push_during_a_review_of_a_pull_request_pays_for_no_second_one():
    world = World()
    pull = passed(world, 1)
    world.say(1, "/crew review", on_pull=True)
    world.push(1, "src/a.py")
    world.settle()
    assert len(world.orders(pull.number, "review")) == 1 and pull.head[:7] in world.replies(pull.number)[-1]


UNREADABLE = "<!-- -->" * (MAX_COMMENTS + 1)


def test_a_review_of_a_pull_request_whose_text_is_unreadable_is_refused_with_the_cause():
    world = World()
    pull = persons_pull(world, "theirs", "src/a.py", "fine")
    world.github.change_pull(pull, body=UNREADABLE)
    assert "can't review this: The text is over" in reply_to(world, pull, "/crew review")


def test_a_request_for_changes_whose_text_is_unreadable_still_starts_a_round():
    world = World()
    passed(world, 1)
    world.request_changes(1, UNREADABLE)
    world.finish(1)
    assert "See the review threads. If there are none, ask." in world.orders(1)[1].prompt
