"""Matching a list's tasks to a run's lanes by what they are, since positions and numbers change."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import replace
from itertools import count

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.lifecycle import transitions
from bot.core.lifecycle.records.phases import Merged, Waiting
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Lane, Task
from bot.core.report.naming import lane_branch

_PLACE_IN_LIST = re.compile(
    r"\((?:depends|blocked)[^()]*\)|^\W*(?:depends|blocked by|contract)\b.*$", re.IGNORECASE | re.MULTILINE
)


def relisted(run: Run, listed: Sequence[TaskSpec], now: float, only: str | None) -> tuple[Task, ...]:
    """The lanes for this list. Work that is in or under way stays, even if the list no longer has it."""
    matched, left = _match(run.lanes, listed)
    keys = {*(lane.key for lane in run.lanes), *(job.task for job in run.jobs.values())}
    branches, lanes = {lane.branch for lane in run.lanes}, []
    for index, spec in enumerate(listed):
        if (lane := matched.get(index)) and (not spec.skipped or _has_work(lane)):
            lanes.append(_updated(lane, spec, now, only))
        elif not spec.skipped:
            keys.add(key := _unused(spec.id, keys))
            branches.add(branch := lane_branch(run.root.branch, key, branches))
            lanes.append(
                Task(key=key, role=Lane(), spec=spec, branch=branch, target=run.root.branch, since=now)
            )
    ids = {spec.id for spec in listed}
    for lane in filter(_has_work, left):
        ids.add(id := _unused(lane.spec.id, ids))
        lanes.append(replace(lane, spec=lane.spec.but(id=id, depends_on=(), contract=None, lines=None)))
    kept = {lane.key for lane in lanes}
    return tuple(
        replace(x, role=replace(x.lane, needs=tuple(key for key in x.lane.needs if key in kept)))
        for x in lanes
    )


def keeping_scouted(old: TaskSpec, new: TaskSpec) -> TaskSpec:
    unchanged = new.scope_source is ScopeSource.NONE and says_the_same(old, new)
    return new.but(scope=old.scope, scope_source=old.scope_source) if unchanged else new


def _match(lanes: Sequence[Task], listed: Sequence[TaskSpec]) -> tuple[dict[int, Task], list[Task]]:
    """The lane for each position in the list that has one, and the lanes that are left."""
    matched, left = dict[int, Task](), {lane.key: lane for lane in lanes}
    ways: tuple[tuple[Callable[[TaskSpec], Hashable], bool], ...] = (
        (lambda spec: (_name(spec), spec.scope), True),
        (_name, True),
        (lambda spec: (spec.id, spec.scope) if spec.scope else object(), False),  # reworded after it failed
    )
    for mark, with_work in ways:
        found = defaultdict[Hashable, list[Task]](list)
        for lane in (lane for lane in left.values() if with_work or not _has_work(lane)):
            found[mark(lane.spec)].append(lane)
        for index, spec in enumerate(listed):
            if index not in matched and (alike := found[mark(spec)]):
                matched[index] = left.pop(alike.pop(0).key)
    return matched, list(left.values())


def _updated(lane: Task, spec: TaskSpec, now: float, only: str | None) -> Task:
    same = says_the_same(lane.spec, spec)
    if _has_work(lane) and (same or spec.skipped):
        place = spec.model_dump(include={"id", "depends_on", "contract", "lines"})
        return replace(lane, spec=lane.spec.but(**place, text=spec.text if same else lane.spec.text))
    spec = keeping_scouted(lane.spec, spec)
    same_paths = (spec.scope, spec.rewrites) == (lane.spec.scope, lane.spec.rewrites)
    if not same or isinstance(lane.phase, Waiting) or only in (None, lane.key):
        lane = transitions.without_pull(lane) if isinstance(lane.phase, Merged) else lane
        lane = transitions.ask_again(lane, lane.feedback, now)
    return replace(lane, spec=spec, role=replace(lane.lane, reserved=lane.lane.reserved and same_paths))


def _has_work(lane: Task) -> bool:
    return lane.active or isinstance(lane.phase, Merged)


def _name(spec: TaskSpec) -> Hashable:
    return spec.issue or tuple(spec.title.casefold().split())


def says_the_same(old: TaskSpec, new: TaskSpec) -> bool:
    """Whatever its number, and the numbers of the tasks that it depends on."""

    def words(spec: TaskSpec, numbered: bool) -> list[str]:
        text = _PLACE_IN_LIST.sub("", spec.text)
        return (re.sub(rf"\b{re.escape(spec.id)}\b", "", text, count=1) if numbered else text).split()

    return old.title == new.title and any(
        words(old, numbered) == words(new, numbered) for numbered in (False, True)
    )


def _unused(name: str, taken: Container[str]) -> str:
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(name for name in names if name not in taken)
