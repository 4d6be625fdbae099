"""GitHub fails, stays silent, limits crew, or delivers its webhooks badly."""

import pytest

from bot.localhub.faults import PUSH
from bot.server.github.client import TIMEOUT_SECONDS
from tests.support.crew import Deployment
from tests.support.endings import LANES, NOTICED, assert_passed_once, one_task, three_lanes, work
from tests.support.puppet import Gate

pytestmark = pytest.mark.slow
WRITES = [
    ("POST", r"/issues/\d+/comments$"),
    ("PATCH", r"/issues/comments/\d+$"),
    ("POST", r"/issues/\d+/labels$"),
    ("DELETE", r"/labels/"),
    ("POST", "/pulls$"),
    ("POST", "/issues$"),
    PUSH,
]


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    """Sweeps often, since a sweep is all that makes up for a lost webhook."""
    deployment = Deployment(tmp_path_factory.mktemp("deployment"), CREW_SWEEP_SECONDS="2")
    deployment.start_server()
    deployment.start_runner()
    deployment.wait_until_up()
    yield deployment
    deployment.close()


def only(story):
    return {"installation": story.repository.installation.id}


def assert_unharmed(story, issue, faults=(), names=("one",)):
    assert_passed_once(story, issue, names)
    assert (len(story.comments(issue)), len(story.calls)) == (1, len(names))
    assert [fault for fault in faults if fault.times] == [], "every fault must have struck"


def test_no_webhooks_at_all(story):
    story.hub.faults.drop_webhooks(times=10_000)
    issue = one_task(story)
    assert_unharmed(story, issue)
    story.merge(story.pull_of(issue)["number"])
    story.headline(issue, "Done")


def test_webhooks_dropped_doubled_late_and_shuffled(story):
    faults = story.hub.faults
    faults.drop_webhooks(times=2, event="push")
    faults.double_webhooks(times=10_000)
    faults.hold_webhooks()
    issue = three_lanes(story)
    story.comment(issue, "/crew go")
    for seed, moment in enumerate([lambda: True, lambda: story.calls, story.pulls]):
        story.until(moment)
        faults.release_webhooks(seed)
        faults.hold_webhooks()
    story.merge(assert_passed_once(story, issue, LANES)["number"])
    story.headline(issue, "Done")
    faults.release_webhooks(3)
    story.settle()
    assert (len(story.pulls()), len(story.calls), story.issue(issue)["state"]) == (1, 3, "closed")
    assert "Done" in story.report(issue)


@pytest.mark.parametrize("trouble", ["status", "lose_reply"])
def test_each_kind_of_write_fails_or_succeeds_unheard(story, trouble):
    faults = [getattr(story.hub.faults, trouble)(*write, **only(story)) for write in WRITES]
    issue = one_task(story, work("one") + NOTICED)
    story.merge(assert_passed_once(story, issue)["number"])
    story.headline(issue, "Done")
    story.until(lambda: not story.labels(issue))
    assert [fault for fault in faults if fault.times] == []
    assert (len(story.pulls()), len(story.comments(issue)), len(story.calls)) == (1, 1, 1)
    assert len(story.all("issues", labels="crew:triage")) == 1


def test_reads_fail_for_longer_than_one_requests_retries(story):
    paths = [
        r"^/repositories/\d+$",
        "/issues$",
        r"/issues/\d+/comments$",
        "/pulls$",
        "/check-runs$",
        "/info/refs$",
    ]
    faults = [story.hub.faults.status("GET", path, 503, times=4, **only(story)) for path in paths]
    assert_unharmed(story, one_task(story), faults)


def test_an_outage_of_git_while_the_runner_fetches(story):
    faults = []

    def fail_once_the_job_is_leased(call):
        if call.path.endswith("/access_tokens") and story.run(1) and not faults:
            faults.append(story.hub.faults.status("GET", "/info/refs$", 503, times=8, **only(story)))

    story.hub.faults.after = fail_once_the_job_is_leased
    assert_unharmed(story, one_task(story), faults)
    assert faults


def test_a_request_that_times_out_holds_up_no_other_repository(new_story):
    slow, other = new_story(), new_story()
    fault = slow.hub.faults.hang("POST", "/pulls$", 3 * TIMEOUT_SECONDS, **only(slow))
    issue = one_task(slow)
    slow.until(lambda: not fault.times)
    assert_unharmed(other, one_task(other))
    assert_unharmed(slow, issue)


@pytest.mark.parametrize("limit", ["rate_limit", "secondary_rate_limit"])
def test_a_rate_limit_silences_one_installation_and_no_other(new_story, limit):
    limited, other = new_story(), new_story()
    hub, installation = limited.hub, limited.repository.installation.id
    getattr(hub.faults, limit)("POST", "/pulls$", 3600, **only(limited))

    def calls():
        return [call for call in hub.calls if call.installation == installation]

    one_task(limited)
    limited.until(lambda: any(call.status == 403 for call in calls()))
    limited.comment(1, "/crew help")
    assert_unharmed(other, one_task(other))
    assert calls()[-1].status == 403


@pytest.mark.parametrize("limit", ["rate_limit", "secondary_rate_limit"])
def test_a_run_goes_on_when_a_rate_limit_ends(story, limit):
    faults = [getattr(story.hub.faults, limit)(*write, 1, **only(story)) for write in (WRITES[0], WRITES[4])]
    assert_unharmed(story, one_task(story), faults)


def test_a_repository_is_found_while_an_earlier_installation_is_limited(new_story):
    limited = new_story()
    fault = limited.hub.faults.rate_limit("GET", "", 3600, **only(limited))
    limited.until(lambda: not fault.times)
    limited.hub.faults.drop_webhooks(times=10_000)
    other = new_story()
    assert_unharmed(other, one_task(other))


def test_tokens_expire_early_while_the_agent_works(story):
    gate = Gate()
    issue = one_task(story, gate.then(work("one")))
    story.until(lambda: story.calls)
    story.hub.expire_tokens()
    gate.open()
    assert_unharmed(story, issue)
    assert any(call.status == 401 for call in story.hub.calls + story.hub.git_calls)
