"""Force pushes, to the base and to crew's own branch."""

from time import monotonic

import pytest

from tests.support.crew import CONFIG, FILES
from tests.support.hub import git, make_repository
from tests.support.puppet import Gate, write
from tests.support.stacks import ready

pytestmark = pytest.mark.slow

A, B = write("src/a.py", "A = 2\n"), write("src/b.py", "B = 2\n")


def history(story, ref):
    return git(story.repository.path, "rev-list", ref).split()


def wait_for_silence(story, seconds=3):
    """Until crew has asked nothing about the repository for this long, which it never does while it polls."""
    first_seen = {}

    def silent():
        asked = sum(call.installation == story.repository.installation.id for call in story.hub.calls)
        return monotonic() - first_seen.setdefault(asked, monotonic()) > seconds and asked

    story.until(silent, "crew to come to rest")


def moved_onto(story, issue, tip):
    """Waits for a PASS on a head that has this tip of main in its history."""
    story.until(lambda: tip in history(story, story.run(issue).root.branch), lambda: story.report(issue))
    return ready(story, issue)


def test_unrelated_history_blocks_the_old_run_until_a_retry_and_a_new_run_passes(story, tmp_path):
    old = ready(story, issue := story.task("Raise A", "Scope: src/a.py", A))["number"]
    files = FILES | {".story": story.repo, ".github/crew.yml": CONFIG, "NEW.md": "A fresh start\n"}
    story.force(make_repository(tmp_path / "fresh", files), "HEAD", "main")

    assert "no commit in common" in story.headline(issue, "Blocked")
    story.until(lambda: story.pull(old)["draft"], "a draft")
    assert story.files(ready(story, story.task("Raise B", "Scope: src/b.py", B))["number"]) == ["src/b.py"]

    story.comment(issue, "/crew retry")
    pull = ready(story, issue)
    assert (
        story.files(pull["number"]) == ["src/a.py"]
        and story.read(pull["head"]["ref"], "src/a.py") == "A = 2\n"
    )
    assert history(story, pull["head"]["sha"])[1:] == history(story, "main") and len(story.calls) == 2


def test_a_branch_reset_to_an_older_commit_of_main_is_blocked_and_left_alone(story):
    older = story.branches()["main"]
    story.push("main", {"other.txt": "x"})
    branch = ready(story, issue := story.task("Raise A", "Scope: src/a.py", A))["head"]["ref"]
    story.force(story.repository.path, older, branch)

    assert "a commit that main already has" in story.headline(issue, "Blocked")
    wait_for_silence(story)
    assert story.branches()[branch] == older and len(story.calls) == 1


@pytest.mark.parametrize("signed", [False, True], ids=["unsigned", "signed"])
def test_a_commit_dropped_from_main_leaves_the_branch(story, signed):
    start = story.branches()["main"]
    dropped = story.push("main", {"secret.txt": "hunter2\n"})
    story.repository.required_signatures = signed
    ready(story, issue := story.task("Raise A", "Scope: src/a.py", A))

    pull = moved_onto(story, issue, story.push("main", {"other.txt": "x"}, start=start))

    assert story.files(pull["number"]) == ["src/a.py"] and len(story.calls) == 1
    story.merge(pull["number"])
    assert dropped not in history(story, "main") and story.read("main", "secret.txt") is None


def test_a_dropped_commit_leaves_the_branch_when_an_agent_must_resolve_a_conflict(story):
    start = story.branches()["main"]
    dropped = story.push("main", {"secret.txt": "hunter2\n", "src/a.py": "A = 7\n"})
    resolve = "grep -q '<<<<' src/a.py; echo 'A = 5' > src/a.py"
    ready(story, issue := story.task("Raise A", "Scope: src/a.py", A, resolve))

    pull = moved_onto(story, issue, story.push("main", {"other.txt": "x"}, start=start))

    assert story.files(pull["number"]) == ["src/a.py"] and len(story.calls) == 2
    assert story.read(pull["head"]["ref"], "src/a.py") == "A = 5\n"
    assert dropped not in history(story, pull["head"]["sha"])


def test_a_dropped_commit_does_not_come_back_with_a_lane_that_was_built_on_it(story):
    start, gate = story.branches()["main"], Gate()
    dropped = story.push("main", {"secret.txt": "hunter2\n"})
    story.scripts = {f"Add {n}": [f"touch src/{n}.py"] for n in "cd"} | {
        "Add e": [gate.then("touch src/e.py")]
    }
    body = "".join(f"### Task {i}: Add {n}\nScope: src/{n}.py\n" for i, n in enumerate("cde", 1))
    issue = story.open_issue("Three", body, ["crew:ready"])
    story.until(lambda: len(story.calls) == 3 and len(story.run(issue).merged_lanes) == 2, "two lanes")

    tip = story.push("main", {"other.txt": "x"}, start=start)
    story.settle()
    gate.open()

    pull = moved_onto(story, issue, tip)
    assert story.files(pull["number"]) == ["src/c.py", "src/d.py", "src/e.py"] and len(story.calls) == 3
    assert dropped not in history(story, pull["head"]["sha"])
