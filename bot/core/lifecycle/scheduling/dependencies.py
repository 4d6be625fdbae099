"""Other issues and PRs that a run depends on, by their real state."""

from collections.abc import Iterable

from bot.core.backlog.spec import Blocker
from bot.core.backlog.task import read_task
from bot.core.lifecycle.facts import Delivery, Issue, Pull
from bot.core.lifecycle.questions import BlockedBy, Contains, Foreign, IssueNow, LastRun, PullFrom, PullNow
from bot.core.lifecycle.records.phases import State
from bot.core.lifecycle.scene import Scene

ISSUES_FOLLOWED = 50


def undelivered(scene: Scene) -> dict[Blocker, Delivery]:
    """What the run still waits for. A lane's count too, or the run would sit on paths that they may need."""
    run = scene.run
    tasks = (task for task in run.tasks if not task.ended)
    found = _with_links(scene, scene.ask(IssueNow(run.issue)), (b for t in tasks for b in t.spec.blockers))
    states = {blocker: _delivery(scene, blocker) for blocker in found}
    return {blocker: state for blocker, state in states.items() if state is not Delivery.DONE}


def cycle(scene: Scene, blockers: Iterable[Blocker]) -> list[int]:
    """A chain of open issues that leads back to this one."""
    start = scene.run.issue
    chains, seen = [[start, blocker.number] for blocker in blockers if not blocker.repository], {start}
    for chain in chains:
        if chain[-1] == start:
            return chain
        if chain[-1] in seen or len(seen) > ISSUES_FOLLOWED:
            continue
        seen.add(chain[-1])
        if (issue := scene.ask(IssueNow(chain[-1]))) and issue.open and not issue.is_pull:
            run = scene.snapshot.run_of(issue.number)
            specs = [task.spec for task in run.tasks] if run else [read_task(issue.title, issue.body)]
            further = _with_links(scene, issue, (blocker for spec in specs for blocker in spec.blockers))
            chains += [[*chain, blocker.number] for blocker in further if not blocker.repository]
    return []


def _with_links(scene: Scene, issue: Issue | None, written: Iterable[Blocker]) -> list[Blocker]:
    linked = scene.ask(BlockedBy(issue.number)) if issue and issue.blocked_by else ()
    every = (*written, *(Blocker(number=other.number, repository=other.repository) for other in linked))
    here = ("", scene.snapshot.repository.casefold())
    local = (b.but(repository=None) if (b.repository or "").casefold() in here else b for b in every)
    return list(dict.fromkeys(local))


def _delivery(scene: Scene, blocker: Blocker) -> Delivery:
    if blocker.repository:
        return scene.ask(Foreign(blocker.repository, blocker.number, scene.run.approver))
    if not (issue := scene.ask(IssueNow(blocker.number))):
        return Delivery.UNKNOWN
    if issue.is_pull:
        return _landed(scene, scene.ask(PullNow(issue.number)))
    if scene.snapshot.run_of(issue.number) and not issue.dropped:
        return Delivery.OPEN
    last = scene.ask(LastRun(issue.number))
    if last and last.root.state is State.MERGED and not last.lacks_lanes and last.root.pull:
        pull = scene.ask(PullNow(last.root.pull))
        if not issue.open or pull.target != scene.snapshot.default_branch:
            return _landed(scene, pull)
    return Delivery.OPEN if issue.open else Delivery.DROPPED if issue.dropped else Delivery.DONE


def _landed(scene: Scene, pull: Pull) -> Delivery:
    """A PR that went into a side branch arrives when that branch does, even by a squash."""
    if not pull.merged:
        return Delivery.OPEN if pull.open else Delivery.DROPPED
    base = scene.run.base
    tip = scene.tip(base)
    if pull.target == base or (tip and pull.merge_commit and scene.ask(Contains(tip, pull.merge_commit))):
        return Delivery.DONE
    onward = scene.ask(PullFrom(pull.target))
    later = onward and onward.number != pull.number and onward.merged_at >= pull.merged_at
    return _landed(scene, onward) if onward and later else Delivery.ELSEWHERE
