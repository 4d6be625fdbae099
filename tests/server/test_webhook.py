import hashlib
import hmac
import json
from urllib.parse import urlencode
from uuid import uuid4

import pytest
import requests
from sqlalchemy import select

from bot.server.github import shapes
from bot.server.store import events, tables
from bot.server.web import webhook
from tests.support.needs import shared


def deliver(deployment, body, event="issues", **changed):
    digest = hmac.new(deployment.env["WEBHOOK_SECRET"].encode(), body, hashlib.sha256).hexdigest()
    headers = {
        "content-type": "application/json",
        "x-github-event": event,
        "x-github-delivery": str(uuid4()),
        "x-hub-signature-256": f"sha256={digest}",
    } | {name.replace("_", "-"): value for name, value in changed.items()}
    return requests.post(f"{deployment.url}/webhook", data=body, headers=headers, timeout=30)


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"{}", {"x_hub_signature_256": None}, 401, "No SHA-256 signature"),
        (b"{}", {"x_hub_signature_256": None, "x_hub_signature": "sha1=00"}, 401, "No SHA-256 signature"),
        (b"{}", {"x_hub_signature_256": "sha1=00"}, 401, "No SHA-256 signature"),
        (b"{}", {"x_hub_signature_256": "sha256=é"}, 401, "No SHA-256 signature"),
        (b"{}", {"x_hub_signature_256": "sha256=00"}, 401, "Bad signature"),
        (b"{}", {"x_github_event": None}, 400, "X-GitHub-Event"),
        (b"{}", {"x_github_delivery": None}, 400, "X-GitHub-Delivery"),
        (b"{}", {"content_type": "text/plain"}, 400, "Malformed body"),
        (b"{not json", {}, 400, "Malformed body"),
        (b"\xff\xfe", {}, 400, "Malformed body"),
        pytest.param(b"[" * 100_000, {}, 400, "Malformed body", id="deep"),
        (b"", {}, 400, "Malformed body"),
        (b"[]", {}, 400, "Malformed payload: body"),
        (b'{"repository": {"id": "x"}}', {}, 400, "repository.id"),
    ],
)
def test_a_bad_delivery_gets_a_4xx_that_names_the_cause(deployment, body, headers, status, cause):
    reply = deliver(deployment, body, **headers)
    assert reply.status_code == status and cause in reply.json()["error"]


def test_a_delivery_over_the_limit_is_refused_by_its_stated_length(deployment):
    reply = deliver(deployment, b"", content_length=str(webhook.MAX_BYTES + 1))
    assert (reply.status_code, reply.json()) == (413, {"error": "The delivery is over 25 MB."})


def test_real_payloads_are_read_as_json_and_as_forms(deployment):
    files = sorted(shared("github/webhooks").glob("*.json"))
    assert len(files) == 20
    for file in files:
        payload = {"installation": {"id": 1}} | json.loads(file.read_text())
        event, text = file.name.split(".")[0], json.dumps(payload)
        form = {"content_type": "application/x-www-form-urlencoded"}
        assert deliver(deployment, text.encode(), event).status_code == 202, file.name
        assert deliver(deployment, urlencode({"payload": text}).encode(), event, **form).status_code == 202
        with deployment.engine.connect() as db:
            known = set(db.scalars(select(tables.repositories.c.id)))
        assert {
            each["id"] for each in payload.get("repositories", [payload.get("repository")]) if each
        } <= known
        for name, read in (("issue", shapes.issue), ("pull_request", shapes.pull)):
            assert name not in payload or read(payload[name]).number == payload[name]["number"]


def test_a_real_label_delivery_keeps_the_text_once_however_often_it_comes(deployment):
    payload = json.loads(shared("github/webhooks/issues.labeled.json").read_text())
    payload["installation"], payload["label"]["name"], payload["issue"]["number"] = (
        {"id": 1},
        "Crew:Ready",
        77,
    )
    for _ in range(2):
        assert deliver(deployment, json.dumps(payload).encode(), x_github_delivery="same").ok
    with deployment.engine.connect() as db:
        (seen,) = events.sightings(db, payload["repository"]["id"], 77)
    assert (seen.actor, seen.body) == (payload["sender"]["login"], payload["issue"]["body"])
