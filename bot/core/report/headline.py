"""A report's first line: the outcome, and what the reader should do now."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.core.judge.verdict import Check, Outcome, Verdict
from bot.core.lifecycle.records import Cause, Run, State, Task
from bot.core.report.text import code, counted, prose, tasks
from bot.core.report.waits import Wait

NOTHING = "Nothing to do yet."
_AGAIN = "add `crew:ready` again"
_HALTS = {
    Cause.UNREADABLE: ("crew could not read this task", f"Fix the lines below, then {_AGAIN}."),
    Cause.UNAPPROVED: ("the issue was edited after it was approved", f"Read it once more, then {_AGAIN}."),
    Cause.SETUP: ("set-up failed before the agent started", f"Fix the cause below, then {_AGAIN}."),
    Cause.RUNNER: ("no runner could finish the job", f"Check the runners, then {_AGAIN}."),
    Cause.REFUSED: ("the work could not be published", f"It is kept. Fix the cause below, then {_AGAIN}."),
    Cause.QUESTION: ("the agent has a question", "Reply with `/crew answer …`."),
    Cause.CONFLICT: ("other work keeps conflicting with it", f"Resolve the files below, or {_AGAIN}."),
    Cause.INCOMPLETE: ("some tasks are not in", "See what is left."),
    Cause.STOPPED: ("a maintainer stopped it", "The work so far is kept. `/crew retry` goes on from it."),
    Cause.BUDGET: ("the task has spent its `budget.task`", f"To spend as much again, {_AGAIN}."),
    Cause.PULL_CLOSED: ("the PR was closed unmerged", f"To start afresh, {_AGAIN}."),
    Cause.ISSUE_CLOSED: ("the issue was closed", f"To start afresh, reopen it and {_AGAIN}."),
    Cause.ISSUE_GONE: ("the issue was deleted or transferred", "Nothing to do."),
}


@dataclass(frozen=True)
class Headline:
    icon: str
    outcome: str
    next_action: str
    needs_person: bool = False

    def __str__(self) -> str:
        return f"{self.icon} **{self.outcome}.** {self.next_action}"


def run_headline(run: Run, waits: Mapping[str, Wait], pull: str | None) -> Headline:
    root = run.root
    if not run.lanes or root.ended:
        return headline(root, waits.get(root.key), pull)
    done = f"{sum(lane.state is State.MERGED for lane in run.lanes)} of {counted(len(run.lanes), 'task')} in"
    blocked = [lane for lane in run.lanes if lane.halt]
    if root.halt and root.halt.cause is Cause.INCOMPLETE and blocked:
        failed = [lane.key for lane in blocked if lane.halt and lane.halt.cause is Cause.FAILED]
        what = (
            f"FAIL: {tasks(failed)} failed" if failed else f"Blocked: {tasks([lane.key for lane in blocked])}"
        )
        draft = f"{pull[0].upper()}{pull[1:]} stays a draft. " if pull else ""
        retry = code(f"/crew retry {failed[0]}" if len(failed) == 1 else "/crew retry")
        advice = draft + (
            f"Read the evidence, then comment {retry}."
            if failed
            else headline(blocked[0], None, None).next_action
        )
        return Headline("❌" if failed else "🛑", f"{what}; {done}", advice, needs_person=True)
    if run.conducting and root.key not in waits:
        busy = any(lane.active for lane in run.lanes)
        if not busy and (pause := next((wait for wait in waits.values() if wait.until), None)):
            return headline(root, pause, pull)
        return Headline("🔨", f"Working: {done}", "See what is left, below." if blocked else NOTHING)
    return headline(root, waits.get(root.key), pull)


def headline(task: Task, wait: Wait | None, pull: str | None) -> Headline:
    """`pull` is what to call the task's PR where this line is shown."""
    if task.parent and task.state in (State.MERGED, State.PASSED, State.CLOSED):
        return Headline("✅", "No check failed: crew merges this into the run's branch", "Nothing to do.")
    if task.verdict and task.halt and task.halt.cause is Cause.REVIEWED:
        return _reviewed(task.verdict)
    if wait and not task.ended:
        return Headline("⏸️", f"Waiting {wait.reason}", wait.next_action, wait.needs_person)
    if task.halt and task.halt.cause is not Cause.FAILED:
        what, remedy = _HALTS[task.halt.cause]
        if task.ended:
            return Headline("⚪", f"Ended: {what}", remedy)
        return Headline("🛑", f"Blocked: {what}", remedy, needs_person=True)
    if task.state is State.MERGED and task.below:
        return Headline(
            "🟣", f"Merged into the PR for #{task.below}", "Close this issue once that one is merged."
        )
    if task.state is State.MERGED:
        return Headline("🟣", f"Done: {pull} is merged", "Nothing to do.")
    if task.verdict and task.state is State.BLOCKED:
        fail = f"FAIL after {counted(task.attempts, 'attempt')}: {_first(task.verdict.failures)}"
        strays = next((check.paths for check in task.verdict.failures if check.name == "scope"), ())
        if strays and len(allow := "/crew allow " + " ".join(strays)) < 190:
            return Headline("❌", fail, f"If that is fine, comment {code(allow)}.", needs_person=True)
        if task.parent:
            push = f"Push a fix to {pull}, or comment" if pull else "Comment"
            return Headline("❌", fail, f"{push} {code(f'/crew retry {task.key}')}.", needs_person=True)
        finish = f"Finish {pull}, which stays a draft, or edit" if pull else "Edit"
        return Headline("❌", fail, f"{finish} the issue and {_AGAIN}.", needs_person=True)
    if task.verdict and task.state is State.PASSED:
        if task.verdict.outcome is Outcome.PASS:
            merge = (
                f"Review it, and merge it after the PR for #{task.below}."
                if task.below
                else "Review and merge it."
            )
            return Headline("✅", f"PASS: {pull} is ready", merge, needs_person=True)
        check = f"Check that yourself, then mark {pull} ready."
        return Headline("⚠️", f"Not verified: {_first(task.verdict.doubts)}", check, needs_person=True)
    if task.state is State.JUDGING:
        return Headline("🔎", f"Checking {pull or 'the work'}", NOTHING)
    again = f", attempt {task.attempts} of {task.allowance}" if task.attempts > 1 else ""
    return Headline("🔨", f"Working{again}", NOTHING)


def _first(checks: tuple[Check, ...]) -> str:
    more = f" (and {len(checks) - 1} more)" if len(checks) > 1 else ""
    return prose(checks[0].summary, 120).rstrip(".") + more


def _reviewed(verdict: Verdict) -> Headline:
    if verdict.outcome is Outcome.PASS:
        return Headline("✅", "PASS: the reviewer says SHIP", "Nothing was changed.", needs_person=True)
    icon, outcome = ("❌", "FAIL") if verdict.failures else ("⚠️", "Not verified")
    first = _first(verdict.failures or verdict.doubts)
    return Headline(
        icon, f"{outcome}: {first}", "Nothing was changed; the evidence is below.", needs_person=True
    )
