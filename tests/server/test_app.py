import pytest

from bot.git.repository import GitError, Remote, Repository
from bot.localhub.auth import app_key_pem
from bot.server.github.app import App
from bot.server.github.client import Transport


@pytest.fixture
def installed(hub, repo):
    return hub, repo, App(hub.env()["APP_ID"], app_key_pem(), Transport(hub.url, retry_seconds=0))


def test_a_token_is_cached_and_replaced_when_github_drops_it(installed):
    hub, repository, app = installed
    client = app.installation(repository.installation.id)

    def minted_after_a_read():
        assert client.get("/repos/local/project")["id"] == repository.id
        return sum(call.path.endswith("/access_tokens") for call in hub.calls)

    assert minted_after_a_read() == minted_after_a_read() == 1
    hub.expire_tokens()
    assert minted_after_a_read() == 2


def test_a_token_near_its_end_is_not_used_again(installed):
    hub, repository, app = installed
    hub.token_seconds = 300
    assert app.token(repository.installation.id) != app.token(repository.installation.id)


def test_a_runners_token_reads_one_repository_and_writes_nothing(installed, tmp_path):
    hub, repository, app = installed
    hub.add_repository(tmp_path / "source", "local/other")
    token = app.token(repository.installation.id, reading=repository.id).value
    ours, git = Remote(f"{hub.url}/local/project.git", token), Repository.bare(tmp_path / "copy")
    git.fetch(ours, "main:main")
    with pytest.raises(GitError):
        git.run("push", ours.url, "main:other", env=ours.environment())
    with pytest.raises(GitError):
        git.fetch(Remote(f"{hub.url}/local/other.git", token), "main:other")
