"""`/crew plan`, scouts, and dependencies on other issues."""

import pytest

from tests.support.hub import ok
from tests.support.puppet import say, write

A, B = write("src/a.py", "A = 2\n"), write("src/b.py", "B = 2\n")
LIST = """
### Task 1: Raise A
Scope: src/a.py
### Task 2: Raise B
Scope: src/b.py
### Task 3: Add an endpoint
Scope: src/a.py, .github/workflows/ci.yml
Depends on: 2
"""


def plan(story, issue, words="mermaid", command="/crew plan"):
    story.comment(issue, command)
    return story.reply(issue, words)


def test_a_plan_is_free_and_warns_of_what_is_in_the_way(story):
    issue = story.open_issue("Three things", LIST)
    story.push("theirs", {"src/b.py": "B = 3\n"})
    pull = story.open_pull("theirs", body=f"Resolves #{issue}")

    comment = plan(story, issue, command="/Crew Plan\r\nthanks")

    assert "backend" in comment and "`workflows` permission" in comment
    assert (
        f"#{pull} would already close" in comment
        and f"#{pull} is open and also changes `src/b.py`" in comment
    )
    assert (story.calls, story.run(issue), story.labels(issue)) == ([], None, set())


@pytest.mark.slow
def test_a_scout_proposes_a_plan_and_the_label_runs_exactly_that(story):
    tasks = [
        {"id": 1, "title": "Raise A", "scope": ["src/a.py"], "acceptance": ["A is 2"]},
        {"id": 2, "title": "Raise B", "scope": ["src/b.py"], "depends_on": [1]},
    ]
    story.scripts = {
        ("Raise them", "scout"): [say(tasks=tasks, summary="See line 1.")],
        "Raise A": [A],
        "Raise B": [B],
    }
    issue = story.open_issue("Raise them", "Everything is too low.")
    assert "A is 2" in plan(story, issue, "A scout proposed") and list(story.branches()) == ["main"]

    story.label(issue, "crew:ready")
    report = story.outcome(issue)

    assert (report.outcome, [task.title for task in report.tasks]) == ("PASS", ["Raise A", "Raise B"])
    assert [call.kind for call in story.calls] == ["scout", "build", "build"] and "A is 2" in story.calls[
        1
    ].prompt


@pytest.mark.slow
def test_a_dependency_holds_until_it_is_delivered_and_one_not_planned_needs_a_person(story):
    one, other = story.open_issue("One"), story.open_issue("Other")
    issue = story.task("Raise A", f"Scope: src/a.py\n**Blocked by:** #{one}, #{other}", A)
    story.headline(issue, f"Waiting for #{one} and 1 more")
    story.close(one, "completed")
    story.close(other, "not_planned")
    story.headline(issue, f"#{other}, which was closed without being done")
    story.reopen(other)
    story.close(other, "completed")
    story.headline(issue, "PASS")


@pytest.mark.slow
def test_a_cycle_through_githubs_own_links_is_named_and_nothing_runs(story):
    first, second = story.open_issue("One", "Scope: a\nDepends on: #2"), story.open_issue("Two", "Scope: b")
    ok(story.post(f"issues/{second}/dependencies/blocked_by", issue_id=story.issue(first)["id"]))
    assert "(#1 → #2 → #1)" in plan(story, first, "loop")
    story.label(second, "crew:ready")
    story.headline(second, "(#2 → #1 → #2)")
    assert story.calls == []


@pytest.mark.slow
def test_another_repositorys_issue_is_never_the_local_one(story, deployment):
    name = story.repo.replace("project", "lib")
    story.hub.add_repository(deployment.folder / story.repo, name)
    library = type(story.as_user("maintainer"))(story.hub, repo=name)
    story.close(story.open_issue("The local one"))
    issue = story.task("Raise A", f"Scope: src/a.py\nDepends on: {name}#{library.open_issue('Theirs')}", A)
    unknown = story.task("Raise B", "Scope: src/b.py\nDepends on: acme/lib#1", B)
    story.headline(issue, f"Waiting for `{name}#1`")
    story.headline(unknown, "can't find or read")
    library.close(1, "completed")
    story.comment(issue, "/crew status")
    story.headline(issue, "PASS")


@pytest.mark.slow
def test_a_pull_request_merged_into_a_side_branch_is_delivered_once_that_is_squashed(story):
    story.push("side", {"side.txt": "x"})
    story.push("work", {"work.txt": "x"}, start="side")
    story.merge(pull := story.open_pull("work", base="side"), "squash")
    issue = story.task("Raise A", f"Scope: src/a.py\nDepends on: #{pull}", A)
    story.headline(issue, "has not reached the base branch")
    story.merge(story.open_pull("side"), "squash")
    story.headline(issue, "PASS")


@pytest.mark.slow
def test_sub_issues_are_tasks_and_the_pull_request_closes_them(story):
    story.scripts = {"Raise A": [A], "Raise B": [B]}
    issue, first = story.open_issue("Both"), story.open_issue("Raise A", "Scope: src/a.py\nDepends on: #3")
    second, done = story.open_issue("Raise B", "Scope: src/b.py"), story.open_issue("Old")
    story.close(done)
    for child in (first, second, done):
        ok(story.post(f"issues/{issue}/sub_issues", sub_issue_id=story.issue(child)["id"]))
    story.label(issue, "crew:ready")
    story.merge(story.outcome(issue).pull)
    assert [call.title for call in story.calls] == ["Raise B", "Raise A"]
    assert {story.issue(number)["state"] for number in (issue, first, second)} == {"closed"}


@pytest.mark.slow
def test_a_deleted_account_has_no_authority(story):
    story.hub.add_user("leaver", "write")
    story.hub.webhook_url, url = None, story.hub.webhook_url
    story.scripts["Raise A"] = [A]
    issue = story.as_user("leaver").open_issue("Raise A", "Scope: src/a.py")
    story.as_user("leaver").comment(issue, "/crew go")
    story.hub.delete_user("leaver")
    story.hub.wait_for_webhooks()
    story.hub.webhook_url = url
    story.settle()
    assert story.run(issue) is None
    story.label(issue, "crew:ready")
    assert story.outcome(issue).outcome == "PASS"


@pytest.mark.slow
def test_work_starts_on_a_base_that_has_the_dependency_even_if_that_merges_in_mid_pass(story):
    story.push("work", {"work.txt": "x"})
    pull = story.open_pull("work")

    def merge_now(call):
        if call.path.endswith(f"{story.repo}/issues/{pull}") and call.who != "maintainer":
            story.hub.faults.before = None
            story.merge(pull, "squash")

    story.hub.faults.before = merge_now
    issue = story.task("Copy it", f"Scope: src/a.py\nDepends on: #{pull}", "cp work.txt src/a.py")
    assert story.outcome(issue).outcome == "PASS" and len(story.calls) == 1
