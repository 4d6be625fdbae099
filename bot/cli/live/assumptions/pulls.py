"""Of pull requests. The trials share one, and the last of them merges it."""

from typing import Any

from bot.cli.live.api import said
from bot.cli.live.assumptions.props import Props, proposal
from bot.cli.live.results import Untried, expect
from bot.cli.live.scratch import Scratch
from bot.server.github import merge_queue


def drafts(props: Props) -> None:
    """Every plan has draft pull requests."""
    expect(props.shared(proposal).pull["draft"], "A draft was refused. crew then opens ordinary ones.")


def draft_state(props: Props) -> str:
    """`mergeable` comes after a while, and a draft's state is what it would be if ready."""
    pull = computed(props.scratch, _draft(props)["number"])
    state = pull["mergeable_state"]
    expect(
        pull["mergeable"] and state != "draft", f"mergeable is {pull['mergeable']}, and its state {state}."
    )
    return f"It is {state}."


def ready(props: Props) -> None:
    """The App can mark a pull request ready, and make it a draft again."""
    node = _draft(props)["node_id"]
    for draft in (False, True, False):
        name = "convertPullRequestToDraft" if draft else "markPullRequestReadyForReview"
        mutation = f"mutation($id: ID!){{{name}(input:{{pullRequestId:$id}}){{pullRequest{{isDraft}}}}}}"
        reply = props.scratch.bot.graphql(mutation, node)
        expect(reply[name]["pullRequest"]["isDraft"] is draft, f"{name} changed nothing.")


def second_pull(props: Props) -> None:
    """A second or an empty pull request is refused in known words, and the first is found by its branch."""
    scratch, it = props.scratch, props.shared(proposal)
    for head, base, words in ((it.head, it.base, "already exists"), (it.base, it.head, "No commits between")):
        reply = scratch.bot.send("POST", "pulls", scratch.pull_fields(head, base))
        expect(
            reply.status_code == 422 and words in reply.text, f"In place of {words!r} it got {said(reply)}."
        )
    path = f"pulls?state=all&head={scratch.name.partition('/')[0]}:{it.head.name}"
    found = [pull["number"] for pull in scratch.wait(lambda: scratch.bot.get(path), "It was not listed")]
    expect(found == [it.pull["number"]], f"Its branch gives {found}.")


def review_lines(props: Props) -> None:
    """A pull request's list of comments gives each one's review and line."""
    scratch, path = props.scratch, props.shared(proposal).path
    note = {"path": "a.txt", "line": 2, "body": "A remark on a line."}
    review = scratch.person.ask(
        "POST", f"{path}/reviews", {"event": "COMMENT", "body": "A review.", "comments": [note]}
    )
    listed = scratch.wait(lambda: scratch.bot.get(f"{path}/comments"), "No comment was listed")
    found = [(each["pull_request_review_id"], each.get("line")) for each in listed]
    expect((review["id"], 2) in found, f"It gives {found}.")


def queue_query(props: Props) -> None:
    """The App may ask GraphQL whether a pull request is in a merge queue, and why it last left."""
    node = props.scratch.bot.graphql(merge_queue.QUERY, props.shared(proposal).pull["node_id"])["node"]
    never = {"filteredCount": 0, "nodes": []}
    expected = {
        "merged": False,
        "isMergeQueueEnabled": False,
        "isInMergeQueue": False,
        "timelineItems": never,
    }
    expect(node == expected, f"For one that was never queued it gives {node}.")


def stale_merge(props: Props) -> None:
    """A merge that names a commit other than the head is 409."""
    it = props.shared(proposal)
    computed(props.scratch, it.pull["number"])
    reply = props.scratch.bot.send("PUT", f"{it.path}/merge", {"sha": it.base.sha})
    expect(reply.status_code == 409, f"It got {said(reply)}.")


def conflict(props: Props) -> None:
    """A pull request with a conflict is `dirty`, and its merge is 405. Deleting its branch closes it."""
    scratch, it = props.scratch, props.shared(proposal)
    rival = scratch.fork_branch("rival", it.base, {"a.txt": "one\nanother\n"})
    number = scratch.open_pull(rival, it.head)["number"]
    state = computed(scratch, number)["mergeable_state"]
    expect(state == "dirty", f"It is {state}.")
    reply = scratch.bot.send("PUT", f"pulls/{number}/merge", {"sha": rival.sha})
    expect(reply.status_code == 405, f"Its merge got {said(reply)}.")
    scratch.bot.ask("DELETE", f"git/refs/heads/{rival.name}")
    scratch.wait(lambda: scratch.bot.get(f"pulls/{number}")["state"] == "closed", "It did not close")


def merge_by_push(props: Props) -> None:
    """Moving a base to a pull request's head marks it merged, and off the default branch closes no issue."""
    scratch, it = props.scratch, props.shared(proposal)
    scratch.bot.ask("PATCH", f"git/refs/heads/{it.base.name}", {"sha": it.head.sha})
    scratch.wait(lambda: scratch.bot.get(it.path)["merged"], "It was not marked merged")
    expect(scratch.bot.get(f"issues/{props.issue['number']}")["state"] == "open", "Its issue was closed.")


def computed(scratch: Scratch, number: int) -> Any:
    def known() -> Any:
        pull = scratch.bot.get(f"pulls/{number}")
        return None if pull["mergeable"] is None else pull

    return scratch.wait(known, "mergeable did not come")


def _draft(props: Props) -> Any:
    if not (pull := props.shared(proposal).pull)["draft"]:
        raise Untried("It needs a draft.")
    return pull


TRIALS = (
    drafts,
    draft_state,
    ready,
    second_pull,
    review_lines,
    queue_query,
    stale_merge,
    conflict,
    merge_by_push,
)
