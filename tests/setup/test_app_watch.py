"""What the server makes of its App and its webhook, against localhub."""

import pytest

from bot.server.app_watch import AppWatch
from bot.server.checklist import NoAnswer
from bot.server.github import hook
from bot.server.github.app import App
from bot.server.github.client import Transport
from bot.server.github.hook import Hook
from bot.server.settings import Settings

PUBLIC = "http://127.0.0.1:9"  # never called: these hubs have no repository, so nothing happens on them
OWN = f"{PUBLIC}/webhook"


def watch(hub, app_id=None, public=PUBLIC):
    env = hub.env()
    settings = Settings(
        app_id=app_id or env["APP_ID"],
        private_key_path=env["PRIVATE_KEY_PATH"],
        webhook_secret="ours",
        crew_public_url=public,
    )
    return AppWatch(settings, App(settings.app_id, settings.app_key(), Transport(hub.url, 0, 0)))


@pytest.mark.parametrize(
    ("public", "before", "after", "state"),
    [
        (PUBLIC, (hook.UNUSED_URL, ""), (OWN, "ours"), Hook.UNTRIED),
        (PUBLIC, (hook.UNUSED_URL, "typed"), (OWN, "ours"), Hook.UNTRIED),
        (PUBLIC, (OWN, ""), (OWN, "ours"), Hook.UNTRIED),
        (PUBLIC, (OWN, "theirs"), (OWN, "theirs"), Hook.UNTRIED),
        (PUBLIC, (f"{PUBLIC}/relay", "theirs"), (f"{PUBLIC}/relay", "theirs"), Hook.ELSEWHERE),
        (PUBLIC, (None, ""), (None, ""), Hook.INACTIVE),
        (None, (hook.UNUSED_URL, ""), (hook.UNUSED_URL, ""), Hook.NO_PUBLIC_URL),
    ],
)
def test_only_an_unfinished_webhook_is_changed(hub, public, before, after, state):
    hub.webhook_url, hub.courier.secret = before
    watching = watch(hub, public=public)
    watching.check_app()
    assert (hub.webhook_url, hub.courier.secret) == after
    assert watching.look().hook is state


@pytest.mark.parametrize(
    ("deliveries", "state"),
    [
        ([("ping", 503)], Hook.UNTRIED),
        ([("ping", 202)], Hook.ARRIVING),
        ([("issues", 202), ("issues", 401)], Hook.ARRIVING),
        ([("issues", 401), ("issues", 202)], Hook.WRONG_SECRET),
        ([("issues", 0)], Hook.FAILING),
    ],
)
def test_the_last_delivery_counts(deliveries, state):
    listed = [{"event": event, "status_code": status} for event, status in deliveries]
    assert hook.state({"url": OWN}, OWN, listed) is state


def test_a_refused_key_is_reported_and_an_outage_is_not(hub):
    wrong, right = watch(hub, app_id="9"), watch(hub)
    wrong.check_app()
    hub.faults.status("GET", "^/app$", 502, times=100)
    wrong.check_app()
    assert "APP_ID and the key" in wrong.refusal().cause
    assert right.look() == NoAnswer() and right.refusal() is None
