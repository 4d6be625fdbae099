"""Many issues and one reviewer: stacks, a moving base, and merging."""

import pytest

from tests.support.crew import CONFIG, FILES
from tests.support.hub import git
from tests.support.puppet import Gate, write

pytestmark = pytest.mark.slow

A, B = write("src/a.py", "A = 2\n"), write("src/b.py", "B = 2\n")
ONE_PORT = "commands:\n  test: '[ $(cat src/*.py | grep -c PORT) -le 1 ] || ! echo port in use'\n"


def ready(story, issue, base="main"):
    """Waits until the PR is ready on that branch, with a verdict on its present head."""

    def found():
        run = story.run(issue)
        pull = run and run.root.pull and story.pull(run.root.pull)
        judged = pull and run.report.outcome == "PASS" and run.report.commit == pull["head"]["sha"]
        return judged and not pull["draft"] and pull["base"]["ref"] == run.root.target == base and pull

    return story.until(found, lambda: story.report(issue))


def stack(story):
    first = story.task("Raise A", "Scope: src/a.py, docs", A + write("docs/a.md", "x\n"))
    below = ready(story, first)
    second = story.task("Extend A", "Scope: src/a.py, src/b.py", "cat docs/a.md > src/b.py")
    return first, below, second, ready(story, second, below["head"]["ref"])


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


def test_a_change_below_reaches_the_pull_request_above(story):
    _, below, second, above = stack(story)
    story.scripts["Raise A"] = [write("src/a.py", "A = 3\n")]
    story.comment(below["number"], "/crew fix Make it 3")
    story.until(lambda: story.read(above["head"]["ref"], "src/a.py") == "A = 3\n", "the stack to follow")
    assert story.files(ready(story, second, below["head"]["ref"])["number"]) == ["src/b.py"]


def test_a_dependency_is_stacked_on_and_a_stack_has_a_limit(new_story):
    story = new_story(config=CONFIG + "stack: 1\n")
    below = ready(story, first := story.task("Raise A", "Scope: src/a.py", A))
    second = story.task("Raise B", f"Scope: src/b.py\nDepends on: #{first}", B)
    ready(story, second, below["head"]["ref"])
    third = story.task("Again", "Scope: src/b.py", write("src/b.py", "B = 3\n"))
    story.headline(third, f"Waiting for #{second}")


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


def test_a_clash_is_named_in_both_reports_and_is_never_landed(new_story):
    story = new_story(config=ONE_PORT)
    issues = [
        story.task(f"Add {n}", f"Scope: src/{n}.py", write(f"src/{n}.py", text))
        for n, text in zip("cde", ("PORT", "x", "PORT"), strict=True)
        for text in [text + "\n"]
    ]
    first, innocent, last = (ready(story, issue)["number"] for issue in issues)
    story.until(
        lambda: (
            f"clashes with #{last}" in story.report(issues[0])
            and f"clashes with #{first}" in story.report(issues[2])
        )
    )
    assert "port in use" in story.report(issues[2]) and "clashes" not in story.report(issues[1])

    story.comment(first, "/crew merge")
    story.headline(issues[0], "Done")
    story.comment(last, "/crew merge")
    story.until(lambda: "crew has not merged this: with the current base" in story.report(issues[2]))
    assert not story.pull(last)["merged"] and not story.pull(innocent)["merged"]


def test_auto_merge_lands_a_pass_pinned_to_its_commit_and_nothing_else(new_story):
    story = new_story(config=CONFIG + "auto_merge: true\n")
    pinned = []
    story.hub.faults.before = lambda call: call.path.endswith("/merge") and pinned.append(call)
    good, bad = (
        story.task("Raise A", "Scope: src/a.py", A),
        story.task("Break B", "Scope: src/b.py", "echo BROKEN > src/b.py"),
    )
    story.headline(good, "Done")
    story.comment(story.outcome(bad).pull, "/crew merge")
    story.reply(story.run(bad).root.pull, "merges only a PASS")
    assert (story.read("main", "src/a.py"), story.read("main", "src/b.py"), len(pinned)) == (
        "A = 2\n",
        "B = 1\n",
        1,
    )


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


def test_the_base_field_picks_the_branch(new_story):
    story = new_story(FILES)
    story.push("release", {"src/b.py": "B = 9\n"})
    pull = ready(
        story, story.task("Copy B", "Scope: src/a.py\nBase: release", "cp src/b.py src/a.py"), "release"
    )
    assert story.read(pull["head"]["ref"], "src/a.py") == "B = 9\n"


def test_nothing_is_stacked_on_a_head_that_lacks_the_bases_change_to_its_paths(story):
    ready(story, first := story.task("Raise A", "Scope: src/a.py", A))
    story.push("main", {"src/b.py": "B = 7\n"})
    story.headline(story.task("Both", "Scope: src/a.py, src/b.py", B), f"Waiting for #{first}")


def test_a_branch_that_must_be_up_to_date_is_updated_judged_again_and_landed(story):
    story.repository.requires_up_to_date = True
    pull = ready(story, issue := story.task("Raise A", "Scope: src/a.py", A))
    story.push("main", {"other.txt": "x"})
    story.comment(pull["number"], "/crew merge")
    story.headline(issue, "Done")
    assert story.run(issue).report.commit != pull["head"]["sha"] and len(story.calls) == 1
