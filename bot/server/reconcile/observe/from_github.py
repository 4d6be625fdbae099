"""Answers from GitHub's API."""

from collections.abc import Mapping

from bot.core.judge.ci import CiFacts
from bot.core.lifecycle import questions as q
from bot.core.lifecycle.facts import (
    READY,
    TRIAGE,
    BranchRules,
    Comment,
    Delivery,
    Inline,
    Issue,
    IssueEvent,
    Pull,
    QueuePlace,
    Review,
)
from bot.server.github import shapes
from bot.server.github.checks import read_checks, read_failure, read_required
from bot.server.github.foreign import read_delivery
from bot.server.github.merge_queue import read_place
from bot.server.github.reviews import read_put_aside, read_reviews
from bot.server.github.rules import read_rules
from bot.server.reconcile.observe.base import observe
from bot.server.reconcile.world import World


@observe.register
def _ready_issues(_: q.ReadyIssues, world: World) -> tuple[Issue, ...]:
    listed = map(shapes.issue, world.project.pages("issues{?labels,state}", labels=READY, state="open"))
    return tuple(issue for issue in listed if not issue.is_pull)


@observe.register
def _comments(question: q.CommentsSince, world: World) -> tuple[Comment, ...]:
    since = shapes.stamp(question.cursor)
    listed = world.project.pages("issues/comments?sort=created&direction=asc{&since}", since=since)
    return tuple(map(shapes.comment, listed))


@observe.register
def _issue(question: q.IssueNow, world: World) -> Issue | None:
    if found := world.project.find(f"issues/{question.number}"):
        return shapes.issue(found)
    # A renamed or hidden repository answers the same way; this fails for those, and the run lives on.
    world.project.client.get(f"/repos/{world.project.name}")
    return None


@observe.register
def _issue_events(question: q.IssueEvents, world: World) -> tuple[IssueEvent, ...]:
    return tuple(map(shapes.issue_event, world.project.pages(f"issues/{question.number}/events")))


@observe.register
def _sub_issues(question: q.SubIssues, world: World) -> tuple[Issue, ...]:
    return tuple(map(shapes.issue, world.project.pages(f"issues/{question.number}/sub_issues")))


@observe.register
def _blocked_by(question: q.BlockedBy, world: World) -> tuple[Issue, ...]:
    return tuple(map(shapes.issue, world.project.pages(f"issues/{question.number}/dependencies/blocked_by")))


@observe.register
def _foreign(question: q.Foreign, world: World) -> Delivery:
    return read_delivery(world.project.client, question.repository, question.number, question.reader)


@observe.register
def _permissions(_: q.Permissions, world: World) -> Mapping[str, str]:
    return world.project.app.token(world.project.installation).permissions


@observe.register
def _pull_files(question: q.PullFiles, world: World) -> tuple[str, ...]:
    return tuple(file["filename"] for file in world.project.pages(f"pulls/{question.number}/files"))


@observe.register
def _edited_at(question: q.BodyEditedAt, world: World) -> float | None:
    query = "query($id: ID!){node(id:$id){... on Issue{lastEditedAt editor{login}}}}"
    edited = world.project.client.graphql(query, id=question.node_id)["node"]["lastEditedAt"]
    return shapes.moment(edited) if edited else None


@observe.register
def _can_write(question: q.CanWrite, world: World) -> bool:
    found = world.project.find("collaborators/{login}/permission", login=question.login)
    return bool(found) and found["permission"] in ("admin", "write")


@observe.register
def _open_pulls(_: q.OpenPulls, world: World) -> tuple[Pull, ...]:
    return tuple(map(shapes.pull, world.project.pages("pulls?state=open")))


@observe.register
def _pull(question: q.PullNow | q.PullInFull, world: World) -> Pull:
    return shapes.pull(world.project.get(f"pulls/{question.number}"))


@observe.register
def _pull_from(question: q.PullFrom, world: World) -> Pull | None:
    head = f"{world.project.name.partition('/')[0]}:{question.branch}"
    return next(map(shapes.pull, world.project.pages("pulls?state=all{&head}", head=head)), None)


@observe.register
def _reviews(question: q.Reviews, world: World) -> tuple[Review, ...]:
    return read_reviews(world.project, question.pull)


@observe.register
def _review_comments(question: q.ReviewComments, world: World) -> tuple[tuple[str, str], ...]:
    # The review's own list gives no line numbers.
    every = world.project.pages(f"pulls/{question.pull}/comments")
    listed = (comment for comment in every if comment["pull_request_review_id"] == question.review)
    return tuple((f"{c['path']}:{c.get('line') or c.get('original_line') or ''}", c["body"]) for c in listed)


@observe.register
def _inline_comments(question: q.InlineComments, world: World) -> tuple[Inline, ...]:
    return tuple(map(shapes.inline, world.project.latest(f"pulls/{question.pull}/comments")))


@observe.register
def _put_aside(question: q.PutAside, world: World) -> frozenset[int]:
    return read_put_aside(world.project, question.node_id)


@observe.register
def _pull_comments(question: q.PullComments, world: World) -> tuple[Comment, ...]:
    return tuple(map(shapes.comment, world.project.latest(f"issues/{question.pull}/comments")))


@observe.register
def _rules(question: q.Rules, world: World) -> BranchRules:
    return read_rules(world.project, question.branch)


@observe.register
def _required(question: q.RequiredChecks, world: World) -> tuple[str, ...]:
    return tuple(name for name, _ in read_required(world.project, question.branch) or ())


@observe.register
def _in_queue(question: q.InQueue, world: World) -> QueuePlace | None:
    return read_place(world.project, question.number, question.node_id)


@observe.register
def _filed(_: q.FiledIssues, world: World) -> tuple[Issue, ...]:
    listed = world.project.pages("issues?state=all{&labels}", labels=TRIAGE)
    return tuple(issue for issue in map(shapes.issue, listed) if issue.author.login == world.project.app.bot)


@observe.register
def _checks(question: q.Checks | q.SettledChecks, world: World) -> CiFacts:
    return read_checks(world.project, question.commit, question.target)


@observe.register
def _failure_log(question: q.FailureLog, world: World) -> str:
    return read_failure(world.project, question.check_run, question.workflow_run)
