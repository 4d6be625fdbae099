"""Sign-in and what it lets a person see, against localhub."""

import time
from io import BytesIO
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from sqlalchemy import insert

from bot.core.protocol import LeaseRequest
from bot.server.github.app import App
from bot.server.github.client import Transport
from bot.server.services import Services
from bot.server.settings import Settings
from bot.server.store import overview, repositories, runners
from bot.server.store.database import connect, migrate
from bot.server.store.tables import jobs, runs
from bot.server.store.tokens import Credential
from bot.server.web.app import create_app
from bot.server.web.dashboard.login import web_address
from tests.support.databases import new_database

SIGN_IN = "Sign in with GitHub"


@pytest.fixture
def engine(tmp_path):
    engine = connect(new_database(tmp_path, None))
    migrate(engine)
    yield engine
    engine.dispose()


@pytest.fixture
def server(hub, engine):
    def start(**changes):
        known = {name.lower(): value for name, value in hub.env().items()}
        settings = Settings(**{name: known[name] for name in known.keys() & Settings.model_fields} | changes)
        app = App(settings.app_id, settings.app_key(), Transport(hub.url, 0, 0))
        return create_app(Services(settings, engine, app, None)).test_client()

    return start


def consent(client, page="/"):
    """The query with which GitHub sends the browser back."""
    reply = requests.get(client.get("/login", query_string={"next": page}).location, allow_redirects=False)
    return dict(parse_qsl(urlsplit(reply.headers["location"]).query))


def sign_in(client, page="/"):
    return client.get("/login/callback", query_string=consent(client, page))


def test_without_a_client_id_it_says_how_to_turn_it_on(server, repo):
    client = server(client_id=None)
    assert "CLIENT_ID" in client.get("/").text
    assert client.get(f"/repositories/{repo.id}").status_code == client.get("/login").status_code == 404
    assert "/setup" in create_app(None).test_client().get("/").text


def test_a_session_works_on_another_server_and_hides_the_token(server, hub, repo):
    one, other, unrelated = server(), server(), server(client_secret="another")
    assert one.get(f"/repositories/{repo.id}").status_code == 401
    sign_in(one)
    cookie = one.get_cookie("crew_session")
    (token,) = (token for token in hub.grants if token.startswith("ghu_"))
    for client in (other, unrelated):
        client.set_cookie(cookie.key, cookie.value)
    page = other.get(f"/repositories/{repo.id}")
    assert repo.full_name in page.text and token not in page.text + cookie.value
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")
    assert page.headers["cache-control"] == "no-store"
    assert page.headers["content-security-policy"].startswith("default-src 'none'")
    assert SIGN_IN in unrelated.get("/").text


@pytest.mark.parametrize("value", ["", "é", "gAAAAAB"])
def test_a_damaged_cookie_is_no_session(server, value):
    client = server()
    client.set_cookie("crew_session", value)
    assert SIGN_IN in client.get("/").text


def test_cookies_are_secure_behind_https(server):
    cookie = server(crew_public_url="https://localhost").get("/login").headers["set-cookie"]
    assert cookie.startswith("__Host-") and "; Secure" in cookie


def test_a_code_from_another_browser_signs_nobody_in(server):
    mine, theirs = server(), server()
    own, foreign = consent(mine), consent(theirs)
    assert mine.get("/login/callback", query_string=foreign).status_code == 400
    swapped = mine.get("/login/callback", query_string=own | {"code": foreign["code"]})
    assert swapped.status_code == 403 and "bad_verification_code" in swapped.text
    assert SIGN_IN in mine.get("/").text


@pytest.mark.parametrize(
    ("asked", "given"), [("/runs/7", "/runs/7"), ("//localhost/1", "/"), ("/\\a/1", "/")]
)
def test_sign_in_returns_only_to_a_page_of_its_own(server, asked, given):
    assert sign_in(server(), asked).location == given


def test_access_is_remembered_briefly_and_then_asked_again(server, hub, repo):
    patient, strict, path = server(), server(crew_access_seconds=1e-9), f"/repositories/{repo.id}"
    for client in (patient, strict):
        sign_in(client)
        assert client.get(path).status_code == 200
    repo.roles["maintainer"] = "none"
    assert (patient.get(path).status_code, strict.get(path).status_code) == (200, 404)
    hub.faults.status("GET", "/user", 502, times=3)
    assert strict.get(path).status_code == 503
    hub.faults.clear()
    hub.grants.clear()
    assert strict.get(path).status_code == 401


def test_only_runners_that_serve_the_viewer_are_shown(server, engine, repo):
    with engine.begin() as db:
        for name, serves in {"for-all": None, "for-mine": [repo.id], "for-others": [1]}.items():
            asking = LeaseRequest.model_construct(runner=name, labels=())
            runners.note(db, asking, Credential(name, serves), time.time())
    sign_in(client := server())
    page = client.get("/").text
    assert "for-all" in page and "for-mine" in page and "for-others" not in page


def test_cost_is_summed_by_day_and_unknown_is_not_zero(engine):
    day = overview.DAY
    spent = [(1, "build", 10 * day, 1.5), (1, "build", 10 * day + 5, None), (1, "verify", 10 * day, None)]
    spent += [(1, "review", 10 * day - 1, 2), (1, "build", day, 50), (2, "build", 10 * day, 70)]
    blank = dict.fromkeys(("task", "commit", "labels", "log"), "") | {"parents": [], "order": {}}
    blank |= dict.fromkeys(("not_before", "fence", "losses", "reserved_usd", "started_at"), 0)
    with engine.begin() as db:
        for id in (1, 2):
            repositories.note(db, id, 1, f"a/{id}", 0)
            db.execute(insert(runs).values(id=id, repository=id, issue=1, kind="work", details={}))
        for key, (id, kind, at, cost) in enumerate(spent):
            row = {"repository": id, "run": id, "kind": kind, "finished_at": at, "cost_usd": cost}
            db.execute(insert(jobs).values(key=str(key), status="done", background=False, **blank, **row))
        assert overview.cost_by_day(db, [1], 10.5 * day, 3) == [
            overview.Day(10 * day, jobs=3, cost_usd=1.5, unpriced=1),
            overview.Day(9 * day, jobs=1, cost_usd=2),
            overview.Day(8 * day),
        ]


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.example.com/api/v3/", "https://api.example.com"),
    ],
)
def test_the_web_host_follows_from_the_api(api, web):
    assert web_address(api) == web


def test_sign_in_begins_at_the_public_address_and_tries_that_only_once(server, hub):
    client = server(crew_public_url="http://127.0.0.1:3000")
    moved = client.get("/login?next=/runs/7/log").location
    assert moved == "http://127.0.0.1:3000/login?next=%2Fruns%2F7%2Flog&moved=1"
    assert client.get("/login?moved=1").location.startswith(hub.url)


def test_an_unknown_address_is_a_page_for_a_browser_and_json_for_a_program(server):
    client = server()
    page = client.get("/runs/x", headers={"accept": "text/html,*/*;q=0.8"})
    assert (
        page.status_code == 404 and page.mimetype == "text/html" and "content-security-policy" in page.headers
    )
    assert "error" in client.get("/runs/x", headers={"accept": "*/*"}).json


def test_an_upload_to_a_page_that_needs_no_sign_in_is_refused(server):
    client = server()
    assert client.post("/logout", data={"next": "/runs/1"}).location == "/runs/1"
    assert client.post("/logout", data={"file": (BytesIO(bytes(5000)), "file")}).status_code == 413


def test_a_runners_request_that_is_too_large_is_told_the_limit(server, hub):
    token = {"authorization": f"Bearer {hub.env()['CREW_RUNNER_TOKEN']}"}
    reply = server().post("/runner/lease", data=bytes(2**20 + 1), headers=token)
    assert (reply.status_code, reply.json) == (413, {"error": "The request is over 1 MB."})
