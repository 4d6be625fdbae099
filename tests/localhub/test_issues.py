import pytest

from tests.support.hub import Person, ok

LAST_EDIT = "query($id: ID!){node(id:$id){... on Issue{lastEditedAt editor{login}}}}"


@pytest.mark.parametrize(
    ("habit", "status", "assigned"), [("drop", 201, []), ("refuse", 403, []), ("accept", 201, ["crew[bot]"])]
)
def test_assigning_the_bot(hub, bot, habit, status, assigned):
    hub.assignable_bot = habit
    bot.open_issue("One")
    assert bot.post("issues/1/assignees", assignees=["crew[bot]"]).status_code == status
    assert [user["login"] for user in bot.issue(1)["assignees"]] == assigned


def test_labels_and_events(maintainer):
    maintainer.open_issue("One", labels=["Crew:Ready"])
    maintainer.open_issue("Two")
    maintainer.label(1, "crew:ready", "area/ui")
    assert maintainer.labels(1) == {"Crew:Ready", "area/ui"}
    assert [issue["number"] for issue in maintainer.all("issues", labels="crew:ready")] == [1]
    maintainer.unlabel(1, "area/ui")
    assert maintainer.delete("issues/1/labels/area%2Fui").status_code == 404
    assert maintainer.close(1, "not_planned")["state_reason"] == "not_planned"
    story = ["labeled", "labeled", "unlabeled", "closed"]
    assert [event["event"] for event in maintainer.all("issues/1/events")] == story
    everywhere = [(event["event"], event["issue"]["number"]) for event in maintainer.all("issues/events")]
    assert everywhere == [(kind, 1) for kind in reversed(story)]


def test_paging_etags_and_since(repo, maintainer):
    for title in "abc":
        maintainer.open_issue(title)
    first = maintainer.get("issues", per_page=2)
    last = maintainer.get(first.links["next"]["url"])
    assert [issue["title"] for issue in first.json() + last.json()] == ["c", "b", "a"]
    assert "next" not in last.links
    for issue in repo.issues.values():
        issue.updated_at = "2020-01-01T00:00:00Z"
    cached = {"If-None-Match": maintainer.get("issues").headers["ETag"]}
    assert maintainer.request("GET", "issues", headers=cached).status_code == 304
    maintainer.comment(2, "Hello")
    assert maintainer.request("GET", "issues", headers=cached).status_code == 200
    assert [issue["title"] for issue in maintainer.all("issues", since="2021-01-01T00:00:00Z")] == ["b"]


def test_bad_input_is_refused(maintainer):
    maintainer.open_issue("One", "é" * 65_536)
    replies = [
        maintainer.post("issues/1/comments", body="x" * 65_537),
        maintainer.patch("issues/1", body="x" * 65_537),
        maintainer.post("issues/1/labels", labels=["x" * 51]),
        maintainer.post("issues", title=7),
        maintainer.get("issues", since="yesterday"),
        maintainer.request("POST", "issues", data="{"),
        maintainer.get("/nowhere"),
    ]
    assert [reply.json()["status"] for reply in replies] == ["422"] * 5 + ["400", "404"]


def test_things_move_and_vanish(hub, repo, source, maintainer):
    outsider = Person(hub, "outsider")
    for title in ("Moved", "Deleted", "Orphaned"):
        outsider.open_issue(title)
    old_id = maintainer.issue(1)["id"]
    hub.transfer_issue(repo, 1, hub.add_repository(source, "local/other"))
    hub.delete_issue(repo, 2)
    hub.delete_user("outsider")
    moved = maintainer.get("issues/1")
    assert (moved.history[0].status_code, moved.json()["title"]) == (301, "Moved")
    assert moved.json()["id"] != old_id
    assert maintainer.get("issues/2").status_code == 410
    assert maintainer.issue(3)["user"] is None

    ok(maintainer.patch("", name="renamed"))
    written = maintainer.post("issues", title="After")
    assert (written.history[0].status_code, written.json()["number"]) == (307, 4)
    assert maintainer.get("").history[0].status_code == 301
    assert ok(maintainer.get(f"/repositories/{repo.id}"))["full_name"] == "local/renamed"


def test_the_last_edit_shows_in_graphql(maintainer, bot):
    query = {"query": LAST_EDIT, "variables": {"id": bot.issue(maintainer.open_issue("One"))["node_id"]}}
    assert ok(bot.post("/graphql", query))["data"]["node"] == {"lastEditedAt": None, "editor": None}
    edited_at = maintainer.edit(1, "New text")["updated_at"]
    node = ok(bot.post("/graphql", query))["data"]["node"]
    assert node["editor"] == {"login": "maintainer"}
    assert node["lastEditedAt"] <= edited_at
