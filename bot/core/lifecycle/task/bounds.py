"""What each task of a run may change."""

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.backlog.ticking import archive_of
from bot.core.config import Config
from bot.core.judge.scope import Bounds
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Task
from bot.core.scope import file_pattern


def own_spec(task: Task) -> TaskSpec:
    """Its spec, widened by what its scope grew into and by what people changed, which is not the agent's."""
    spec, touched = task.spec, task.work.touched
    if task.grown or touched:
        spec = spec.but(scope=spec.scope + task.grown, rewrites=spec.rewrites + touched)
    return spec.but(expected_tests="") if task.lane.delivered else spec


def spec_of(run: Run, task: Task) -> TaskSpec:
    """The spec that it is judged by. The root of lanes may change what any of them may, and owes no tests."""
    if task.is_lane or not run.lanes:
        return own_spec(task)
    specs = [own_spec(lane) for lane in run.lanes]
    strict = all(spec.scope_source is ScopeSource.DECLARED for spec in specs)
    patterns = (
        *(p for spec in specs for p in spec.scope),
        *task.grown,
        *(p for s in specs for p in s.shared),
    )
    return task.spec.but(
        scope=tuple(dict.fromkeys(patterns)),
        scope_source=ScopeSource.DECLARED if strict else ScopeSource.INFERRED,
        rewrites=tuple(dict.fromkeys(p for spec in (own_spec(task), *specs) for p in spec.rewrites)),
        expected_tests="",
        review_only=False,
    )


def granted(run: Run, task: Task) -> tuple[str, ...]:
    """Patterns that count as declared besides its own: those of a contract that it owns, or of its lanes."""
    if task.is_lane:
        owned = (x for x in run.lanes if x.spec.contract == task.spec.id and x.key != task.key)
        return (*(pattern for lane in owned for pattern in lane.spec.scope), *task.allowed)
    strict = (lane for lane in run.lanes if lane.spec.scope_source is ScopeSource.DECLARED)
    allowed = (pattern for each in run.tasks for pattern in each.allowed)
    return (*(pattern for lane in strict for pattern in lane.spec.scope), *allowed)


def bounds_of(run: Run, task: Task, config: Config) -> Bounds:
    contracts = (lane for lane in run.lanes if lane.spec.contract and lane.key in task.lane.needs)
    frozen = (p for lane in contracts if lane.spec.contract != task.spec.id for p in lane.spec.scope)
    spec, allowed = spec_of(run, task), granted(run, task)
    if run.source and not task.is_lane:
        allowed += (file_pattern(run.source),)
        spec = spec.but(shared=(*spec.shared, *map(file_pattern, filter(None, [archive_of(run.source)]))))
    return Bounds.of(spec, config, allowed, tuple(frozen))
