"""What can't be is refused: by mypy where types can tell, and else when the value is made."""

import re
import subprocess
import sys
from dataclasses import replace

import pytest

from bot.core.backlog.spec import TaskSpec
from bot.core.judge.verdict import Check, Verdict
from bot.core.lifecycle import transitions
from bot.core.lifecycle.records.phases import Closed, Judged
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Attempts, Task
from tests.support.needs import PROJECT

TASK = Task(spec=TaskSpec(title="Raise A"), branch="crew/1-raise-a", target="main", since=0)
RED = Verdict(commit="a", checks=(Check(name="ci", result="FAIL", summary="red"),))

PROGRAM = """
from dataclasses import replace
from bot.core.lifecycle.records.phases import Blocked, Cause, Closed, Judged, Judging, Merged, Waiting
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Lane, Root, Task

def rule(task: Task, run: Run) -> None:
    replace(task, phase=Judging("a"), work=replace(task.work, pull=3))
    run.but(refresh=True)
    replace(task, atempts=3)  # refused
    replace(task.work, pul=3)  # refused
    run.but(refesh=True)  # refused
    run.but(refresh="yes")  # refused
    replace(task, phase=Judged())  # refused
    replace(task, phase=Judging(None))  # refused
    replace(task, phase=Blocked(Cause.PULL_CLOSED))  # refused
    replace(task, phase=Closed(Cause.QUESTION))  # refused
    replace(task, phase=Merged(cause=Cause.FAILED))  # refused
    replace(task, phase=Waiting(batch=("1",)))  # refused
    replace(task, role=Root(needs=("1",)))  # refused
    replace(task, role=Lane(stacked_on=4))  # refused
    task.phase.verdict  # refused
    task.but(attempts=-294)  # refused
    task.mishap  # refused
"""


def test_mypy_refuses_an_impossible_task_and_a_misspelt_field(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    said = subprocess.run(
        [sys.executable, "-m", "mypy", program], cwd=PROJECT, capture_output=True, text=True
    )
    refused = {int(number) for number in re.findall(r"program.py:(\d+): error", said.stdout)}
    assert refused == {n for n, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# refused")}, said


@pytest.mark.parametrize(
    "make",
    [
        lambda: Attempts(used=-1),
        lambda: Attempts(used=3, allowed=2, counted=True),
        lambda: Attempts(used=2, allowed=2),
        lambda: Attempts(follow_ups=4),
        lambda: Judged(RED),
    ],
)
def test_a_value_out_of_bounds_is_refused(make):
    with pytest.raises(ValueError):
        make()


def test_a_misspelt_field_of_any_stored_value_is_refused():
    run = Run(issue=1, title="", body="", approver="", base="main", started_at=0, tasks=(TASK,))
    for value in (run, TASK.spec, RED):
        with pytest.raises(TypeError, match="has no field titel"):
            value.but(titel="x")


def test_a_move_that_is_not_in_the_chart_is_refused():
    with pytest.raises(TypeError, match="from closed to waiting"):
        transitions.wait(replace(TASK, phase=Closed()), 1)
    with pytest.raises(TypeError, match="from waiting to failed"):
        transitions.fail(TASK, RED, TASK.feedback, 1)


def test_only_transitions_makes_a_phase():
    names = "|".join(phase.__name__ for phase in transitions.OTHER_MOVES)
    making = re.compile(rf"(?<!case )(?<!class )(?<!\w)(?:{names})\(")
    files = {file.name for file in (PROJECT / "bot").rglob("*.py") if making.search(file.read_text())}
    assert files == {"transitions.py", "format_1.py"}


def test_the_chart_in_the_docs_shows_every_move_and_no_other():
    chart = re.search(r"stateDiagram-v2\n(.*?)```", (PROJECT / "docs/architecture.md").read_text(), re.S)[1]
    inside = set(
        re.findall(
            r"\b[A-Z]\w+(?= -->)|(?<=--> )[A-Z]\w+", re.search(r"state Open \{(.*?)\}", chart, re.S)[1]
        )
    )
    assert inside == {phase.__name__ for phase in transitions.OPEN}
    moves = {(old.__name__, new.__name__) for old, news in transitions.OTHER_MOVES.items() for new in news}
    moves |= {("Open", new.__name__) for new in transitions.FROM_OPEN}
    assert set(re.findall(r"(\w+) --> (\w+)", chart)) == moves
