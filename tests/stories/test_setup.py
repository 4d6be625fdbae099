import json
import re

import pytest
import requests
from playwright.sync_api import sync_playwright

from bot.server.reconcile.labels import LABELS
from tests.support.cli import crew
from tests.support.needs import program
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def test_from_no_app_to_a_claimed_issue(deploy):
    team = deploy(APP_ID="", PRIVATE_KEY_PATH="", WEBHOOK_SECRET="", CLIENT_ID="", CLIENT_SECRET="")
    story = team.story()
    story.post("labels", name="Crew:Triage", color="123456")
    team.start_server(WEB_CONCURRENCY="2")
    code = until(lambda: re.search(r"One-time code: (\S+)", team.logs()), team.logs)[1]
    assert requests.post(f"{team.url}/setup", {"code": "wrong"}, timeout=60).status_code == 403
    assert requests.get(f"{team.url}/setup/callback?code=a&state=b", timeout=60).status_code == 403
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        page = playwright.chromium.launch(executable_path=program("chromium"), args=flags).new_page()
        page.goto(team.url)
        page.fill("[name=code]", code)
        page.fill("[name=organisation]", story.repo.partition("/")[0])
        page.click("button")
        page.click("text=Create GitHub App")
        assert "CREW_RUNNER_TOKEN=crew_" in page.inner_text("#runner")
    assert (team.folder / "server/app.json").stat().st_mode & 0o777 == 0o600
    story.until(lambda: len(story.all("labels")) == len(LABELS))
    assert story.get("labels/crew:triage").json()["color"] == "123456"
    issue = story.task("Change a", "Scope: src/a.py", "true")
    story.until(lambda: story.labels(issue) == {"crew:working"})
    assert requests.post(f"{team.url}/setup", {"code": code}, timeout=60).status_code == 403

    done = crew("doctor", "--json", "--repo", team.folder / story.repo, **team.env)
    found = {check["name"]: check["status"] for check in json.loads(done.stdout)["checks"]}
    assert {found[name] for name in ("credentials", "permissions", "database", "config", "tests")} == {
        "ok"
    }, done.stdout
    assert (found["assignment"], found["runners"], done.returncode) == ("warning", "failed", 1), done.stdout
