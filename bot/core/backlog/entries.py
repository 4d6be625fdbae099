"""Finds the entries of a task list, written as headings, list items or a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from textwrap import dedent

from bot.core.backlog.fields import field_name, read_fields, starts_field, take_asides
from bot.core.backlog.markdown import CODE_END, CODE_START, Line, as_typed
from bot.core.backlog.sections import ANY_STATE, Section, sections

_NUMBER = r"\d{1,9}(?:\.\d{1,9})*"
_CODE = r"[A-Z][A-Z\d]*(?:[-_][A-Z\d]+)+[a-z]?|[A-Z]{1,4}\d+(?:\.\d+)*[a-z]?"
_OPENING = re.compile(
    rf"(?:\[(?P<box>[ xX~/-]?)\]\*? +)?(?P<marks>(?:[*_~]|[^\x00-\x7f\w] ?|\[(?i:{ANY_STATE})\] ?){{0,9}})"
    rf"(?:(?:(?i:task) ?(?P<hash>#)?(?P<named>{_NUMBER}[a-z]?|{_CODE}|[A-Z](?=:))"
    r"(?=[*_]*(?:[:.)：]| [-–—(\[]|$))"
    rf"|(?i:task) (?P<spaced>{_NUMBER})(?= [A-Z])"
    rf"|\[(?P<bracketed>{_CODE}|{_NUMBER})\]|{CODE_START}?(?P<serial>T\d{{3,}}[a-z]?){CODE_END}?"
    rf"|(?P<number>\d{{1,4}}(?:(?:\.\d+)+|(?=[.):])))|(?P<code>{_CODE}))"
    r"(?P<close>[*_]*[:.)：]?[*_]*)(?:\s+|$|(?<=[:：]))(?:[-–—] )?)?(?P<rest>.*)"
)
_ID_COLUMNS = ("id", "#", "no", "task id", "lane", "task")
_TITLE_COLUMNS = ("title", "task", "name", "description", "work", "what", "goal", "summary", "does")


@dataclass
class Entry:
    id: str
    head: Line  # the title, with any marks and inline fields
    body: list[Line]
    span: tuple[int, int]  # lines of the text, less the last
    text: str
    section: Section
    box: str = ""
    hashed: bool = False  # its id is written `#2`


@dataclass(frozen=True)
class _Start:
    """A line that might open an entry."""

    index: int
    line: Line
    section: Section
    opening: re.Match[str]

    @property
    def sure_id(self) -> str:
        """An id that marks a task wherever it stands. `[1]` is a footnote, and `[P1]` a priority."""
        found = self.opening
        bracketed = "" if re.fullmatch(r"P\d|[\d.]+", found["bracketed"] or "") else found["bracketed"]
        return found["named"] or found["spaced"] or found["serial"] or bracketed or ""

    @property
    def has_box(self) -> bool:
        return self.opening["box"] is not None


def find_entries(lines: Sequence[Line], rows: Sequence[str], expected: bool = False) -> list[Entry]:
    """`expected`: the text is known to be a list, so its items need no heading to say so."""
    placed = [
        (line, replace(section, holds_tasks=not section.bars_tasks) if expected else section)
        for line, section in zip(lines, sections(lines), strict=True)
    ]
    starts = [
        _Start(index, line, section, opening)
        for index, (line, section) in enumerate(placed)
        if line.kind in ("heading", "text") and not line.quoted
        if line.bullet or not line.depth
        if (opening := _OPENING.fullmatch(line.text))
        if not section.bars_tasks or (line.kind == "heading" and opening["named"])
    ]
    headings = [start for start in starts if not start.line.depth]
    return (
        _task_headings(headings, lines, rows)
        or _items(_with_loose_fields([start for start in starts if start.line.bullet], lines), lines, rows)
        or _table_rows(placed)
        or _headed(_plain_headings(headings, lines), lines, rows)
    )


def _task_headings(starts: list[_Start], lines: Sequence[Line], rows: Sequence[str]) -> list[Entry]:
    """A log's `Task 1: failed`, or a lone `[CVE-1] title`, needs more to make it a task."""
    starts = list(filter(_is_task_heading, starts))
    entries = _headed(starts, lines, rows)
    is_plain = any(
        start.section.holds_tasks
        or start.line.text.startswith("**")
        or (start.line.kind == "heading" and (len(starts) > 1 or not start.opening["bracketed"]))
        for start in starts
    )
    return entries if is_plain or any(_has_task_fields([e.head, *e.body]) for e in entries) else []


def _is_task_heading(start: _Start) -> bool:
    if start.line.kind == "heading":
        return bool(start.sure_id) and not (start.line.level == 1 and start.opening["bracketed"])
    return bool(start.opening["named"]) and start.line.text.startswith(("**", "Task", "TASK"))


def _plain_headings(starts: list[_Start], lines: Sequence[Line]) -> list[_Start]:
    """Headings under "Tasks" that are numbered, or that have a scope."""
    headings = [start for start in starts if start.line.kind == "heading" and not starts_field(start.line)]
    ends = [*(start.index for start in headings[1:]), len(lines)]
    return [
        start
        for start, end in zip(headings, ends, strict=False)
        if start.section.holds_tasks and start.section.level
        if start.opening["number"] or start.opening["code"] or _has_task_fields(lines[start.index : end])
    ]


def _headed(starts: list[_Start], lines: Sequence[Line], rows: Sequence[str]) -> list[Entry]:
    entries = []
    for start, limit in zip(starts, [*(start.index for start in starts[1:]), len(lines)], strict=False):
        level = start.line.level or start.section.level or 6
        end = next((at for at in range(start.index + 1, limit) if _closes(lines[at], level)), limit)
        body = list(lines[start.index + 1 : end])
        while body and body[-1].kind == "rule":
            body.pop()
            end -= 1
        name, head = _id_and_head(start, loose=True)
        # A heading can't wrap, but people wrap long ones all the same.
        while body and body[0].number == head.number + 1 and _continues(head, body[0]):
            head = replace(head, text=f"{head.text} {body[0].text}", number=body.pop(0).number)
        span = _trimmed(start.line.number, lines[end].number if end < len(lines) else len(rows), rows)
        text = "\n".join(rows[span[0] : span[1]])
        box, hashed = start.opening["box"] or "", bool(start.opening["hash"])
        entries.append(Entry(name, head, body, span, text, start.section, box, hashed))
    return entries


def _closes(line: Line, level: int) -> bool:
    """Issue forms write a task's fields as headings of the task's own level."""
    is_field = line.level == level and field_name(line.text) not in (None, "Parallel", "Base", "Tasks")
    return 0 < line.level <= level and not line.depth and not line.quoted and not is_field


def _continues(head: Line, line: Line) -> bool:
    is_open = head.text.count("(") > head.text.count(")") or head.text.endswith((",", " and", " the", " to"))
    return (
        line.kind == "text"
        and not line.depth
        and not starts_field(line)
        and (is_open or line.text[0].islower())
    )


def _with_loose_fields(starts: list[_Start], lines: Sequence[Line]) -> list[_Start]:
    """Fields between two items are the first one's, though indented too little for Markdown."""
    items = [start for start in starts if start.line.depth == 1 and (start.line.ordinal or start.has_box)]
    ends: dict[int, int] = {}
    for start, limit in zip(items, [*(item.index for item in items[1:]), len(lines)], strict=False):
        after = [line for line in lines[start.index : limit] if line.number >= start.line.item_end]
        loose = list(takewhile(_is_loose_field, after))
        if loose and (ends or (len(loose) == len(after) and limit < len(lines))):
            ends[start.index] = loose[-1].number + 1
    return [
        replace(start, line=replace(start.line, item_end=ends[start.index])) if start.index in ends else start
        for start in starts
    ]


def _is_loose_field(line: Line) -> bool:
    return line.kind == "text" and (starts_field(line) or line.depth > 0)


def _items(starts: list[_Start], lines: Sequence[Line], rows: Sequence[str]) -> list[Entry]:
    bodies = {start.index: _item_body(start, lines) for start in starts}
    # `AUTH-01` is an id among its like; a lone `UTF-8` is a word.
    families = Counter(_family(start) for start in starts if start.opening["code"])

    def has_id(start: _Start) -> bool:
        in_list = start.section.holds_tasks and bool(start.line.ordinal or start.has_box)
        if start.sure_id:
            return (
                start.has_box
                or start.section.holds_tasks
                or bool(start.opening["named"] or start.opening["serial"])
            )
        if start.opening["code"]:
            is_set_off = ":" in start.opening["close"] and in_list
            return is_set_off or (families[_family(start)] > 1 and (in_list or start.has_box))
        return bool(start.opening["number"]) and start.has_box

    def own_lines(start: _Start) -> list[Line]:
        """A field that follows a list's last item with no indent may be the issue's."""
        body = bodies[start.index]
        following = lines[start.index + len(body) + 1 : start.index + len(body) + 2]
        is_last = not any(line.bullet for line in following)
        return [line for line in body if not is_last or rows[line.number][:1].isspace()]

    with_ids = {start.index for start in starts if has_id(start)}
    # Without a heading, a list shows what it is by its fields.
    telling = {
        (start.section, bool(start.line.ordinal))
        for start in starts
        if start.line.depth == 1 and not starts_field(start.line)
        if start.line.ordinal or start.has_box or start.section.holds_tasks
        if _has_task_fields([start.line, *own_lines(start)])
    }
    boxed_ids = any(start.has_box for start in starts if start.index in with_ids)
    entries: list[Entry] = []
    owner_end, owner_id = 0, ""
    for start in starts:
        line = start.line
        name, head = _id_and_head(start, loose=start.index in with_ids)
        if line.number < owner_end:
            if not (
                start.index in with_ids
                and start.has_box
                and (name.startswith(f"{owner_id}.") or start.opening["serial"])
            ):
                continue
            _end_before(entries[-1], line.number, rows)
        else:
            is_listed = start.section.holds_tasks and (start.has_box or bool(line.ordinal))
            is_told = (start.section, bool(line.ordinal)) in telling and line.depth == 1
            is_task = (is_listed or is_told) and not starts_field(line)
            is_remark = boxed_ids and not start.has_box  # such as "T012 can be done at any time"
            if is_remark or not (start.index in with_ids or is_task):
                continue
            owner_end, owner_id = line.item_end, name or line.ordinal
        body = list(bodies[start.index])
        while body and body[0].block == line.block and not starts_field(body[0]):
            if starts_field(replace(head, text=head.text.rpartition(". ")[2])):
                break
            head = replace(head, text=f"{head.text} {body.pop(0).text}")
        span = _trimmed(line.number, line.item_end, rows)
        box, hashed = start.opening["box"] or "", bool(start.opening["hash"])
        entries.append(Entry(name, head, body, span, _item_text(span, rows), start.section, box, hashed))
    _number(entries)
    return entries


def _number(entries: list[Entry]) -> None:
    """Items take their written numbers, unless these repeat, as in `1.` `1.` `1.`."""
    written = [entry.id or entry.head.ordinal for entry in entries]
    if len(set(filter(None, written))) == len(list(filter(None, written))):
        for entry, name in zip(entries, written, strict=True):
            entry.id = name


def _family(start: _Start) -> str:
    return re.split(r"[\d_-]", start.opening["code"])[0]


def _item_body(start: _Start, lines: Sequence[Line]) -> Sequence[Line]:
    end = start.index + 1
    while end < len(lines) and lines[end].number < start.line.item_end:
        end += 1
    return lines[start.index + 1 : end]


def _end_before(entry: Entry, number: int, rows: Sequence[str]) -> None:
    if entry.span[1] > number:
        entry.span = _trimmed(entry.span[0], number, rows)
        entry.body = [line for line in entry.body if line.number < number]
        entry.text = _item_text(entry.span, rows)


def _item_text(span: tuple[int, int], rows: Sequence[str]) -> str:
    first = re.sub(r"^\s*(?:[-*+]|\d+[.)])\s*(?:\[.?\]\*? +)?", "", rows[span[0]])
    return "\n".join((first, dedent("\n".join(rows[span[0] + 1 : span[1]])))).strip()


def _has_task_fields(lines: Sequence[Line]) -> bool:
    """`Scope: read:user` and `(depends on the browser)` are no sign of a task."""
    return any(
        (field.name == "Depends on" and re.match(r"(?i)(?:tasks? )?[a-z]?\d", field.value))
        or (field.name == "Scope" and _has_path(field.value or "".join(line.text for line in field.body)))
        for field in (*take_asides(lines[0])[1], *read_fields(lines))
    )


def _has_path(text: str) -> bool:
    return bool(re.search(r"\w/|\w\.[a-z]|\*\.", text))


def _id_and_head(start: _Start, loose: bool) -> tuple[str, Line]:
    found = start.opening
    name = start.sure_id or (loose and (found["number"] or found["code"])) or ""
    if not name:
        return "", replace(start.line, text=start.line.text[found.start("marks") :])
    marks = found["marks"].replace("*", "") if "*" in found["close"] else found["marks"]
    return name, replace(start.line, text=marks + found["rest"])


def _trimmed(start: int, end: int, rows: Sequence[str]) -> tuple[int, int]:
    while end > start + 1 and not rows[end - 1].strip():
        end -= 1
    return start, end


def _table_rows(placed: Sequence[tuple[Line, Section]]) -> list[Entry]:
    cells = [(line, section) for line, section in placed if line.kind == "cell" and not line.quoted]
    tables: list[list[list[Line]]] = []
    section_at = {line.number: section for line, section in cells}
    for number, row in groupby((line for line, _ in cells), lambda line: line.number):
        # The line after a header is its row of dashes.
        if not tables or number != tables[-1][-1][0].number + 1 + (len(tables[-1]) == 1):
            tables.append([])
        tables[-1].append(list(row))
    entries = []
    for header, *rows in tables:
        names = {cell.column: cell.text.strip("*_:. ") for cell in header}
        scopes = {column for column, name in names.items() if field_name(name) == "Scope"}
        kinds = {name.lower() for name in names.values()}
        has_paths = any(_has_path(cell.text) for row in rows for cell in row if cell.column in scopes)
        is_named = kinds & {"task", "lane"} or (has_paths and kinds & {"owns", "scope", "exclusive scope"})
        if scopes - {0} and is_named and not section_at[header[0].number].bars_tasks:
            entries += [_row_entry(names, row, section_at[row[0].number]) for row in rows]
    return entries


def _row_entry(names: dict[int, str], row: list[Line], section: Section) -> Entry:
    cells = {
        names.get(column, ""): ", ".join(line.text for line in lines)
        for column, lines in groupby(row, lambda line: line.column)
    }
    values = {name.lower(): value for name, value in cells.items()}
    words = ((key, values.get(key, "").strip(f"*.{CODE_START}{CODE_END}")) for key in _ID_COLUMNS)
    key, name = next(
        (
            (k, w)
            for k, w in words
            if re.fullmatch(rf"{_NUMBER}|{_CODE}|[A-Z]" if k == "task" else r"#?[\w.-]+", w)
        ),
        ("", ""),
    )
    titles = (values[column] for column in _TITLE_COLUMNS if column in values and column != key)
    head = replace(row[0], text=next(titles, row[0].text), kind="text")
    written = [
        f"{re.sub(r'(?i)^(dependencies|after|needs)$', 'Depends on', k)}: {v}" for k, v in cells.items()
    ]
    body = [replace(head, text=text, block=-place) for place, text in enumerate(written, 1)]
    text = "\n".join(f"- {as_typed(line)}" for line in written)
    span = (head.number, head.number + 1)
    return Entry(
        name.lstrip("#"),
        head,
        [line for line in body if starts_field(line)],
        span,
        text,
        section,
        hashed=name.startswith("#"),
    )
