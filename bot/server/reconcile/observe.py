"""Answers to a decision's questions."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

from bot.core.diff import Diff
from bot.core.errors import CrewError
from bot.core.judge.ci import CiFacts
from bot.core.lifecycle import questions as q
from bot.core.lifecycle.facts import (
    READY,
    TRIAGE,
    BranchRules,
    Comment,
    Delivery,
    Issue,
    IssueEvent,
    Pull,
    Review,
    Sighting,
)
from bot.core.lifecycle.records import Run
from bot.core.orders import library
from bot.core.planning.plan import History
from bot.core.protocol import Commands
from bot.core.scope import Scope
from bot.git.diff import DiffTooLarge, read_diff
from bot.git.merge import merge
from bot.git.project import read_commands, read_library
from bot.git.trees import overlay, with_contents
from bot.server.github import shapes
from bot.server.github.checks import read_checks, read_failure
from bot.server.github.foreign import read_delivery
from bot.server.github.rules import read_rules
from bot.server.reconcile.signing import sign
from bot.server.reconcile.world import World
from bot.server.store import events, jobs, runs


@singledispatch
def observe(question: q.Question[Any], world: World) -> Any:
    raise TypeError(f"no way to answer {question}")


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
def _past_builds(_: q.PastBuilds, world: World) -> History:
    with world.engine.connect() as db:
        return jobs.history(db, world.turn.id)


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
    return tuple(map(shapes.review, world.project.pages(f"pulls/{question.pull}/reviews")))


@observe.register
def _review_comments(question: q.ReviewComments, world: World) -> tuple[tuple[str, str], ...]:
    # The review's own list gives no line numbers.
    every = world.project.pages(f"pulls/{question.pull}/comments")
    listed = (comment for comment in every if comment["pull_request_review_id"] == question.review)
    return tuple((f"{c['path']}:{c.get('line') or c.get('original_line') or ''}", c["body"]) for c in listed)


@observe.register
def _rules(question: q.Rules, world: World) -> BranchRules:
    return read_rules(world.project, question.branch)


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


@observe.register
def _spent(question: q.SpentSince, world: World) -> float:
    with world.engine.connect() as db:
        return jobs.spent_by_finished_runs(db, world.turn.id, question.time)


@observe.register
def _consumed(question: q.Consumed, world: World) -> bool:
    with world.engine.connect() as db:
        return events.consumed(db, world.turn.id, question.event)


@observe.register
def _filed_before(question: q.Filed, world: World) -> int | None:
    with world.engine.connect() as db:
        return events.consumed_for(db, world.turn.id, f"noticed:{question.digest}")


@observe.register
def _sightings(question: q.Sightings, world: World) -> tuple[Sighting, ...]:
    with world.engine.connect() as db:
        return events.sightings(db, world.turn.id, question.issue)


@observe.register
def _last_run(question: q.LastRun, world: World) -> Run | None:
    with world.engine.connect() as db:
        return runs.latest(db, world.turn.id, question.issue, question.kind, finished=True)


@observe.register
def _branches(_: q.Branches, world: World) -> Mapping[str, str]:
    return world.mirror.branches()


@observe.register
def _files(question: q.Files, world: World) -> tuple[str, ...]:
    return world.mirror.git.files(question.commit)


@observe.register
def _content(question: q.Content, world: World) -> bytes | None:
    return world.mirror.git.read(question.commit, question.path)


@observe.register
def _tree(question: q.Tree, world: World) -> str:
    return world.mirror.git.run("rev-parse", "--verify", f"{question.commit}^{{tree}}")


@observe.register
def _merge_base(question: q.MergeBase, world: World) -> str:
    return world.mirror.git.merge_base(question.one, question.other)


@observe.register
def _contains(question: q.Contains, world: World) -> bool:
    return question.ancestor == question.commit or world.mirror.git.is_ancestor(
        question.ancestor, question.commit
    )


@observe.register
def _changes(question: q.Changes, world: World) -> Diff | str:
    try:
        return read_diff(world.mirror.git, question.old, question.new)
    except DiffTooLarge as error:
        return str(error)


@observe.register
def _work_tree(question: q.WorkTree, world: World) -> str | None:
    git, ref = world.mirror.git, f"refs/jobs/{question.job}"
    direction = f"checkpoint-{question.checkpoint}" if question.checkpoint else "from runner"
    result = f"{ref}/{question.checkpoint or 'result'}"
    if tree := git.resolve(result, "tree"):
        return tree
    with world.engine.connect() as db:
        commit: str | None = jobs.start_commit(db, question.job)
        sent, returned = (
            jobs.bundle(db, question.job, "to runner"),
            jobs.bundle(db, question.job, direction),
        )
    if sent:
        world.mirror.unpack(sent, f"{ref}/start")
    if returned:
        commit = world.mirror.unpack(returned, result)
    return git.resolve(commit, "tree") if commit else None


@observe.register
def _pull_head(question: q.PullHead, world: World) -> str:
    ref = f"refs/pull/{question.number}/head"
    world.mirror.git.fetch(world.project.remote, f"+{ref}:{ref}")
    return world.mirror.git.run("rev-parse", "--verify", ref)


@observe.register
def _commit(question: q.Commit, world: World) -> str:
    author = world.project.app.author(world.project.installation)
    return world.mirror.git.commit(question.tree, question.parents, question.message, author, question.when)


@observe.register
def _merge(question: q.Merge, world: World) -> q.Merged:
    return merge(world.mirror.git, question.base, question.ours, question.theirs, Scope(question.shared))


@observe.register
def _overlay(question: q.Overlay, world: World) -> str:
    return overlay(world.mirror.git, question.onto, question.source, question.paths)


@observe.register
def _project_commands(question: q.ProjectCommands, world: World) -> Commands:
    paths = world.mirror.git.files(question.commit)
    return read_commands(world.mirror.git, question.commit, paths, question.configured)


@observe.register
def _prompts(question: q.Prompts, world: World) -> library.Library | str:
    try:
        return read_library(world.mirror.git, question.commit, world.mirror.git.files(question.commit))
    except CrewError as error:
        return str(error)


@observe.register
def _rewritten(question: q.Rewritten, world: World) -> str:
    return with_contents(world.mirror.git, question.commit, dict(question.files))


@observe.register
def _signed(question: q.Signed, world: World) -> str:
    return sign(world.project, world.mirror, question.commit)
