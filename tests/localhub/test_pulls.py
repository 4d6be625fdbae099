import pytest

from bot.localhub.hub import LocalHub
from tests.support.hub import Person, git, ok
from tests.support.waiting import until

READY = "mutation($id: ID!){markPullRequestReadyForReview(input:{pullRequestId:$id}){clientMutationId}}"


@pytest.mark.parametrize(("method", "commits"), [("merge", 5), ("squash", 3), ("rebase", 4)])
def test_merging(repo, maintainer, method, commits):
    issues = [maintainer.open_issue(title) for title in ("By body", "By commit", "Mentioned")]
    maintainer.push("topic", {"a.txt": "two\n"}, "Fixes #2")
    number = maintainer.open_pull("topic", body="Closes #1, see #3")
    head = maintainer.push("topic", {"a.txt": "three\n"})
    maintainer.push("main", {"c.txt": "new\n"})
    assert git(repo.path, "rev-parse", f"refs/pull/{number}/head") == head
    assert maintainer.merge(number, method) == maintainer.branches()["main"]
    assert [maintainer.read("main", name) for name in ("a.txt", "c.txt")] == ["three\n", "new\n"]
    assert git(repo.path, "rev-list", "--count", "main") == str(commits)
    assert [maintainer.issue(each)["state"] for each in issues] == ["closed", "closed", "open"]
    assert maintainer.files(number) == ["a.txt"]


def test_stacks(maintainer):
    issue = maintainer.open_issue("Work")
    maintainer.push("low", {"low": ""})
    maintainer.push("mid", {"mid": ""}, "Fixes #1", start="low")
    top = maintainer.push("top", {"top": ""}, start="mid")
    maintainer.push("side", {"side": ""}, start="low")
    pushed = maintainer.open_pull("top", body="Closes #1", base="mid")
    orphan, kept = (maintainer.open_pull(head, base="low") for head in ("side", "mid"))
    ok(maintainer.patch("git/refs/heads/mid", sha=top))
    assert maintainer.pull(pushed)["merged"]
    assert maintainer.issue(issue)["state"] == "open"
    ok(maintainer.patch(f"pulls/{kept}", base="main"))
    ok(maintainer.delete("git/refs/heads/low"))
    assert [pull["number"] for pull in maintainer.pulls("open")] == [kept]
    assert maintainer.patch(f"pulls/{orphan}", state="open").status_code == 422
    assert maintainer.files(kept) == ["low", "mid", "top"]


def test_what_stops_a_pull_request(repo, maintainer, bot):
    def refusal(**fields):
        return bot.post("pulls", title="T", base="main", **fields).json()["errors"][0]["message"]

    def merge(**fields):
        return bot.put("pulls/1/merge", fields).status_code

    sha = bot.push("topic", {"a.txt": "two\n"})
    assert refusal(head="main").startswith("No commits between")
    repo.refuses_drafts = True
    assert refusal(head="topic", draft=True).startswith("Draft pull requests are not supported")
    repo.refuses_drafts = False
    bot.open_pull("topic", draft=True)
    assert refusal(head="topic").startswith("A pull request already exists")
    assert [bot.pull(1)["mergeable"] for _ in range(2)] == [None, True]
    assert merge() == 405
    ok(bot.post("/graphql", query=READY, variables={"id": bot.pull(1)["node_id"]}))
    assert merge(sha="0" * 40) == 409
    repo.required_checks = ["ci"]
    maintainer.check(sha, "ci", "failure")
    assert (merge(), bot.pull(1)["mergeable_state"]) == (405, "blocked")
    maintainer.check(sha, "ci", "success")
    assert bot.pull(1)["mergeable_state"] == "clean"
    counts = [ok(bot.get(f"commits/{sha}/check-runs", filter=f))["total_count"] for f in ("latest", "all")]
    assert counts == [1, 2]
    assert ok(bot.get(f"commits/{sha}/status"))["state"] == "pending"
    maintainer.push("main", {"a.txt": "other\n"})
    assert [bot.pull(1)["mergeable"] for _ in range(2)] == [None, False]
    assert merge() == 405


def test_the_merge_queue(hub, repo, bot):
    repo.merge_queue = True
    bot.push("topic", {"a.txt": "two\n"})
    bot.open_pull("topic")
    assert bot.put("pulls/1/merge").status_code == 405
    key = ok(bot.put("pulls/1/merge-async"))["details"]["uuid"]
    assert ok(bot.get(f"pulls/1/merge-async/{key}"))["status"] == "enqueued"
    assert bot.put("pulls/1/merge-async").status_code == 409
    assert not bot.pull(1)["merged"]
    hub.run_merge_queue(repo)
    assert bot.pull(1)["merged"]


def test_only_an_apps_plain_api_commit_is_signed(repo, maintainer, bot):
    repo.required_signatures = True
    tip = bot.branches()["main"]
    edits = [{"path": "src/c.py", "mode": "100644", "content": "c\n"}, {"path": "a.txt", "mode": "100644"}]
    tree = ok(bot.post("git/trees", base_tree=tip, tree=edits))["sha"]
    fields = {"message": "Edit", "tree": tree, "parents": [tip]}
    commits = [
        ok(maintainer.post("git/commits", fields)),
        ok(bot.post("git/commits", fields | {"author": {"name": "crew", "email": "crew@example.com"}})),
        ok(bot.post("git/commits", fields)),
    ]
    assert [commit["verification"]["verified"] for commit in commits] == [False, False, True]
    ok(bot.post("git/refs", ref="refs/heads/topic", sha=commits[1]["sha"]))
    assert bot.put(f"pulls/{bot.open_pull('topic')}/merge").status_code == 405
    assert bot.patch("git/refs/heads/topic", sha=commits[2]["sha"]).status_code == 422
    ok(bot.patch("git/refs/heads/topic", sha=commits[2]["sha"], force=True))
    bot.merge(1)
    assert git(repo.path, "ls-tree", "-r", "--name-only", "main").split() == ["src/b.py", "src/c.py"]


def test_a_fork_with_awkward_files(hub, repo, maintainer):
    hub.add_fork(repo)
    outsider = Person(hub, "outsider", "outsider/project")
    outsider.push("topic", {"src/b.py": None, "src/é b.py": maintainer.read("main", "src/b.py")})
    Person(hub, "outsider").open_pull("outsider:topic")
    sha = outsider.push("topic", {"a.txt": "diff --git a b\n++\n", "blob": "\0\0"})
    assert maintainer.pull(1)["head"]["sha"] == sha
    keys = ("filename", "status", "additions", "previous_filename")
    assert [[*map(file.get, keys), "patch" in file] for file in maintainer.all("pulls/1/files")] == [
        ["a.txt", "modified", 2, None, True],
        ["blob", "added", 0, None, False],
        ["src/é b.py", "renamed", 0, "src/b.py", False],
    ]
    assert maintainer.check(sha, "lint")["pull_requests"] == []
    assert maintainer.all("pulls", head="local:topic") == []


def test_ci_runs_on_each_head(tmp_path, source):
    gate = tmp_path / "gate"
    command = f"until [ -e {gate} ]; do sleep 0.02; done; cat a.txt; grep -q good a.txt"
    with LocalHub(tmp_path / "hub", ci=command) as hub:
        hub.add_repository(source)
        person = Person(hub)

        def run(sha):
            return ok(person.get("actions/runs", head_sha=sha))["workflow_runs"][0]

        bad = person.push("topic", {"a.txt": "bad\n"})
        person.open_pull("topic")
        good = person.push("topic", {"a.txt": "good\n"})
        assert run(bad)["status"] == run(good)["status"] == "in_progress"
        gate.touch()
        assert [until(lambda sha=sha: run(sha)["conclusion"]) for sha in (bad, good)] == [
            "failure",
            "success",
        ]
        (job,) = ok(person.get(run(bad)["jobs_url"]))["jobs"]
        assert person.get(f"actions/jobs/{job['id']}/logs").text.endswith("Z bad\n")
        assert ok(person.get(job["check_run_url"]))["check_suite"]["id"] == run(bad)["check_suite_id"]

        gate.unlink()
        unfinished = person.push("topic", {"a.txt": "good again\n"})
        assert run(unfinished)["status"] == "in_progress"
    assert list((tmp_path / "hub").glob("ci-*")) == []
