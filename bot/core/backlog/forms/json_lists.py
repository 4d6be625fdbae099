"""Lists that are kept as JSON: Task Master's tasks.json and ralph's prd.json."""

import re
from collections.abc import Collection
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from bot.core.backlog import values
from bot.core.backlog.notes import not_taken, noted
from bot.core.backlog.sections import state
from bot.core.backlog.spec import Backlog, TaskSpec
from bot.core.errors import CrewError

_LIST_KEYS = ("tasks", "userStories", "stories")
_OPEN = ("", "pending", "todo", "to do", "open", "ready", "not started")
_MARK = re.compile(r'("(?:status|passes)"\s*:\s*)("[^"\\]*"|false)')
_ID = re.compile(r'("id"\s*:\s*)("[^"\\]*"|[\d.]+)')
_FORMS = "crew reads Task Master's tasks.json, ralph's prd.json and lists in Markdown."


class _Step(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str
    description: str | None = None
    details: str | None = None
    status: str | None = None


class _Item(_Step):
    id: str = Field(min_length=1, max_length=100)
    passes: bool | str | None = Field(None, union_mode="left_to_right")  # a word in it is a status
    priority: str | None = None
    notes: str | list[str] | None = None
    needs: list[str] | None = Field(None, validation_alias=AliasChoices("dependencies", "dependsOn"))
    tests: str | None = Field(None, validation_alias="testStrategy")
    criteria: list[str] | None = Field(None, validation_alias="acceptanceCriteria")
    subtasks: list[_Step] | None = None


def is_json_list(text: str, expected: bool) -> bool:
    """An issue that is only a pasted error in JSON is an ordinary issue."""
    is_json = re.match(r'\s*(?:\{\s*["}]|\[\s*\{)', text)
    return bool(is_json and (expected or re.search(rf'"(?:{"|".join(_LIST_KEYS)})"\s*:\s*\[\s*\{{', text)))


def read_json_list(root: TaskSpec, text: str, most: int) -> Backlog:
    document = _parsed(text)
    written, other_tags = _tasks_in(document)
    if len(written) > most:
        raise CrewError(f"The list has over {most:,} tasks. Split it.")
    items = [_item(task, position) for position, task in enumerate(written, 1)]
    ids = {item.id for item in items}
    about = document.get("description")
    # ralph takes its stories one by one, and so they count on the earlier ones without saying so.
    in_order = all(item.passes is not None and item.needs is None for item in items)
    root = root.but(text=about if isinstance(about, str) else "", in_order=in_order)
    if other_tags:
        root = noted(root, f"Only the tag master was read, and not: {', '.join(other_tags):.100}.")
    return Backlog(root=root, listed=tuple(_spec(item, ids) for item in items))


def ticked_json(text: str, done: Collection[str]) -> str:
    """Changes only the values that say what is done, so the file keeps its layout and other keys."""
    text = _with_statuses(text, done)
    finished = [task for task in _with_offsets(text, _MARK) if str(task["id"]) in done]
    parts = [part for task in finished for part in (task, *(task.get("subtasks") or ()))]
    offsets = {at for part in parts for key in ("status", "passes") if isinstance(at := part.get(key), int)}

    def tick(mark: re.Match[str]) -> str:
        if mark.start() not in offsets or state(mark[2]) in ("done", "skipped"):
            return mark[0]
        return mark[1] + ("true" if mark[2] == "false" else '"done"')

    return _MARK.sub(tick, text)


def _with_statuses(text: str, done: Collection[str]) -> str:
    """Each of those tasks that has no status gains one, after its id."""
    tasks = zip(_tasks_in(_parsed(text))[0], _with_offsets(text, _ID), strict=True)
    bare = {at["id"] for task, at in tasks if str(task["id"]) in done and not {"status", "passes"} & {*task}}
    return _ID.sub(lambda found: found[0] + ', "status": "pending"' * (found.start() in bare), text)


def _with_offsets(text: str, values: re.Pattern[str]) -> list[Any]:
    """A parser gives no offsets, so each value is swapped for its own and the parser says whose it is."""
    return _tasks_in(_parsed(values.sub(lambda found: f"{found[1]}{found.start()}", text)))[0]


def _parsed(text: str) -> Any:
    try:
        return from_json(text.removeprefix("\ufeff").encode(errors="replace"))
    except ValueError as error:
        raise CrewError(f"This looks like a list in JSON, but is not valid: {error}.") from error


def _tasks_in(document: Any) -> tuple[list[Any], list[str]]:
    """The tasks, and the tags that are left out. Task Master keeps a list under each tag."""
    if tasks := _list_of(document):
        return tasks, []
    tags = [tag for tag in document if _list_of(document[tag])] if isinstance(document, dict) else []
    if not tags:
        raise CrewError(f"This JSON holds no list of tasks. {_FORMS}")
    if len(tags) > 1 and "master" not in tags:
        raise CrewError(f"The tags {', '.join(tags):.100} each have tasks. Keep one, or name one master.")
    chosen = "master" if "master" in tags else tags[0]
    return _list_of(document[chosen]), [tag for tag in tags if tag != chosen]


def _list_of(holder: Any) -> list[Any]:
    lists = (holder.get(key) for key in _LIST_KEYS) if isinstance(holder, dict) else ()
    return next((tasks for tasks in lists if tasks and isinstance(tasks, list)), [])


def _item(task: Any, position: int) -> _Item:
    try:
        return _Item.model_validate(task)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"])) or "it"
        raise CrewError(
            f"Task {position} in the JSON can't be read ({key}: {fault['msg']}). {_FORMS}"
        ) from error


def _spec(item: _Item, ids: Collection[str]) -> TaskSpec:
    # Subtasks are steps of their task, so a wait for `3.2` is a wait for 3.
    needs = (need if need in ids else need.partition(".")[0] for need in item.needs or ())
    spec = TaskSpec(
        id=item.id,
        title=" ".join(item.title.split())[:200] or f"Task {item.id}",
        text=_text(item),
        skipped="done" if item.passes is True else _left_alone(item.passes or item.status or ""),
        depends_on=tuple(dict.fromkeys(need for need in needs if need != item.id)),
        priority=values.priority((item.priority or "").removesuffix(".0")),
        expected_tests=(item.tests or "").replace("\0", ""),
    )
    if item.priority and spec.priority is None:
        return noted(spec, not_taken("priority", item.priority, values.SINGLE_FIELDS["Priority"][2]))
    return spec


def _left_alone(status: str) -> str:
    """Any status but an open one keeps crew away. A deferred task is still owed, so others wait for it."""
    words = " ".join(re.findall(r"\w+", status.lower().replace("_", " ")))[:40]
    return "" if words in _OPEN else words if words == "deferred" else state(status) or words


def _text(item: _Item) -> str:
    notes = [item.notes] if isinstance(item.notes, str) else item.notes or []
    steps = "\n".join(map(_step, item.subtasks or ()))
    criteria = "\n".join(f"- [ ] {line}" for line in item.criteria or ())
    parts = (
        *(item.title, item.description, item.details, *notes),
        steps and f"Steps:\n\n{steps}",
        criteria and f"Acceptance criteria:\n\n{criteria}",
    )
    return "\n\n".join(filter(None, parts)).replace("\0", "")


def _step(step: _Step) -> str:
    """A step that is over needs only its title."""
    if (reason := _left_alone(step.status or "")) in ("done", "skipped"):
        return f"- [x] {step.title} ({reason})"
    return "- [ ] " + "\n".join(filter(None, (step.title, step.description, step.details))).replace(
        "\n", "\n  "
    )
