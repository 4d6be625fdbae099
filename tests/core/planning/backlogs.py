"""Short ways to write a backlog."""

from bot.core.backlog.spec import Backlog, ScopeSource, TaskSpec
from bot.core.config import Config
from bot.core.planning.plan import make_plan


def task(name, scope="", after="", minutes=None, **fields):
    return TaskSpec(
        id=str(name),
        scope=tuple(scope.split()),
        scope_source=ScopeSource.DECLARED if scope else ScopeSource.NONE,
        depends_on=tuple(after.split()),
        estimate_minutes=minutes,
        **{"title": f"Task {name}"} | fields,
    )


def plan_of(*tasks, slots=5, **options):
    return make_plan(Backlog(root=TaskSpec(title="All"), listed=tasks), Config(max_parallel=slots), **options)
