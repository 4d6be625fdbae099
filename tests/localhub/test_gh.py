"""localhub as GitHub's own client sees it. gh takes it for an Enterprise Server, so it needs HTTPS."""

import json
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

from bot.localhub import web
from bot.localhub.auth import app_key, app_key_pem
from bot.localhub.hub import HOST, QuietHandler
from tests.support.needs import program

pytestmark = pytest.mark.slow

REPO = "repos/local/project"
READY = "mutation($id: ID!){markPullRequestReadyForReview(input:{pullRequestId:$id}){pullRequest{isDraft}}}"


@pytest.fixture
def certificate(tmp_path):
    name, now = x509.Name.from_rfc4514_string("CN=localhub"), datetime.now(UTC)
    draft = x509.CertificateBuilder(
        name, name, app_key().public_key(), 1, now - timedelta(hours=1), now + timedelta(hours=1)
    ).add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(HOST))]), critical=False)
    file = tmp_path / "localhub.pem"
    file.write_text(draft.sign(app_key(), SHA256()).public_bytes(Encoding.PEM).decode() + app_key_pem())
    return str(file)


@pytest.fixture
def gh(hub, repo, certificate, tmp_path):
    """Runs `gh api`. Gives the JSON reply, or with `fails` what gh said about it."""
    path, app = program("gh"), web.application(hub)
    front = DispatcherMiddleware(NotFound(), {"/api/v3": app, "/api": app})  # the second is for GraphQL
    server = make_server(HOST, 0, front, True, request_handler=QuietHandler, ssl_context=(certificate, None))
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    env = {
        "HOME": str(tmp_path),
        "GH_HOST": f"{HOST}:{server.port}",
        "SSL_CERT_FILE": certificate,
        "GH_NO_UPDATE_NOTIFIER": "1",
        "GH_TELEMETRY": "false",
        "DO_NOT_TRACK": "1",
    }

    def gh(*args, token=None, fails=False):
        signed_in = env | {"GH_ENTERPRISE_TOKEN": token or hub.token("maintainer")}
        done = subprocess.run(
            [path, "api", *args], env=signed_in, cwd=tmp_path, capture_output=True, text=True, timeout=60
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stderr if fails else json.loads(done.stdout)

    yield gh
    server.shutdown()
    server.server_close()


def test_an_issue_is_opened_labelled_and_commented_on(gh, maintainer):
    number = gh(f"{REPO}/issues", "-f", "title=Naïve title", "-f", "body=Scope: a.txt")["number"]
    gh(f"{REPO}/issues/{number}/labels", "-f", "labels[]=crew:ready", "-f", "labels[]=bug")
    gh(f"{REPO}/issues/{number}/labels/bug", "--method", "DELETE")
    gh(f"{REPO}/issues/{number}/comments", "-f", "body=/crew stop")
    [found] = gh(f"{REPO}/issues", "--method", "GET", "-f", "labels=crew:ready")
    assert found["title"] == "Naïve title" and maintainer.labels(number) == {"crew:ready"}
    assert [comment["body"] for comment in maintainer.comments(number)] == ["/crew stop"]


def test_pages_are_followed(gh, maintainer):
    numbers = [maintainer.open_issue(f"Task {n}") for n in range(5)]
    pages = gh(f"{REPO}/issues?per_page=2&direction=asc", "--paginate", "--slurp")
    assert [[issue["number"] for issue in page] for page in pages] == [numbers[:2], numbers[2:4], numbers[4:]]


def test_a_draft_is_opened_and_marked_ready(gh, maintainer, bot, install):
    bot.push("crew/1", {"a.txt": "two\n"})
    fields = ("-f", "title=Two", "-f", "head=crew/1", "-f", "base=main", "-F", "draft=true")
    pull = gh(f"{REPO}/pulls", *fields, token=bot.token)
    ready = ("graphql", "-f", f"query={READY}", "-f", f"id={pull['node_id']}")
    without_contents = install(permissions={"pull_requests": "write"}).token
    assert "Resource not accessible by integration" in gh(*ready, token=without_contents, fails=True)
    assert maintainer.pull(pull["number"])["draft"]
    assert not gh(*ready, token=bot.token)["data"]["markPullRequestReadyForReview"]["pullRequest"]["isDraft"]
    assert not maintainer.pull(pull["number"])["draft"]


def test_errors_are_understood(gh):
    assert "Not Found (HTTP 404)" in gh(f"{REPO}/issues/99", fails=True)
    assert "Bad credentials (HTTP 401)" in gh(REPO, token="made-up", fails=True)
    assert "(HTTP 422)" in gh(f"{REPO}/issues", "-f", "body=No title", fails=True)
