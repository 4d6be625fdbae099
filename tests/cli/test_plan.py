import json

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from tests.support.hub import make_repository

TASKS = """\
# Shop

### Task 1: Cart [bold]
Scope: shop/cart.py, CHANGELOG.md
Estimate: 25m

### Task 2: Stock
Scope: shop/stock.py, CHANGELOG.md

### Task 3: Tax
Scope: shop/cart.py

### Task 4: Manual
Scope: docs
Depends on: 2
"""


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def plan(text, *flags):
        (tmp_path / "tasks.md").write_bytes(text if isinstance(text, bytes) else text.encode())
        return CliRunner().invoke(main, ["plan", "tasks.md", *map(str, flags)], env={"COLUMNS": "160"})

    return plan


def test_json_outside_a_repository(plan):
    found = json.loads(plan(TASKS, "--json").stdout)
    assert (found["parallel"], found["minutes"], found["serial_minutes"]) == (True, 35, 55)
    assert found["conflicts"] == [{"tasks": ["1", "3"], "paths": ["shop/cart.py"]}]
    expected = {"id": "4", "title": "Manual", "skipped": False, "scope": ["docs"], "scope_source": "declared"}
    expected |= {"depends_on": ["2"], "wave": 2, "start_minutes": 10, "minutes": 10}
    assert expected.items() <= found["tasks"][3].items()


@pytest.mark.parametrize("flags", [("--max", 1), ("--parallel", "never")])
def test_flags_can_make_it_serial(plan, flags):
    found = json.loads(plan(TASKS, "--json", *flags).stdout)
    assert (found["parallel"], found["minutes"]) == (False, 55)


def test_the_terminal_shows_the_same_plan(plan):
    shown = plan(TASKS).stdout
    assert shown.startswith("crew would run 4 tasks in parallel, in about 35m (55m with one worker).")
    assert "Cart [bold]" in shown and "1 (holds shop/cart.py)" in shown and "These are estimates" in shown


def test_config_and_list_come_from_head(plan, tmp_path):
    repo = make_repository(tmp_path / "repo", {".github/crew.yml": "max_parallel: 1\n", "TODO.md": TASKS})
    (repo / ".github/crew.yml").write_text("nonsense: 1\n")
    (repo / "TODO.md").unlink()
    issue = "# Shop\n\nTasks: TODO.md\n"
    assert json.loads(plan(issue, "--repo", repo, "--json").stdout)["minutes"] == 55
    assert json.loads(plan(issue, "--repo", repo, "--max", 3, "--json").stdout)["minutes"] == 35


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (
            TASKS.replace("Estimate: 25m", "Depends on: 3").replace("Tax\n", "Tax\nDepends on: 1\n"),
            (),
            "1 → 3 → 1",
        ),
        (TASKS.replace("Depends on: 2", "Depends on: 9"), (), "9"),
        (b"\xff\xfe", (), "not UTF-8"),
        ("", (), "empty"),
        ("# One\n\nScope: ../other/a.py\n", (), "outside the repository"),
        ("# Shop\n\nTasks: TODO.md\n", (), "--repo"),
        (TASKS, ("--repo", "."), "not a git checkout"),
        (TASKS, ("--max", 0), "--max"),
    ],
    ids=["cycle", "unknown", "binary", "empty", "outside", "no-repository", "no-checkout", "max"],
)
def test_bad_input_gets_one_message(plan, text, flags, message):
    done = plan(text, "--json", *flags)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_one_unreadable_task_is_held_and_the_rest_are_planned(plan):
    done = plan(TASKS.replace("Scope: docs", "Scope: ../docs"), "--json")
    assert [task["held"] for task in json.loads(done.stdout)["tasks"]] == [False, False, False, True]
