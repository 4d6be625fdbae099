"""The base moves or is rewritten, or a person changes crew's branch or the base of its PR."""

import pytest

from tests.core.lifecycle.stories import (
    SHAPES,
    A,
    B,
    C,
    attempts,
    built,
    changed,
    commit_text,
    finish_all,
    is_ready,
    listed,
    on_main,
    passed,
    reply_to,
    stack,
    start,
    words,
)
from tests.simulation.world import World

shapes = pytest.mark.parametrize("body", SHAPES.values(), ids=SHAPES)


def conflict(world, issue=1):
    world.push_to_main("src/a.py")
    world.finish(issue)


def test_a_moving_base_touches_only_the_pull_requests_that_conflict():
    world = World()
    logged, clashing, quiet = passed(world, 1, A, "changelog"), passed(world, 2, B), passed(world, 3, C)
    for path in ("CHANGELOG.md", "src/b.py", "other.txt"):
        world.push_to_main(path)
        finish_all(world)

    assert all(is_ready(world, issue) and attempts(world, issue) == [1] for issue in (1, 2, 3))
    assert [len(built(world, issue)) for issue in (1, 2, 3)] == [1, 2, 1]
    assert (changed(world, logged), changed(world, clashing)) == (["CHANGELOG.md", "src/a.py"], ["src/b.py"])
    assert sorted(words(world, logged.branch, "CHANGELOG.md")) == ["#", "main", "news"]
    assert world.pull(3).head == quiet.head


@shapes
@pytest.mark.parametrize("state", ["failure", "in_progress", "success", "absent"])
def test_a_fourth_conflict_stays_blocked_whatever_its_checks_do(body, state):
    world = World()
    passed(world, 1, body)
    for _ in range(4):
        conflict(world)
    blocked, orders = world.headline(1), len(world.agents.orders)
    assert "Blocked: other work keeps conflicting" in blocked and "src/a.py" in world.report(1)

    world.check(1, state)
    world.push_to_main("other.txt")
    world.check(1, "success")
    world.settle()
    assert (world.headline(1), len(world.agents.orders)) == (blocked, orders) and world.pull(1).draft
    passed(world, 2, B)

    world.say(1, "/crew retry")
    world.finish(1)
    assert is_ready(world, 1) and world.github.merge_state(world.pull(1)) == "clean"


@shapes
def test_the_resolution_of_a_conflict_is_reviewed_and_costs_no_attempt(body):
    world = World("review: {paths: src/a.py}")
    passed(world, 1, body)
    before, reviews = attempts(world, 1), len(world.orders(1, "review"))
    conflict(world)
    assert is_ready(world, 1) and attempts(world, 1) == before and world.run(1).root.attempts >= 0
    assert "## Conflicts" in world.orders(1)[-1].prompt
    assert [order.commit for order in world.orders(1, "review")[reviews:]] == [world.pull(1).head]


@pytest.mark.parametrize("body", [f"{A}\nReview: yes", listed("a\nReview: yes", "d")], ids=SHAPES)
def test_a_task_that_asked_for_a_review_gets_one_of_its_resolved_conflict(body):
    world = World()
    passed(world, 1, body)
    conflict(world)
    assert is_ready(world, 1) and world.orders(1, "review")[-1].commit == world.pull(1).head


@shapes
def test_a_resolution_that_fails_gets_a_second_try(body):
    world = World()
    passed(world, 1, body)
    world.push_to_main("src/a.py")
    world.finish(1, "broken")
    assert is_ready(world, 1) and "FAILED BROKEN" in world.orders(1)[-1].prompt


def test_a_conflict_that_arrives_while_lanes_are_built_is_resolved_before_a_pass():
    world = World()
    world.open_issue(1, "Many", listed("a", "d"))
    conflict(world)
    assert is_ready(world, 1) and world.github.merge_state(world.pull(1)) == "clean"


@shapes
def test_a_base_with_new_history_blocks_the_old_run_and_no_new_one(body):
    world = World()
    files = changed(world, passed(world, 1, body))
    world.replace_main()
    assert "Blocked: its branch and its base share no history" in world.headline(1)
    assert "no commit in common" in world.report(1) and world.pull(1).draft
    passed(world, 2, B)

    world.say(1, "/crew retry")
    finish_all(world)
    assert is_ready(world, 1) and changed(world, world.pull(1)) == files


@shapes
@pytest.mark.parametrize("jobs", [0, 1, 2])
def test_a_base_that_is_replaced_in_mid_run_ends_in_a_pass_at_the_latest_on_a_retry(body, jobs):
    world = World()
    world.open_issue(1, "Change", body)
    for _ in range(jobs):
        world.work(1)
    world.replace_main()
    world.settle()
    assert is_ready(world, 1) or "share no history" in world.report(1)
    world.say(1, "/crew retry")
    world.settle()
    assert is_ready(world, 1) and "src/a.py" in changed(world, world.pull(1))


def test_no_pull_request_of_a_stack_stays_a_pass_on_a_base_with_new_history():
    world = World()
    stack(world)
    world.replace_main()
    world.settle()
    assert "share no history" in world.headline(1)
    world.say(1, "/crew retry")
    world.settle()
    world.say(2, "/crew retry")
    world.settle()
    assert all(is_ready(world, n) and changed(world, world.pull(n)) == [f"src/{n}.py"] for n in (1, 2))


@shapes
@pytest.mark.parametrize("missed", [0, 1])
@pytest.mark.parametrize("back", [0, 1])
def test_a_branch_that_is_reset_to_a_commit_of_the_base_is_blocked_and_not_polled(body, missed, back):
    world = World()
    commits = [world.github.branches["main"]]
    world.push_to_main("other.txt")
    commits.insert(0, world.github.branches["main"])
    pull = passed(world, 1, body)
    world.github.move(pull.branch, commits[back])
    world.miss_webhooks(missed)
    world.wait(0)
    world.push_to_main("other.txt")
    assert "Blocked: its work was taken off its branch" in world.headline(1)
    assert world.server.alarm is None and world.pull(1).draft

    world.say(1, "/crew retry")
    world.finish(1)
    assert is_ready(world, 1) and "src/a.py" in changed(world, world.pull(1))


@shapes
@pytest.mark.parametrize("when", ["passed", "building", "unheard"])
def test_a_commit_that_is_dropped_from_the_base_is_gone_from_the_branch(body, when):
    world = World()
    world.push_to_main("secret.txt")
    dropped = world.github.branches["main"]
    world.open_issue(1, "Change", body)
    world.take_job(1) if when == "building" else world.finish(1)
    world.miss_webhooks(when == "unheard")
    world.drop_from_main()
    world.push_to_main("other.txt")
    world.finish(1)
    assert is_ready(world, 1) and not world.git.contains(world.pull(1).head, dropped)
    world.merge(1, "merge")
    assert on_main(world, "a") and world.read("main", "secret.txt") is None


def test_a_dropped_commit_is_gone_from_a_whole_stack():
    world = World()
    world.push_to_main("secret.txt")
    dropped = world.github.branches["main"]
    stack(world, 3)
    world.drop_from_main()
    finish_all(world)
    for issue in (1, 2, 3):
        assert is_ready(world, issue) and not world.git.contains(world.pull(issue).head, dropped)
        assert changed(world, world.pull(issue)) == [f"src/{issue}.py"] and len(built(world, issue)) == 1


def test_a_dropped_commit_is_gone_from_a_failed_draft_and_a_persons_work_stays():
    world = World()
    world.push_to_main("secret.txt")
    dropped = world.github.branches["main"]
    start(world, 1, A, "broken", "broken")
    world.push(1, "docs/mine.md")
    world.finish(1)
    world.drop_from_main()
    world.finish(1)
    assert not world.git.contains(world.pull(1).head, dropped)
    assert changed(world, world.pull(1)) == ["docs/mine.md", "src/a.py"]


@shapes
@pytest.mark.parametrize("target", ["main", "release"], ids=["changed back", "retried"])
def test_a_retargeted_pull_request_is_blocked_and_goes_on_with_no_agent(body, target):
    world = World()
    world.push_to_main("only_on_main.txt")
    files, builds = changed(world, passed(world, 1, body)), built(world, 1)
    world.retarget(1, "release")
    assert "Blocked: the base of its PR was changed" in world.headline(1) and world.pull(1).draft
    assert "merges only a PASS" in reply_to(world, 1, "/crew merge", on_pull=True)

    world.retarget(1, "main") if target == "main" else world.say(1, "/crew retry")
    world.finish(1)
    assert is_ready(world, 1, target) and (changed(world, world.pull(1)), built(world, 1)) == (files, builds)


def test_a_stacked_pull_request_that_is_pointed_at_the_base_sheds_the_work_below_on_a_retry():
    world = World()
    stack(world)
    world.retarget(2, "main")
    assert "the base of its PR was changed" in world.headline(2)
    world.close_pull(1)
    world.say(2, "/crew retry")
    finish_all(world)
    assert is_ready(world, 2, "main") and changed(world, world.pull(2)) == ["src/2.py"]


def test_the_base_field_picks_the_branch():
    world = World()
    commit_text(world, "release", "src/b.py", "b = 9")
    assert passed(world, 1, f"{A}\nBase: release").target == "release"
    assert world.orders(1)[0].commit == world.github.branches["release"]
