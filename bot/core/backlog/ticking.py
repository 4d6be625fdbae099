"""Marking finished tasks in the file that lists them."""

import re
from collections import Counter
from collections.abc import Collection

from bot.core.backlog.forms.json_lists import is_json_list, ticked_json
from bot.core.backlog.lists import read_backlog, with_source
from bot.core.backlog.sections import OPEN_STATE
from bot.core.backlog.spec import TaskSpec

_BOX = re.compile(r"^(\s*(?:[-*+]|\d+[.)])\s+)\[ ?\]")
_BARE_ROW = re.compile(r" *(?![-*+#]+ |\d+[.)] (?!\|))[^|\s][^|]*\|")  # a table may leave out its outer pipes


def archive_of(source: str) -> str | None:
    return f"{source[:-3]}-DONE.md" if source.rpartition("/")[2].lower() == "todo.md" else None


def ticked(source: str, text: str, archive: str, done: Collection[str]) -> dict[str, str]:
    """The new text of each file. Nothing, unless it reads back with just these tasks newly done."""
    before = _tasks(text)
    if before and is_json_list(text.removeprefix("\ufeff"), expected=True):
        new = ticked_json(text, {task.id for task in before if task.id in done and not task.skipped})
        return {source: new} if new != text and _reads_back(new, before, done) else {}
    lines, moved = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text), list[str]()
    newline = "\r\n" if "\r\n" in text else "\n"
    entries = sorted(task.lines for task in before if task.id in done and not task.skipped and task.lines)
    for start, end in reversed(entries):
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        first = lines[start].rstrip("\r\n")
        marked = _marked(first) + lines[start][len(first) :]
        if archive_of(source):
            moved.insert(0, "".join([marked, *lines[start + 1 : end]]).rstrip())
            del lines[start + 1 : end]
        lines[start] = marked
    if not entries or not _reads_back("".join(lines), before, done):
        return {}
    files = {source: "".join(lines)}
    if path := archive_of(source):
        gap = "" if not archive else newline * (1 + (not archive.endswith("\n")))
        files[path] = archive + gap + (newline * 2).join(moved) + newline
    return files


def ids_in(text: str, specs: Collection[TaskSpec]) -> set[str]:
    """The ids that these tasks have in this version of the list, which may be numbered differently."""
    listed, known = _tasks(text), {(spec.id, spec.title) for spec in specs}
    unique = {title for title, count in Counter(task.title for task in listed).items() if count == 1}
    titles = unique & {title for _, title in known}
    return {task.id for task in listed if (task.id, task.title) in known or task.title in titles}


def _reads_back(text: str, before: Collection[TaskSpec], done: Collection[str]) -> bool:
    after = {task.id: bool(task.skipped) for task in _tasks(text)}
    return after == {task.id: bool(task.skipped) or task.id in done for task in before}


def _tasks(text: str) -> tuple[TaskSpec, ...]:
    return with_source(read_backlog("", "Tasks: list.md"), text).listed


def _marked(line: str) -> str:
    if _BOX.match(line):
        return _BOX.sub(r"\1[x]", line)
    if _BARE_ROW.match(line):
        return _marked(f"|{line}|")[1:-1].strip()
    if line.lstrip().startswith("|"):
        cells = line.split("|")
        if status := next((at for at, cell in enumerate(cells) if re.fullmatch(OPEN_STATE, cell.strip())), 0):
            cells[status] = " done "
        else:
            title = 2 if len(cells) > 3 and re.fullmatch(r"\s*\S*\d\W*", cells[1]) else 1  # past an id
            cells[title] = f"{cells[title].rstrip()} [DONE] "
        return "|".join(cells)
    return f"{line.rstrip()} [DONE]"
