import pytest

from bot.core.backlog.ticking import ticked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "\ufeff## Tasks\r\n- [ ] One\r\n  more\r\n- [ ] Two",
            "\ufeff## Tasks\r\n- [x] One\r\n  more\r\n- [ ] Two",
        ),
        ("### Task 1: One\n\n### Task 2: Two\n", "### Task 1: One [DONE]\n\n### Task 2: Two\n"),
        ("## Tasks\n1. One\n2. Two\n", "## Tasks\n1. One [DONE]\n2. Two\n"),
        ("* [] One\n* [] Two", "* [x] One\n* [] Two"),
        (
            "| # | Task | Status |\n|-|-|-|\n| 1 | One | Todo |\n| 2 | Two | Todo |",
            "| # | Task | Status |\n|-|-|-|\n| 1 | One | done |\n| 2 | Two | Todo |",
        ),
        (
            "| ID | Task |\n|-|-|\n| 1 | One |\n| 2 | Two |",
            "| ID | Task |\n|-|-|\n| 1 | One [DONE] |\n| 2 | Two |",
        ),
        (
            "| Task | Owns |\n|-|-|\n| One | a.py |\n| Two | b.py |",
            "| Task | Owns |\n|-|-|\n| One [DONE] | a.py |\n| Two | b.py |",
        ),
    ],
)
def test_only_the_finished_task_is_marked_and_only_once(text, expected):
    assert ticked("plan.md", text, "", {"1"}) == {"plan.md": expected}
    assert ticked("plan.md", expected, "", {"1"}) == {}


def test_a_table_with_no_outer_pipes_is_ticked():
    table = "ID | Task | Scope | Status\n---|---|---|---\n1 | Add a | a.py | {}\n2 | Add b | b.py | todo\n"
    assert ticked("list.md", table.format("todo"), "", {"1"}) == {"list.md": table.format("done")}


def test_a_task_in_json_that_has_no_status_gains_one():
    text = '{"tasks": [{"id": 1%s, "title": "A", "subtasks": [{"title": "B", "passes": []}]}, {"id": 2, "title": "C"}]}'
    assert ticked("tasks.json", text % "", "", {"1"}) == {"tasks.json": text % ', "status": "done"'}
