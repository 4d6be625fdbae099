"""Answers about what people said and attached."""

from time import time
from typing import Any

from bot.core.discussion.model import Attachment, Posted, Standing
from bot.core.lifecycle.approval.discussion import AllComments, Images, ReviewTexts, Standings
from bot.server.github import shapes
from bot.server.github.attachments import Downloads, NotFetched
from bot.server.reconcile.observe.base import observe
from bot.server.reconcile.world import World
from bot.server.store import images

IDS_A_QUERY = 100


@observe.register
def _all_comments(question: AllComments, world: World) -> tuple[Posted, ...]:
    listed = world.project.latest(f"issues/{question.number}/comments")
    return tuple(_posted(data, "issues/comments", question.number) for data in listed)


@observe.register
def _review_texts(question: ReviewTexts, world: World) -> tuple[Posted, ...]:
    number, project = question.number, world.project
    reviews = (data for data in project.latest(f"pulls/{number}/reviews") if data.get("submitted_at"))
    return (
        *(_posted(data, f"pulls/{number}/reviews", number) for data in reviews),
        *(_posted(data, "pulls/comments", number) for data in project.latest(f"pulls/{number}/comments")),
    )


@observe.register
def _standings(question: Standings, world: World) -> dict[str, Standing]:
    fields = "id ... on Minimizable{isMinimized} ... on Comment{lastEditedAt}"
    query = f"query($ids: [ID!]!){{nodes(ids:$ids){{{fields}}}}}"
    ids, client = question.node_ids, world.project.client
    batches = (ids[start : start + IDS_A_QUERY] for start in range(0, len(ids), IDS_A_QUERY))
    nodes = (node for batch in batches for node in client.graphql(query, ids=batch)["nodes"])
    return {node["id"]: _standing(node) for node in nodes if node}


@observe.register
def _images(question: Images, world: World) -> tuple[Attachment, ...]:
    downloads, found = Downloads(world.project), []
    for address, source in question.wanted:
        try:
            content, extension = downloads.image(address, source)
        except NotFetched as problem:
            found.append(Attachment(address=address, problem=str(problem)))
            continue
        with world.engine.begin() as db:
            file = images.add(db, world.turn.id, question.number, content, extension, time())
        found.append(Attachment(address=address, file=file))
    return tuple(found)


def _standing(node: Any) -> Standing:
    edited = node.get("lastEditedAt")
    return Standing(bool(node.get("isMinimized")), shapes.moment(edited) if edited else 0)


def _posted(data: Any, folder: str, on: int) -> Posted:
    created = data.get("created_at") or data["submitted_at"]
    line = data.get("line") or data.get("original_line")
    return Posted(
        source=f"{folder}/{data['id']}",
        on=on,
        author=shapes.actor(data.get("user")),
        body=data.get("body") or "",
        created_at=shapes.moment(created),
        updated_at=shapes.moment(data.get("updated_at") or created),
        id=data["id"],
        node_id=data["node_id"],
        place=data.get("path", "") + f":{line}" * bool(line),
        insider=data.get("author_association") in ("OWNER", "MEMBER", "COLLABORATOR"),
    )
