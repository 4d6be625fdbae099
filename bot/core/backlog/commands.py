"""`/crew …` commands in a comment."""

import re
from dataclasses import dataclass

from bot.core.backlog.markdown import read_lines, visible_text
from bot.core.errors import CrewError

_COMMAND = re.compile(r"\s*/crew(?:\s+(\S+)(.*)|[.!?]?\s*)", re.IGNORECASE)
_TAKE_PROSE = ("fix", "answer")


@dataclass(frozen=True)
class Command:
    name: str
    argument: str = ""


def read_commands(body: str | None) -> tuple[Command, ...]:
    """Unknown names are returned too, so that the caller can say so."""
    if not body or "/crew" not in body.lower():
        return ()
    try:
        text = visible_text(body)
    except CrewError:
        return ()  # past the size limits
    source = text.split("\n")
    found: dict[int, re.Match[str]] = {}
    number = -1
    for line in read_lines(text):
        if line.kind in ("text", "heading") and not line.quoted and _COMMAND.fullmatch(line.text):
            # A code span or a tag that wraps over lines makes the line's number too low.
            number = max(line.number, number + 1)
            while number < len(source) and "/crew" not in source[number].lower():
                number += 1
            if number < len(source) and (match := _COMMAND.fullmatch(source[number])):
                found[number] = match
    commands = []
    for start, end in zip(found, [*found, len(source)][1:], strict=True):
        name = (found[start][1] or "help").lower().rstrip(".,:;!?") or "help"
        following = source[start + 1 : end] if name in _TAKE_PROSE else []
        commands.append(Command(name, "\n".join([found[start][2] or "", *following]).strip()))
    return tuple(commands)
