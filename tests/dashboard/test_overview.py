"""The start page and a repository's page in Chromium: trouble, the worst first, and the month's figures."""

import json
import signal

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.crew import CONFIG, spawn
from tests.support.puppet import say, write

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
PHONE = {"width": 375, "height": 700}


@pytest.fixture
def crew(deploy):
    crew = deploy()
    crew.start_server()
    return crew


def signed_in(crew, new_page, path="/"):
    page = new_page(viewport=PHONE)
    page.goto(crew.url + path)
    page.get_by_role("link", name="Sign in with GitHub").press("Enter")
    page.wait_for_url(crew.url + path)
    return page


def test_trouble_leads_the_page_and_the_report_with_its_remedy(crew, new_page):
    runner = crew.start_runner(1)
    story, picky = crew.story(), crew.story(config=CONFIG + "runs_on: gpu\n")
    page = signed_in(crew, new_page)
    expect(page.locator("#runners .pill")).to_have_text("connected")
    locked_out = story.task("Change b", "Scope: src/b.py", "echo 'Error: Invalid API key' >&2; exit 1")
    story.headline(locked_out, "could not sign in")
    runner.send_signal(signal.SIGINT)
    runner.wait()
    expect(page.locator("#runners .pill")).to_have_text("gone")

    issue = story.task("Change a", "Scope: src/a.py", write("src/a.py", "A = 2\n"))
    other = picky.task("Change a", "Scope: src/a.py", write("src/a.py", "A = 2\n"))
    assert "`crew runner`" in story.headline(issue, "Waiting for a runner: none is connected")
    assert "`CREW_LABELS=gpu`" in picky.headline(other, "Waiting for a runner")
    alerts = page.locator("main > section:first-of-type article")
    expect(alerts).to_contain_text(["Start one with crew runner", "give it a valid key", "CREW_LABELS=gpu"])
    expect(alerts.first.get_by_role("link", name=f"issue #{issue}")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("Nothing to do yet")
    assert_accessible(page)

    crew.start_runner(1)
    story.headline(issue, "PASS")
    expect(alerts).to_have_count(2)
    crew.hub.faults.status("GET", f"/repositories/{story.repository.id}", 502, times=1000)
    story.comment(issue, "/crew status")
    stuck = alerts.filter(has_text="keeps failing to reach the repository")
    expect(stuck).to_contain_text("GitHub may be having an outage")
    crew.hub.faults.clear()
    expect(stuck).to_have_count(0)


def test_the_worst_comes_first_and_the_months_figures_are_drawn(crew, new_page, tmp_path):
    crew.start_runner()
    files = {f"src/{name}.py": "X = 1\n" for name in "abcde"} | {"tests/test_d.py": "assert 1\nassert 2\n"}
    story, cost = crew.story(files), say(cost_usd=0.5)
    page = signed_in(crew, new_page, f"/repositories/{story.repository.id}")
    expect(page.locator("#cost article")).to_contain_text("Today")
    good = story.task("Good", "Scope: src/a.py", write("src/a.py", "X = 2\n") + cost)
    doubted = story.task("Doubted", "Scope: tests/test_d.py", write("tests/test_d.py", "pass\n") + cost)
    asks = story.task("Asks", "Scope: src/b.py", say(question="Which <b>one</b>?", cost_usd=0.5))
    attempts = (write("src/c.py", f"BROKEN = {n}\n") for n in (1, 2))
    fails = story.task("Fails", "Scope: src/c.py", *attempts)
    pull = {issue: story.outcome(issue).pull for issue in (good, doubted, asks, fails)}

    expect(page.locator("#needed h3")).to_contain_text(["Fails", "Asks", "Doubted", "Good"])
    expect(page.locator("#needed article").nth(1).locator("pre")).to_have_text("Which <b>one</b>?")
    link = page.locator("#needed article").last.get_by_role("link", name=f"#{pull[good]}", exact=True)
    assert link.get_attribute("href").endswith(f"/{story.repo}/issues/{pull[good]}")
    expect(page.locator("#order article:has(.draft)")).to_contain_text("Doubted")

    story.merge(pull[good])
    story.patch(f"pulls/{pull[fails]}", state="closed")
    expect(page.locator("#fates tbody tr")).to_have_text(
        ["All 1 0 1", "Proven 0 0 0", "Unproven 1 0 0", "No PASS 0 0 1"],
        use_inner_text=True,
    )
    expect(page.locator("#stopped")).to_contain_text("2 bad attempts stopped")
    expect(page.locator("#worth .figures")).to_contain_text("$0.50 for each merged PR")
    expect(page.locator("#worth .figures")).to_contain_text("2 jobs reported no cost")
    expect(page.locator("#merged tbody tr")).to_contain_text("$0.50")
    drawn = (page.locator(f"#fates rect.{x}").first.bounding_box() for x in ("as_they_were", "closed"))
    assert len({round(box["width"]) for box in drawn} - {0}) == 1
    assert_accessible(page)

    log = tmp_path / "status.json"
    assert spawn(["status", "--json"], crew.env, log).wait() == 0
    (figures,) = json.loads(log.read_text())["figures"]
    assert figures["pulls"] == {"as_they_were": 1, "after_changes": 0, "closed": 1}
    assert (figures["attempts_stopped"], figures["cost_usd_per_merged"]) == (2, 0.5)
    page.locator("#merged a").press("Enter")
    expect(page.locator("h1")).to_contain_text("Good")
