import pytest

from bot.core.backlog.spec import Backlog
from bot.core.config import Config
from bot.core.planning.explain import Wait
from bot.core.planning.plan import Conflict, History, make_plan
from tests.core.planning.backlogs import plan_of, task

THREE = (task(1, "a.py"), task(2, "b.py"), task(3, "c.py"))


def test_a_task_starts_as_soon_as_it_can_and_says_why_not_sooner():
    plan = plan_of(
        task(1, "a.py x.py", minutes=10),
        task(2, "b.py", minutes=30),
        task(3, "a.py c.py x.py", minutes=5),
        task(4, "d.py", after="2", minutes=5),
    )
    assert [(each.wave, each.start_minutes) for each in plan.tasks] == [(1, 0), (1, 0), (2, 10), (2, 30)]
    assert plan.conflicts == (Conflict(tasks=("1", "3"), paths=("a.py", "x.py")),)
    assert plan.tasks[3].waits == (Wait(cause="dependency", on=("2",)),)
    assert (plan.parallel, plan.minutes, plan.serial_minutes) == (True, 35, 50)


def test_a_task_waits_for_a_slot():
    assert plan_of(*THREE, slots=2).tasks[2].waits == (Wait(cause="slot"),)


@pytest.mark.parametrize(
    ("tasks", "options", "reason"),
    [
        (THREE[:1], {}, "only one task"),
        (THREE[:2], {}, "Fewer than three"),
        (THREE, {"parallel": "never"}, "never"),
        (THREE, {"slots": 1}, "max_parallel"),
        ((task(1), task(2, after="1"), task(3, after="2")), {}, "one chain"),
        ((task(1, "src"), task(2, "src/*.py"), task(3, "src/a.py")), {}, "same paths"),
        ((task(1, "a", minutes=60), task(2, "b", minutes=1), task(3, "c", minutes=1)), {}, "would not cover"),
    ],
)
def test_a_declined_gate_claims_no_speed_up(tasks, options, reason):
    plan = plan_of(*tasks, **options)
    assert not plan.parallel and reason in plan.reason
    assert plan.minutes == plan.serial_minutes == sum(each.minutes for each in plan.tasks)
    assert [each.wave for each in plan.tasks] == list(range(1, len(tasks) + 1))


def test_two_tasks_engage_when_dependencies_are_written_or_it_is_forced():
    assert plan_of(*THREE[:2], task(3, "c.py", after="1 2")).minutes == 20
    assert plan_of(*THREE[:2], parallel="always").minutes == 10


def test_one_worker_keeps_the_written_order_within_a_priority():
    plan = plan_of(task(1, minutes=1), task(2, minutes=50), task(3, priority=1), parallel="never")
    assert [(each.rank, each.start_minutes) for each in plan.tasks] == [(1, 10), (2, 11), (0, 0)]


def test_mistakes_are_named_and_hold_only_their_dependants():
    plan = plan_of(
        task(1, after="2"),
        task(2, after="1"),
        task(3, after="1"),
        task(4, after="9"),
        task(5, "../secret"),
        task(6, problems=("Unreadable.",)),
        task(7, after="7"),
        task(8),
    )
    assert [each.id for each in plan.runnable] == ["8"]
    assert [each.held for each in plan.tasks] == [True] * 7 + [False]
    assert "depends on 9" in plan.tasks[3].problems[0] and "outside" in plan.tasks[4].problems[0]
    assert "1 → 2 → 1" in plan.mistakes[0] and "7 → 7" in plan.mistakes[2]
    assert (plan.tasks[2].problems, plan.tasks[2].waits) == ((), (Wait(cause="held", on=("1",)),))


def test_a_repeated_id_and_a_problem_of_the_whole_list_hold_tasks():
    assert "2 tasks have the id 1" in plan_of(task(1), task(1)).mistakes[0]
    plan = make_plan(Backlog(root=task(0, problems=("Unreadable.",)), listed=THREE), Config())
    assert (plan.runnable, plan.problems) == ((), ("Unreadable.",))


@pytest.mark.parametrize(
    ("why", "met"),
    [("done", True), ("skipped", True), ("in progress", False), ("awaiting a decision", False)],
)
def test_a_dependency_that_is_left_alone(why, met):
    plan = plan_of(task(1, skipped=why), task(2, after="1"))
    first, second = plan.tasks
    assert first.skipped and first.wave is None and not plan.mistakes
    assert (second.held, second.needs) == ((False, ()) if met else (True, ("1",)))


def test_a_contract_goes_first_and_its_paths_pass_to_its_owner():
    plan = plan_of(
        task("ui", "ui"),
        task("api", "api"),
        task("types", "types.py", after="setup", contract="api"),
        task("setup", "setup.py"),
        task("lint", "types.py"),
    )
    assert [each.needs for each in plan.tasks] == [("types",), ("types",), ("setup",), (), ("types",)]
    assert plan.conflicts == (Conflict(tasks=("api", "lint"), paths=("types.py",)),)


def test_estimates_come_from_the_field_then_history_then_defaults():
    tasks = (task(1, minutes=25), task(2))
    past, fresh = plan_of(*tasks, history=History(minutes=4, cost_usd=0.3, jobs=9)), plan_of(*tasks)
    assert [(each.minutes, each.minutes_source) for each in past.tasks] == [(25, "estimate"), (4, "history")]
    assert (past.cost_usd, past.cost_source) == (0.6, "history")
    assert (fresh.minutes, fresh.cost_usd, fresh.cost_source) == (35, 2, "default")


def test_a_chain_of_the_greatest_length():
    plan = plan_of(task(0), *(task(number, after=str(number - 1)) for number in range(1, 2000)))
    assert plan.tasks[-1].wave == 2000
