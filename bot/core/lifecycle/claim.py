"""From a writer's approval to a run with frozen text."""

import re
from dataclasses import dataclass
from itertools import count

from bot.core.backlog.resolve import resolve_scope
from bot.core.backlog.task import read_task
from bot.core.lifecycle.actions import Actions, Post, Save
from bot.core.lifecycle.facts import Actor, Issue
from bot.core.lifecycle.questions import BodyEditedAt, Files, IssueEvents, LastRun, Sightings
from bot.core.lifecycle.records import Cause, Run, State, Task
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.report import replies
from bot.core.report.naming import branch_name

# A webhook's time stamp and the label event's can fall either side of a second.
SAME_MOMENT_SECONDS = 2
_BUG = re.compile(r"(?<!not )(?<!not a )\bbug\b", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """A writer's label or command."""

    issue: Issue
    actor: Actor
    at: float
    event: str
    comment: int | None = None

    def reply(self, text: str) -> Actions:
        return (Post(self.issue.number, self.event, text),)


def claim(snapshot: Snapshot, request: Request, now: float) -> Actions:
    """Starts the issue's run, or gives a run that is not under way the issue's present text."""
    issue, forced = request.issue, request.comment is not None
    if run := snapshot.run_of(issue.number):
        run = run.but(forced=run.forced or forced)
        resting = run.root.state in (State.WAITING, State.BLOCKED)
        return (Save(approve(snapshot, run, request, now) if resting else run),)
    last = snapshot.ask(LastRun(issue.number))
    if last and last.root.state is State.MERGED and not forced:
        return request.reply(replies.already_merged(last.root.pull))
    root = Task(
        spec=read_task(issue.title, ""),
        branch=_unused_branch(snapshot, issue, last),
        target=snapshot.default_branch,
        since=now,
    )
    run = Run(
        issue=issue.number, title="", body="", approver="", forced=forced, started_at=now, tasks=(root,)
    )
    return (Save(approve(snapshot, run, request, now)),)


def approve(snapshot: Snapshot, run: Run, request: Request, now: float) -> Run:
    """The run with the text that the request approved, ready to go on from its work so far."""
    run, root = run.but(approver=request.actor.login), run.root
    if not (text := approved_text(snapshot, request)):
        return run.with_tasks(root.blocked(Cause.UNAPPROVED, "", now))
    spec = read_task(*text).but(labelled_bug=any(_BUG.search(label) for label in request.issue.labels))
    target = root.target if root.round else spec.base or snapshot.default_branch
    if tip := snapshot.tip(target):
        spec = resolve_scope(spec, snapshot.ask(Files(tip)))
    else:
        spec = spec.but(problems=(*spec.problems, replies.no_such_branch(target)))
    root = root.asked_again(root.feedback, now).but(spec=spec, target=target)
    if spec.problems:
        root = root.blocked(Cause.UNREADABLE, "\n".join(spec.problems), now)
    return run.but(title=text[0], body=text[1]).with_tasks(root)


def approved_text(snapshot: Snapshot, request: Request) -> tuple[str, str] | None:
    """The title and body as they stood at the request; None if crew never saw them."""
    issue = request.issue
    for seen in snapshot.ask(Sightings(issue.number)):
        same_request = seen.comment == request.comment and seen.actor == request.actor.login
        if same_request and abs(seen.at - request.at) <= SAME_MOMENT_SECONDS:
            return seen.title, seen.body
    # Only writers and its author can edit an issue.
    if not snapshot.may_command(issue.author):
        events = snapshot.ask(IssueEvents(issue.number))
        edits = [event.at for event in events if event.kind == "renamed"]
        edits.append(snapshot.ask(BodyEditedAt(issue.node_id)) or 0)
        if max(edits) >= request.at:
            return None
    return issue.title, issue.body


def _unused_branch(snapshot: Snapshot, issue: Issue, last: Run | None) -> str:
    """A name that no earlier run had, so that looking for the PR by its head can't find an old one."""
    name = branch_name(issue.number, issue.title)
    first = f"{name}-r{last.id}" if last else name
    names = (f"{first}-{number}" if number > 1 else first for number in count(1))
    return next(name for name in names if not snapshot.tip(name))
