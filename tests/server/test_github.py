"""Replies of GitHub's that localhub doesn't give."""

import re
from types import SimpleNamespace

import pytest
import responses

from bot.core.lifecycle.actions import Reply
from bot.localhub.auth import app_key_pem
from bot.server.github.app import App
from bot.server.github.checks import read_checks
from bot.server.github.client import RateLimited, Refused, Transport, Unavailable
from bot.server.github.project import MOST_LISTED, Project, TooMany
from bot.server.github.reviews import read_reviews
from bot.server.github.rules import enqueue, read_rules
from bot.server.reconcile.act import act

API = "http://127.0.0.1:9/api/v3"
REPO = f"{API}/repos/local/project"
PENDING = {"status": "pending", "details": {"message": "Asked", "uuid": "u"}}
FAILED = {"status": "failed", "details": {"message": "A review is needed"}}


@pytest.fixture
def github():
    with responses.RequestsMock() as mock:
        mock.add_passthru(re.compile(r"http://127\.0\.0\.1:\d\d"))  # the stories' localhub
        token = {"token": "made-up", "expires_at": "2999-01-01T00:00:00Z"}
        mock.post(f"{API}/app/installations/1/access_tokens", json=token)
        yield mock


def project(*switched_off):
    app = App("1", app_key_pem(), Transport(API, write_gap_seconds=0, retry_seconds=0))
    return Project(app, 1, 1, "local/project", "", frozenset(switched_off))


@pytest.mark.parametrize("source", ["ruleset", "classic"])
@pytest.mark.parametrize(
    ("wanted", "reporters", "missing"),
    [
        (7, [8], ("test",)),
        (7, [], ("test",)),
        (7, [7], ()),
        (7, [8, 7], ()),
        (7, [8, "status"], ()),
        (None, [8], ()),
        (-1, [8], ()),
    ],
)
def test_a_check_required_of_one_app_is_not_met_by_another(github, source, wanted, reporters, missing):
    parameters = {"required_status_checks": [{"context": "test", "integration_id": wanted}]}
    rules = [{"type": "required_status_checks", "parameters": parameters}]
    classic = {"contexts": ["test"], "checks": [{"context": "test", "app_id": wanted}]}
    protection = {"required_status_checks": classic} if source == "classic" else {}
    apps = [app for app in reporters if app != "status"]
    runs = [{"id": app, "name": "test", "conclusion": "success", "app": {"id": app}} for app in apps]
    statuses = [{"context": "test", "state": "success"}] if "status" in reporters else []
    github.get(f"{REPO}/rules/branches/main", json=rules if source == "ruleset" else [])
    github.get(f"{REPO}/branches/main", json={"protection": protection})
    github.get(f"{REPO}/actions/runs", json={"workflow_runs": []})
    github.get(f"{REPO}/commits/abc/check-runs", json={"check_runs": runs})
    github.get(f"{REPO}/commits/abc/status", json={"statuses": statuses})
    assert read_checks(project(), "abc", "main").missing == missing


@pytest.mark.parametrize(
    ("switched_off", "rule", "methods"),
    [
        ((), {"type": "deletion"}, ("squash", "merge", "rebase")),
        (("allow_squash_merge",), {"type": "required_linear_history"}, ("rebase",)),
        ((), {"type": "pull_request", "parameters": {"allowed_merge_methods": ["merge"]}}, ("merge",)),
    ],
)
def test_settings_and_rules_narrow_the_merge_methods(github, switched_off, rule, methods):
    github.get(f"{REPO}/rules/branches/main", json=[rule])
    assert read_rules(project(*switched_off), "main").methods == methods


@pytest.mark.parametrize(
    ("status", "reply", "polls", "reason"),
    [
        (202, PENDING, [PENDING, PENDING, FAILED], "A review is needed"),
        (400, FAILED, [], "A review is needed"),
        (404, {"message": "Not Found"}, [], "by hand"),
    ],
)
def test_the_merge_queues_refusal_has_its_reason(github, status, reply, polls, reason):
    github.put(f"{REPO}/pulls/1/merge-async", status=status, json=reply)
    for poll in polls:
        github.get(f"{REPO}/pulls/1/merge-async/u", json=poll)
    with pytest.raises(Refused, match=reason):
        enqueue(project(), 1, "abc")


@pytest.mark.parametrize("kind", ["RATE_LIMITED", "RATE_LIMIT"])
def test_a_graphql_rate_limit_is_no_refusal(github, kind):
    github.post("http://127.0.0.1:9/api/graphql", json={"errors": [{"type": kind, "message": "Later"}]})
    with pytest.raises(RateLimited):
        project().client.graphql("query{x}")


def test_commits_on_enterprise_server_use_its_own_address(github):
    github.get(f"{API}/app", json={"slug": "crew"})
    github.get(f"{API}/users/crew%5Bbot%5D", json={"id": 5})
    assert project().app.author(1).email == "5+crew[bot]@users.noreply.127.0.0.1"


def test_a_list_is_read_up_to_its_limit_and_refused_past_it(github):
    github.get(f"{REPO}/commits/abc/statuses", json=[{}] * MOST_LISTED)
    assert len(list(project().listed("commits/abc/statuses"))) == MOST_LISTED

    github.get(f"{REPO}/actions/runs", json={"workflow_runs": []})
    github.get(f"{REPO}/commits/abc/check-runs", json={"check_runs": [{}] * (MOST_LISTED + 1)})
    with pytest.raises(TooMany, match="over 5,000 entries under commits/abc/check-runs"):
        read_checks(project(), "abc", "main")


def test_a_flood_of_comments_is_cut_and_hides_no_request_for_changes(github):
    states = ["COMMENTED", "CHANGES_REQUESTED", *["COMMENTED"] * MOST_LISTED]
    for name in ("reviews", "comments"):
        github.get(f"{REPO}/pulls/1/{name}", json=[{"id": id, "state": x} for id, x in enumerate(states)])
    assert [review.id for review in read_reviews(project(), 1)] == list(range(1, len(states)))
    assert [data["id"] for data in project().latest("pulls/1/comments")] == list(range(2, len(states)))


def test_a_rounds_replies_share_one_look_at_the_threads_until_an_answer_is_lost(github):
    listed = github.get(f"{REPO}/pulls/1/comments", json=[])
    world, answers = SimpleNamespace(project=project()), {}
    for thread, status in ((1, 201), (2, 201), (3, 502), (3, 201)):
        github.post(f"{REPO}/pulls/1/comments/{thread}/replies", json={}, status=status)

    def looks_after_replying_in(thread):
        act(Reply(1, thread, f"reply:{thread}", "Done"), world, answers)
        return listed.call_count

    assert looks_after_replying_in(1) == looks_after_replying_in(2) == 1
    with pytest.raises(Unavailable):
        looks_after_replying_in(3)
    assert looks_after_replying_in(3) == 2
