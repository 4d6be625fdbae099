"""What a finished run leaves behind."""

from bot.core.lifecycle.questions import Content
from tests.core.lifecycle.stories import answers, passed
from tests.simulation.world import World

TODO = """# TODO

## Priority 1

#### [A-1] Raise A
Scope: src/a.py

Much too low.

## Priority 2

#### [B-1] Raise B
Scope: src/b.py
"""


def test_what_was_noticed_is_filed_at_most_three_a_run_once_and_never_started():
    world = World()
    leaks = [{"title": f"Leak {n} @team", "detail": "Close it; an hour. Fixes #1"} for n in range(5)]
    for issue, name, noticed in ((1, "a", leaks), (2, "b", [{"title": "LEAK 0, @team!"}])):
        world.open_issue(issue, "Change", f"Scope: src/{name}.py")
        answers(world, issue, {f"src/{name}.py": "work"}, noticed=noticed)
        world.finish(issue)

    filed = [issue for issue in world.github.issues.values() if "crew:triage" in issue.labels]
    assert len(filed) == 3 and not any("@team" in x.title or "Fixes #1" in x.body for x in filed)
    assert f"(#{filed[0].number})" in world.report(2) and "Leak 4" in world.report(1)
    assert all(world.run(issue.number) is None for issue in filed)


def test_one_priority_of_a_todo_file_runs_and_its_entries_move_to_the_archive():
    world = World(files={"TODO.md": TODO, "TODO-DONE.md": "# Done\n"})
    passed(world, 1, "Tasks: TODO.md (priority 1)")
    world.merge(1)
    left = TODO.replace("Raise A\nScope: src/a.py\n\nMuch too low.", "Raise A [DONE]")
    done = "# Done\n\n#### [A-1] Raise A [DONE]\nScope: src/a.py\n\nMuch too low."
    assert "Done" in world.headline(1) and world.read("main", "TODO.md") == tuple(left.splitlines())
    assert world.read("main", "TODO-DONE.md") == tuple(done.splitlines())


def test_an_archive_that_is_too_long_to_read_whole_is_left_as_it_is(monkeypatch):
    monkeypatch.setattr(Content, "MOST_BYTES", len(TODO))
    archive = "Done\n" * len(TODO)
    world = World(files={"TODO.md": TODO, "TODO-DONE.md": archive})
    passed(world, 1, "Tasks: TODO.md (priority 1)")
    world.merge(1)
    assert "Done" in world.headline(1) and world.read("main", "TODO-DONE.md") == tuple(archive.splitlines())
