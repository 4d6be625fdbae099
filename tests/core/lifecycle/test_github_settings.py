"""A base that is not the default branch, a merge queue, and crew's own check run."""

import pytest

from tests.core.lifecycle.stories import A, is_open, is_ready, on_main, passed, start, words
from tests.simulation.world import World


def test_work_goes_to_the_configured_base_and_its_merge_closes_the_issue():
    world = World("base: release")
    assert passed(world, 1).target == "release"
    assert passed(world, 2, "Scope: src/b.py\nBase: main").target == "main"
    world.merge(1)
    assert (
        "Done" in world.headline(1)
        and not is_open(world, 1)
        and "work" in words(world, "release", "src/a.py")
    )


def test_a_failed_pull_request_that_is_merged_there_leaves_its_issue_open():
    world = World("base: release")
    start(world, 1, A, "broken", "broken")
    world.merge(1)
    assert is_open(world, 1)


def test_a_run_approved_under_a_broken_config_takes_the_base_of_the_mended_one():
    world = World("base: release\nnonsense: true")
    world.open_issue(1, "Raise A", A)
    world.configure("base: release")
    world.settle()
    assert is_ready(world, 1, "release")


def queued(config="", kind="merge_queue"):
    world = World(config)
    world.protect(**{kind: True})
    passed(world, 1)
    world.say(1, "/crew merge", on_pull=True)
    world.finish(1)
    assert "It is in the merge queue" in world.report(1)
    return world


@pytest.mark.parametrize("config", ["", "auto_merge: true"])
@pytest.mark.parametrize("kind", ["merge_queue", "classic_queue"])
def test_an_ejection_is_reported_with_its_check_and_only_a_person_queues_it_again(config, kind):
    world = queued(config, kind)
    world.run_merge_queue(fails=True)
    world.push_to_main("src/d.py")
    world.settle()
    assert "the merge queue took it out (test failed there)" in world.report(1) and not world.github.queue
    world.say(1, "/crew merge", on_pull=True)
    world.settle()
    assert "It is in the merge queue" in world.report(1)
    world.run_merge_queue()
    assert on_main(world, "a")


def test_a_pull_request_that_never_enters_the_queue_is_not_said_to_be_there():
    world = queued()
    world.drop_from_queue(1)
    world.settle()
    assert "it is not in the merge queue" in world.report(1)


def conclusions(world, commit):
    return [check.get("conclusion") for check in world.github.own_checks[commit]]


def test_the_check_run_follows_the_verdict_and_is_never_counted():
    world = World(habit="usual")
    world.require_crews_check()
    head = passed(world, 1).head
    world.settle()
    assert conclusions(world, head) == ["success"] and "crew passed" not in world.report(1)
    world.say(1, "/crew fix Rename it", on_pull=True)
    assert conclusions(world, head) == ["success", None]
    world.finish(1, "stray", "nothing")
    world.settle()
    (check,) = world.github.own_checks[world.pull(1).head]
    (mark,) = check["output"]["annotations"]
    assert (check["conclusion"], mark["path"], mark["title"]) == ("failure", "stray/my notes.txt", "scope")


def test_a_branch_that_returns_to_a_passed_commit_while_lanes_work_is_not_green():
    world = World(files={"TODO.md": "- [ ] Add one to `src/a.py`\n- [ ] Add two to `src/b.py`"})
    head = passed(world, 1).head
    world.reset_branch(1)
    world.edit(1, "Tasks: TODO.md")
    world.label(1)
    world.undo_reset(1)
    assert world.pull(1).head == head and conclusions(world, head) == ["success", None]


def test_a_pass_is_withdrawn_though_another_commit_was_judged_since():
    world = World()
    first = passed(world, 1).head
    world.say(1, "/crew fix Rename it", on_pull=True)
    world.finish(1)
    second = world.pull(1).head
    world.reset_branch(1)
    world.settle()
    world.say(1, "/crew fix Rename it back", on_pull=True)
    world.undo_reset(1)
    assert first != second == world.pull(1).head and conclusions(world, second) == ["success", None]


def test_a_pass_is_withdrawn_though_its_report_could_never_be_posted():
    world = World()
    world.break_for_good("comment", 1)
    head = start(world, 1).head
    world.work(1)
    assert conclusions(world, head)[-1] == "success"
    world.say(1, "/crew fix Rename it")
    world.mend()
    world.wait(3600)
    assert conclusions(world, head)[-1] is None


def test_not_verified_never_satisfies_branch_protection():
    world = World()
    head = passed(world, 1).head
    world.check(1, "cancelled")
    world.settle()
    assert conclusions(world, head)[-1] == "action_required"


def test_an_app_without_the_permission_goes_on_without_the_check():
    world = World()
    world.github.permissions = {"checks": "read"}
    assert conclusions(world, passed(world, 1).head) == []


def test_requiring_the_check_blocks_nobody_elses_work_and_cannot_be_used_to_pass_crews():
    world = World()
    failed = start(world, 1, A, "broken", "broken").head
    world.open_own_pull()
    mine = world.github.branches["mine"]
    assert conclusions(world, mine) == []
    world.github.move("copy", failed)
    world.github.open_pull("copy", "main", "A copy", "", None)
    group = world.git.commit(world.git.tree_of[mine], (mine,), "The merge group")
    world.github.move("gh-readonly-queue/main/pr-102-abc", group)
    world.require_crews_check()
    world.wait(0)
    assert [conclusions(world, each) for each in (mine, group, failed)] == [
        ["skipped"],
        ["skipped"],
        ["failure"],
    ]
