import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest

from bot.localhub.auth import app_key
from bot.localhub.hub import LocalHub
from tests.support.hub import Person, make_repository, ok


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    files = {"a.txt": "one\n", "src/b.py": "".join(f"line {n}\n" for n in range(20))}
    return make_repository(tmp_path_factory.mktemp("source"), files)


@pytest.fixture
def hub(tmp_path):
    with LocalHub(tmp_path / "hub") as hub:
        yield hub


@pytest.fixture
def repo(hub, source):
    return hub.add_repository(source)


@pytest.fixture
def maintainer(hub, repo):
    return Person(hub)


@pytest.fixture
def sign(hub):
    def sign(key=None, **claims):
        env, now = hub.env(), int(time.time())
        claims = {"iss": env["APP_ID"], "iat": now - 60, "exp": now + 540} | claims
        return Person(hub, token=jwt.encode(claims, key or app_key(), "RS256"))

    return sign


@pytest.fixture
def app(sign):
    return sign()


@pytest.fixture
def install(hub, repo, app):
    """Makes a client that holds an installation token."""

    def install(on=repo, **narrowing):
        reply = ok(app.post(f"/app/installations/{on.installation.id}/access_tokens", narrowing))
        return Person(hub, "crew", on.full_name, reply["token"])

    return install


@pytest.fixture
def bot(install):
    return install()


@pytest.fixture
def inbox(hub, repo):
    """Returns the deliveries since the last look, each as (headers, raw body, payload)."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.headers, body, json.loads(body)))
            self.send_response(500)
            self.end_headers()

        def log_message(self, *_):
            pass

    def take():
        hub.wait_for_webhooks()
        taken, received[:] = received[:], []
        return taken

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        hub.webhook_url = f"http://127.0.0.1:{server.server_port}/webhook"
        yield take
        server.shutdown()
