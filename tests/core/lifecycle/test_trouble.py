"""Jobs, GitHub and the server itself fail. crew says so, and only the issue concerned waits."""

import pytest

from tests.core.lifecycle.stories import (
    SHAPES,
    A,
    B,
    C,
    built,
    changed,
    is_ready,
    listed,
    open_jobs,
    passed,
    reply_to,
    start,
    work_until,
)
from tests.simulation.world import World

shapes = pytest.mark.parametrize("body", SHAPES.values(), ids=SHAPES)


def passes(world, number):
    for _ in range(number):
        world.wait(60)


@shapes
@pytest.mark.parametrize("backed_up", ["before the run", "with another run open"])
def test_rejected_work_never_comes_back_after_a_restore(body, backed_up):
    world = World()
    if backed_up == "with another run open":
        passed(world, 3, C)
    world.back_up()
    start(world, 1, body)
    world.close_pull(1)
    world.restore()
    files = changed(world, passed(world, 2, B if body == A else listed("b", "e")))
    assert files == (["src/b.py"] if body == A else ["src/b.py", "src/e.py"])


@shapes
@pytest.mark.parametrize("jobs", [0, 1, 2])
def test_a_run_that_a_restore_takes_back_goes_on_to_one_pull_request(body, jobs):
    world = World()
    world.open_issue(1, "Change", body)
    for _ in range(jobs):
        world.work(1)
    world.back_up()
    world.finish(1)
    world.restore()
    world.settle()
    assert is_ready(world, 1) and len(world.github.pulls) == 1


@pytest.mark.parametrize("kind", ["scout", "build", "verify", "review"])
def test_a_job_that_is_lost_before_it_starts_harms_no_later_list_or_plan(kind):
    world = World()
    world.open_issue(1, "Change", "Make it better.\n\nReview: yes")
    work_until(world, 1, kind)
    world.work(1, "lost")
    world.finish(1)
    assert world.report(1) and "Working" not in world.headline(1)
    for end in (lambda: None, lambda: world.close_issue(1)):
        end()
        number = max(n for n in world.github.issues if n < 100) + 1
        world.open_issue(number, "More", listed(f"d{number}", f"e{number}", parallel=False), label=False)
        assert "mermaid" in reply_to(world, number, "/crew plan")
        world.label(number)
        world.finish(number)
        assert is_ready(world, number)


@shapes
@pytest.mark.parametrize("ending", ["setup_failed", "runner_failed", "lost"])
@pytest.mark.parametrize("on_pull", [False, True])
def test_a_verify_job_that_gave_no_evidence_runs_again_on_a_retry_with_no_agent(body, ending, on_pull):
    world = World()
    world.open_issue(1, "Change", body)
    while jobs := open_jobs(world, 1):
        world.work(1, ending if jobs[0][0] == "verify" else "good")
    world.wait(60)
    assert "Not verified" in world.headline(1)
    builds = built(world, 1)
    world.say(1, "/crew retry", on_pull=on_pull)
    world.finish(1)
    assert is_ready(world, 1) and built(world, 1) == builds


def test_a_review_that_gave_no_evidence_runs_again_on_a_retry_with_no_builder():
    world = World()
    world.open_issue(1, "Change", f"{A}\nReview: yes")
    work_until(world, 1, "review")
    world.work(1, "setup_failed")
    world.say(1, "/crew retry")
    world.finish(1)
    assert is_ready(world, 1) and len(built(world, 1)) == 1


@pytest.mark.parametrize("link", ["text", "GitHub's link", "a lane's text", "two steps away"])
def test_a_dependency_that_cannot_be_read_holds_only_its_dependant_which_says_why(link):
    world = World()
    world.open_issue(8, "Between", "Depends on: #9", label=False)
    world.open_issue(9, "Hidden", C, label=False)
    world.break_for_good("read", 9)
    body = {
        "text": f"{A}\nDepends on: #9",
        "a lane's text": listed("a\nDepends on: #9", "d\nDepends on: 1"),
        "two steps away": f"{A}\nDepends on: #8",
    }.get(link, A)
    world.open_issue(1, "Change", body, blocked_by=(9,) if link == "GitHub's link" else ())
    world.open_issue(2, "Other", B)
    for _ in range(3):
        world.work(2)
    assert is_ready(world, 2) and built(world, 1) == []
    assert "Waiting" in world.headline(1) and ("#9" in world.report(1) or "#8" in world.report(1))

    world.mend()
    world.close_issue(9)
    world.close_issue(8)
    world.finish(1)
    assert is_ready(world, 1)


@shapes
@pytest.mark.parametrize("kind", ["read", "write"])
def test_a_step_that_keeps_failing_is_reported_by_the_third_pass_and_taken_back(body, kind):
    world = World()
    passed(world, 1, body)
    world.miss_webhooks(1)
    world.break_for_good(kind, 1, on_pull=True)
    world.say(1, "/crew stop") if kind == "write" else world.wait(0)
    assert "keeps failing" not in world.report(1)
    passes(world, 2)
    assert "crew keeps failing to" in world.headline(1)
    assert {"read": "not accessible", "write": "answered 500"}[kind] in world.report(1)
    world.mend()
    assert "keeps failing" not in world.report(1)
    assert is_ready(world, 1) if kind == "read" else "stopped it" in world.headline(1)


def test_a_failing_step_is_reported_on_an_issue_that_has_no_run_yet():
    world = World()
    world.break_for_good("read", 1)
    world.open_issue(1, "Change", A)
    passes(world, 2)
    assert "keeps failing to read #1" in world.headline(1) and "not accessible" in world.report(1)
    world.mend()
    world.finish(1)
    assert is_ready(world, 1) and world.replies(1) == []


def test_the_notice_is_taken_back_from_an_issue_that_never_gets_a_run():
    world = World()
    world.open_issue(1, "Change", A, label=False)
    world.break_for_good("read", 1)
    world.say(1, "/crew help")
    passes(world, 2)
    assert "keeps failing" in world.headline(1)
    world.mend()
    assert "has got past it" in world.report(1) and "`/crew merge`" in world.replies(1)[0]


def test_comments_that_cannot_be_listed_are_reported_and_obeyed_afterwards():
    world = World()
    passed(world, 1)
    world.break_for_good("CommentsSince")
    world.say(1, "/crew stop")
    world.wait(60)
    assert "keeps failing to read labels and comments" in world.report(1) and "504" in world.report(1)
    world.mend()
    assert "keeps failing" not in world.report(1) and "stopped it" in world.headline(1)


@pytest.mark.parametrize(("kind", "cause"), [("push", "refusing to allow"), ("open", "turned off")])
@shapes
def test_work_that_github_refuses_is_kept_and_published_on_a_retry(body, kind, cause):
    world = World()
    world.break_for_good(kind, 1)
    world.open_issue(1, "Change", body)
    while open_jobs(world, 1):
        world.work(1)
    assert "Blocked" in world.headline(1) and cause in world.report(1)
    world.mend()
    world.say(1, "/crew retry")
    world.finish(1)
    assert is_ready(world, 1)


@pytest.mark.parametrize("fault", ["crash", "lose_reply"])
@pytest.mark.parametrize("writes", range(9))
def test_a_report_that_was_written_but_not_recorded_is_put_right(fault, writes):
    """The state goes back to the one last recorded, so only the doubt can make crew write again."""
    world = World()
    passed(world, 1)
    getattr(world, fault)(writes)
    world.retarget(1, "release")
    world.retarget(1, "main")
    world.settle()
    assert is_ready(world, 1) and "**PASS" in world.pull(1).body
    assert world.github.issues[1].labels == ("crew:review",)


@pytest.mark.parametrize("writes", range(7))
def test_a_wait_that_came_and_went_around_a_crash_leaves_no_trace(writes):
    world = World()
    passed(world, 1)
    world.crash(writes)
    world.check(1, "in_progress")
    world.check(1, "success")
    world.settle()
    assert is_ready(world, 1) and "**PASS" in world.pull(1).body
