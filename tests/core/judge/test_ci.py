import pytest

from bot.core.errors import CrewError
from bot.core.judge.ci import CiFacts, CiLimits, check_ci

LIMITS = CiLimits(appear_seconds=60, quiet_seconds=10, timeout_seconds=600)


def state(word):
    running = word in ("queued", "in_progress")
    return {"status": word if running else "completed", "conclusion": None if running else word}


def run(name, word, suite=1, number=1, **more):
    started = f"2026-01-01T00:00:{number:02}Z"
    return {
        "id": number,
        "name": name,
        "check_suite": {"id": suite},
        "started_at": started,
        **state(word),
        **more,
    }


def workflow(suite, word, name="CI", event="push"):
    return {"id": 100 + suite, "check_suite_id": suite, "name": name, "event": event, **state(word)}


def judged(runs=(), workflows=(), statuses=(), required=(), waited=100, quiet_for=100):
    check = check_ci(CiFacts.from_github(runs, statuses, workflows, required), waited, quiet_for, LIMITS)
    return "pending" if check.pending else "absent" if check.absent else check.result, check.summary


@pytest.mark.parametrize(
    ("words", "result"),
    [
        (["success"], "PASS"),
        (["skipped", "neutral", "cancelled"], "NOT_VERIFIED"),
        (["error", "failure", "FAILURE", "timed_out", "action_required"], "FAIL"),
        (["queued", "in_progress", "stale", "startup_failure", "brand_new"], "pending"),
    ],
)
def test_buckets(words, result):
    for word in words:
        assert judged([run("test", word)])[0] == result
        assert judged(statuses=[{"context": "test", "state": word}])[0] == result


def test_no_checks_is_never_a_pass():
    assert judged(waited=5) == ("pending", "Waiting for checks to appear")
    assert judged(waited=60) == ("absent", "No checks ran")


def test_green_counts_only_after_a_quiet_period_and_the_last_workflow():
    label = [run("label", "success")]
    assert judged(label, quiet_for=3)[0] == "pending"
    assert judged(label, [workflow(2, "queued")]) == ("pending", "Waiting for CI")
    assert judged(label, [workflow(2, "queued")], waited=600) == ("NOT_VERIFIED", "CI did not finish in time")
    assert judged(label, [workflow(2, "action_required")])[0] == "pending"
    assert judged(label, [workflow(2, "failure")]) == ("FAIL", "CI failed")
    assert judged(label) == ("PASS", "label passed")


def test_a_required_check_must_report():
    bots = [run("preview", "success")]
    assert judged(bots, required=["test"]) == ("pending", "Waiting for the required check test")
    assert judged(required=["test"], waited=600) == ("NOT_VERIFIED", "The required check test never ran")
    assert judged(bots, required=["preview"])[0] == "PASS"
    assert judged(bots, required=None) == ("PASS", "preview passed; which checks are required is unknown")


def test_a_namesake_does_not_hide_a_failure():
    runs = [run("test", "failure", suite=1), run("test", "success", suite=2, number=2)]
    assert judged(runs) == ("FAIL", "test failed")
    assert judged(runs, [workflow(1, "failure"), workflow(2, "success", "Web")]) == (
        "FAIL",
        "CI / test failed",
    )
    events = [workflow(1, "failure"), workflow(2, "success", event="pull_request")]
    assert judged(runs, events) == ("FAIL", "test (push) failed")
    assert judged([{"name": "test", "conclusion": word} for word in ("failure", "success")])[0] == "FAIL"


def test_a_run_cancelled_in_favour_of_its_twin_does_not_count():
    runs = [run("test", "cancelled", suite=1), run("test", "success", suite=2, number=2)]
    assert judged(runs, [workflow(1, "cancelled"), workflow(2, "success", event="pull_request")]) == (
        "PASS",
        "test (pull_request) passed; test (push) cancelled in favour of the run that finished",
    )
    other = [workflow(1, "cancelled"), workflow(2, "success", "Web")]
    assert judged(runs, other) == ("NOT_VERIFIED", "CI / test was cancelled")


def test_a_cancelled_run_gives_way_to_its_replacement():
    old = run("test", "cancelled", suite=1)
    assert judged([old], [workflow(1, "cancelled"), workflow(2, "queued")])[0] == "pending"
    for word, result in [("in_progress", "pending"), ("success", "PASS"), ("failure", "FAIL")]:
        runs = [old, run("test", word, suite=2, number=2)]
        assert judged(runs, [workflow(1, "cancelled"), workflow(2, word)])[0] == result


def test_the_latest_re_run_counts():
    red = run("test", "failure")
    assert judged([run("test", "success", number=2), red])[0] == "PASS"
    assert judged([run("test", "queued", number=2, started_at=None), red])[0] == "pending"
    assert judged([red, run("test", "skipped", number=2), run("lint", "success", number=3)])[0] == "FAIL"
    statuses = [
        {"context": "ci", "state": "success", "id": 2},
        {"context": "ci", "state": "pending", "id": 1},
    ]
    assert judged(statuses=statuses)[0] == judged(statuses=statuses[::-1])[0] == "PASS"


def test_a_failure_brings_its_ids_output_and_log():
    red = run("test", "failure", suite=3, number=7, output={"title": "2 failed", "annotations_count": 0})
    facts = CiFacts.from_github([red], [], [workflow(3, "failure")])
    assert [(r.check_run_id, r.check_suite_id, r.workflow_run_id) for r in facts.failing] == [(7, 3, 103)]
    assert (
        check_ci(facts, 0, 0, LIMITS, {7: "assert 1 == 2\n"}).log == "test: failure\n2 failed\nassert 1 == 2"
    )


def test_facts_do_not_depend_on_order_and_summaries_stay_short():
    runs = [run(name, "success") for name in "abcde"]
    one, other = CiFacts.from_github(runs, []), CiFacts.from_github(runs[::-1], [])
    assert {one} == {other} and repr(one) == repr(other)
    assert judged(runs) == ("PASS", "a, b, c and 2 more passed")


@pytest.mark.parametrize("runs", [{"check_runs": []}, None, "test", ["test"], [{"name": ["test"]}]])
def test_a_wrong_shape_is_refused(runs):
    with pytest.raises(CrewError, match="check_runs"):
        CiFacts.from_github(runs, [])
