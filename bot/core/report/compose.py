"""From a run to its report."""

from collections.abc import Iterator

from bot.core.judge.verdict import Outcome
from bot.core.lifecycle.facts import Issue
from bot.core.lifecycle.records import Run, State, Task
from bot.core.protocol import Ending, JobKind
from bot.core.report.headline import headline
from bot.core.report.model import JobRow, Report, TaskRow
from bot.core.report.waits import Wait

_AT_WORK = (State.WAITING, State.WORKING, State.JUDGING)


def compose(run: Run, wait: Wait | None = None, issue: Issue | None = None) -> Report:
    root, verdict = run.root, run.root.verdict
    line = headline(root, wait, f"#{root.pull}" if root.pull else None)
    settled = root.state not in _AT_WORK
    agents = [job.result for job in run.jobs.values() if job.result and job.kind is not JobKind.VERIFY]
    summaries = [result.answer.summary for result in agents if result.answer.summary]
    return Report(
        issue=run.issue,
        title=run.title,
        state=root.state,
        outcome=_outcome(root) if settled else None,
        headline=str(line),
        pull_headline=str(headline(root, wait, "this PR")),
        next_action=line.next_action,
        needs_person=line.needs_person,
        detail=root.halt.detail if root.halt else "",
        branch=root.branch,
        pull=root.pull,
        commit=verdict.commit if verdict else None,
        pushed=not verdict or verdict.commit == root.head or verdict.commit in root.written,
        closes=bool(verdict and not verdict.failures and root.state in (State.JUDGING, State.PASSED)),
        checks=verdict.checks if verdict else (),
        tasks=(_row(root, line.next_action),),
        files=root.files if settled else (),
        trimmed=root.trimmed,
        claim=summaries[-1] if summaries and settled else "",
        notes=tuple(_notes(run, issue)),
        # Left out while they change, or the comment would be edited for every job.
        seconds=_worked_seconds(run) if settled else None,
        jobs=tuple(_jobs(run)) if settled else (),
        assignee=run.assignee,
    )


def _outcome(task: Task) -> Outcome:
    if task.verdict and task.verdict.failures:
        return Outcome.FAIL
    judged = task.state in (State.PASSED, State.MERGED) and task.verdict and task.verdict.commit == task.head
    return task.verdict.outcome if judged and task.verdict else Outcome.NOT_VERIFIED


def _row(task: Task, next_action: str) -> TaskRow:
    return TaskRow(
        id=task.spec.id,
        title=task.spec.title,
        state=task.state,
        outcome=_outcome(task),
        attempts=task.attempts,
        branch=task.branch,
        commit=task.head,
        files=task.files,
        checks=task.verdict.checks if task.verdict else (),
        next_action=next_action,
    )


def _jobs(run: Run) -> Iterator[JobRow]:
    ids = {task.key: task.spec.id for task in run.tasks}
    for job in run.jobs.values():
        if result := job.result:
            free = job.kind is JobKind.VERIFY or result.ending is Ending.SETUP_FAILED
            yield JobRow(
                task=ids.get(job.task, job.task),
                kind=job.kind,
                seconds=result.seconds,
                cost_usd=0 if free else job.cost_usd,
                commands=tuple(dict.fromkeys(step.command for step in result.steps)),
                remark=result.detail if result.ending is Ending.FINISHED else "",
            )


def _worked_seconds(run: Run) -> float | None:
    """Wall time with a job running: waits for a scope, a runner or a reviewer don't count."""
    spans = sorted(
        (job.started_at, job.finished_at) for job in run.jobs.values() if job.started_at and job.finished_at
    )
    total = reached = 0.0
    for start, finish in spans:
        total += max(0, finish - max(start, reached))
        reached = max(reached, finish)
    return total if spans else None


def _notes(run: Run, issue: Issue | None) -> Iterator[str]:
    edited = issue and run.title and (issue.title, issue.body) != (run.title, run.body)
    if edited and not run.root.ended:
        yield "The issue was edited after it was approved. crew is using the approved text."
