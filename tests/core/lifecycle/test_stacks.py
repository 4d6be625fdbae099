"""Pull requests that build on one another, merged and closed in every order."""

from itertools import count

import pytest

from tests.core.lifecycle.stories import (
    METHODS,
    A,
    B,
    C,
    branches,
    built,
    changed,
    finish_all,
    is_open,
    is_ready,
    listed,
    on_main,
    open_jobs,
    open_pulls,
    passed,
    reply_to,
    stack,
    start,
    words,
)
from tests.simulation.world import World


@pytest.mark.parametrize("delete_branch", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_stack_of_three_is_merged_from_the_bottom_and_each_shows_only_its_own_change(method, delete_branch):
    world = World()
    pulls = stack(world, 3)
    assert "Merging it unblocks #2" in world.report(1)
    for issue, pull in enumerate(pulls, 1):
        assert is_ready(world, issue, "main") and changed(world, pull) == [f"src/{issue}.py"]
        world.merge(issue, method, delete_branch=delete_branch)
        finish_all(world)
        assert "Done" in world.headline(issue) and len(built(world, issue)) == 1
    assert on_main(world, 1, 2, 3) and branches(world) == []


@pytest.mark.parametrize("closed", [1, 2])
def test_the_work_of_a_closed_pull_request_leaves_those_above_it(closed):
    world = World()
    pulls = stack(world, 3)
    world.close_pull(closed)
    finish_all(world)
    assert is_ready(world, 3, pulls[2 - closed].branch) and changed(world, pulls[2]) == ["src/3.py"]
    assert world.read(pulls[2].branch, f"src/{closed}.py") is None


def test_a_change_below_reaches_the_top_with_no_agent_there():
    world = World()
    pulls = stack(world, 3)
    world.say(1, "/crew fix Once more", on_pull=True)
    finish_all(world)
    assert words(world, pulls[2].branch, "src/1.py") == ["work", "work"] and len(built(world, 3)) == 1
    assert is_ready(world, 3, pulls[1].branch) and changed(world, pulls[2]) == ["src/3.py"]


def test_a_dependency_is_stacked_on_and_a_stack_has_a_limit():
    world = World("stack: 1")
    below = passed(world, 1)
    assert passed(world, 2, f"{B}\nDepends on: #1").target == below.branch
    assert start(world, 3, B) is None and "Waiting for #2" in world.headline(3)


def test_nothing_is_stacked_on_a_head_that_lacks_the_bases_change_to_its_paths():
    world = World()
    passed(world, 1)
    world.push_to_main("src/b.py")
    assert start(world, 2, "Scope: src/a.py, src/b.py") is None and "Waiting for #1" in world.headline(2)


@pytest.mark.parametrize("first", [1, 2])
def test_the_two_ends_of_a_stack_take_turns_on_their_path(first):
    world, second = World(), 3 - first
    stack(world)
    for issue in (first, second):
        world.say(issue, "/crew fix Once more", on_pull=True)
    assert open_jobs(world, first) == [("build", world.run(first).root.key)] and not open_jobs(world, second)
    assert f"Waiting for #{first}" in world.headline(second)
    finish_all(world)
    assert all(is_ready(world, issue) and len(built(world, issue)) == 2 for issue in (1, 2))


def test_a_round_below_waits_for_the_first_build_above():
    world = World()
    passed(world, 1)
    world.open_issue(2, "More", A)
    world.take_job(2)
    world.say(1, "/crew fix Once more", on_pull=True)
    assert not open_jobs(world, 1)
    finish_all(world)
    assert is_ready(world, 1) and is_ready(world, 2, world.pull(1).branch)


@pytest.mark.parametrize("upper", METHODS)
@pytest.mark.parametrize("lower", METHODS)
def test_work_merged_into_a_branch_that_was_merged_already_gets_a_new_pull_request(lower, upper):
    world = World()
    _, old = stack(world)
    world.miss_webhooks(1)
    world.merge(1, lower)
    world.merge(2, upper)
    finish_all(world)
    assert world.pull(2).number != old.number and is_ready(world, 2, "main") and is_open(world, 2)
    assert changed(world, world.pull(2)) == ["src/2.py"] and len(built(world, 2)) == 1
    world.merge(2)
    assert "Done" in world.headline(2) and on_main(world, 1, 2) and not is_open(world, 2)


@pytest.mark.parametrize(
    ("order", "delete_branch"),
    [
        *((order, False) for order in ("123", "132", "213", "231", "312", "321", "12", "23", "13")),
        ("123", True),
        ("312", True),
    ],
)
@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_stack_of_three_that_is_merged_unheard_in_any_order_loses_nothing(order, method, delete_branch):
    world = World()
    stack(world, 3)
    world.miss_webhooks(len(order) - 1)
    for issue in order:
        world.merge(int(issue), method, delete_branch=delete_branch)
    for _ in range(3):
        finish_all(world)
        if issue := next((n for n in (1, 2, 3) if is_ready(world, n, "main")), None):
            world.merge(issue)
    world.settle()
    assert on_main(world, 1, 2, 3) and open_pulls(world) == []
    for issue in (1, 2, 3):
        assert "Done" in world.headline(issue) and not is_open(world, issue) and len(built(world, issue)) == 1


def test_the_stranded_work_of_lanes_gets_a_new_pull_request_too():
    world = World()
    below = passed(world, 1)
    assert passed(world, 2, "Depends on: #1\n\n" + listed("d", "e")).target == below.branch
    world.miss_webhooks(1)
    world.merge(1)
    world.merge(2)
    finish_all(world)
    assert is_ready(world, 2, "main") and changed(world, world.pull(2)) == ["src/d.py", "src/e.py"]
    assert "Closes #2" in world.pull(2).body and len(built(world, 2)) == 2


@pytest.mark.parametrize("lower", METHODS)
@pytest.mark.parametrize("upper", METHODS)
def test_a_pull_request_that_took_in_the_one_above_closes_both_issues(upper, lower):
    world = World()
    stack(world)
    world.merge(2, upper)
    finish_all(world)
    assert "Merged into the PR for #1" in world.headline(2) and is_open(world, 2)
    assert is_ready(world, 1) and "Closes #1, closes #2" in world.pull(1).body
    assert "Comment there" in reply_to(world, 2, "/crew retry")

    world.merge(1, lower)
    assert all("Done" in world.headline(n) and not is_open(world, n) for n in (1, 2)) and on_main(world, 1, 2)


@pytest.mark.parametrize("method", ["merge", "squash"])
@pytest.mark.parametrize(
    "order", [(2, 1), pytest.param((1, 2), marks=pytest.mark.slow)], ids=["from the top", "from the bottom"]
)
def test_a_merge_at_any_point_of_a_pass_costs_no_build_and_closes_its_issue(order, method):
    for calls in count():
        world = World()
        stack(world)
        world.race(calls)
        world.merge(order[0], method)
        world.wait(0)
        if not world.pull(order[0]).merged:
            assert calls > 5, "the pass had calls to get between"
            return
        world.wait(0)
        finish_all(world)
        world.merge(order[1], method)
        for issue in order:
            assert "Done" in world.headline(issue) and not is_open(world, issue), calls
            assert len(built(world, issue)) == 1, calls


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_merge_that_github_shows_on_the_branch_first_costs_no_build_and_closes_its_issue(method):
    world = World()
    _, above = stack(world)
    world.miss_webhooks(1)
    world.merge(2, method)
    merged, world.github.pulls[above.number] = world.pull(2), above
    world.wait(0)
    finish_all(world)
    world.github.pulls[above.number] = merged
    world.wait(0)
    assert "Closes #1, closes #2" in world.pull(1).body and len(built(world, 2)) == 1


def test_an_issue_whose_pull_request_went_below_in_the_middle_of_a_round_is_said_to_stay_open():
    world = World()
    stack(world)
    world.say(2, "/crew fix Once more", on_pull=True)
    world.merge(2)
    finish_all(world)
    world.merge(1)
    assert is_open(world, 2) and "the issue stays open" in world.headline(2)
    assert "Done" not in world.headline(2) and on_main(world, 1, 2)


@pytest.mark.parametrize("method", METHODS)
def test_a_stack_of_three_that_is_merged_from_the_top_closes_all_three(method):
    world = World()
    stack(world, 3)
    for issue in (3, 2):
        world.merge(issue, method)
        finish_all(world)
    assert all(f"loses #{issue}" in world.pull(1).body for issue in (1, 2, 3))
    world.merge(1, method)
    assert all("Done" in world.headline(n) and not is_open(world, n) for n in (1, 2, 3))


@pytest.mark.parametrize("height", [2, 3])
def test_closing_the_pull_request_that_took_in_others_ends_them_too(height):
    world = World()
    stack(world, height)
    for issue in range(height, 1, -1):
        world.merge(issue)
        finish_all(world)
    world.close_pull(1)
    for issue in range(1, height + 1):
        assert (
            "Ended" in (line := world.headline(issue)) and "closed unmerged" in line and is_open(world, issue)
        )
        assert ("merged into" in line) == (issue > 1)
    world.label(2)
    world.finish(2)
    assert is_ready(world, 2, "main") and changed(world, world.pull(2)) == ["src/2.py"]


def test_work_that_is_reset_off_the_lower_pull_request_is_offered_again():
    world = World()
    stack(world)
    world.merge(2)
    finish_all(world)
    world.reset_branch(1)
    finish_all(world)
    assert "#2" not in world.pull(1).body.partition("**Checks")[0].partition("**Merge")[0]
    assert is_ready(world, 2) and changed(world, world.pull(2)) == ["src/2.py"]


def test_a_dependant_of_work_that_was_merged_below_waits_for_the_base_or_builds_on_that_work():
    world = World()
    stack(world)
    world.merge(2)
    finish_all(world)
    start(world, 3, f"{C}\nDepends on: #2")
    world.merge(1)
    finish_all(world)
    assert is_ready(world, 3, "main") and "src/2.py" in world.git.files(world.orders(3)[0].commit)


def test_a_commit_that_main_dropped_does_not_come_back_from_under_a_merged_pull_request():
    world = World()
    for issue in (1, 2, 3):
        passed(world, issue)
    world.merge(1)
    dropped = world.github.branches["main"]
    world.drop_from_main()
    world.merge(2)
    world.settle()
    assert is_ready(world, 3, "main") and not world.git.contains(world.pull(3).head, dropped)
