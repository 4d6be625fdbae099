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
)
from bot.core.lifecycle.facts import BLOCKED, READY, REVIEW, WORKING, Issue
from bot.core.lifecycle.questions import Consumed, IssueNow, PullNow
from bot.core.lifecycle.records import Run, State
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.start import Standing
from bot.core.report import waits
from bot.core.report.compose import compose
from bot.core.report.markdown import issue_comment, pull_body
from bot.core.report.model import Report

_LABELS = {State.PASSED: REVIEW, State.BLOCKED: BLOCKED, State.MERGED: None, State.CLOSED: None}


def present(standing: Standing, run: Run) -> Actions:
    scene = standing.scene(run)
    issue, problem = scene.ask(IssueNow(run.issue)), scene.snapshot.config_problem
    if issue and not run.assigned and not run.root.ended:
        login = (None if problem else scene.config.assignee) or scene.snapshot.bot
        if not scene.snapshot.was_tried(assign := Assign(run.issue, login)):
            return (assign,)
        accepted = login.casefold() in map(str.casefold, issue.assignees)
        return (Save(run.but(assigned=True, assignee=login if accepted else None)),)
    wait = waits.for_config(problem) if problem else standing.waits.get(run.issue)
    report = compose(run, wait, issue)
    actions = [*_pull(scene, report), *_merged_branches(scene)]
    if issue:
        actions += _labels(scene, issue)
        if run.refresh or not run.report or issue_comment(report) != issue_comment(run.report):
            actions.append(Post(run.issue, REPORT, issue_comment(report)))
    if report != run.report or run.refresh or run.root.ended:
        actions.append(Save(run.but(report=report, refresh=False), finish=run.root.ended))
    return tuple(actions)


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


def _pull(scene: Scene, report: Report) -> Iterator[Action]:
    """Only a change of mind is written, so crew never fights a person who marks the PR ready."""
    run, before = scene.run, scene.run.report
    if not run.root.pull or (report == before and not run.refresh):
        return
    pull = scene.ask(PullNow(run.root.pull))
    if not pull.open:
        return
    if pull.body != (body := pull_body(report)):
        yield EditPull(pull.number, body)
    ready = report.outcome is Outcome.PASS
    undecided = run.root.state is State.JUDGING
    changed = not before or (before.state, before.outcome) != (report.state, report.outcome)
    if changed and not undecided and pull.draft == ready:
        yield SetDraft(pull.number, pull.node_id, not ready)


def _merged_branches(scene: Scene) -> Iterator[Action]:
    for task in scene.run.tasks:
        # A branch that has moved on since the merge holds somebody's unmerged work.
        if task.state is State.MERGED and task.head and scene.tip(task.branch) == task.head:
            yield Push(task.branch, None, task.head)
