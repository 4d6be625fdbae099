"""Review threads, and crew's own words in them. Each has a name, and so is written once."""

from collections import deque
from collections.abc import Iterable

from bot.core.lifecycle.actions import PostFindings, Reply
from bot.core.lifecycle.facts import Comment, Review
from bot.server.github import shapes
from bot.server.github.comments import is_own, with_marker
from bot.server.github.project import MOST_LISTED, Project

_THREADS = (
    "query($id: ID!,$after: String){node(id:$id){... on PullRequest{reviewThreads(first:100,after:$after)"
    "{pageInfo{hasNextPage endCursor} "
    "nodes{isResolved comments(first:100){nodes{fullDatabaseId isMinimized}}}}}}}"
)


def read_reviews(project: Project, pull: int) -> tuple[Review, ...]:
    """The latest, and any earlier one that is more than a comment, since that may still stand."""
    earlier, latest = list[Review](), deque[Review]()
    for data in project.pages(f"pulls/{pull}/reviews"):
        latest.append(shapes.review(data))
        if len(latest) > MOST_LISTED and (oldest := latest.popleft()).state != "COMMENTED":
            earlier.append(oldest)
    return (*earlier, *latest)


def read_put_aside(project: Project, node_id: str) -> frozenset[int]:
    """REST doesn't tell which threads are resolved."""
    found, page = set[int](), {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        threads = project.client.graphql(_THREADS, id=node_id, after=page["endCursor"])["node"][
            "reviewThreads"
        ]
        for thread in threads["nodes"]:
            aside = (x for x in thread["comments"]["nodes"] if thread["isResolved"] or x["isMinimized"])
            found |= {int(comment["fullDatabaseId"]) for comment in aside}
        page = threads["pageInfo"]
    return frozenset(found)


def read_own_inline(project: Project, pull: int) -> tuple[Comment, ...]:
    every = (shapes.inline(data).comment for data in project.pages(f"pulls/{pull}/comments"))
    return tuple(comment for comment in every if comment.author.login == project.app.bot)


def reply(project: Project, write: Reply, said: Iterable[Comment]) -> None:
    if not any(is_own(project, comment, write.name) for comment in said):
        body = {"body": with_marker(write.body, write.name)}
        project.write("POST", f"pulls/{write.pull}/comments/{write.thread}/replies", body)


def post_findings(project: Project, write: PostFindings) -> None:
    reviews = map(shapes.review, project.pages(f"pulls/{write.pull}/reviews"))
    if not any(is_own(project, review.as_comment(write.pull), write.name) for review in reviews):
        comments = [{"path": path, "line": line, "body": text} for path, line, text in write.findings]
        review = {"commit_id": write.commit, "event": "COMMENT", "body": with_marker(write.body, write.name)}
        project.write("POST", f"pulls/{write.pull}/reviews", review | {"comments": comments})
