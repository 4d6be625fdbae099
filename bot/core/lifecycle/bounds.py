"""What each task of a run may change."""

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.backlog.ticking import archive_of
from bot.core.config import Config
from bot.core.judge.scope import Bounds
from bot.core.lifecycle.records import Run, Task
from bot.core.scope import file_pattern


def spec_of(run: Run, task: Task) -> TaskSpec:
    """With its growth. The root of lanes may change what any of them may, and owes no tests of its own."""
    if task.touched:  # what a person changed is not the agent's to answer for
        task = task.but(spec=task.spec.but(rewrites=task.spec.rewrites + task.touched))
    if task.parent or not run.lanes:
        spec = task.spec.but(expected_tests="") if task.delivered else task.spec
        return spec.but(scope=spec.scope + task.grown) if task.grown else spec
    specs = [spec_of(run, lane) for lane in run.lanes]
    strict = all(spec.scope_source is ScopeSource.DECLARED for spec in specs)
    patterns = (p for each in run.tasks for p in (*each.grown, *(each.spec.shared if each.parent else ())))
    return task.spec.but(
        scope=tuple(dict.fromkeys((*(p for spec in specs for p in spec.scope), *patterns))),
        scope_source=ScopeSource.DECLARED if strict else ScopeSource.INFERRED,
        rewrites=tuple(dict.fromkeys(pattern for spec in (task.spec, *specs) for pattern in spec.rewrites)),
        expected_tests="",
        review_only=False,
    )


def granted(run: Run, task: Task) -> tuple[str, ...]:
    """Patterns that count as declared besides its own: those of a contract that it owns, or of its lanes."""
    sources = (lane for lane in run.lanes if not task.parent or lane.spec.contract == task.key != lane.key)
    strict = (lane for lane in sources if task.parent or lane.spec.scope_source is ScopeSource.DECLARED)
    allowed = (pattern for each in (run.tasks if not task.parent else (task,)) for pattern in each.allowed)
    return (*(pattern for lane in strict for pattern in lane.spec.scope), *allowed)


def bounds_of(run: Run, task: Task, config: Config) -> Bounds:
    contracts = (lane for lane in run.lanes if lane.spec.contract and task.parent and lane.key in task.needs)
    frozen = (p for lane in contracts if lane.spec.contract != task.key for p in lane.spec.scope)
    spec, allowed = spec_of(run, task), granted(run, task)
    if run.source and not task.parent:
        allowed += (file_pattern(run.source),)
        spec = spec.but(shared=(*spec.shared, *map(file_pattern, filter(None, [archive_of(run.source)]))))
    return Bounds.of(spec, config, allowed, tuple(frozen))
