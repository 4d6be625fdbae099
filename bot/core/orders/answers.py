"""A scout's answer, checked like any other input."""

import re
from collections.abc import Sequence

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.errors import CrewError
from bot.core.protocol import Answer, ProposedTask
from bot.core.scope import Scope

MAX_PROPOSED = 50
MAX_PATTERNS = 500
MAX_DETAIL = 600  # the plan shows every word of it


def scouted(spec: TaskSpec, patterns: Sequence[str]) -> TaskSpec:
    """Always inferred, so that a scout can't open a protected path."""
    if not 0 < len(patterns) <= MAX_PATTERNS:
        raise CrewError(f"The scope of task {spec.id} should have between 1 and {MAX_PATTERNS} patterns.")
    return spec.but(scope=Scope(patterns).patterns, scope_source=ScopeSource.INFERRED)


def proposal(root: TaskSpec, answer: Answer) -> tuple[TaskSpec, ...]:
    proposed = answer.tasks or (ProposedTask(id=root.id, title=root.title, scope=answer.scope),)
    ids = [task.id for task in proposed]
    if len(ids) > MAX_PROPOSED:
        raise CrewError(f"It has more than {MAX_PROPOSED} tasks.")
    if len(set(ids)) < len(ids) or not all(re.fullmatch(r"\w[\w.-]{0,39}", id, re.ASCII) for id in ids):
        raise CrewError("Each task needs its own id, of letters and digits.")
    return tuple(scouted(_spec(root, task), task.scope) for task in proposed)


def _spec(root: TaskSpec, task: ProposedTask) -> TaskSpec:
    if not (title := " ".join(task.title.split())[:200]):
        raise CrewError(f"Task {task.id} has no title.")
    criteria = "".join(f"\n- {' '.join(line.split())}" for line in task.acceptance)
    return TaskSpec(
        id=task.id,
        title=title,
        text=(task.detail + (f"\n\nDone when:{criteria}" if criteria else "")).strip()[:MAX_DETAIL],
        depends_on=task.depends_on,
        contract=task.id if task.contract == "yes" else task.contract,
        **root.model_dump(include={"agent", "workflow", "shared", "review"}),
    )
