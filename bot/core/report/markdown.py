"""A report as the issue's comment and as the PR's body, laid out for a phone."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.core.judge.verdict import Check, Outcome, Verdict
from bot.core.report.model import JobRow, Report
from bot.core.report.text import block, code, codes, counted, duration, prose

MAX_CHARACTERS = 65_000  # GitHub's limit, less room for the marker
RESULTS = {Outcome.PASS: "✅ PASS", Outcome.FAIL: "❌ FAIL", Outcome.NOT_VERIFIED: "⚠️ Not verified"}


class Fold(NamedTuple):
    summary: str
    content: str


def issue_comment(report: Report, html: bool = True) -> str:
    """Without HTML, for a terminal, nothing is folded."""
    holder = f"assigned to {code(report.assignee)}" if report.assignee else "claimed by crew"
    return _fit(report.headline, [*report.notes, *_body(report, html)], _footer(report, html, holder))


def pull_body(report: Report) -> str:
    link = f"Closes #{report.issue}" if report.closes else f"Part of #{report.issue}"
    return _fit(f"{report.pull_headline}\n\n{link}", list(_body(report, True)), _footer(report, True))


def _fit(first: str, parts: list[str], last: str) -> str:
    """Parts come in order of importance, so it is the last ones that are left out."""
    room, kept = MAX_CHARACTERS - len(first) - len(last) - 200, list[str]()
    for part in parts:
        if (room := room - len(part) - 2) < 0:
            left_out = sum(map(len, parts[len(kept) :]))
            kept.append(f"_{left_out:,} characters were left out to fit GitHub's limit._")
            break
        kept.append(part)
    return "\n\n".join(filter(None, [first, *kept, last]))


def _body(report: Report, html: bool) -> Iterator[str]:
    for part in _parts(report):
        if isinstance(part, str):
            yield part
        elif html:
            yield f"<details><summary>{part.summary}</summary>\n\n{part.content}\n\n</details>"
        else:
            yield f"**{part.summary}**\n\n{part.content}"


def _parts(report: Report) -> Iterator[str | Fold]:
    if report.detail:
        yield block(report.detail)
    if report.commit:
        yield from _checks(report, report.commit)
    if report.trimmed:
        yield f"✂️ crew dropped edits outside the scope: {codes(report.trimmed, 20)}"
    if report.claim:
        yield f"> **The agent's claim, not evidence:** {prose(report.claim, 400)}"
    if report.files:
        listed = [f"- {code(path)}" for path in report.files[:100]]
        listed += [f"- and {len(report.files) - 100:,} more"] if len(report.files) > 100 else []
        yield Fold(f"{counted(len(report.files), 'file')} changed", "\n".join(listed))
    if report.jobs:
        yield Fold("Time and cost of each job", "\n".join(map(_job_line, report.jobs)))


def _job_line(job: JobRow) -> str:
    cost = "cost unknown" if job.cost_usd is None else f"${job.cost_usd:.2f}"
    ran = f"; ran {codes(job.commands)}" if job.commands else ""
    remark = f"; {prose(job.remark)}" if job.remark else ""
    return f"- {job.kind} for task {prose(job.task, 30)}: {duration(job.seconds)}, {cost}{ran}{remark}"


def _checks(report: Report, commit: str) -> Iterator[str | Fold]:
    verdict = Verdict(commit=commit, checks=report.checks)
    troubles = (*verdict.failures, *verdict.doubts)
    shown = (*troubles, *(check for check in report.checks if check not in troubles))
    where = f"of {commit[:7]}" if report.pushed else f"of `{commit[:7]}`, which was not pushed"
    yield f"**{'Checks' if report.outcome else 'Earlier checks'}** {where}"
    yield "\n".join(_check_line(check, excused=check not in troubles) for check in shown)
    for check in troubles:
        if check.log.strip():
            yield Fold(f"Output of {check.name}", block(check.log))


def _check_line(check: Check, excused: bool) -> str:
    icon, _, result = RESULTS[check.result].partition(" ")
    icon = "➖" if excused and check.result is Outcome.NOT_VERIFIED else icon
    paths = f": {codes(check.paths)}" if check.paths and check.result is not Outcome.PASS else ""
    return f"- {icon} **{check.name}** {result}: {prose(check.summary)}{paths}"


def _footer(report: Report, html: bool, *more: str) -> str:
    facts = []
    if report.seconds is not None:
        attempts = sum(task.attempts for task in report.tasks)
        facts = [counted(attempts, "attempt"), f"{duration(report.seconds)} of work", _cost(report)]
    return f"<sub>{' · '.join([*facts, *more, '`/crew help`'])}</sub>" if html else " · ".join(facts)


def _cost(report: Report) -> str:
    known = sum(job.cost_usd or 0 for job in report.jobs)
    if all(job.cost_usd is not None for job in report.jobs):
        return f"${known:.2f}"
    return f"at least ${known:.2f}" if known else "cost unknown"
