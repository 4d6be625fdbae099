"""What each `/crew` command does. Each has an effect or gets a reply."""

import re
from collections.abc import Callable
from dataclasses import replace

from bot.core.backlog.commands import Command, read_paths
from bot.core.errors import CrewError
from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import REPORT, Actions, Post, Save
from bot.core.lifecycle.approval.approve import approve_again, claim
from bot.core.lifecycle.approval.peoples_pulls import addressed_by, help_on_pull
from bot.core.lifecycle.approval.plan_command import ANSWERS_KEPT, answer_plan, plan
from bot.core.lifecycle.approval.request import SAME_MOMENT_SECONDS, Request
from bot.core.lifecycle.approval.review_command import review
from bot.core.lifecycle.merging.stacks import chain
from bot.core.lifecycle.questions import IssueNow, LastRun
from bot.core.lifecycle.records.phases import Blocked, Cause, Failed, Judged, MergedBelow
from bot.core.lifecycle.records.run import MergeRequest, Run
from bot.core.lifecycle.records.task import Feedback, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.lifecycle.task.evidence import gave_no_evidence
from bot.core.lifecycle.task.steering import REQUEST_CHARACTERS, REQUESTS_KEPT, stopped, with_request
from bot.core.report import replies
from bot.core.report.markdown import issue_comment
from bot.core.scope import Scope

Handler = Callable[[Snapshot, Request, str, float], Actions]


def obey(snapshot: Snapshot, request: Request, command: Command, now: float) -> Actions:
    if handler := _HANDLERS.get(command.name):
        return handler(snapshot, request, command.argument, now)
    return request.reply(replies.unknown_command(command.name))


def _run_addressed(snapshot: Snapshot, request: Request) -> Run | None:
    """Commands work on the issue and on any of its PRs."""
    issue = snapshot.issue_of_pull.get(request.issue.number, request.issue.number)
    return next((run for run in snapshot.work if run.issue == issue), None)


def _task_addressed(run: Run, request: Request) -> Task:
    return next(
        (lane for lane in run.lanes if lane.pull == request.issue.number and not lane.ended), run.root
    )


def _on_run(handler: Callable[[Scene, Request, str], Actions]) -> Handler:
    def find_run(snapshot: Snapshot, request: Request, text: str, now: float) -> Actions:
        if not (run := _run_addressed(snapshot, request)) or run.root.ended:
            return request.reply(replies.no_run())
        if isinstance(run.root.phase, MergedBelow):
            return request.reply(replies.merged_below(run.root.stacked_on))
        return handler(Scene(snapshot, run, now), request, text)

    return find_run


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


def _help(snapshot: Snapshot, request: Request, _: str, now: float) -> Actions:
    return request.reply(replies.command_list())


def _answer(scene: Scene, request: Request, text: str) -> Actions:
    if not (asking := [task for task in scene.run.tasks if task.is_blocked_by(Cause.QUESTION)]):
        return request.reply(replies.no_question())
    if not text.strip():
        return request.reply(replies.needs_text("answer"))
    task = next((task for task in asking if task.pull == request.issue.number), asking[0])
    answers = (*task.answers, (task.expect(Blocked).detail, text))[-ANSWERS_KEPT:]
    return scene.save(replace(transitions.wait(task, scene.now), answers=answers))


def _answer_plan_or_task(snapshot: Snapshot, request: Request, text: str, now: float) -> Actions:
    return answer_plan(snapshot, request, text, now) or _on_run(_answer)(snapshot, request, text, now)


def _retry(scene: Scene, request: Request, text: str) -> Actions:
    run, root = scene.run, scene.run.root
    blocked = {task.spec.id.casefold(): task.key for task in run.workers if task.halt}
    name = re.sub(r"(?i)^task +", "", text).strip("`#. ")
    if name and name.casefold() not in blocked:
        return request.reply(replies.no_such_task(name))
    issue = scene.ask(IssueNow(run.issue)) or request.issue
    if isinstance(root.phase, Judged) and (doubts := root.phase.verdict.doubts):
        if (issue.title, issue.body) == (run.title, run.body) and _lacks_evidence(run, root.phase):
            return scene.save(
                replace(transitions.judge(root, root.phase.verdict.commit, scene.now), rechecked_at=scene.now)
            )
        run = run.with_tasks(replace(root, feedback=Feedback(checks=doubts)))
    elif not blocked and root.active:
        return request.reply(replies.nothing_to_retry())
    on_issue = replace(request, issue=issue, asked_on=request.issue.number)
    return approve_again(scene.snapshot, run, on_issue, scene.now, blocked.get(name.casefold()))


def _lacks_evidence(run: Run, judged: Judged) -> bool:
    """Whether a doubt comes from a job that gave none, which no agent can mend."""
    root = run.root
    since = (
        job
        for job in run.jobs.values()
        if job.task == root.key and (job.finished_at or 0) >= root.rechecked_at
    )
    by_jobs = any(check.name in ("verify", "proof", "review") for check in judged.verdict.doubts)
    return by_jobs and any(not job.background and gave_no_evidence(job) for job in since)


def _stop(scene: Scene, request: Request, _: str) -> Actions:
    root = scene.run.root
    if root.is_blocked_by(Cause.STOPPED) and not root.requests:
        return request.reply(replies.already_stopped())
    return (stopped(scene.run, scene.now),)


def _fix(scene: Scene, request: Request, text: str) -> Actions:
    if not text.strip():
        return request.reply(replies.needs_text("fix"))
    if not (task := _task_addressed(scene.run, request)).pull:
        return request.reply(replies.no_pull_yet("fix"))
    if len(text) > REQUEST_CHARACTERS or len(task.requests) >= REQUESTS_KEPT:
        return request.reply(replies.too_much_to_fix(REQUEST_CHARACTERS, REQUESTS_KEPT))
    text = f"In thread {request.thread}: {text}" if request.thread else text
    return scene.save(with_request(task, text, addressed_by(request), request.at))


def _fix_any_pull(snapshot: Snapshot, request: Request, text: str, now: float) -> Actions:
    if _run_addressed(snapshot, request) or not request.issue.is_pull:
        return _on_run(_fix)(snapshot, request, text, now)
    return help_on_pull(snapshot, request, text, now)


def _allow(scene: Scene, request: Request, text: str) -> Actions:
    try:
        wanted = Scope(read_paths(text))
    except CrewError as error:
        return request.reply(replies.bad_paths(str(error)))
    if not wanted:
        return request.reply(replies.needs_text("allow"))
    task = _task_addressed(scene.run, request)
    failed = (
        (x, check)
        for x in scene.run.lanes
        if isinstance(x.phase, Failed)
        for check in x.phase.verdict.failures
    )
    strayed = (
        lane for lane, check in failed if check.name == "scope" and any(map(wanted.covers, check.paths))
    )
    task = task if task.is_lane else next(strayed, task)
    return scene.save(replace(task, allowing=task.allowing + wanted.patterns))


def _merge(scene: Scene, request: Request, _: str) -> Actions:
    run, root = scene.run, scene.run.root
    if not root.pull or not root.work.head or _task_addressed(run, request).is_lane:
        return request.reply(replies.no_pull_yet("merge"))
    if run.for_pull and request.issue.number == run.issue:
        return request.reply(replies.merges_only_its_own(root.pull))
    if not root.may_pass:
        return request.reply(replies.only_a_pass())
    if root.work.head_at > request.at + SAME_MOMENT_SECONDS:
        return request.reply(replies.merge_lapsed())
    if unready := next((x for x in chain(scene.snapshot.work, run)[1:] if not x.root.may_pass), None):
        return request.reply(replies.lower_pull_is_no_pass(unready.issue))
    later = request.reply(replies.will_merge_after(root.stacked_on)) if root.stacked_on else ()
    run = run.but(
        merge_request=MergeRequest(root.work.head, request.event, request.issue.number), landing=None
    )
    return *later, Save(run.with_tasks(replace(root, rechecked_at=scene.now)))


_HANDLERS: dict[str, Handler] = {
    "stop": _on_run(_stop),
    "fix": _fix_any_pull,
    "allow": _on_run(_allow),
    "merge": _on_run(_merge),
    "retry": _on_run(_retry),
    "answer": _answer_plan_or_task,
    "plan": plan,
    "go": _go,
    "review": review,
    "status": _status,
    "help": _help,
}
