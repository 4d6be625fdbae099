"""Which addresses the server asks for an image, and what it accepts from them."""

import pytest

from bot.core.discussion import attachments
from bot.core.discussion.attachments import IMAGE_BYTES, MOST_IMAGES
from bot.core.discussion.model import Attachment, Discussion
from bot.localhub.auth import app_key_pem
from bot.localhub.hub import LocalHub
from bot.server.github.app import App
from bot.server.github.attachments import Downloads, NotFetched, is_attachment
from bot.server.github.client import Transport
from bot.server.github.project import Project
from tests.support.hub import Person

PNG = b"\x89PNG\r\n\x1a\nand so on"
ID = "a12644f5-c5c0-4855-a279-70277acecf9c"
COM, ENTERPRISE = "https://api.github.com", "https://git.example/api/v3"


@pytest.fixture
def fetch(hub, repo):
    app = App(hub.env()["APP_ID"], app_key_pem(), Transport(hub.url))
    project = Project(app, repo.installation.id, repo.id, repo.full_name, repo.clone_url)

    def fetch(address, body=None):
        issue = Person(hub).open_issue("Look", f"![]({address})" if body is None else body)
        return Downloads(project).image(address, f"issues/{issue}")

    return fetch


def test_a_private_image_comes_by_its_signed_link_without_a_token(hub, repo, fetch):
    address = hub.attach(repo, PNG)
    assert fetch(address) == (PNG, "png")
    assert [call.who for call in hub.calls if call.path.startswith("/storage/")] == [None]


def test_an_image_that_was_edited_out_is_not_replaced_by_the_new_one(hub, repo, fetch):
    old, new = hub.attach(repo, PNG), hub.attach(repo, PNG + b"!")
    with pytest.raises(NotFetched, match="answered 404"):
        fetch(old, f"![]({new})")
    repo.public = True
    assert fetch(old, f"![]({new})") == (PNG, "png")


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"<svg></svg>", "not a PNG"), (b"", "not a PNG"), (PNG + bytes(IMAGE_BYTES), "over 5 MB")],
    ids=["svg", "empty", "large"],
)
def test_only_a_small_image_is_taken(hub, repo, fetch, content, problem):
    with pytest.raises(NotFetched, match=problem):
        fetch(hub.attach(repo, content))


def test_another_host_is_asked_neither_directly_nor_by_a_redirect(hub, repo, fetch, tmp_path):
    with LocalHub(tmp_path / "other") as other:
        elsewhere = f"{other.url}/user-attachments/assets/{ID}"
        with pytest.raises(NotFetched, match="uploaded to GitHub"):
            fetch(elsewhere)
        with pytest.raises(NotFetched, match="leads away"):
            fetch(hub.attach(repo, elsewhere))
        assert other.calls == []


def test_downloads_stop_at_their_time_limit(hub, repo, fetch, monkeypatch):
    monkeypatch.setattr("bot.server.github.attachments.ALL_SECONDS", 0)
    with pytest.raises(NotFetched, match="did not arrive"):
        fetch(hub.attach(repo, PNG))


@pytest.mark.parametrize(
    ("api", "address", "taken"),
    [
        (COM, f"https://github.com/user-attachments/assets/{ID}", True),
        (COM, f"https://github.com/owner/name.js/assets/56753/{ID}", True),
        (COM, f"https://user-images.githubusercontent.com/11/233-{ID}.png", True),
        (COM, f"https://private-user-images.githubusercontent.com/70/243-{ID}.png?jwt=eyJ.a_b-c.d", True),
        (ENTERPRISE, f"https://git.example/storage/user/5/files/{ID}", True),
        (ENTERPRISE, f"https://github.com/user-attachments/assets/{ID}", False),
        (COM, f"http://github.com/user-attachments/assets/{ID}", False),
        (COM, f"https://github.com@other.example/user-attachments/assets/{ID}", False),
        (COM, f"https://github.com.other.example/user-attachments/assets/{ID}", False),
        (COM, f"https://github.com/user-attachments/assets/{ID}/../../../login", False),
        (COM, "https://raw.githubusercontent.com/1/a.png", False),
        (COM, "https://github-production-user-asset-mine.s3.amazonaws.com/1/a.png", False),
    ],
)
def test_only_githubs_attachment_addresses_count(api, address, taken):
    assert is_attachment(address, api) is taken


def test_images_are_found_as_a_reader_sees_them_and_badges_do_not_use_up_the_limit():
    shot, tag, linked = (f"https://github.com/user-attachments/assets/{n}" for n in range(3))
    badges = "".join(f"![](https://badges.example/{n})" for n in range(MOST_IMAGES))
    text = f"{badges}\n\n![a]({shot}) <img alt='b' src='{tag}'> ![c][c] `![]({shot}9)`\n\n[c]: {linked}"
    shown = attachments.shown(Discussion(), {"issues/1": text})
    wanted = [address for address, _ in attachments.to_fetch(Discussion(), shown)]
    assert wanted[:4] == [shot, tag, linked, "https://badges.example/0"] and len(wanted) == MOST_IMAGES

    kept = attachments.with_fetched(Discussion(), shown, [Attachment(address=each) for each in wanted])
    assert kept.more_attachments == 3 and attachments.to_fetch(kept, shown) == ()
