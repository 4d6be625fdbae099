"""Budgets and usage limits hold every agent's job, a review too."""

import pytest

from tests.core.lifecycle.stories import (
    DAY,
    A,
    B,
    C,
    answers,
    attempts,
    built,
    is_ready,
    listed,
    open_jobs,
    passed,
    persons_pull,
    reply_to,
    start,
    work_until,
)
from tests.simulation.world import World

REVIEWED = {
    "a lone task": f"{A}\nReview: yes",
    "a lane": listed("a\nReview: yes", "d\nDepends on: 1"),
}
reviewed = pytest.mark.parametrize("body", REVIEWED.values(), ids=REVIEWED)


def spent_day():
    world = World("budget: {day: 1}")
    passed(world, 9, C, "costly")
    return world


def paused():
    world = World()
    start(world, 9, C, "usage_limit")
    return world


@reviewed
@pytest.mark.parametrize("relief", ["midnight", "a larger budget"])
def test_a_review_waits_when_the_days_budget_is_spent(body, relief):
    world = World("budget: {day: 1, task: 10}")
    start(world, 1, body, "costly")
    assert world.orders(1, "review") == [] and "$6.00 of today's $1.00 is spent" in world.headline(1)
    world.wait(DAY) if relief == "midnight" else world.configure("budget: {day: 50}")
    world.settle()
    assert is_ready(world, 1) and len(world.orders(1, "review")) == 1


@pytest.mark.parametrize(("hold", "why"), [(spent_day, "is spent"), (paused, "usage limit")])
@pytest.mark.parametrize("body", ["Mode: review-only", "Make it better.", listed("d", "e"), A])
def test_no_kind_of_task_starts_an_agent_past_a_budget_or_a_pause(hold, why, body):
    world = hold()
    world.open_issue(1, "Change", body)
    assert not open_jobs(world, 1) and why in world.headline(1)
    world.settle()
    assert "**PASS" in world.headline(1)


@pytest.mark.parametrize("hold", [spent_day, paused])
def test_a_command_that_needs_an_agent_gets_a_reply_past_a_budget_or_a_pause(hold):
    world = hold()
    pull = persons_pull(world, "theirs", "src/a.py")
    assert "can't review this now" in reply_to(world, pull, "/crew review") and not open_jobs(world, pull)
    world.open_issue(1, "Change", "Make it better.", label=False)
    assert reply_to(world, 1, "/crew plan") and not open_jobs(world, 1)


@reviewed
def test_a_review_waits_for_the_end_of_a_pause(body):
    world = World()
    world.open_issue(1, "Change", body)
    world.take_job(1)
    start(world, 2, B, "usage_limit")
    world.finish(1)
    world.wait(15)  # progress is reported at intervals
    assert world.orders(1, "review") == [] and "usage limit" in world.headline(1)
    world.settle()
    assert is_ready(world, 1) and len(world.orders(1, "review")) == 1


@reviewed
def test_a_reviewer_that_meets_a_usage_limit_is_sent_again_after_the_pause(body):
    world = World()
    world.open_issue(1, "Change", body)
    work_until(world, 1, "review")
    world.work(1, "usage_limit")
    world.wait(15)  # progress is reported at intervals
    assert "usage limit" in world.headline(1) and not open_jobs(world, 1)
    world.settle()
    assert is_ready(world, 1) and len(world.orders(1, "review")) == 2 and set(attempts(world, 1)) == {1}


def test_a_task_that_has_spent_its_budget_is_blocked_until_a_person_asks_again():
    world = World()
    world.open_issue(1, "Change", A)
    answers(world, 1, {"src/a.py": "BROKEN"}, cost_usd=6)
    world.finish(1)
    assert "spent its `budget.task`" in world.headline(1) and len(built(world, 1)) == 1
    world.label(1)
    world.finish(1)
    assert is_ready(world, 1)
