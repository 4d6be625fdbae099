"""Many issues and one reviewer: stacks, a moving base, and merging."""

import pytest

from tests.support.hub import git
from tests.support.puppet import Gate, write
from tests.support.stacks import ready, stack

pytestmark = pytest.mark.slow

A, B = write("src/a.py", "A = 2\n"), write("src/b.py", "B = 2\n")


@pytest.mark.parametrize("method", ["merge", "squash", "rebase", "close"])
def test_a_stacked_pull_request_is_moved_and_shows_only_its_own_change(story, method):
    first, below, second, above = stack(story)
    assert story.files(above["number"]) == ["src/b.py"]
    story.until(lambda: f"Merging it unblocks #{second}" in story.report(first))

    story.close(below["number"]) if method == "close" else story.merge(below["number"], method)

    assert story.files(ready(story, second)["number"]) == ["src/b.py"] and len(story.calls) == 2
    story.merge(above["number"], "squash")
    story.headline(second, "Done")
    assert story.read("main", "src/a.py") == ("A = 1\n" if method == "close" else "A = 2\n")
    assert len(story.branches()) == 1 + (method == "close")


def test_a_moving_base_touches_only_the_pull_requests_that_conflict(story):
    logged = story.task("Raise A", "Scope: src/a.py", A + write("CHANGELOG.md", "- A\n", True))
    clashing = story.task("Raise B", "Scope: src/b.py", B, "grep -q '<<<<' src/b.py; echo 'B = 5' > src/b.py")
    quiet = story.task("Write", "Scope: docs", write("docs/new.md", "x\n"))
    before = {issue: ready(story, issue)["head"]["sha"] for issue in (logged, clashing, quiet)}

    story.push("main", {"CHANGELOG.md": "# Changes\n- Theirs\n", "src/b.py": "B = 3\n", "other.txt": "x"})

    for issue, files in ((logged, ["CHANGELOG.md", "src/a.py"]), (clashing, ["src/b.py"])):
        story.until(lambda issue=issue: ready(story, issue)["head"]["sha"] != before[issue], "an update")
        assert story.files(story.run(issue).root.pull) == files and story.run(issue).root.attempts == 1
    assert story.read(story.run(logged).root.branch, "CHANGELOG.md") == "# Changes\n- Theirs\n- A\n"
    assert ready(story, quiet)["head"]["sha"] == before[quiet] and len(story.calls) == 4


def test_a_commit_pushed_at_the_last_moment_is_not_merged(story):
    pull = ready(story, issue := story.task("Raise A", "Scope: src/a.py", A))

    def sneak(call):
        if call.path.endswith("/merge"):
            story.hub.faults.before = None
            story.push(pull["head"]["ref"], {"src/a.py": "BROKEN\n"})

    story.hub.faults.before = sneak
    story.comment(pull["number"], "/crew merge")
    story.headline(issue, "FAIL")
    assert story.read("main", "src/a.py") == "A = 1\n"


def test_a_merge_queue_is_used(story):
    story.repository.merge_queue = True
    story.comment(ready(story, issue := story.task("Raise A", "Scope: src/a.py", A))["number"], "/crew merge")
    story.until(lambda: "in the merge queue" in story.report(issue))
    assert story.read("main", "src/a.py") == "A = 1\n"
    story.hub.run_merge_queue(story.repository)
    story.headline(issue, "Done")


def test_branch_protection_is_respected_and_commits_are_signed_where_it_demands_that(story):
    unsigned = ready(story, first := story.task("Raise B", "Scope: src/b.py", B))
    story.repository.required_signatures = True
    story.comment(unsigned["number"], "/crew merge")
    story.until(lambda: "crew has not merged this" in story.report(first))

    story.scripts = {f"Add {n}": [f"touch src/{n}.py"] for n in "cde"}
    issue = story.open_issue(
        "Three",
        "".join(f"### Task {i}: Add {n}\nScope: src/{n}.py\n" for i, n in enumerate("cde")),
        ["crew:ready"],
    )
    story.comment(ready(story, issue)["number"], "/crew merge")
    story.headline(issue, "Done")
    assert not story.pull(unsigned["number"])["merged"] and "signing" not in git(
        story.repository.path, "for-each-ref"
    )


def test_a_run_that_outlives_its_token_still_pushes(story):
    gate = Gate()
    issue = story.task("Raise A", "Scope: src/a.py", gate.then(A))
    story.until(lambda: story.calls, "the agent")
    story.hub.expire_tokens()
    gate.open()
    assert story.outcome(issue).outcome == "PASS"


def test_a_push_that_needs_the_workflows_permission_keeps_the_work_and_is_not_retried(story):
    issue = story.task(
        "Add CI", "Scope: .github/workflows/ci.yml", write(".github/workflows/ci.yml", "on: push\n")
    )
    assert "lacks the `workflows` permission" in story.headline(issue, "could not be published")
    pushes = len([call for call in story.hub.git_calls if story.repo in call.path and "receive" in call.path])
    story.settle()
    assert story.run(issue).root.unpushed
    assert pushes == len(
        [call for call in story.hub.git_calls if story.repo in call.path and "receive" in call.path]
    )


def test_a_branch_that_must_be_up_to_date_is_updated_judged_again_and_landed(story):
    story.repository.requires_up_to_date = True
    pull = ready(story, issue := story.task("Raise A", "Scope: src/a.py", A))
    story.push("main", {"other.txt": "x"})
    story.comment(pull["number"], "/crew merge")
    story.headline(issue, "Done")
    assert story.run(issue).report.commit != pull["head"]["sha"] and len(story.calls) == 1
