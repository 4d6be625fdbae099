"""A list that is edited after work has begun: tasks are known by what they are, not where they stand."""

import pytest

from tests.core.lifecycle.stories import (
    A,
    built,
    changed,
    checkboxes,
    commit_text,
    finish_lanes,
    is_open,
    is_ready,
    listed,
    open_pulls,
    passed,
    reply_to,
    start,
)
from tests.simulation.world import World

FORMS = {"checkboxes": checkboxes, "numbered headings": listed}


def one_failed(form, where="body"):
    """`big` has failed, and `bee` is in."""
    world = World(files={"plan.md": form("big", "bee")})
    world.open_issue(1, "Many", form("big", "bee") if where == "body" else "Tasks: plan.md")
    finish_lanes(world, 1, big="broken")
    assert "1 of 2 tasks in" in world.headline(1)
    return world


def ask_again(world, how="/crew retry"):
    """Gives the tasks that this builds."""
    before = len(built(world, 1))
    world.label(1) if how == "label" else world.say(1, how)
    world.finish(1)
    return sorted(built(world, 1)[before:])


def delivered(world):
    assert is_ready(world, 1) and "Closes #1" in world.pull(1).body, world.report(1)
    return [path[4:-3] for path in changed(world, world.pull(1)) if path.startswith("src/")]


@pytest.mark.parametrize("where", ["body", "file"])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("names", ["one two bee", "bee one two", "one bee two"])
def test_a_failed_task_that_is_split_has_both_halves_built_and_no_other(form, where, names):
    world = one_failed(form, where)
    text = form(*names.split())
    world.edit(1, text) if where == "body" else commit_text(world, "main", "plan.md", text)
    again = [name for name in ask_again(world) if name != "Tasks:"]  # the file's own conflict takes a round
    assert again == ["one", "two"] and delivered(world) == ["bee", "one", "two"]


@pytest.mark.parametrize("how", ["label", "/crew go"])
@pytest.mark.parametrize("missed", [0, 1])
def test_the_label_and_go_take_the_edited_list_too(how, missed):
    world = one_failed(checkboxes)
    world.miss_webhooks(missed)
    world.edit(1, checkboxes("one", "two", "bee"))
    assert ask_again(world, how) == ["one", "two"] and delivered(world) == ["bee", "one", "two"]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_list_in_another_order_builds_only_what_failed(form):
    world = one_failed(form)
    world.edit(1, form("bee", "big"))
    assert ask_again(world) == ["big"] and delivered(world) == ["bee", "big"]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_failed_task_that_is_taken_off_the_list_is_no_longer_missed(form):
    world = one_failed(form)
    world.edit(1, form("bee"))
    assert ask_again(world) == [] and delivered(world) == ["bee"]


def test_a_failed_task_that_is_ticked_is_left_alone():
    world = one_failed(checkboxes)
    world.edit(1, checkboxes("big", "bee").replace("[ ]", "[x]", 1))
    assert ask_again(world) == [] and delivered(world) == ["bee"] and "Left alone" in world.report(1)


def test_ticking_a_task_that_is_in_keeps_its_work():
    world = one_failed(checkboxes)
    world.edit(1, checkboxes("big", "bee").replace("[ ] Add bee", "[x] Add bee"))
    assert ask_again(world) == ["big"] and delivered(world) == ["bee", "big"]


def test_a_new_task_with_the_number_and_the_path_of_one_that_is_in_is_built():
    world = one_failed(listed)
    world.edit(1, listed("big", "wasp\nScope: src/bee.py"))
    assert ask_again(world) == ["big", "wasp"] and delivered(world) == ["bee", "big"]


def test_a_second_task_with_the_same_title_is_built():
    world = one_failed(listed)
    world.edit(1, listed("bee\nScope: src/other.py", "bee"))
    assert ask_again(world) == ["bee"] and delivered(world) == ["bee", "other"]


def test_dependencies_follow_the_new_numbers():
    world = one_failed(listed)
    world.edit(1, listed("two\nDepends on: 2, 3", "one", "bee"))
    ask_again(world)
    assert built(world, 1)[-2:] == ["one", "two"] and delivered(world) == ["bee", "one", "two"]


def test_a_retry_names_a_task_by_its_present_number():
    world = one_failed(listed)
    world.edit(1, listed("bee", "big"))
    world.say(1, "/crew retry")
    finish_lanes(world, 1, big="broken")
    assert "`/crew retry 2`" in world.headline(1)
    assert "No blocked task" in reply_to(world, 1, "/crew retry 1")
    assert ask_again(world, "/crew retry 2") == ["big"] and delivered(world) == ["bee", "big"]


def test_a_failed_sub_issue_that_is_replaced_by_two_has_both_built():
    world = World()
    for number, name in enumerate(("big", "bee", "one", "two"), 2):
        world.open_issue(number, f"Add {name}", f"Scope: src/{name}.py", label=False)
    world.open_issue(1, "Many", "", children=(2, 3))
    finish_lanes(world, 1, big="broken")
    world.github.children[1] = (4, 5, 3)
    assert ask_again(world) == ["one", "two"] and delivered(world) == ["bee", "one", "two"]
    world.merge(1)
    assert [number for number in range(1, 6) if is_open(world, number)] == [2]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_prose_in_place_of_a_list_goes_to_an_agent(form):
    world = one_failed(form)
    world.edit(1, f"Do it all differently.\n\n{A}")
    ask_again(world)
    assert "Do it all differently." in world.orders(1)[-1].prompt and delivered(world) == ["a", "bee"]


def test_a_list_in_place_of_prose_has_every_task_built_and_nothing_else():
    world = World()
    start(world, 1, A, "nothing", "nothing")
    world.edit(1, listed("a", "bee"))
    ask_again(world)
    assert built(world, 1)[2:] == delivered(world) == ["a", "bee"]


@pytest.mark.parametrize("how", ["/crew retry", "label"])
def test_new_text_for_a_task_that_is_in_goes_to_an_agent(how):
    world = one_failed(listed)
    world.edit(1, listed("big", "bee\nMake it buzz."))
    assert ask_again(world, how) == ["bee", "big"] and delivered(world) == ["bee", "big"]
    assert any("Make it buzz." in order.prompt for order in world.orders(1))


def test_a_task_that_is_added_after_a_pass_is_built_on_a_retry():
    world = World()
    passed(world, 1, checkboxes("one", "two"))
    world.edit(1, checkboxes("new", "one", "two"))
    world.say(1, "/crew stop")
    assert ask_again(world) == ["new"] and delivered(world) == ["new", "one", "two"]


@pytest.mark.parametrize("how", ["/crew retry", "/crew go", "label"])
@pytest.mark.parametrize("at_work", [False, True])
@pytest.mark.parametrize(
    ("mistake", "cause"), [("Base: release", "work has begun on main"), ("Blocked by: spring", "spring")]
)
def test_text_that_cannot_be_read_gets_a_reply_and_replaces_nothing(how, at_work, mistake, cause):
    world = World()
    world.open_issue(1, "Many", listed("big", "bee"))
    while "Failed" not in world.report(1):
        world.work(1, "broken", "1")
    world.take_job(1, "2") if at_work else world.finish(1)
    world.edit(1, f"{mistake}\n{listed('big', 'bee')}")
    world.label(1) if how == "label" else world.say(1, how)
    [reply] = world.replies(1)
    assert "can't use the issue's present text" in reply and cause in reply.partition("```")[2]

    world.edit(1, listed("big", "bee"))
    ask_again(world)
    assert delivered(world) == ["bee", "big"] and built(world, 1).count("bee") == 1


@pytest.mark.parametrize(
    ("mistake", "cause"), [("Scope: ../etc", "outside the"), ("Depends on: 9", "unknown task")]
)
def test_a_task_that_can_no_longer_be_read_is_named_in_the_report(mistake, cause):
    world = one_failed(listed)
    world.edit(1, listed(f"big\n{mistake}", "bee"))
    assert ask_again(world) == [] and cause in world.report(1) and "Closes" not in world.pull(1).body
    world.edit(1, listed("big", "bee"))
    ask_again(world)
    assert delivered(world) == ["bee", "big"]


@pytest.mark.parametrize("text", [listed("one", "two", "bee"), listed("bee"), f"Prose.\n\n{A}"])
def test_the_pull_request_of_a_task_that_left_the_list_is_closed(text):
    world = World()
    world.open_issue(1, "Many", listed("big", "bee"))
    finish_lanes(world, 1, big="broken")
    world.edit(1, text)
    world.say(1, "/crew retry")
    world.settle()
    assert is_ready(world, 1) and open_pulls(world) == [world.pull(1).number]


def test_tasks_that_were_added_to_the_file_are_ticked_too():
    world = World(files={"plan.md": checkboxes("big", "bee")})
    world.open_issue(1, "Many", "Tasks: plan.md")
    finish_lanes(world, 1, big="broken")
    commit_text(world, "main", "plan.md", checkboxes("one", "two", "bee"))
    world.say(1, "/crew retry")
    world.settle()
    assert is_ready(world, 1)
    assert not [line for line in world.read(world.pull(1).branch, "plan.md") if "[ ]" in line]


def test_after_a_partial_merge_a_task_whose_text_changed_is_built_again():
    world = World()
    world.open_issue(1, "Many", listed("big", "bee", "sea"))
    finish_lanes(world, 1, big="broken")
    world.merge(1)
    world.edit(1, listed("bee\nAnd more.", "sea", "big"))
    world.label(1)
    world.settle()
    assert is_ready(world, 1) and sorted(built(world, 1)[-2:]) == ["bee", "big"]
    assert built(world, 1).count("sea") == 1
