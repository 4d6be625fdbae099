"""Who holds which paths. Derived from the runs, and never stored."""

from bot.core.diff import Diff
from bot.core.judge.scope import strays
from bot.core.lifecycle.bounds import granted
from bot.core.lifecycle.records import State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.stacks import stacked_with
from bot.core.planning.schedule import Hold, hold_for
from bot.core.scope import Scope, file_pattern


def claim_of(scene: Scene, task: Task) -> Hold:
    return hold_for(task.key, task.spec, scene.config, (*task.grown, *granted(scene.run, task)))


def want(scene: Scene) -> Hold:
    """All of a run's paths, which it takes at once so that runs can't deadlock."""
    run = scene.run
    if not run.lanes:
        return Hold.union(str(run.issue), [claim_of(scene, run.root)])
    lanes = (lane for lane in run.lanes if lane.reserved or run.root.state is State.WAITING)
    root = hold_for(
        run.root.key, run.root.spec.but(scope=()), scene.config, run.root.grown + run.root.allowed
    )
    claims = [root, *(claim_of(scene, lane) for lane in lanes)]
    return Hold.union(str(run.issue), claims)


def hold(scene: Scene) -> Hold | None:
    root = scene.run.root
    if root.state is not State.PASSED:
        return want(scene) if root.active else None
    is_shared = scene.bounds(root).is_shared
    own, added = [p for p in root.files if not is_shared(p)], filter(is_shared, root.files)
    return Hold(str(scene.run.issue), Scope.of_files(own), adds=Scope.of_files(added))


def others_holds(scene: Scene) -> list[Hold]:
    own = {scene.run.issue, *stacked_with(scene.snapshot, scene.run)}
    others = (run for run in scene.snapshot.work if run.issue not in own)
    return [claim for run in others if (claim := hold(scene.about(run)))]


def is_free(scene: Scene, task: Task, wanted: Scope) -> bool:
    siblings = (lane for lane in scene.run.lanes if lane.active and lane.key != task.key)
    claims = [*others_holds(scene), *(claim_of(scene, lane) for lane in siblings)]
    return not any(wanted.overlap(claim.scope) for claim in claims)


def growth(scene: Scene, task: Task, diff: Diff) -> tuple[str, ...]:
    """The strays of an inferred scope, if nobody holds any of them."""
    bounds = scene.bounds(task)
    if bounds.declared:
        return ()
    paths = [p for p in strays(bounds, diff) if not bounds.guards(p) and not bounds.frozen.covers(p)]
    return tuple(map(file_pattern, paths)) if paths and is_free(scene, task, Scope.of_files(paths)) else ()
