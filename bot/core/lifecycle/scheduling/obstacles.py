"""What keeps a run from asking for its paths."""

from bot.core.backlog.closing import closes
from bot.core.backlog.spec import Blocker
from bot.core.lifecycle.facts import Delivery
from bot.core.lifecycle.merging.stacks import chain
from bot.core.lifecycle.questions import IssueNow, OpenPulls
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.dependencies import cycle, undelivered
from bot.core.lifecycle.scheduling.holds import keeps_paths
from bot.core.lifecycle.scheduling.stack_parent import stack_parent
from bot.core.report import waits
from bot.core.report.waits import Wait


def obstacle(scene: Scene) -> Wait | None:
    """A run that was blocked heeds its dependencies anew, since its text may name others now."""
    run = scene.run
    if run.root.active or keeps_paths(run):
        return None
    return (None if run.root.round else _taken_by_others(scene)) or _blocked(scene)


def awaited_runs(scene: Scene) -> set[int]:
    """For a run with no obstacle: the dependencies that it can only be stacked on."""
    return set() if scene.run.root.round else {_issue_of(scene, blocker) for blocker in undelivered(scene)}


def _issue_of(scene: Scene, blocker: Blocker) -> int:
    """A dependency may name one of crew's PRs instead of its issue. 0 is in another repository."""
    owners = (run.issue for run in scene.snapshot.work if run.root.pull == blocker.number)
    return 0 if blocker.repository else next(owners, blocker.number)


def _taken_by_others(scene: Scene) -> Wait | None:
    run, snapshot = scene.run, scene.snapshot
    issue = scene.ask(IssueNow(run.issue))
    if run.forced or not issue:
        return None
    ours = {run.approver, snapshot.bot, scene.config.assignee or ""}
    if others := [name for name in issue.assignees if name.casefold() not in map(str.casefold, ours)]:
        return waits.for_assignee(others[0])
    for pull in scene.ask(OpenPulls()):
        if run.issue in closes(pull.body, snapshot.repository):
            return waits.for_pull(pull.number)
    return None


def _blocked(scene: Scene) -> Wait | None:
    below = {run.issue for run in chain(scene.snapshot.work, scene.run)[1:]}
    blockers = {b: state for b, state in undelivered(scene).items() if _issue_of(scene, b) not in below}
    if not blockers:
        return None
    if stack_parent(scene, {_issue_of(scene, blocker) for blocker in blockers}):
        return None
    if loop := cycle(scene, blockers):
        return waits.for_cycle(loop)
    blocker = min(blockers, key=lambda blocker: blockers[blocker] is Delivery.OPEN)
    return waits.for_blocker(blocker, blockers[blocker], len(blockers) - 1)
