"""Changes to issues, each with the event and webhook that GitHub gives it."""

import re
from dataclasses import replace
from typing import Any

from bot.localhub.ci_inputs import Occasion
from bot.localhub.model import Comment, Event, Issue, Json, Label, Pull, Repository, User, new_id, now
from bot.localhub.refusals import Refusal, check_length
from bot.localhub.views import accounts, code, issues
from bot.localhub.world import World

CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"
    r"(?:([\w.-]+/[\w.-]+)?#|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/|GH-)(\d{1,9})\b",
    re.IGNORECASE,
)


def announce(world: World, issue: Issue, actor: User, action: str, **extra: Any) -> None:
    issue.touch()
    if isinstance(issue, Pull):
        if world.webhook_url:
            extra |= {"number": issue.number, "pull_request": code.pull(issue)}
            world.emit(issue.repo, "pull_request", actor, action=action, **extra)
        label, changed = extra.get("label", {}).get("name", ""), tuple(extra.get("changes", ()))
        occasion = Occasion(issue.repo, "pull_request", action, actor, issue.head_sha, pull=issue)
        world.occur(replace(occasion, label=label, changed=changed))
    elif world.webhook_url:
        world.emit(issue.repo, "issues", actor, action=action, issue=issues.issue(issue), **extra)


def record(issue: Issue, actor: User, kind: str, **detail: Any) -> None:
    issue.events.append(Event(issue, actor, kind, detail))


def ensure_label(repo: Repository, name: str) -> Label:
    check_length("Label", "name", name, 50)
    return repo.labels.setdefault(name.lower(), Label(name))


def set_labels(world: World, issue: Issue, actor: User, wanted: list[Label]) -> None:
    for label in dict.fromkeys([*issue.labels, *wanted]):
        if label not in wanted:
            action = "unlabeled"
            issue.labels.remove(label)
        elif label not in issue.labels:
            action = "labeled"
            issue.labels.append(label)
        else:
            continue
        record(issue, actor, action, label={"name": label.name, "color": label.color})
        announce(world, issue, actor, action, label=issues.label(issue.repo, label))


def assignable(world: World, repo: Repository, logins: list[str]) -> list[User]:
    """GitHub silently drops whoever it won't assign."""
    users = [user for login in logins if (user := world.users.get(login.lower()))]
    if world.bot in users and world.assignable_bot == "refuse":
        raise Refusal(403, "Forbidden")
    return [
        user
        for user in users
        if (world.assignable_bot == "accept" if user is world.bot else repo.grants(user, "triage"))
    ]


def set_assignees(world: World, issue: Issue, actor: User, wanted: list[User]) -> None:
    wanted = list(dict.fromkeys(wanted))[:10]
    for user in dict.fromkeys([*issue.assignees, *wanted]):
        if user not in wanted:
            action = "unassigned"
            issue.assignees.remove(user)
        elif user not in issue.assignees:
            action = "assigned"
            issue.assignees.append(user)
        else:
            continue
        assignee = accounts.account(user)
        record(issue, actor, action, assignee=assignee, assigner=accounts.account(actor))
        announce(world, issue, actor, action, assignee=assignee)


def edit(world: World, issue: Issue, actor: User, title: str, body: str | None) -> None:
    check_length("Issue", "title", title, 256)
    check_length("Issue", "body", body)
    changes: Json = {}
    if title != issue.title:
        changes["title"] = {"from": issue.title}
        record(issue, actor, "renamed", rename={"from": issue.title, "to": title})
        issue.title = title
    if (body or "") != (issue.body or ""):
        changes["body"] = {"from": issue.body or ""}
        issue.body, issue.edited_at, issue.editor = body, now(), actor
    if changes:
        announce(world, issue, actor, "edited", changes=changes)


def close(world: World, issue: Issue, actor: User, reason: str | None = None) -> None:
    if issue.state == "closed":
        if reason and reason != issue.state_reason:
            issue.state_reason = reason
            issue.touch()
        return
    issue.state, issue.closed_at, issue.closed_by = "closed", now(), actor
    issue.state_reason = None if isinstance(issue, Pull) else reason or "completed"
    record(issue, actor, "closed", state_reason=issue.state_reason)
    announce(world, issue, actor, "closed")


def reopen(world: World, issue: Issue, actor: User) -> None:
    issue.state, issue.closed_at, issue.closed_by = "open", None, None
    issue.state_reason = None if isinstance(issue, Pull) else "reopened"
    record(issue, actor, "reopened")
    announce(world, issue, actor, "reopened")


def close_mentioned(world: World, repo: Repository, actor: User, text: str) -> None:
    for short, linked, number in CLOSING.findall(text):
        home = world.names.get((short or linked or repo.full_name).lower())
        issue = home.issues.get(int(number)) if home else None
        if issue and issue.state == "open" and not isinstance(issue, Pull):
            close(world, issue, actor)


def announce_comment(world: World, comment: Comment, actor: User, action: str, **extra: Any) -> None:
    comment.issue.touch()
    extra |= {"issue": issues.issue(comment.issue), "comment": issues.comment(comment)}
    world.emit(comment.issue.repo, "issue_comment", actor, action=action, **extra)


def delete(world: World, issue: Issue, actor: User) -> None:
    _depart(world, issue, None)
    announce(world, issue, actor, "deleted")


def transfer(world: World, issue: Issue, actor: User, to: Repository) -> Issue:
    labels = [to.labels[key] for label in issue.labels if (key := label.name.lower()) in to.labels]
    moved = replace(issue, id=new_id(), repo=to, number=to.next_number(), labels=labels, events=[])
    moved.comments = [replace(comment, id=new_id(), issue=moved) for comment in issue.comments]
    to.issues[moved.number] = moved
    record(moved, actor, "transferred")
    _depart(world, issue, moved)
    changes = {"new_issue": issues.issue(moved), "new_repository": accounts.repository(to)}
    announce(world, issue, actor, "transferred", changes=changes)
    announce(world, moved, actor, "opened")
    return moved


def _depart(world: World, issue: Issue, successor: Issue | None) -> None:
    del issue.repo.issues[issue.number]
    issue.repo.departed[issue.number] = successor
    for repo in world.repositories.values():
        for other in repo.issues.values():
            for related in (other.sub_issues, other.blocked_by):
                if issue in related:
                    place = related.index(issue)
                    related[place : place + 1] = [successor] if successor else []
