"""What each task of a list must wait for, and which can't start at all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.backlog.spec import TaskSpec
from bot.core.planning.graph import cycles, reachable

NAMES_SHOWN = 12
_SETTLED = ("done", "skipped")


@dataclass(frozen=True)
class Dependencies:
    """Each by task id. Tasks that are left alone need nothing."""

    needs: dict[str, tuple[str, ...]]
    mistakes: dict[str, list[str]]  # only an edit of the list mends these
    stalls: dict[str, list[str]]  # these end when someone finishes a task that crew leaves alone


def is_settled(spec: TaskSpec) -> bool:
    """Whether it is left alone for good, so that nothing waits for it."""
    return spec.skipped in _SETTLED


def dependencies_of(tasks: Sequence[TaskSpec]) -> Dependencies:
    by_id = {task.id: task for task in tasks}
    needs: dict[str, list[str]] = {name: [] for name in by_id}
    mistakes: dict[str, list[str]] = {name: [] for name in by_id}
    stalls: dict[str, list[str]] = {name: [] for name in by_id}
    for name, count in Counter(task.id for task in tasks).items():
        if count > 1:
            mistakes[name].append(f"{count} tasks have the id {name}. Give each its own.")
    open_tasks = {name: task for name, task in by_id.items() if not task.skipped}
    for name, task in open_tasks.items():
        for need in dict.fromkeys(task.depends_on):
            if need not in by_id:
                mistakes[name].append(
                    f"Task {name} depends on {need}, an unknown task. Correct the id or remove it."
                )
            elif not is_settled(by_id[need]):
                needs[name].append(need)
                if why := by_id[need].skipped:
                    stalls[name].append(
                        f"Task {name} depends on {need}, which crew leaves alone ({why}). "
                        f"Mark {need} as done when it is."
                    )
    for cycle in cycles(needs):
        message = _cycle_message(cycle)
        for name in cycle:
            mistakes[name].append(message)
    _put_contracts_first(open_tasks, needs)
    return Dependencies({name: tuple(dict.fromkeys(own)) for name, own in needs.items()}, mistakes, stalls)


def inherited_paths(tasks: Sequence[TaskSpec]) -> dict[str, tuple[str, ...]]:
    """By the owner's id, the paths that pass to it from contracts."""
    paths: dict[str, tuple[str, ...]] = {}
    for task in tasks:
        if task.contract and task.contract != task.id:
            paths[task.contract] = paths.get(task.contract, ()) + task.scope
    return paths


def _put_contracts_first(tasks: dict[str, TaskSpec], needs: dict[str, list[str]]) -> None:
    """One contract at a time, so that no new edge can close a cycle."""
    lanes = [name for name, task in tasks.items() if not task.contract]
    for contract in (name for name, task in tasks.items() if task.contract):
        earlier = reachable(needs, [contract])
        for lane in lanes:
            if lane not in earlier:
                needs[lane].append(contract)


def _cycle_message(cycle: Sequence[str]) -> str:
    names = [*cycle[:NAMES_SHOWN], *(["…"] if len(cycle) > NAMES_SHOWN else []), cycle[0]]
    return f"The dependencies form a cycle: {' → '.join(names)}. Remove one of them."
