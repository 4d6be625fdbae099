"""What each `/crew` command does."""

import re
from collections.abc import Callable
from dataclasses import replace

from bot.core.backlog.commands import Command
from bot.core.errors import CrewError
from bot.core.lifecycle.actions import REPORT, Actions, Post, Save
from bot.core.lifecycle.claim import approve, claim
from bot.core.lifecycle.preview import plan
from bot.core.lifecycle.questions import IssueNow, LastRun
from bot.core.lifecycle.records import Cause, Feedback, Run, State, Task
from bot.core.lifecycle.request import Request
from bot.core.lifecycle.reviewing import review
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.lifecycle.steering import requested, stopped
from bot.core.report import replies
from bot.core.report.markdown import issue_comment
from bot.core.scope import Scope

ANSWERS_KEPT = 5
Handler = Callable[[Snapshot, Request, str, float], Actions]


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


def _on_run(handler: Callable[[Run, Request, str, float], Actions]) -> Handler:
    def find_run(snapshot: Snapshot, request: Request, text: str, now: float) -> Actions:
        run = _run_addressed(snapshot, request)
        return (
            handler(run, request, text, now)
            if run and not run.root.ended
            else request.reply(replies.no_run())
        )

    return find_run


def _task_addressed(run: Run, request: Request) -> Task:
    return next(
        (lane for lane in run.lanes if lane.pull == request.issue.number and not lane.ended), run.root
    )


def _stop(run: Run, request: Request, _: str, now: float) -> Actions:
    return (stopped(run, now),)


def _fix(run: Run, request: Request, text: str, now: float) -> Actions:
    if not text.strip():
        return request.reply(replies.needs_text("fix"))
    if not (task := _task_addressed(run, request)).pull:
        return request.reply(replies.no_pull_yet("fix"))
    return (Save(run.with_tasks(requested(task, text))),)


def _allow(run: Run, request: Request, text: str, now: float) -> Actions:
    written = (quoted or bare for quoted, bare in re.findall(r"`([^`]+)`|((?:\{[^{}]*\}|[^\s,])+)", text))
    try:
        patterns = Scope(written).patterns
    except CrewError as error:
        return request.reply(replies.bad_paths(str(error)))
    if not patterns:
        return request.reply(replies.needs_text("allow"))
    task = _task_addressed(run, request)
    covers = Scope(patterns).covers
    failed = (
        (lane, check) for lane in run.lanes if lane.halt and lane.verdict for check in lane.verdict.failures
    )
    strayed = (lane for lane, check in failed if check.name == "scope" and any(map(covers, check.paths)))
    task = task if task.parent else next(strayed, task)
    return (Save(run.with_tasks(task.but(allowing=task.allowing + patterns))),)


def _merge(run: Run, request: Request, _: str, now: float) -> Actions:
    root = run.root
    if not root.pull or _task_addressed(run, request).parent:
        return request.reply(replies.no_pull_yet("merge"))
    if not root.may_land and root.state is not State.JUDGING:
        return request.reply(replies.only_a_pass())
    return (Save(run.but(merge_asked=True, landing=None)),)


def _help(snapshot: Snapshot, request: Request, _: str, now: float) -> Actions:
    return request.reply(replies.command_list())


_HANDLERS: dict[str, Handler] = {
    "stop": _on_run(_stop),
    "fix": _on_run(_fix),
    "allow": _on_run(_allow),
    "merge": _on_run(_merge),
    "plan": plan,
    "go": _go,
    "retry": _retry,
    "review": review,
    "status": _status,
    "answer": _answer,
    "help": _help,
}
