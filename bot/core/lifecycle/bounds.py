"""What each task of a run may change."""

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.config import Config
from bot.core.judge.scope import Bounds
from bot.core.lifecycle.records import Run, Task


def spec_of(run: Run, task: Task) -> TaskSpec:
    """With its growth. The root of lanes may change what any of them may, and owes no tests of its own."""
    if task.parent or not run.lanes:
        spec = task.spec.but(expected_tests="") if task.delivered else task.spec
        return spec.but(scope=spec.scope + task.grown) if task.grown else spec
    specs = [lane.spec for lane in run.lanes]
    strict = all(spec.scope_source is ScopeSource.DECLARED for spec in specs)
    patterns = (p for each in run.tasks for p in (*each.grown, *(each.spec.shared if each.parent else ())))
    return task.spec.but(
        scope=tuple(dict.fromkeys((*(p for spec in specs for p in spec.scope), *patterns))),
        scope_source=ScopeSource.DECLARED if strict else ScopeSource.INFERRED,
        rewrites=tuple(dict.fromkeys(pattern for spec in specs for pattern in spec.rewrites)),
        expected_tests="",
        review_only=False,
    )


def granted(run: Run, task: Task) -> tuple[str, ...]:
    """Patterns that count as declared besides its own: those of a contract that it owns, or of its lanes."""
    sources = (lane for lane in run.lanes if not task.parent or lane.spec.contract == task.key != lane.key)
    strict = (lane for lane in sources if task.parent or lane.spec.scope_source is ScopeSource.DECLARED)
    return tuple(pattern for lane in strict for pattern in lane.spec.scope)


def bounds_of(run: Run, task: Task, config: Config) -> Bounds:
    contracts = (lane for lane in run.lanes if lane.spec.contract and task.parent and lane.key in task.needs)
    frozen = (p for lane in contracts if lane.spec.contract != task.key for p in lane.spec.scope)
    return Bounds.of(spec_of(run, task), config, granted(run, task), tuple(frozen))
