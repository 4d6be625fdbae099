"""From a writer's approval to a run with frozen text."""

from collections.abc import Iterator, Sequence
from itertools import count

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.facts import Issue
from bot.core.lifecycle.questions import LastRun
from bot.core.lifecycle.reading import read_issue
from bot.core.lifecycle.records import ROOT, Cause, Run, RunKind, State, Task
from bot.core.lifecycle.request import Request, approved_text
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.report import replies
from bot.core.report.naming import branch_name, lane_branch


def claim(snapshot: Snapshot, request: Request, now: float) -> Actions:
    """Starts the issue's run, or gives a run that is not under way the issue's present text."""
    issue, forced = request.issue, request.comment is not None
    run = snapshot.run_of(issue.number)
    if run and run.kind is RunKind.WORK:
        run = run.but(forced=run.forced or forced)
        resting = run.root.state in (State.WAITING, State.BLOCKED)
        stuck_lane = run.conducting and any(lane.state is State.BLOCKED for lane in run.lanes)
        return (Save(approve(snapshot, run, request, now) if resting or stuck_lane else run),)
    last = snapshot.ask(LastRun(issue.number))
    if last and all(task.state is State.MERGED for task in last.tasks) and not forced:
        return request.reply(replies.already_merged(last.root.pull))
    fresh = new_run(snapshot, request, now).but(forced=forced)
    fresh = fresh.with_tasks(fresh.root.but(branch=_unused_branch(snapshot, issue, last)))
    unseen_plan = (Save(run, cancel=tuple(run.jobs), finish=True),) if run else ()
    return *unseen_plan, Save(approve(snapshot, fresh, request, now))


def new_run(snapshot: Snapshot, request: Request, now: float) -> Run:
    root = Task(
        spec=TaskSpec(title=request.issue.title), branch="", target=snapshot.default_branch, since=now
    )
    return Run(
        issue=request.issue.number,
        title="",
        body="",
        approver="",
        base=root.target,
        started_at=now,
        tasks=(root,),
    )


def approve(snapshot: Snapshot, run: Run, request: Request, now: float, only: str | None = None) -> Run:
    """The run with the text that the request approved, ready to go on from its work so far."""
    run, root = run.but(approver=request.actor.login), run.root
    if not (text := approved_text(snapshot, request)):
        return run if run.conducting else run.with_tasks(root.blocked(Cause.UNAPPROVED, "", now))
    approved = run.but(title=text[0], body=text[1])
    backlog, base = read_issue(snapshot, request, approved)
    if problems := backlog.root.problems:
        unreadable = root.but(spec=backlog.root).blocked(Cause.UNREADABLE, "\n".join(problems), now)
        return run if run.conducting else approved.with_tasks(unreadable)
    root = root.but(
        spec=_keeping_scouted(root.spec, backlog.root), target=root.target if root.round else base
    )
    if not run.conducting:
        root = root.asked_again(root.feedback, now)
    listed = _less_delivered(backlog.listed, snapshot.ask(LastRun(run.issue)))
    lanes = tuple(_lanes(run, listed, now, only))
    keys = {lane.key for lane in lanes}
    skipped = tuple(spec for spec in listed if spec.skipped and spec.id not in keys)
    return approved.but(
        tasks=(root, *lanes),
        skipped=skipped,
        base=base,
        merge_asked=False,
        source=backlog.source or (snapshot.overrides.get("source") if lanes else None),
        mode=backlog.parallel,
        reason="",
    )


def _less_delivered(listed: Sequence[TaskSpec], last: Run | None) -> Sequence[TaskSpec]:
    """After a partial PR was merged, the label runs only what is left."""
    if (
        not last
        or last.root.state is not State.MERGED
        or all(lane.state is State.MERGED for lane in last.lanes)
    ):
        return listed
    done = {(spec.id, spec.title) for spec in last.backlog.listed if spec.skipped == "done"}
    return [spec.but(skipped="done") if (spec.id, spec.title) in done else spec for spec in listed]


def _lanes(run: Run, listed: Sequence[TaskSpec], now: float, only: str | None) -> Iterator[Task]:
    """Work that is in, or under way, stays as it is whatever the text now says."""
    old = {lane.key: lane for lane in run.lanes}
    taken = {lane.branch for lane in run.lanes}
    for spec in (spec for spec in listed if not spec.skipped):
        if not (lane := old.pop(spec.id, None)):
            taken.add(branch := lane_branch(run.root.branch, spec.id, taken))
            lane = Task(key=spec.id, parent=ROOT, spec=spec, branch=branch, target=run.root.branch, since=now)
        elif lane.state is State.WAITING or (lane.state is State.BLOCKED and only in (None, lane.key)):
            spec = _keeping_scouted(lane.spec, spec)
            same_paths = (spec.scope, spec.rewrites) == (lane.spec.scope, lane.spec.rewrites)
            lane = lane.asked_again(lane.feedback, now).but(spec=spec, reserved=lane.reserved and same_paths)
        yield lane
    yield from (lane for lane in old.values() if lane.active or lane.state is State.MERGED)


def _keeping_scouted(old: TaskSpec, new: TaskSpec) -> TaskSpec:
    unchanged = new.scope_source is ScopeSource.NONE and (old.title, old.text) == (new.title, new.text)
    return new.but(scope=old.scope, scope_source=old.scope_source) if unchanged else new


def _unused_branch(snapshot: Snapshot, issue: Issue, last: Run | None) -> str:
    """A name that no earlier run had, so that looking for the PR by its head can't find an old one."""
    name = branch_name(issue.number, issue.title)
    first = f"{name}-r{last.id}" if last else name
    names = (f"{first}-{number}" if number > 1 else first for number in count(1))
    return next(name for name in names if not snapshot.tip(name))
