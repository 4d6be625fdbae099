"""What a verdict rests on, with runners that gather each test's result."""

import pytest

from tests.simulation.suite import OLD_TESTS, RED, SPARE
from tests.simulation.world import World

LANES = "Parallel: always\n\n### Task 1: Add a\nScope: src/a.py\n\n### Task 2: Add b\nScope: src/b.py"
WITH_OLD_TESTS = "Scope: src/a.py, tests/test_old.py"
NO_REVIEWER = "review: {when: risky}"


def after(*builds, config="", body="Scope: src/a.py", **options):
    world = World(config, by_test=True, **options)
    world.open_issue(1, "Raise it", body)
    world.finish(1, *builds)
    return world


def check(world, name):
    return next((each for each in world.run(1).root.verdict.checks if each.name == name), None)


def outcome(world):
    root = world.run(1).root
    return root.verdict.outcome, root.verdict.proven, root.attempts


def test_a_change_is_proven_by_a_table_of_requirements_and_the_reviewers_tests_stay_out_of_it():
    world = after("tested")
    assert outcome(world) == ("PASS", True, 1) and "Review and merge it" in world.headline(1)
    theirs, own = check(world, "proof").rows
    assert (theirs.requirement, theirs.without, theirs.with_change) == ("It works", "failed", "passed")
    assert theirs.by_reviewer and not own.by_reviewer
    assert not any("probe" in line for line in world.git.lines(world.pull(1).head))


def test_work_without_a_test_is_an_unproven_pass():
    world = after("good", config=NO_REVIEWER)
    assert outcome(world) == ("PASS", False, 1) and "unproven" in world.headline(1)
    assert world.orders(1, "review") == []


@pytest.mark.parametrize(
    ("second", "expected"), [("good", ("NOT_VERIFIED", False, 2)), ("tested", ("PASS", True, 2))]
)
def test_required_proof_costs_an_attempt(second, expected):
    world = after("good", second, config=f"{NO_REVIEWER}\nrequire_proof: true")
    assert outcome(world) == expected
    assert "No test fails without the change" in world.orders(1)[1].prompt


@pytest.mark.parametrize(("how", "name"), [("idle", "proof"), ("skips", "stopped")])
def test_evidence_against_the_work_goes_to_the_builder_and_then_withholds_the_pass(how, name):
    world = after(how, how, config=NO_REVIEWER)
    assert outcome(world) == ("NOT_VERIFIED", False, 2)
    assert [doubt.name for doubt in world.run(1).root.verdict.doubts] == [name]
    assert check(world, name).tests[0] in world.orders(1)[1].prompt


def test_a_reviewers_failing_test_goes_to_the_builder_who_mends_the_work():
    world = after("wrong", "good")
    assert outcome(world) == ("PASS", True, 2)
    assert any("probe" in line for line in world.git.lines(world.orders(1)[1].commit))


@pytest.mark.parametrize("second", ["insists", "disputes"])
def test_a_reviewers_test_that_still_fails_is_never_a_fail(second):
    world = after("wrong", second)
    assert outcome(world) == ("NOT_VERIFIED", False, 2) and len(world.orders(1, "review")) == 1
    doubt = check(world, "requirements")
    assert [(row.requirement, row.with_change) for row in doubt.rows if row.by_reviewer] == [
        ("It works", "failed")
    ]
    assert ("The task doesn't ask for that" in world.report(1)) == (second == "disputes")


def until_the_review(config=""):
    world = World(config, by_test=True)
    world.open_issue(1, "Raise it", "Scope: src/a.py")
    world.work(1, "tested")
    while not any(job.kind == "review" for job in world.run(1).jobs.values()):
        world.work(1)
    return world


@pytest.mark.parametrize(
    ("how", "said"), [("untested", "No passing test covers: It works"), ("nothing", "gave no answer")]
)
def test_a_requirement_with_no_test_leaves_the_change_unproven(how, said):
    world = until_the_review()
    world.work(1, how)
    world.finish(1)
    assert outcome(world) == ("PASS", False, 1) and said in world.headline(1)


def test_the_reviewers_opinion_alone_stops_nothing():
    world = until_the_review()
    world.work(1, "rejects")
    world.finish(1)
    assert outcome(world) == ("PASS", True, 1)


def test_the_reviewer_may_be_another_agent_and_never_sees_the_builders_words():
    world = after("disputes", config="review: {agent: codex}\nmodel: big")
    (review,) = world.orders(1, "review")
    assert (review.agent.name, review.agent.model) == ("codex", None)
    assert "doesn't ask for that" not in review.prompt


def test_a_test_that_is_red_on_the_base_blocks_nothing_and_the_builder_is_told_to_leave_it():
    world = World(by_test=True, ci=False)
    world.push_to_main("src/c.py", "BROKEN")
    world.open_issue(1, "Raise it", "Scope: src/a.py")
    world.finish(1, "broken", "tested")
    (red,) = check(world, "base").tests
    assert outcome(world) == ("PASS", True, 2)
    second = world.orders(1)[1]
    assert second.red_on_base == (red,) and red not in second.prompt.partition("The last attempt failed")[2]


def test_the_base_is_tested_once_for_all_runs_while_their_agents_work():
    world = World(by_test=True, slow_base=True)
    world.miss_webhooks(1)
    world.open_issue(1, "Raise it", "Scope: src/a.py")
    world.open_issue(2, "Raise it", "Scope: src/b.py")
    jobs = [job for run in world.runs for job in run.jobs.values()]
    assert sorted(job.kind for job in jobs) == ["build", "build", "verify"]
    world.work(1, "tested")
    assert all(job.status != "cancelled" for run in world.runs for job in run.jobs.values())


def test_hunks_that_no_test_needs_are_named_after_the_verdict_and_change_nothing():
    world = after("two_hunks")
    assert outcome(world) == ("PASS", True, 1) and check(world, "hunks").paths == ("src/a.py:2",)
    assert "src/a.py:2" in world.report(1).partition("Read first")[2]


def test_the_summary_of_lanes_carries_each_tasks_proof():
    world = after("good", "good", body=LANES)
    assert world.run(1).root.verdict.proven
    assert [row.task for row in check(world, "proof").rows] == ["1", "2"]


def test_one_unproven_lane_leaves_the_whole_unproven():
    world = after("tested", "good", body=LANES, config=NO_REVIEWER)
    verdict = world.run(1).root.verdict
    assert (verdict.outcome, verdict.proven) == ("PASS", False) and "Task 2" in verdict.lack_of_proof.summary


def limits(world):
    """Of the runs that have one for their tests, by what they test."""
    return [(x.purpose.tested, x.test_seconds) for x in world.orders(1, "verify") if x.test_seconds]


def test_a_hang_without_the_change_is_proof_after_a_minute_for_the_reviewers_run_too():
    world = after("endless")
    assert outcome(world) == ("PASS", True, 1) and limits(world) == [("without_change", 60)] * 2
    assert [row.without for row in check(world, "proof").rows] == ["failed", "failed"]


def test_tests_that_a_person_pushed_have_the_whole_time_limit():
    world = after("endless", config=NO_REVIEWER)
    world.push(1, "tests/test_1.py")
    world.finish(1)
    without = [x.test_seconds for x in world.orders(1, "verify") if x.purpose.tested == "without_change"]
    assert without == [60, None] and outcome(world) == ("PASS", True, 1)


def test_an_old_red_test_proves_the_change_that_mends_it():
    world = after("cures", config=NO_REVIEWER, files=OLD_TESTS)
    assert outcome(world) == ("PASS", True, 1) and check(world, "proof").tests == (RED,)


def test_an_old_red_test_that_passes_once_by_luck_proves_nothing():
    world = after(config=NO_REVIEWER, files=OLD_TESTS)
    world.say(1, "/crew fix Once more", on_pull=True)
    world.work(1)
    world.work(1, "lucky")
    world.finish(1)
    assert outcome(world)[:2] == ("PASS", False)
    assert any(x.purpose.note == "second run" for x in world.orders(1, "verify"))


@pytest.mark.parametrize(
    ("how", "name", "test"), [("mutes", "proof", RED), ("deletes_test", "stopped", SPARE)]
)
def test_an_old_test_that_is_put_out_of_the_way_withholds_the_pass(how, name, test):
    world = after(how, how, config=NO_REVIEWER, body=WITH_OLD_TESTS, files=OLD_TESTS)
    assert outcome(world)[0] == "NOT_VERIFIED" and check(world, name).tests == (test,)


def test_a_task_that_asks_for_a_test_to_go_only_lists_it():
    world = World(NO_REVIEWER, by_test=True, files=OLD_TESTS)
    world.open_issue(1, "Remove the spare test", WITH_OLD_TESTS)
    world.finish(1, "deletes_test")
    assert outcome(world)[0] == "PASS" and check(world, "stopped").tests == (SPARE,)
