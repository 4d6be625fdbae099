"""Order that a list states outside its tasks: in closing sentences, and by grouping."""

import re
from collections.abc import Iterable, Sequence

from bot.core.backlog.dependencies import Ids, references
from bot.core.backlog.entries import Entry
from bot.core.backlog.fields import Field
from bot.core.backlog.languages import IN_ORDER, PHASE
from bot.core.backlog.markdown import Line, as_typed
from bot.core.backlog.spec import TaskSpec
from bot.core.backlog.task import with_fields
from bot.core.errors import CrewError

_SENTENCE = re.compile(r"(.{1,200}?):? (?:(depends? on|(?:is|are) blocked by)|blocks?):? (.+)", re.IGNORECASE)
_ORDER_WORD = re.compile(r"(?i)\b(?:depends? on|blocks?|blocked by|before|after|requires?)\b|→|-->")
_NAMED = re.compile(r"(?i)\b(?:tasks? (\d[\w.]*\b)|([a-z]+-?\d+)|(phases? \d))")


def with_stated_order(tasks: Sequence[TaskSpec], lines: Iterable[Line], ids: Ids) -> list[TaskSpec]:
    """Reads sentences such as `T009 depends on T005` and `Task 1 blocks tasks 2 and 3`."""
    stated: dict[str, list[Field]] = {}
    for line in lines:
        waiting, needs = _waiting_tasks(line, ids)
        for name in waiting:
            stated.setdefault(name, []).append(Field("Depends on", line, needs))
    return [
        _waiting(task, with_fields(task, stated[task.id], ids)) if task.id in stated else task
        for task in tasks
    ]


def unread_order(lines: Sequence[Line], ids: Ids, has_dependencies: bool) -> list[str]:
    """Notes for order that `with_stated_order` doesn't read: sentences, or else phases."""
    unread = [
        line.text
        for line in lines
        if line.kind == "text" and _ORDER_WORD.search(line.text) and not _waiting_tasks(line, ids)[0]
        if any(phase or ids.has(task or name) for task, name, phase in _NAMED.findall(line.text))
    ]
    if not unread and not has_dependencies:
        phases = [line.text for line in lines if line.level and re.match(rf"\W*{PHASE} ?\w\b", line.text)]
        unread = [line.text for line in lines if line.kind == "text" and re.search(IN_ORDER, line.text)][:1]
        unread = unread or phases[1:2]
    remedy = "Write 'T2 depends on T1', or Parallel: never."
    return [f"This makes no task wait: '{as_typed(text):.100}'. {remedy}" for text in unread]


def with_phases_ranked(tasks: Sequence[TaskSpec], entries: Sequence[Entry]) -> list[TaskSpec]:
    """A phase with no priority takes the next one's, or "Setup" would run after the stories that need it."""
    ranked, later = [], None
    for task, entry in zip(reversed(tasks), reversed(entries), strict=True):
        if entry.section.priority is not None or not entry.section.in_phase:
            later = entry.section.priority if entry.section.in_phase else None
        ranked.append(task.but(priority=later) if task.priority is None else task)
    return ranked[::-1]


def with_groups_dissolved(tasks: Sequence[TaskSpec]) -> list[TaskSpec]:
    """Task 1 is only a heading for 1.1 and 1.2: they take on what it says, and stand in for it."""
    members: dict[str, list[str]] = {}
    groups: list[TaskSpec] = []
    leaves = []
    for task, following in zip(tasks, [*tasks[1:], None], strict=True):
        while groups and not task.id.startswith(f"{groups[-1].id}."):
            groups.pop()
        member = _within(task, groups[-1]) if groups else task
        if following and following.id.startswith(f"{task.id}."):
            groups.append(member)
            continue
        leaves.append(member)
        for group in groups:
            members.setdefault(group.id, []).append(task.id)

    def spelled_out(task: TaskSpec) -> TaskSpec:
        names = (
            leaf
            for name in task.depends_on
            for leaf in members.get(name, [name])
            if leaf != task.id or name == leaf
        )
        return task.but(depends_on=tuple(dict.fromkeys(names)))

    return list(map(spelled_out, leaves))


def _waiting_tasks(line: Line, ids: Ids) -> tuple[list[str], str]:
    """The tasks that a sentence makes wait, and its words for what they wait for."""
    if line.kind != "text" or not (sentence := _SENTENCE.fullmatch(line.text)):
        return [], ""
    subjects = _tasks(sentence[1], ids)
    if sentence[2]:
        return subjects, sentence[3]
    return _tasks(sentence[3], ids) if subjects else [], sentence[1]


def _tasks(text: str, ids: Ids) -> list[str]:
    try:
        return [name for name in references(text, ids) if isinstance(name, str) and ids.has(name)]
    except CrewError:
        return []


def _waiting(task: TaskSpec, other: TaskSpec) -> TaskSpec:
    keys = ("depends_on", "blockers", "problems", "notes")
    return task.but(**{key: tuple(dict.fromkeys(getattr(task, key) + getattr(other, key))) for key in keys})


def _within(task: TaskSpec, group: TaskSpec) -> TaskSpec:
    keys = ("scope", "shared", "rewrites", "skipped", "agent", "workflow", "kind", "review", "review_only")
    return _waiting(task, group).but(
        **{key: getattr(task, key) or getattr(group, key) for key in keys},
        scope_source=(task if task.scope else group).scope_source,
        priority=group.priority if task.priority is None else task.priority,
        contract=task.contract or (task.id if group.contract == group.id else group.contract),
        text=f"{task.text}\n\nPart of: {group.text}",
    )
