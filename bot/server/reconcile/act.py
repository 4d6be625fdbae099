"""Writes to GitHub. Each brings the pass's answers up to date with what it changed."""

from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any

from bot.core.lifecycle import actions as a
from bot.core.lifecycle import questions as q
from bot.core.lifecycle.facts import TRIAGE, Comment
from bot.server.github import comments, reviews, shapes
from bot.server.github.checks import post_check
from bot.server.github.client import Refused, Unavailable
from bot.server.github.rules import enqueue
from bot.server.reconcile.signing import sign
from bot.server.reconcile.world import World

Answers = dict[q.Question[Any], Any]


@dataclass(frozen=True)
class _OwnInline(q.Question[tuple[Comment, ...]]):
    """What crew had said in a PR's threads before this pass, so that many replies need one look."""

    pull: int


@singledispatch
def act(write: a.Write, world: World, answers: Answers) -> None:
    raise TypeError(f"no way to carry out {write}")


@act.register
def _assign(write: a.Assign, world: World, answers: Answers) -> None:
    path = f"issues/{write.issue}/assignees"
    # GitHub seldom takes an App, and rations writes more than reads.
    if write.login.endswith("[bot]") and not world.project.confirms(f"{path}/{{login}}", login=write.login):
        return
    reply = world.project.write("POST", path, {"assignees": [write.login]})
    _amend(answers, q.IssueNow(write.issue), assignees=shapes.issue(reply).assignees)


@act.register
def _add_label(write: a.AddLabel, world: World, answers: Answers) -> None:
    world.project.write("POST", f"issues/{write.issue}/labels", {"labels": [write.name]})
    _amend(answers, q.IssueNow(write.issue), labels=(*answers[q.IssueNow(write.issue)].labels, write.name))


@act.register
def _remove_label(write: a.RemoveLabel, world: World, answers: Answers) -> None:
    try:
        world.project.write("DELETE", f"issues/{write.issue}/labels/{{name}}", name=write.name)
    except Refused as refusal:
        if refusal.status != 404:
            raise
    labels = answers[q.IssueNow(write.issue)].labels
    _amend(answers, q.IssueNow(write.issue), labels=tuple(name for name in labels if name != write.name))


@act.register
def _react(write: a.React, world: World, answers: Answers) -> None:
    world.project.write("POST", f"issues/comments/{write.comment}/reactions", {"content": write.reaction})


@act.register
def _react_inline(write: a.ReactInline, world: World, answers: Answers) -> None:
    world.project.write("POST", f"pulls/comments/{write.comment}/reactions", {"content": write.reaction})


@act.register
def _acknowledge_review(write: a.AcknowledgeReview, world: World, answers: Answers) -> None:
    mutation = "mutation($id: ID!){addReaction(input:{subjectId:$id,content:EYES}){clientMutationId}}"
    world.project.client.graphql(mutation, id=write.node_id)


@act.register
def _reply(write: a.Reply, world: World, answers: Answers) -> None:
    # Taken out meanwhile: if GitHub's answer is lost, the list is no longer known.
    question = _OwnInline(write.pull)
    said = (
        answers.pop(question) if question in answers else reviews.read_own_inline(world.project, write.pull)
    )
    reviews.reply(world.project, write, said)
    answers[question] = said


@act.register
def _post_findings(write: a.PostFindings, world: World, answers: Answers) -> None:
    reviews.post_findings(world.project, write)


@act.register
def _request_review(write: a.RequestReview, world: World, answers: Answers) -> None:
    world.project.write("POST", f"pulls/{write.pull}/requested_reviewers", {"reviewers": [write.login]})


@act.register
def _post(write: a.Post, world: World, answers: Answers) -> None:
    comments.post(world.project, write.issue, write.name, write.body)


@act.register
def _post_check(write: a.PostCheck, world: World, answers: Answers) -> None:
    post_check(world.project, write.commit, write.check)
    # Protection may have been waiting for it.
    for question in [x for x in answers if isinstance(x, q.PullInFull)]:
        del answers[question]


@act.register
def _push(write: a.Push, world: World, answers: Answers) -> None:
    world.mirror.push(write)
    # Its head and its merge state are no longer as they were read.
    for question in [x for x in answers if isinstance(x, q.PullInFull) and answers[x].branch == write.branch]:
        del answers[question]
    if q.Branches() in answers:
        branches = {**answers[q.Branches()], write.branch: write.commit}
        answers[q.Branches()] = {name: commit for name, commit in branches.items() if commit}


@act.register
def _open_pull(write: a.OpenPull, world: World, answers: Answers) -> None:
    fields = {"head": write.branch, "base": write.target, "title": write.title, "body": write.body}
    try:
        reply = world.project.write("POST", "pulls", fields | {"draft": True})
    except Refused as refusal:
        if "already exists" in str(refusal):
            raise Unavailable("GitHub has the PR but doesn't list it yet") from refusal
        if "draft" not in str(refusal).casefold():
            raise
        reply = world.project.write("POST", "pulls", fields)
    pull = shapes.pull(reply)
    answers[q.PullFrom(write.branch)] = answers[q.PullNow(pull.number)] = pull


@act.register
def _edit_pull(write: a.EditPull, world: World, answers: Answers) -> None:
    fields = {"body": write.body} | ({"title": write.title} if write.title else {})
    world.project.write("PATCH", f"pulls/{write.number}", fields)
    _amend_pull(answers, write.number, **fields)


@act.register
def _set_draft(write: a.SetDraft, world: World, answers: Answers) -> None:
    name = "convertPullRequestToDraft" if write.draft else "markPullRequestReadyForReview"
    mutation = f"mutation($id: ID!){{{name}(input:{{pullRequestId:$id}}){{pullRequest{{isDraft}}}}}}"
    world.project.client.graphql(mutation, id=write.node_id)
    _amend_pull(answers, write.number, draft=write.draft)


@act.register
def _retarget(write: a.Retarget, world: World, answers: Answers) -> None:
    world.project.write("PATCH", f"pulls/{write.number}", {"base": write.target})
    _amend_pull(answers, write.number, target=write.target)
    answers.pop(q.OpenPulls(), None)


@act.register
def _close_pull(write: a.ClosePull, world: World, answers: Answers) -> None:
    world.project.write("PATCH", f"pulls/{write.number}", {"state": "closed"})
    _amend_pull(answers, write.number, open=False)
    answers.pop(q.OpenPulls(), None)


@act.register
def _close_issue(write: a.CloseIssue, world: World, answers: Answers) -> None:
    world.project.write("PATCH", f"issues/{write.issue}", {"state": "closed", "state_reason": "completed"})
    _amend(answers, q.IssueNow(write.issue), open=False)


@act.register
def _sign(write: a.Sign, world: World, answers: Answers) -> None:
    answers[q.Signed(write.commit)] = sign(world.project, world.mirror, write.commit)


@act.register
def _merge_pull(write: a.MergePull, world: World, answers: Answers) -> None:
    if write.method:
        world.project.write(
            "PUT", f"pulls/{write.number}/merge", {"sha": write.head, "merge_method": write.method}
        )
    else:
        enqueue(world.project, write.number, write.head)
    # A merge moves the base and closes issues.
    for question in [
        question
        for question in answers
        if isinstance(question, q.Branches | q.OpenPulls | q.PullInFull | q.PullNow | q.IssueNow)
    ]:
        del answers[question]


@act.register
def _file_issue(write: a.FileIssue, world: World, answers: Answers) -> None:
    reply = world.project.write(
        "POST", "issues", {"title": write.title, "body": write.body, "labels": [TRIAGE]}
    )
    answers[q.FiledIssues()] = (*answers[q.FiledIssues()], shapes.issue(reply))


def _amend_pull(answers: Answers, number: int, **changes: Any) -> None:
    for question in (q.PullNow(number), q.PullInFull(number)):
        _amend(answers, question, **changes)


def _amend(answers: Answers, question: q.Question[Any], **changes: Any) -> None:
    if question in answers:
        answers[question] = replace(answers[question], **changes)
