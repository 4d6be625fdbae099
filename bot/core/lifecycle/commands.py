"""What each `/crew` command does."""

import re
from collections.abc import Callable
from dataclasses import replace

from bot.core.backlog.commands import Command
from bot.core.lifecycle.actions import REPORT, Actions, Post, Save
from bot.core.lifecycle.claim import approve, claim
from bot.core.lifecycle.preview import plan
from bot.core.lifecycle.questions import IssueNow, LastRun
from bot.core.lifecycle.records import Cause, Feedback, Run, State
from bot.core.lifecycle.request import Request
from bot.core.lifecycle.reviewing import review
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.report import replies
from bot.core.report.markdown import issue_comment

ANSWERS_KEPT = 5


def obey(snapshot: Snapshot, request: Request, command: Command, now: float) -> Actions:
    if handler := _HANDLERS.get(command.name):
        return handler(snapshot, request, command.argument, now)
    return request.reply(replies.unknown_command(command.name))


def _run_addressed(snapshot: Snapshot, request: Request) -> Run | None:
    """Commands work on the issue and on any of its PRs."""
    number = request.issue.number
    owners = (run for run in snapshot.work if number in (run.issue, *(task.pull for task in run.tasks)))
    return next(owners, None)


def _go(snapshot: Snapshot, request: Request, _: str, now: float) -> Actions:
    if request.issue.is_pull or not request.issue.open:
        return request.reply(replies.needs_open_issue("go"))
    return claim(snapshot, request, now)


def _status(snapshot: Snapshot, request: Request, _: str, now: float) -> Actions:
    if run := _run_addressed(snapshot, request):
        return (Save(run.but(refresh=True)),)
    last = snapshot.ask(LastRun(request.issue.number))
    if last and last.report:
        return (Post(last.issue, REPORT, issue_comment(last.report)),)
    return request.reply(replies.no_run())


def _answer(snapshot: Snapshot, request: Request, text: str, now: float) -> Actions:
    run = _run_addressed(snapshot, request)
    asking = [task for task in (run.tasks if run else ()) if task.halt and task.halt.cause is Cause.QUESTION]
    if not run or not asking:
        return request.reply(replies.no_question())
    if not text.strip():
        return request.reply(replies.needs_text("answer"))
    task = next((task for task in asking if task.pull == request.issue.number), asking[0])
    assert task.halt
    answers = (*task.answers, (task.halt.detail, text))[-ANSWERS_KEPT:]
    again = task.reopened(task.feedback, task.allowance - task.attempts, now)
    return (Save(run.with_tasks(again.but(answers=answers))),)


def _retry(snapshot: Snapshot, request: Request, text: str, now: float) -> Actions:
    if not (run := _run_addressed(snapshot, request)):
        return request.reply(replies.no_run())
    blocked = {task.spec.id.casefold(): task.key for task in run.workers if task.state is State.BLOCKED}
    name = re.sub(r"(?i)^task +", "", text).strip("`#. ")
    if name and name.casefold() not in blocked:
        return request.reply(replies.no_such_task(name))
    if run.root.state is State.PASSED and run.root.verdict and (doubts := run.root.verdict.doubts):
        run = run.with_tasks(run.root.but(feedback=Feedback(checks=doubts)))
    elif not blocked and run.root.active:
        return request.reply(replies.nothing_to_retry())
    issue = snapshot.ask(IssueNow(run.issue))
    on_issue = replace(request, issue=issue, comment=None) if issue and request.issue.is_pull else request
    return (Save(approve(snapshot, run, on_issue, now, blocked.get(name.casefold()))),)


def _help(snapshot: Snapshot, request: Request, _: str, now: float) -> Actions:
    return request.reply(replies.command_list())


_HANDLERS: dict[str, Callable[[Snapshot, Request, str, float], Actions]] = {
    "plan": plan,
    "go": _go,
    "retry": _retry,
    "review": review,
    "status": _status,
    "answer": _answer,
    "help": _help,
}
