from bot.core.backlog.spec import TaskSpec
from bot.core.judge.verdict import Check, Verdict
from bot.core.lifecycle.records import Cause, Run, State, Task
from bot.core.report.compose import compose
from bot.core.report.markdown import pull_body


def run_of(count, title, failing):
    def lane(n):
        red = Check(
            name="verify", result="FAIL" if n in failing else "PASS", summary="test", log="no\n" * 9000
        )
        spec, verdict = TaskSpec(id=str(n), title=title), Verdict(commit="a" * 40, checks=(red,))
        task = Task(key=str(n), parent=".", spec=spec, branch="b", target="t", since=0, verdict=verdict)
        task = task.but(files=(f"src/{title}.py",), head="a" * 40, attempts=1)
        return task.blocked(Cause.FAILED, "", 0) if n in failing else task.to(State.MERGED, 0)

    root = Task(spec=TaskSpec(title="All"), branch="t", target="main", since=0).blocked(
        Cause.INCOMPLETE, "", 0
    )
    tasks = (root, *map(lane, range(count)))
    return Run(
        issue=1, title="All", body="", approver="m", base="main", started_at=0, tasks=tasks, reason="Why not"
    )


def test_200_tasks_fit_with_the_troubles_first():
    body = pull_body(compose(run_of(200, "Add an endpoint for listing the notes of a user", {150})))
    assert body.startswith("❌ **FAIL: task 150 failed; 199 of 200 tasks in.**") and len(body) < 65_536
    assert body.count("| **") == 200 and body.index("| **150**") < body.index("| **0**")


def test_200_hostile_failures_still_fit_and_stay_in_their_cells():
    body = pull_body(compose(run_of(200, "|*`@all " * 99, set(range(200)))))
    assert len(body) < 65_536 and " more |" in body
    assert {row.replace("\\|", "").count("|") for row in body.splitlines() if row.startswith("|")} == {6}
