"""One issue with many tasks."""

import pytest

from tests.core.lifecycle.stories import (
    METHODS,
    A,
    B,
    C,
    answers,
    attempts,
    branches,
    built,
    changed,
    finish_lanes,
    is_open,
    is_ready,
    listed,
    on_main,
    open_jobs,
    open_pulls,
    passed,
    start,
    words,
    work_until,
)
from tests.simulation.world import World


def test_a_lane_starts_once_its_dependencies_are_in_and_hears_what_they_did():
    world = World()
    world.open_issue(1, "Many", listed("d", "e\nDepends on: 1", "f\nDepends on: 1", "g\nDepends on: 2, 3"))
    assert open_jobs(world, 1) == [("build", "1")]
    answers(world, 1, {"src/d.py": "work"}, summary="The table is called notes.")
    work_until(world, 1, "build")
    assert open_jobs(world, 1) == [("build", "2"), ("build", "3")]
    world.finish(1)

    assert is_ready(world, 1) and built(world, 1) == [*"defg"] and len(world.github.pulls) == 1
    assert "called notes" in world.orders(1)[1].prompt
    assert {"src/e.py", "src/f.py"} <= set(world.git.files(world.orders(1)[3].commit))
    assert "Closes #1" in world.pull(1).body and "`src/d.py`: other tasks build on it" in world.pull(1).body


@pytest.mark.parametrize("method", METHODS)
def test_a_merge_ends_the_run_and_leaves_no_branch(method):
    world = World()
    passed(world, 1, listed("d", "e"))
    world.merge(1, method)
    assert "Done" in world.headline(1) and on_main(world, "d", "e") and branches(world) == []


def test_ten_tasks_add_to_one_changelog_with_no_agent_to_merge():
    world = World()
    pull = passed(world, 1, listed(*(f"m{n}" for n in range(10))), *["changelog"] * 10)
    assert words(world, pull.branch, "CHANGELOG.md") == ["#", *["news"] * 10] and len(built(world, 1)) == 10


def test_lanes_green_apart_and_red_together_are_caught_and_the_branch_is_never_red():
    world = World()
    world.open_issue(1, "Many", listed("d", "e"))
    for _ in range(2):
        world.work(1, "port")
    work_until(world, 1, "build")
    answers(world, 1, {"src/e.py": "work"}, "2", afresh=True)
    world.finish(1)
    assert is_ready(world, 1)
    assert attempts(world, 1) == [1, 2] and "Green alone, but red" in world.orders(1)[2].prompt
    assert "$ test" in world.orders(1)[2].prompt
    history = world.git.ancestors[world.pull(1).head]
    assert all(sum(x.startswith("PORT") for x in world.git.lines(commit)) <= 1 for commit in history)


def test_two_small_coupled_tasks_run_one_after_another_and_claim_no_speed_up():
    world = World()
    world.open_issue(1, "Many", listed(f"one\n{A}", f"two\n{A}", parallel=False))
    assert open_jobs(world, 1) == [("build", "1")]
    world.finish(1)
    report = world.run(1).report
    assert is_ready(world, 1) and words(world, report.branch, "src/a.py") == ["a", "work", "work"]
    assert report.reason and not report.parallel and "add up" not in world.report(1)


def test_a_failed_lane_stops_only_its_dependants_and_a_retry_goes_on_from_there():
    world = World()
    world.open_issue(1, "Many", listed("d", "e\nDepends on: 1", "f"))
    finish_lanes(world, 1, d="broken")
    lane, final = world.pull(1, "1"), world.pull(1)
    assert "FAIL: task 1 failed; 1 of 3 tasks in" in world.headline(1)
    assert (lane.draft, final.draft, lane.target) == (True, True, final.branch)
    assert "Closes" not in final.body + lane.body and "`/crew retry 1`" in final.body
    assert "Needs task 1" in world.report(1) and "FAILED BROKEN" in world.report(1)
    assert "e" not in built(world, 1)

    world.say(1, "/crew retry 1")
    world.finish(1)
    assert is_ready(world, 1) and built(world, 1).count("f") == 1 and world.pull(1, "1").merged
    assert "Closes #1" in world.pull(1).body


def test_a_partial_pull_request_leaves_its_issue_open_and_the_label_runs_the_rest():
    world = World()
    world.open_issue(1, "Many", listed("d", "e"))
    finish_lanes(world, 1, d="broken")
    world.merge(1)
    assert is_open(world, 1)
    world.label(1)
    world.finish(1)
    assert is_ready(world, 1) and changed(world, world.pull(1)) == ["src/d.py"]
    assert built(world, 1).count("e") == 1


def test_with_lane_prs_each_lane_has_a_pull_request():
    world = World("lane_prs: true")
    final = passed(world, 1, listed("d", "e\nDepends on: 1", "f\nDepends on: 2"))
    assert all(world.pull(1, task).merged for task in "123") and open_pulls(world) == [final.number]


@pytest.mark.parametrize("lane_prs", ["false", "true"])
def test_a_need_calls_back_an_owner_that_has_finished_at_no_cost_in_attempts(lane_prs):
    world = World(f"lane_prs: {lane_prs}")
    pull = passed(world, 1, listed("api\nContract: yes", "page"), "good", "needs")
    assert built(world, 1) == ["api", "page", "api", "page"] and attempts(world, 1) == [1, 1]
    assert words(world, pull.branch, "src/api.py") == ["work", "work"]
    assert "Frozen" in world.orders(1)[1].prompt


@pytest.mark.parametrize("lane_prs", ["false", "true"])
def test_a_contract_is_frozen_for_all_but_its_owner(lane_prs):
    world = World(f"lane_prs: {lane_prs}")
    world.open_issue(1, "Many", listed("api\nContract: yes", "meddling\nScope: src/api.py, src/c.py"))
    world.work(1)
    for _ in range(2):
        work_until(world, 1, "build")
        answers(world, 1, {"src/api.py": "mine"})
    world.finish(1)
    assert "FAIL: task 2 failed" in world.headline(1) and "frozen" in world.report(1)
    assert attempts(world, 1) == [1, 2] and words(world, world.pull(1).branch, "src/api.py") == ["work"]


def test_work_that_a_lane_synced_is_not_counted_as_its_own():
    world = World()
    world.open_issue(1, "Many", listed("d", "e"))
    world.take_job(1, "2")
    while open_jobs(world, 1)[0] != ("build", "2") or open_jobs(world, 1)[1:]:
        world.work(1, task=next(task for kind, task in open_jobs(world, 1) if task != "2"))
    world.finish(1, "syncs")
    assert is_ready(world, 1) and world.run(1).report.tasks[1].files == ("src/e.py",)


@pytest.mark.parametrize("lane_prs", ["false", "true"])
@pytest.mark.parametrize("again", ["/crew retry", "/crew go", "label"])
def test_a_task_that_is_reset_off_the_branch_is_missed_and_built_again(lane_prs, again):
    world = World(f"lane_prs: {lane_prs}")
    passed(world, 1, listed("d", "e\nDepends on: 1"))
    world.reset_branch(1)
    world.finish(1)
    assert "Blocked: its work was taken off its branch" in world.headline(1)
    assert "Closes" not in world.pull(1).body and world.pull(1).draft

    world.label(1) if again == "label" else world.say(1, again)
    world.finish(1)
    assert is_ready(world, 1) and changed(world, world.pull(1)) == ["src/d.py", "src/e.py"]
    assert built(world, 1) == [*"dee"]


@pytest.mark.parametrize("damage", ["reset_branch", "delete_branch"])
def test_a_task_that_is_lost_while_others_are_built_is_never_left_out(damage):
    world = World()
    world.open_issue(1, "Many", listed("d", "e\nDepends on: 1", "f\nDepends on: 2"))
    while ("build", "3") not in open_jobs(world, 1):
        world.work(1)
    getattr(world, damage)(1)
    world.finish(1)
    world.say(1, "/crew retry")
    world.finish(1)
    assert is_ready(world, 1) and changed(world, world.pull(1)) == ["src/d.py", "src/e.py", "src/f.py"]


def test_sub_issues_are_tasks_and_the_pull_request_closes_them():
    world = World()
    world.open_issue(2, "Add a", f"{A}\nDepends on: #3", label=False)
    world.open_issue(3, "Add b", B, label=False)
    world.open_issue(4, "Add old", C, label=False)
    world.close_issue(4)
    start(world, 1, "", children=(2, 3, 4))
    world.merge(1)
    assert built(world, 1) == ["b", "a"] and not any(is_open(world, n) for n in (1, 2, 3))
