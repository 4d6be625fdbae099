"""Whether a waiting run can be stacked, and on what."""

from collections.abc import Collection

from bot.core.lifecycle.merging.stacks import chain
from bot.core.lifecycle.questions import Changes, IssueNow
from bot.core.lifecycle.records.phases import State
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.holds import wanted_hold


def stack_parent(scene: Scene, waits_for: Collection[int]) -> Run | None:
    """The PR to build on, if all that the run waits for are passed PRs in one chain."""
    snapshot, run = scene.snapshot, scene.run
    for top in (other for other in snapshot.work if other.issue in waits_for and not run.root.round):
        runs = chain(snapshot.work, top)
        sound = all(other.root.state is State.PASSED and other.base == run.base for other in runs)
        covers_all = {other.issue for other in runs}.issuperset(waits_for)
        if sound and covers_all and len(runs) <= scene.config.stack and not _is_behind(scene, top):
            return top
    return None


def _is_behind(scene: Scene, top: Run) -> bool:
    """Whether the base has gained something that this run needs: a change to its paths, or a dependency."""
    base, head = scene.tip(scene.run.base), top.root.work.head
    if not base or not head:
        return True
    if (fork := scene.merge_base(base, head)) == base or not fork:
        return not fork
    issue = scene.ask(IssueNow(scene.run.issue))
    written = {blocker for task in scene.run.tasks for blocker in task.spec.blockers}
    unmerged = {number for run in chain(scene.snapshot.work, top) for number in (run.issue, run.root.pull)}
    if (issue and issue.blocked_by > 1) or any(blocker.number not in unmerged for blocker in written):
        return True
    gained = scene.ask(Changes(fork, base))
    return isinstance(gained, str) or any(map(wanted_hold(scene).scope.covers, gained.paths))
