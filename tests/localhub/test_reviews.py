import tracemalloc

import pytest

from bot.localhub import hunks
from tests.support.hub import ok

THREADS = (
    "query($id: ID!,$after: String){node(id:$id){... on PullRequest{reviewThreads(first:100,after:$after)"
    "{pageInfo{hasNextPage endCursor} "
    "nodes{isResolved comments(first:100){nodes{fullDatabaseId isMinimized}}}}}}}"
)
EYES = "mutation($id: ID!){addReaction(input:{subjectId:$id,content:EYES}){clientMutationId}}"


@pytest.fixture
def pull(bot):
    """Changes line 11 of src/b.py, so its one hunk is lines 8 to 14."""
    bot.commit("topic", {"src/b.py": "".join("new\n" if n == 10 else f"line {n}\n" for n in range(20))})
    return bot.open_pull("topic")


def threads(bot, pull, after=None):
    reply = ok(
        bot.post("/graphql", query=THREADS, variables={"id": bot.pull(pull)["node_id"], "after": after})
    )
    return reply["data"]["node"]["reviewThreads"]


def test_each_comment_of_a_thread_is_a_review_and_a_webhook(repo, maintainer, bot, pull, inbox):
    repo.issues[pull].updated_at = "2020-01-01T00:00:00Z"
    first = maintainer.inline(pull, "src/b.py", 11, "Why?", start_line=10)
    second = bot.answer_in_thread(pull, first, "Because")

    asked, answered = bot.inline_comments(pull)
    assert (asked["start_line"], asked["line"], "in_reply_to_id" in asked) == (10, 11, False)
    assert asked["diff_hunk"].splitlines()[-3:] == [" line 9", "-line 10", "+new"]
    assert (answered["in_reply_to_id"], answered["line"], answered["user"]["login"]) == (
        first,
        11,
        "crew[bot]",
    )
    assert [review["state"] for review in bot.all(f"pulls/{pull}/reviews")] == ["COMMENTED"] * 2
    assert bot.pull(pull)["updated_at"] >= asked["created_at"]
    sent = [
        body for headers, _, body in inbox() if headers["X-GitHub-Event"] == "pull_request_review_comment"
    ]
    assert [body["comment"]["id"] for body in sent] == [first, second]
    assert bot.post(f"pulls/{pull}/comments/{second}/replies", body="And?").status_code == 404


@pytest.mark.parametrize(
    "place", [{"line": 7}, {"line": 15}, {"line": 9, "start_line": 2}, {"line": 1, "path": "a.txt"}]
)
def test_a_comment_outside_the_diff_is_refused(maintainer, pull, place):
    comment = {"path": "src/b.py", "body": "Here"} | place
    assert maintainer.post(f"pulls/{pull}/reviews", event="COMMENT", comments=[comment]).status_code == 422
    assert maintainer.post(f"pulls/{pull}/comments", comment | {"commit_id": "topic"}).status_code == 422
    assert maintainer.all(f"pulls/{pull}/reviews") == []


def test_a_review_clears_its_request(maintainer, bot, pull):
    def request(login):
        return bot.post(f"pulls/{pull}/requested_reviewers", reviewers=[login]).status_code

    assert [request(login) for login in ("crew[bot]", "outsider", "maintainer")] == [422, 422, 201]
    assert [user["login"] for user in bot.pull(pull)["requested_reviewers"]] == ["maintainer"]
    maintainer.review(pull, "APPROVE")
    assert bot.pull(pull)["requested_reviewers"] == []


def test_graphql_shows_what_is_resolved_and_hidden(hub, repo, maintainer, bot, pull):
    first = maintainer.inline(pull, "src/b.py", 8, "One")
    reply = maintainer.answer_in_thread(pull, first, "Two")
    maintainer.review(pull, "COMMENT", comments=[{"path": "src/b.py", "line": 14, "body": "More"}] * 100)
    hub.resolve_thread(repo, reply)
    hub.hide_comment(repo, reply)

    page = threads(bot, pull)
    said = [{"fullDatabaseId": str(id), "isMinimized": id == reply} for id in (first, reply)]
    assert page["nodes"][0] == {"isResolved": True, "comments": {"nodes": said}}
    rest = threads(bot, pull, page["pageInfo"]["endCursor"])
    assert [page["pageInfo"]["hasNextPage"], rest["pageInfo"]["hasNextPage"]] == [True, False]
    assert [thread["isResolved"] for thread in rest["nodes"]] == [False]


def test_a_review_takes_one_reaction_from_each(repo, maintainer, bot, pull):
    review = maintainer.review(pull, "COMMENT", "Hm")
    for _ in range(2):
        assert "errors" not in ok(bot.post("/graphql", query=EYES, variables={"id": review["node_id"]}))
    assert [each.content for each in repo.issues[pull].reviews[0].reactions] == ["eyes"]


def test_placing_a_comment_in_a_long_hunk_takes_memory_in_proportion():
    patch = "@@ -0,0 +1,5000 @@" + "\n+a line of a new file" * 5000
    tracemalloc.start()
    try:
        spot = hunks.spots(patch, "RIGHT")[5000]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert spot.hunk == patch and peak < 100 * len(patch)
