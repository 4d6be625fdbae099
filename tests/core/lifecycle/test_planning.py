"""`/crew plan`, scouts, and dependencies on other issues."""

import pytest

from tests.core.lifecycle.stories import (
    A,
    B,
    answers,
    branches,
    builds_twice,
    built,
    is_ready,
    listed,
    open_jobs,
    passed,
    reply_to,
    start,
)
from tests.simulation.world import World

HALVES = [
    {"id": 1, "title": "Add a", "scope": ["src/a.py"], "acceptance": ["A is 2"]},
    {"id": 2, "title": "Add b", "scope": ["src/b.py"], "depends_on": [1]},
]


def scouted_plan(world, tasks):
    world.open_issue(1, "Raise them", "Everything is too low.", label=False)
    world.say(1, "/crew plan")
    answers(world, 1, tasks=tasks)
    return world.replies(1)[-1]


def test_a_scout_proposes_a_plan_and_the_label_runs_exactly_that():
    world = World()
    plan = scouted_plan(world, HALVES)
    assert "A scout proposed" in plan and "A is 2" in plan and branches(world) == []
    world.label(1)
    world.finish(1)
    assert is_ready(world, 1) and built(world, 1) == ["a", "b"] and "A is 2" in world.orders(1)[0].prompt
    assert len(world.orders(1, "scout")) == 1


@pytest.mark.parametrize(
    ("mistake", "cause"), [({"scope": ["../etc"]}, "outside the repository"), ({"depends_on": ["9"]}, "9")]
)
def test_a_scouts_plan_is_validated(mistake, cause):
    plan = scouted_plan(World(), [HALVES[0], HALVES[1] | mistake])
    assert "gave no plan" in plan and cause in plan.partition("<!--")[0]


def test_scouts_find_missing_scopes_in_parallel_and_an_inferred_scope_can_grow():
    world = World()
    world.open_issue(1, "Both", "## Tasks\n1. Add a\n2. Add b")
    assert open_jobs(world, 1) == [("scout", "1"), ("scout", "2")]
    answers(world, 1, task="1", scope=["src/a.py"])
    answers(world, 1, task="2", scope=["src/b.py"])
    answers(world, 1, {"src/a.py": "work", "docs/guide.md": "work"}, "1")
    world.finish(1)
    assert is_ready(world, 1) and "grew to take in `docs/guide.md`" in world.report(1)
    assert "- src/b.py" in world.orders(1)[1].prompt


def test_an_inferred_scope_cannot_grow_into_a_held_path():
    world = World()
    passed(world, 1, B)
    world.open_issue(2, "Raise A", "Change `src/a.py`.")
    builds_twice(world, 2, {"src/a.py": "work", "src/b.py": "work"})
    assert "FAIL" in world.headline(2) and "`/crew allow src/b.py`" in world.headline(2)


def test_an_unsure_scout_asks_and_holds_nothing():
    world = World()
    world.open_issue(1, "Raise it", "")
    answers(world, 1, question="A or B?")
    assert "has a question" in world.headline(1) and "A or B?" in world.report(1)
    passed(world, 2)
    world.say(1, "/crew answer B, please")
    world.finish(1)
    assert is_ready(world, 1) and "B, please" in world.orders(1, "scout")[1].prompt


def test_a_dependency_holds_until_it_is_delivered_and_one_not_planned_needs_a_person():
    world = World()
    for number in (1, 2):
        world.open_issue(number, "Other", "", label=False)
    start(world, 3, f"{A}\n**Blocked by:** #1, #2")
    assert "Waiting for #1 and 1 more" in world.headline(3)
    world.close_issue(1)
    world.close_issue(2, dropped=True)
    assert "#2, which was closed without being done" in world.headline(3)
    world.reopen_issue(2)
    world.close_issue(2)
    world.finish(3)
    assert is_ready(world, 3)


def test_a_cycle_through_githubs_own_links_is_named_and_nothing_runs():
    world = World()
    world.open_issue(1, "One", f"{A}\nDepends on: #2", label=False)
    world.open_issue(2, "Two", B, label=False, blocked_by=(1,))
    assert "(#1 → #2 → #1)" in reply_to(world, 1, "/crew plan")
    world.label(2)
    assert "(#2 → #1 → #2)" in world.headline(2) and not open_jobs(world, 2)


def test_a_dependency_that_is_not_an_issue_holds_the_task_and_is_shown():
    world = World()
    start(world, 1, f"{A}\nBlocked by: wait for the spring release")
    assert "could not read" in world.headline(1) and "wait for the spring release" in world.report(1)
    plan = reply_to(world, 1, "/crew plan")
    assert "can't plan" in plan and "wait for the spring release" in plan and world.agents.orders == []


def test_tasks_come_from_a_file_and_estimates_from_past_runs():
    world = World(files={"plan.md": "## Tasks\n- [x] T1 Old\n- [ ] T2 Raise A in `src/a.py`\n"})
    world.open_issue(1, "The plan", "Tasks: plan.md")
    answers(world, 1, {"src/a.py": "work"}, cost_usd=0.5)
    world.finish(1)
    assert is_ready(world, 1) and "Left alone: T1" in world.report(1)
    world.open_issue(2, "More", listed("d", "e"), label=False)
    assert "this repository" in reply_to(world, 2, "/crew plan")
