"""A report's first line: the outcome, and what the reader should do now."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from bot.core.backlog.commands import written_paths
from bot.core.judge.verdict import Check, Outcome, Verdict
from bot.core.lifecycle.records.phases import (
    Blocked,
    Cause,
    Closed,
    Failed,
    Judged,
    Judging,
    Merged,
    MergedBelow,
)
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Task
from bot.core.protocol import MAX_BUNDLE_BYTES
from bot.core.report.proof import first_tests, to_try, why_proven, why_unproven
from bot.core.report.text import code, counted, prose, tasks
from bot.core.report.waits import Wait

NOTHING = "Nothing to do yet."
_AGAIN = "add `crew:ready` again"
_STAYS_OPEN = "Its work was unfinished or had failed, so the issue stays open. Close it if it is done."
HALTS = {
    Cause.UNREADABLE: ("crew could not read this task", f"Fix the lines below, then {_AGAIN}."),
    Cause.UNAPPROVED: ("the issue was edited after it was approved", f"Read it once more, then {_AGAIN}."),
    Cause.SETUP: ("set-up failed before the agent started", f"Fix the cause below, then {_AGAIN}."),
    Cause.UNTESTABLE: (
        "the project's tests can't run on the untouched base",
        "Fix the cause below, then comment `/crew retry`. `/crew go` starts the agent anyway.",
    ),
    Cause.SIGN_IN: (
        "the agent could not sign in to its provider",
        "Whoever operates the runners must give it a valid key. Then comment `/crew retry`.",
    ),
    Cause.TOO_LARGE: (
        f"the work is over the limit of {MAX_BUNDLE_BYTES // 2**20} MB",
        "Have git ignore the large files, or split the task. Then comment `/crew retry`.",
    ),
    Cause.RUNNER: ("no runner could finish the job", f"Check the runners, then {_AGAIN}."),
    Cause.REFUSED: ("the work could not be published", f"It is kept. Fix the cause below, then {_AGAIN}."),
    Cause.QUESTION: ("the agent has a question", "Reply with `/crew answer …`."),
    Cause.CONFLICT: ("other work keeps conflicting with it", f"Resolve the files below, or {_AGAIN}."),
    Cause.INCOMPLETE: ("some tasks are not in", "See what is left."),
    Cause.STOPPED: ("a maintainer stopped it", "The work so far is kept. `/crew retry` goes on from it."),
    Cause.BUDGET: ("the task has spent its `budget.task`", f"To spend as much again, {_AGAIN}."),
    Cause.RESET: (
        "its work was taken off its branch",
        "Push it back, or comment `/crew retry` to build it again.",
    ),
    Cause.UNRELATED: (
        "its branch and its base share no history",
        "`/crew retry` moves the work onto the new history.",
    ),
    Cause.RETARGETED: (
        "the base of its PR was changed",
        "Change it back, or comment `/crew retry` to rebuild on the new one.",
    ),
    Cause.STRANDED: (
        "its PR was merged into a branch that won't reach the base",
        "`/crew retry` finishes the work, in a new PR.",
    ),
    Cause.DAMAGED: (
        "an earlier version of crew stored it in a state that can't be",
        "`/crew retry` goes on from the work so far.",
    ),
    Cause.PULL_CLOSED: ("the PR was closed unmerged", f"To start afresh, {_AGAIN}."),
    Cause.LOWER_PULL_CLOSED: (
        "the PR that it was merged into was closed unmerged",
        f"To start afresh, {_AGAIN}.",
    ),
    Cause.ISSUE_CLOSED: ("the issue was closed", f"To start afresh, reopen it and {_AGAIN}."),
    Cause.ISSUE_GONE: ("the issue was deleted or transferred", "Nothing to do."),
}


@dataclass(frozen=True)
class Headline:
    icon: str
    outcome: str
    next_action: str
    needs_person: bool = False
    grounds: str = ""  # a sentence on what the outcome rests on

    def __str__(self) -> str:
        return " ".join(filter(None, [self.icon, f"**{self.outcome}.**", self.grounds, self.next_action]))


def run_headline(run: Run, waits: Mapping[str, Wait], pull: str | None) -> Headline:
    root = run.root
    done = f"{len(run.merged_lanes)} of {counted(len(run.lanes), 'task')} in"
    blocked = [lane for lane in run.lanes if lane.halt]
    if root.is_blocked_by(Cause.INCOMPLETE) and blocked:
        return _incomplete(blocked, done, pull)
    if run.coordinating and root.key not in waits:
        busy = any(lane.active and lane.key not in waits for lane in run.lanes)
        if not busy and (pause := next((wait for wait in waits.values() if wait.until), None)):
            return headline(root, pause, pull)
        return Headline("🔨", f"Working: {done}", "See what is left, below." if blocked else NOTHING)
    return headline(root, waits.get(root.key), pull)


def _incomplete(blocked: list[Task], done: str, pull: str | None) -> Headline:
    draft = f"{pull[0].upper()}{pull[1:]} stays a draft. " if pull else ""
    if failed := [lane.spec.id for lane in blocked if isinstance(lane.phase, Failed)]:
        retry = code(f"/crew retry {failed[0]}" if len(failed) == 1 else "/crew retry")
        advice = f"{draft}Read the evidence, then comment {retry}."
        return Headline("❌", f"FAIL: {tasks(failed)} failed; {done}", advice, needs_person=True)
    what = f"Blocked: {tasks([lane.spec.id for lane in blocked])}; {done}"
    return Headline("🛑", what, draft + headline(blocked[0], None, None).next_action, needs_person=True)


def headline(task: Task, wait: Wait | None, pull: str | None) -> Headline:
    """`pull` is what to call the task's PR where this line is shown."""
    if task.is_lane and (task.ended or isinstance(task.phase, Judged)):
        return Headline("✅", "No check failed: crew merges this into the run's branch", "Nothing to do.")
    if wait and not task.ended:
        return Headline("⏸️", f"Waiting {wait.reason}", wait.next_action, wait.needs_person)
    match task.phase:
        case Closed(Cause.REVIEWED) if task.verdict:
            return _reviewed(task.verdict)
        case Closed(cause):
            what, remedy = HALTS.get(cause or Cause.ISSUE_CLOSED, HALTS[Cause.ISSUE_CLOSED])
            return Headline("⚪", f"Ended: {what}", remedy)
        case Blocked(cause):
            return Headline("🛑", f"Blocked: {HALTS[cause][0]}", HALTS[cause][1], needs_person=True)
        case MergedBelow(closes=closes):
            advice = "It is done once that one is merged." if closes else _STAYS_OPEN
            return Headline("🟣", f"Merged into the PR for #{task.stacked_on}", advice)
        case Merged(elsewhere) if elsewhere:
            advice = f"That is not its base, so the issue stays open. To start afresh, {_AGAIN}."
            return Headline("🟣", f"Merged into {code(elsewhere)}", advice, needs_person=True)
        case Merged(close_issue=False) if task.stacked_on:
            return Headline(
                "🟣", f"Merged with the PR for #{task.stacked_on}", _STAYS_OPEN, needs_person=True
            )
        case Merged():
            within = f", as part of the PR for #{task.stacked_on}" if task.stacked_on else ""
            return Headline("🟣", f"Done: {pull} is merged{within}", "Nothing to do.")
        case Failed(verdict):
            return _failed(task, verdict, pull)
        case Judged(verdict):
            return _judged(task, verdict, pull)
        case Judging():
            return Headline("🔎", f"Checking {pull or 'the work'}", NOTHING)
    again = f", attempt {task.attempts} of {task.counts.allowed}" if task.attempts > 1 else ""
    return Headline("🔨", f"Working{again}", NOTHING)


def _failed(task: Task, verdict: Verdict, pull: str | None) -> Headline:
    fail = f"FAIL after {counted(task.attempts, 'attempt')}: {_first(verdict.failures)}"
    if task.feedback.merge:
        other = "the other tasks" if task.is_lane else code(task.target)
        fail = f"FAIL: it conflicted with {other}, and the resolution failed: {_first(verdict.failures)}"
    strays = next((check.paths for check in verdict.failures if check.name == "scope"), ())
    if strays and len(allow := f"/crew allow {written_paths(strays)}") < 190:
        advice = f"If that is fine, comment {code(allow)}."
    elif task.is_lane:
        push = f"Push a fix to {pull}, or comment" if pull else "Comment"
        advice = f"{push} {code(f'/crew retry {task.spec.id}')}."
    else:
        finish = f"Finish {pull}, which stays a draft, or edit" if pull else "Edit"
        advice = f"{finish} the issue and {_AGAIN}."
    return Headline(
        "❌", fail, advice + _offer_to_ignore(verdict.failures), True, _which_tests(verdict.failures)
    )


def _judged(task: Task, verdict: Verdict, pull: str | None) -> Headline:
    if verdict.outcome is not Outcome.PASS:
        check = f"Check that yourself, then mark {pull} ready."
        if any(doubt.name in ("verify", "review") and not doubt.absent for doubt in verdict.doubts):
            check += " Or comment `/crew retry`."
        if any(doubt.name == "requirements" for doubt in verdict.doubts[:1]):
            check = f"If the reviewer is right, comment `/crew fix …` on {pull}. If not, mark it ready."
        stale = next((x.paths for x in verdict.doubts[:1] if x.name == "generated" and not x.mendable), ())
        if stale and len(allow := f"/crew allow {written_paths(stale)}") < 130:
            check = f"Push the fresh content to {pull}, or comment {code(allow)}."
        check += _offer_to_ignore(verdict.doubts)
        return Headline(
            "⚠️", f"Not verified: {_first(verdict.doubts)}", check, True, _which_tests(verdict.doubts)
        )
    return _passed(task, verdict, pull)


def _passed(task: Task, verdict: Verdict, pull: str | None) -> Headline:
    below = f"after the PR for #{task.stacked_on}" if task.stacked_on else ""
    merge = f"Review it, and merge it {below}." if below else "Review and merge it."
    if verdict.proven:
        return Headline("✅", f"PASS, proven: {pull} is ready", merge, True, why_proven(verdict))
    if lack := verdict.lack_of_proof:
        outcome = "PASS, unproven: nothing broke, but nothing shows that the task is done"
        advice = (
            f"Try {to_try(lack, task.spec.title)} by hand before you merge {pull}{below and f', {below}'}."
        )
        return Headline("☑️", outcome, advice, True, why_unproven(lack))
    return Headline("✅", f"PASS: {pull} is ready", merge, True)  # judged before crew sought proof


def red_with_base(pull: str, base: str, below: int | None) -> Headline:
    """In place of a PASS that no longer tells the reader what a merge would do."""
    when = f"Once the PR for #{below} is merged, crew" if below else "crew"
    advice = f"Don't merge it yet. {when} brings {code(base)} in and judges it again."
    return Headline("⚠️", f"Not ready: {pull} passed, but is red together with {code(base)}", advice)


def _offer_to_ignore(checks: tuple[Check, ...]) -> str:
    """Where CI is all that stands in the way."""
    if len(checks) != 1 or not (names := checks[0].ignorable):
        return ""
    setting = f"checks: {{ignore: {json.dumps(names, ensure_ascii=False)}}}"
    shown = code(setting if len(setting) < 150 else "checks.ignore")
    return f" If no change could turn that green, set {shown} in `.github/crew.yml`."


def _first(checks: tuple[Check, ...]) -> str:
    if not checks:
        return "nothing was checked"
    more = f" (and {len(checks) - 1} more)" if len(checks) > 1 else ""
    return prose(checks[0].summary, 120).rstrip(".") + more


def _which_tests(checks: tuple[Check, ...]) -> str:
    return f"See {first_tests(checks[0])}." if checks and checks[0].tests else ""


def _reviewed(verdict: Verdict) -> Headline:
    if verdict.outcome is Outcome.PASS:
        return Headline("✅", "PASS: the reviewer says SHIP", "Nothing was changed.", needs_person=True)
    icon, outcome = ("❌", "FAIL") if verdict.failures else ("⚠️", "Not verified")
    first = _first(verdict.failures or verdict.doubts)
    return Headline(
        icon, f"{outcome}: {first}", "Nothing was changed; the evidence is below.", needs_person=True
    )
