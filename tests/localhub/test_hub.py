import signal
import subprocess
import sys
from pathlib import Path

import pytest
from github import Auth, Github, GithubIntegration

from bot.core.errors import CrewError
from bot.localhub.hub import LocalHub
from tests.support.hub import Person, commit_files, git, make_repository
from tests.support.waiting import until

NO_PAUSES = {"seconds_between_requests": 0, "seconds_between_writes": 0}


def test_pygithub_as_the_maintainer(hub, bot):
    client = Github(base_url=hub.url, auth=Auth.Token(hub.token("maintainer")), per_page=1, **NO_PAUSES)
    project = client.get_repo("local/project")
    issue = project.create_issue("One", "Text", labels=["bug"])
    issue.add_to_labels("crew:ready")
    issue.create_comment("/crew status").create_reaction("eyes")
    sha = bot.push("crew/1-one", {"a.txt": "two\n"})
    bot.open_pull("crew/1-one", body="Closes #1", draft=True)
    assert client.get_user().login == "maintainer"
    assert [label.name for label in issue.get_labels()] == ["bug", "crew:ready"]
    (pull,) = project.get_pulls()
    pull.mark_ready_for_review()
    project.get_commit(sha).create_status("success", context="build")
    pull.create_review(body="Good", event="APPROVE")
    assert [file.filename for file in pull.get_files()] == ["a.txt"]
    assert pull.merge(merge_method="squash", sha=sha).merged
    project.get_git_ref("heads/crew/1-one").delete()
    assert project.get_contents("a.txt").decoded_content == b"two\n"
    assert project.get_issue(1).state == "closed"


def test_the_command(tmp_path, source):
    flags = ["--repo", source, "--dir", tmp_path, "--port", "0", "--ci", "true"]
    env_file = tmp_path / "env"
    process = subprocess.Popen([sys.executable, "-m", "bot", "localhub", *flags])
    try:
        until(env_file.exists, "the env file")
        env = dict(line.split("=", 1) for line in env_file.read_text().splitlines())
        assert env_file.stat().st_mode & 0o777 == 0o600
        assert env["CREW_CHECKS_WAIT_SECONDS"] == "10"
        auth = Auth.AppAuth(env["APP_ID"], Path(env["PRIVATE_KEY_PATH"]).read_text())
        app = GithubIntegration(auth=auth, base_url=env["GITHUB_API_URL"], **NO_PAUSES)
        assert app.get_access_token(app.get_repo_installation("local", "project").id).token.startswith("ghs_")
    finally:
        process.send_signal(signal.SIGTERM)
    assert process.wait() == 0
    assert not env_file.exists()


def test_the_source_is_copied_and_never_changed(hub, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in source.rglob("*") if path.is_file()}

    source = make_repository(tmp_path / "source", {"a": "1"})
    git(source, "checkout", "-b", "trunk")
    assert hub.add_repository(source, "local/named").default_branch == "trunk"
    git(source, "checkout", "--detach")
    detached = commit_files(source, {"a": "2"}, "Detached")
    before = contents()
    assert hub.add_repository(source).default_branch == "main"
    assert Person(hub).branches()["main"] == detached
    Person(hub).push("main", {"a": "3"})
    assert contents() == before


def test_a_shallow_source_takes_pushes(hub, tmp_path):
    full = make_repository(tmp_path / "full", {"a": "1"})
    commit_files(full, {"a": "2"}, "Second")
    git(tmp_path, "clone", "--depth=1", full.as_uri(), "shallow")
    hub.add_repository(tmp_path / "shallow")
    person = Person(hub)
    person.push("topic", {"a": "3"})
    person.merge(person.open_pull("topic"))
    assert person.read("main", "a") == "3"


def test_a_bad_set_up_names_its_cause(hub, tmp_path):
    with pytest.raises(CrewError, match="not a git repository"):
        hub.add_repository(tmp_path)
    git(tmp_path, "init", "empty")
    with pytest.raises(CrewError, match="no commit"):
        hub.add_repository(tmp_path / "empty")
    with pytest.raises(CrewError, match="Choose another port"):
        LocalHub(tmp_path / "second", port=int(hub.url.rpartition(":")[2]))
