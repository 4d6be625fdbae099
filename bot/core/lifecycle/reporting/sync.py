"""Making GitHub show where a run stands: assignee, label, PR and the one report."""

from collections.abc import Iterator

from bot.core.judge.verdict import Outcome
from bot.core.lifecycle.actions import (
    REPORT,
    Action,
    Actions,
    AddLabel,
    Assign,
    CloseIssue,
    Post,
    Push,
    RemoveLabel,
    Save,
    SetDraft,
    WakeAt,
)
from bot.core.lifecycle.facts import BLOCKED, READY, REVIEW, WORKING, Issue
from bot.core.lifecycle.merging.merge_order import MergeOrder
from bot.core.lifecycle.questions import Consumed, IssueNow, OpenPulls, PullNow
from bot.core.lifecycle.records.phases import Judging, Merged, State
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.reporting.content import report_of
from bot.core.lifecycle.reporting.notify import notify
from bot.core.lifecycle.reporting.verdict_check import show_verdict, shows_old_pass
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.admission import Admission
from bot.core.lifecycle.task.ci import history_of, is_restless
from bot.core.lifecycle.task.pull_text import edit_pull
from bot.core.report.compose import compose_lane, without_verdict
from bot.core.report.markdown import issue_comment
from bot.core.report.model import Report

_LABELS = {State.PASSED: REVIEW, State.MERGED: REVIEW, State.BLOCKED: BLOCKED}


def sync_github(admission: Admission, merge_order: MergeOrder, run: Run) -> Actions:
    scene = admission.scene(run)
    issue = scene.ask(IssueNow(run.issue))
    if issue and not run.assigned and not run.root.ended:
        return _assign(scene, issue)
    report, forced = report_of(admission, merge_order, run, issue), run.refresh or run.syncing
    due = run.reported_at + scene.snapshot.patience.progress_seconds
    changed = forced or report != run.report
    must_show = shows_old_pass(run, report)
    can_wait = not (forced or must_show) and run.report and _is_mere_progress(run, run.report, report)
    if can_wait and scene.now < due:
        return (WakeAt(due),)
    check, shown = show_verdict(scene, report) if changed or must_show else ((), run.shown_verdict)
    changed |= bool(check)
    pulls = (
        _pulls(scene, report)
        if changed and (forced or not (check and _only_gains_hunks(run, report)))
        else ()
    )
    writes = [*check, *pulls, *_merged_branches(scene)]
    if issue:
        writes += _issue(scene, issue)
        if changed and (forced or not run.report or issue_comment(report) != issue_comment(run.report)):
            writes.append(Post(run.issue, REPORT, issue_comment(report)))
    if not changed and not run.root.ended:
        return tuple(writes)
    notice, notified = notify(run, report)
    writes += notice if issue else ()
    # If these stop half-way and the run then returns to where it was, GitHub must still be put right.
    # So a green check is recorded before it is posted.
    begun = run.but(syncing=True, shown_verdict=shown if shown and shown.passed else run.shown_verdict)
    begin = [Save(begun)] if writes and (run.report or check) and begun != run else []
    done = run.but(
        report=report,
        shown_verdict=shown,
        notified=notified,
        refresh=False,
        syncing=False,
        reported_at=scene.now,
    )
    return *begin, *writes, Save(done, finish=run.root.ended)


def _assign(scene: Scene, issue: Issue) -> Actions:
    login = (None if scene.snapshot.config_problem else scene.config.assignee) or scene.snapshot.bot
    if not scene.snapshot.was_tried(assign := Assign(issue.number, login)):
        return (assign,)
    accepted = login.casefold() in map(str.casefold, issue.assignees)
    return (Save(scene.run.but(assigned=True, assignee=login if accepted else None)),)


def _is_mere_progress(run: Run, before: Report, report: Report) -> bool:
    """Lanes change state all the time, and GitHub rations writes."""
    old, new = ((each.state, each.left, each.needs_person, each.notes) for each in (before, report))
    return run.coordinating and old == new and before != report


def _only_gains_hunks(run: Run, report: Report) -> bool:
    """The check run marks those in the PR's diff, which spares an edit of its body."""
    others = tuple(check for check in report.checks if check.name != "hunks")
    before = run.report
    return bool(
        before and others != report.checks and before == report.but(checks=others, tasks=before.tasks)
    )


def _issue(scene: Scene, issue: Issue) -> Iterator[Action]:
    root = scene.run.root
    wanted = None if root.ended else _LABELS.get(root.state, WORKING)
    if wanted and not issue.label(wanted):
        yield AddLabel(issue.number, wanted)
    for name in (WORKING, REVIEW, BLOCKED):
        if name != wanted and (label := issue.label(name)):
            yield RemoveLabel(issue.number, label)
    if label := issue.label(READY):
        applied = scene.snapshot.last_label_event(issue.number, READY)
        if applied and scene.ask(Consumed(applied.key)):
            yield RemoveLabel(issue.number, label)
    if isinstance(root.phase, Merged) and root.phase.close_issue:
        children = (
            scene.ask(IssueNow(lane.spec.issue)) for lane in scene.run.merged_lanes if lane.spec.issue
        )
        yield from (CloseIssue(each.number) for each in (*children, issue) if each and each.open)


def _pulls(scene: Scene, report: Report) -> Iterator[Action]:
    run, before = scene.run, scene.run.report
    for lane in run.lanes:
        if lane.pull and not lane.ended and (pull := scene.ask(PullNow(lane.pull))).open:
            yield from edit_pull(scene, lane, pull, compose_lane(run, lane, scene.snapshot.dashboard))
    if not run.root.pull or not (pull := scene.ask(PullNow(run.root.pull))).open:
        return
    # Each edit can start CI, and so change the verdict that it tells of.
    if is_restless(run.root):
        yield from edit_pull(
            scene, run.root, pull, without_verdict(report, run.is_whole and not run.for_pull)
        )
    elif not (isinstance(run.root.phase, Judging) and history_of(run.root).rejudged):
        yield from edit_pull(scene, run.root, pull, report)
    # Only a change of mind is written, so crew never fights a person who marks a PR ready.
    new_mind = not before or run.syncing or _mind(before) != _mind(report)
    ready = report.outcome is Outcome.PASS and not is_restless(run.root)
    if new_mind and not isinstance(run.root.phase, Judging) and pull.draft == ready:
        yield SetDraft(pull.number, pull.node_id, not ready)


def _mind(report: Report) -> tuple[object, ...]:
    return report.state, report.outcome, report.commit, report.below


def _merged_branches(scene: Scene) -> Iterator[Action]:
    root = scene.run.root
    for task in scene.run.tasks if isinstance(root.phase, Merged) and not root.phase.elsewhere else ():
        # A branch that has moved on since the merge holds somebody's unmerged work.
        if isinstance(task.phase, Merged) and task.work.head and scene.tip(task.branch) == task.work.head:
            # Deleting a branch closes the PRs that target it.
            targets = (
                other.root.target for other in scene.snapshot.work if other.root.state is not State.MERGED
            )
            if task.branch not in (*targets, *(pull.target for pull in scene.ask(OpenPulls()))):
                yield Push(task.branch, None, task.work.head)
