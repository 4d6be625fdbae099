"""Labels and commands: each authorised, and consumed once in the transaction of its effect."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from bot.core.backlog.commands import Command, read_commands
from bot.core.lifecycle.actions import Actions, MoveCursor, Post, React, RemoveLabel, Save
from bot.core.lifecycle.claim import claim
from bot.core.lifecycle.commands import obey
from bot.core.lifecycle.facts import READY, Comment, Issue
from bot.core.lifecycle.questions import CommentsSince, Consumed, IssueNow, ReadyIssues
from bot.core.lifecycle.request import Request
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.report import replies

# GitHub can list a comment a moment after a later one.
CURSOR_OVERLAP_SECONDS = 60
COMMANDS_A_COMMENT = 20
COMMENTS_A_MINUTE = 60  # with commands, by one person in one repository


_TOO_MANY = Command("too many")
_read_commands = lru_cache(maxsize=1024)(read_commands)


def listen(snapshot: Snapshot) -> Actions:
    snapshot.ask(ReadyIssues())
    snapshot.ask(CommentsSince(snapshot.cursor))
    return ()


def issues(snapshot: Snapshot) -> list[int]:
    """Those with the label or a recent command, oldest first."""
    labelled = {issue.number for issue in snapshot.answers.get(ReadyIssues(), ())}
    return sorted(labelled | {comment.issue for comment in _comments(snapshot)})


def answer(snapshot: Snapshot, number: int, now: float) -> Actions:
    """Deals with the issue's next request."""
    labelled = any(issue.number == number for issue in snapshot.ask(ReadyIssues()))
    if labelled and (issue := snapshot.ask(IssueNow(number))) and (done := _label(snapshot, issue, now)):
        return done
    for comment in _comments(snapshot):
        for event, command in _commands(comment) if comment.issue == number else ():
            if not snapshot.ask(Consumed(event)):
                return _command(snapshot, comment, command, event, now)
    return ()


def move_cursor(snapshot: Snapshot) -> Actions:
    if snapshot.stuck:
        return ()
    latest = max((comment.updated_at for comment in snapshot.ask(CommentsSince(snapshot.cursor))), default=0)
    behind = latest - snapshot.cursor > 2 * CURSOR_OVERLAP_SECONDS
    return (MoveCursor(latest - CURSOR_OVERLAP_SECONDS),) if behind else ()


def _comments(snapshot: Snapshot) -> Iterator[Comment]:
    for comment in snapshot.answers.get(CommentsSince(snapshot.cursor), ()):
        meant = not comment.author.is_bot and comment.created_at >= snapshot.known_since
        if meant and "/crew" in comment.body.casefold():
            yield comment


def _commands(comment: Comment) -> Iterator[tuple[str, Command]]:
    """Each command with its event. The name is part of it, so that a typo can be fixed by editing."""
    seen: Counter[str] = Counter()
    commands = _read_commands(comment.body)
    for command in commands if len(commands) <= COMMANDS_A_COMMENT else (_TOO_MANY,):
        seen[command.name] += 1
        yield f"comment:{comment.id}:{replies.word(command.name)}:{seen[command.name]}", command


def _label(snapshot: Snapshot, issue: Issue, now: float) -> Actions:
    if not (label := issue.label(READY)) or not issue.open:
        return ()
    applied = snapshot.last_label_event(issue.number, READY)
    if not applied or applied.kind != "labeled":
        return ()
    event, actor = applied.key, applied.actor
    if snapshot.ask(Consumed(event)):
        # A run swaps the label when it reports, which keeps this write out of the agent's way.
        return () if snapshot.run_of(issue.number) else (RemoveLabel(issue.number, label),)
    if not snapshot.may_command(actor):
        return Post(issue.number, "refusal", replies.needs_write_access()), Save(consume=event)
    return _consuming(claim(snapshot, Request(issue, actor, applied.at, event), now), event)


def _command(snapshot: Snapshot, comment: Comment, command: Command, event: str, now: float) -> Actions:
    if not (issue := snapshot.ask(IssueNow(comment.issue))):
        return (Save(consume=event),)
    if not snapshot.may_command(comment.author):
        # One notice an issue, however often it is asked, so that outsiders can't make crew talk.
        return Post(issue.number, "refusal", replies.needs_write_access()), Save(consume=event)
    earlier = (
        other for other in _comments(snapshot) if other.author == comment.author and other.id < comment.id
    )
    if (
        command is _TOO_MANY
        or sum(comment.created_at - c.created_at < 60 for c in earlier) >= COMMENTS_A_MINUTE
    ):
        notice = replies.too_many_commands(COMMANDS_A_COMMENT, COMMENTS_A_MINUTE)
        return Post(issue.number, "limit", notice), Save(consume=event)
    request = Request(issue, comment.author, comment.updated_at, event, comment.id)
    return React(comment.id, "eyes"), *_consuming(obey(snapshot, request, command, now), event)


def _consuming(actions: Actions, event: str) -> Actions:
    if actions and isinstance(actions[-1], Save):
        return *actions[:-1], replace(actions[-1], consume=event)
    return *actions, Save(consume=event)
