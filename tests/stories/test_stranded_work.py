"""Pull requests that are merged in the wrong order, pointed elsewhere or left behind."""

import shutil

import pytest

from tests.support.crew import kill
from tests.support.hub import ok
from tests.support.puppet import write
from tests.support.stacks import ready, stack

pytestmark = pytest.mark.slow

A = write("src/a.py", "A = 2\n")


@pytest.mark.parametrize("lost", [False, True], ids=["branch kept", "branch and mirror deleted"])
def test_work_squashed_into_a_pull_request_that_has_landed_gets_a_new_one(deploy, lost):
    crew = deploy()
    story, server = crew.story(), crew.start_server()
    crew.start_runner()
    first, below, second, above = stack(story)

    kill(server)  # so that both merges come before crew can retarget
    story.merge(below["number"], "squash")
    story.merge(above["number"], "squash")
    if lost:
        ok(story.delete(f"git/refs/heads/{above['head']['ref']}"))
        shutil.rmtree(crew.folder / "server" / "mirrors")
    crew.start_server()

    again = ready(story, second)
    story.headline(first, "Done")
    assert [pull["number"] for pull in story.pulls("open")] == [again["number"]] != [above["number"]]
    assert story.files(again["number"]) == ["src/b.py"] and story.issue(second)["state"] == "open"
    story.merge(again["number"], "squash")
    story.headline(second, "Done")
    assert story.read("main", "src/b.py") == "x\n" and story.issue(second)["state"] == "closed"
    assert len(story.calls) == 2


def merged_into_the_lower(story, method):
    first, below, second, above = stack(story)
    story.merge(above["number"], method)
    story.until(lambda: "src/b.py" in story.run(first).report.files and ready(story, first), "a new verdict")
    assert f"Closes #{first}, closes #{second}" in story.pull(below["number"])["body"]
    story.headline(second, f"Merged into the PR for #{first}")
    assert story.issue(second)["state"] == "open"
    return first, second, below["number"]


def test_the_lower_pull_request_closes_both_issues_once_the_upper_is_merged_into_it(story):
    first, second, pull = merged_into_the_lower(story, "squash")
    story.merge(pull, "squash")
    for issue in (first, second):
        story.headline(issue, "Done")
        assert story.issue(issue)["state"] == "closed"
    assert story.read("main", "src/b.py") == "x\n" and len(story.calls) == 2


def test_both_reports_say_so_when_the_pull_request_that_holds_both_is_closed(story):
    first, second, pull = merged_into_the_lower(story, "merge")
    story.close(pull)
    for issue in (first, second):
        story.headline(issue, "closed")
        assert story.issue(issue)["state"] == "open"
    assert story.pulls("open") == [] and len(story.calls) == 2


def test_an_issue_that_is_reopened_and_labelled_again_has_one_open_pull_request(story):
    issue = story.task("Raise A", "Scope: src/a.py", A, write("src/a.py", "A = 3\n"))
    old = ready(story, issue)
    story.close(issue)
    story.headline(issue, "closed")
    story.reopen(issue)
    story.label(issue, "crew:ready")

    story.until(lambda: len(story.calls) == 2, "a second run")
    new = ready(story, issue)
    story.reply(old["number"], "started afresh")
    assert [pull["number"] for pull in story.pulls("open")] == [new["number"]]
    assert story.read(new["head"]["ref"], "src/a.py") == "A = 3\n"


def test_a_pull_request_that_a_person_retargets_is_blocked_until_a_retry_moves_it(story):
    story.push("release", {"src/b.py": "B = 9\n"})
    unreleased = story.push("main", {"docs/next.md": "Not for the release\n"})
    pull = ready(story, issue := story.task("Raise A", "Scope: src/a.py", A))["number"]

    ok(story.patch(f"pulls/{pull}", base="release"))
    assert "the PR now targets release" in story.headline(issue, "Blocked")
    story.until(lambda: story.pull(pull)["draft"], "a draft")
    story.comment(issue, "/crew retry")

    assert ready(story, issue, "release")["number"] == pull and story.files(pull) == ["src/a.py"]
    assert unreleased not in [commit["sha"] for commit in story.all(f"pulls/{pull}/commits")]
    assert len(story.calls) == 1
