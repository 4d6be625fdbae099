"""Making GitHub show where a run stands: assignee, label, PR and the one report."""

from collections.abc import Iterator

from bot.core.judge.verdict import Outcome
from bot.core.lifecycle.actions import (
    REPORT,
    Action,
    Actions,
    AddLabel,
    Assign,
    EditPull,
    Post,
    Push,
    RemoveLabel,
    Save,
    SetDraft,
    WakeAt,
)
from bot.core.lifecycle.facts import BLOCKED, READY, REVIEW, WORKING, Issue
from bot.core.lifecycle.lineup import Lineup
from bot.core.lifecycle.preview import lacks_workflows_permission
from bot.core.lifecycle.questions import Consumed, IssueNow, OpenPulls, PullNow
from bot.core.lifecycle.records import ROOT, Run, State
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.standing import Standing
from bot.core.report import merging, plan_notes, waits
from bot.core.report.compose import compose, compose_lane
from bot.core.report.markdown import issue_comment, pull_body
from bot.core.report.model import Leftover, Report

_LABELS = {State.PASSED: REVIEW, State.BLOCKED: BLOCKED, State.MERGED: None, State.CLOSED: None}


def present(standing: Standing, lineup: Lineup, run: Run) -> Actions:
    scene = standing.scene(run)
    issue, problem = scene.ask(IssueNow(run.issue)), scene.snapshot.config_problem
    if issue and not run.assigned and not run.root.ended:
        login = (None if problem else scene.config.assignee) or scene.snapshot.bot
        if not scene.snapshot.was_tried(assign := Assign(run.issue, login)):
            return (assign,)
        accepted = login.casefold() in map(str.casefold, issue.assignees)
        return (Save(run.but(assigned=True, assignee=login if accepted else None)),)
    waiting = {ROOT: waits.for_config(problem)} if problem else standing.of(run).waits
    report = compose(run, waiting, issue)
    if not problem and not run.root.pull and not run.root.ended and lacks_workflows_permission(scene):
        report = report.but(notes=(*report.notes, plan_notes.NO_WORKFLOWS_PERMISSION))
    if not problem and run in lineup.order:
        report = _with_standing(report, standing, lineup, run)
    due = run.reported_at + scene.snapshot.patience.progress_seconds
    if scene.now < due and not run.refresh and run.report and _is_mere_progress(run, run.report, report):
        return (WakeAt(due),)
    actions = [*_pulls(scene, report), *_merged_branches(scene)]
    if issue:
        actions += _labels(scene, issue)
        if run.refresh or not run.report or issue_comment(report) != issue_comment(run.report):
            actions.append(Post(run.issue, REPORT, issue_comment(report)))
    if report != run.report or run.refresh or run.root.ended:
        actions.append(
            Save(run.but(report=report, refresh=False, reported_at=scene.now), finish=run.root.ended)
        )
    return tuple(actions)


def _with_standing(report: Report, standing: Standing, lineup: Lineup, run: Run) -> Report:
    order = [other for other in lineup.order if other.base == run.base]
    after = order[order.index(run) - 1].root.pull if order[0] != run else None
    held_up = (
        other
        for other in standing.snapshot.work
        if other.root.below == run.issue or _waits_on(standing, other, run)
    )
    lines = [merging.position(after, [other.issue for other in held_up])]
    if len(order) == 1 and lines == [merging.position(None, ())]:
        lines = []
    if run.landing and run.landing.head == run.root.head:
        lines.append(merging.landing(run.landing))
    report = report.but(standing=" ".join(lines))
    if (clashes := lineup.clashes(run.base)) is None:  # what was known stands until the job is back
        return report.but(clash=run.report.clash) if run.report else report
    for clash in clashes:
        if run in (clash.run, clash.other):
            other = clash.other if run == clash.run else clash.run
            line = merging.clash(other.root.pull if other else None, run == clash.run)
            return report.but(clash=Leftover(line=line, detail=clash.evidence))
    return report


def _waits_on(standing: Standing, run: Run, holder: Run) -> bool:
    wait = standing.of(run).waits.get(ROOT)
    return bool(wait and wait.on in (holder.issue, holder.root.pull))


def _is_mere_progress(run: Run, before: Report, report: Report) -> bool:
    """Lanes change state all the time, and GitHub rations writes."""
    same_news = (before.state, before.left, before.needs_person) == (
        report.state,
        report.left,
        report.needs_person,
    )
    return run.conducting and same_news and before != report


def _labels(scene: Scene, issue: Issue) -> Iterator[Action]:
    wanted = _LABELS.get(scene.run.root.state, WORKING)
    if wanted and not issue.label(wanted):
        yield AddLabel(issue.number, wanted)
    for name in (WORKING, REVIEW, BLOCKED):
        if name != wanted and (label := issue.label(name)):
            yield RemoveLabel(issue.number, label)
    if label := issue.label(READY):
        applied = scene.snapshot.last_label_event(issue.number, READY)
        if applied and scene.ask(Consumed(applied.key)):
            yield RemoveLabel(issue.number, label)


def _pulls(scene: Scene, report: Report) -> Iterator[Action]:
    """Only a change of mind is written, so crew never fights a person who marks a PR ready."""
    run, before = scene.run, scene.run.report
    if report == before and not run.refresh:
        return
    for lane in run.lanes:
        is_shown = lane.pull and not lane.ended and (pull := scene.ask(PullNow(lane.pull))).open
        if is_shown and pull.body != (body := pull_body(compose_lane(run, lane))):
            yield EditPull(pull.number, body)
    if not run.root.pull or not (pull := scene.ask(PullNow(run.root.pull))).open:
        return
    if pull.body != (body := pull_body(report)):
        yield EditPull(pull.number, body)
    ready = report.outcome is Outcome.PASS
    undecided = run.root.state is State.JUDGING
    changed = not before or (before.state, before.outcome, before.commit, before.below) != (
        report.state,
        report.outcome,
        report.commit,
        report.below,
    )
    if changed and not undecided and pull.draft == ready:
        yield SetDraft(pull.number, pull.node_id, not ready)


def _merged_branches(scene: Scene) -> Iterator[Action]:
    for task in scene.run.tasks if scene.run.root.state is State.MERGED else ():
        # A branch that has moved on since the merge holds somebody's unmerged work.
        if task.state is State.MERGED and task.head and scene.tip(task.branch) == task.head:
            # Deleting a branch closes the PRs that target it.
            targets = (other.root.target for other in scene.snapshot.work)
            if task.branch not in (*targets, *(pull.target for pull in scene.ask(OpenPulls()))):
                yield Push(task.branch, None, task.head)
