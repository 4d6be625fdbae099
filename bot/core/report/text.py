"""Untrusted text made safe to post: redacted, cut short, and unable to ping, close or forge."""

import re
from collections.abc import Sequence
from typing import Literal

from bot.core.redact import redact

JOINER = "\u2060"  # invisible, and enough to stop GitHub from seeing a mention or a reference
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# These act even from a code block, because a squash merge can copy a PR's body into a commit message.
_ALWAYS_LIVE = re.compile(
    r"\b(?:clos(?=e[sd]?\b)|fi(?=x(?:e[sd])?\b)|resolv(?=e[sd]?\b))(?=\w+[\s:*_`]*\S{0,200}"
    r"(?:#|GH-|/issues/|/pull/)\d)"
    r"|<(?=!--)|\[(?=(?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])|\bskip-(?=checks)",
    re.IGNORECASE,
)
_LIVE_IN_PROSE = re.compile(r"@(?=\w)|#(?=\d)|(?<![^\W_])GH-(?=\d)|:(?=//)|www(?=\.)", re.IGNORECASE)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$]")


def printable(text: str) -> str:
    """Without credentials, terminal escapes, or the characters that reverse what follows them."""
    return redact(_ESCAPES.sub("", text.encode(errors="replace").decode()))


def safe(text: str, form: Literal["plain", "prose", "code", "block"], limit: int) -> str:
    """Plain is for a title or commit subject; the others are Markdown. A block keeps its end, like a log."""
    # Redacting a little more than is kept stays quick, and still sees a secret that straddles the cut.
    text = text[-limit - 4096 :] if form == "block" else text[: limit + 4096]
    text = printable(text)
    if form == "block":
        text = text.strip("\n") if len(text) <= limit else "[…]" + text[-limit:].rstrip("\n")
    else:
        text = " ".join(text.split())
        text = text if len(text) <= limit else text[: limit - 1] + "…"
    text = inert(text)
    ticks = max((len(run) for run in re.findall("`+", text)), default=0)
    if form == "block":
        fence = "`" * max(3, ticks + 1)
        return f"{fence}text\n{text}\n{fence}"
    if form == "code":
        padding = " " if ticks or not text else ""
        return f"{'`' * (ticks + 1)}{padding}{text}{padding}{'`' * (ticks + 1)}"
    return _unlinked(text) if form == "plain" else escaped(text)


def inert(text: str) -> str:
    """Unable to close an issue, open a comment or skip CI, even from code or a commit message."""
    return _ALWAYS_LIVE.sub(rf"\g<0>{JOINER}", text)


def escaped(text: str) -> str:
    """As Markdown for these very characters, with no mention, reference or link."""
    return _MARKDOWN.sub(r"\\\g<0>", _unlinked(text))


def _unlinked(text: str) -> str:
    return _LIVE_IN_PROSE.sub(rf"\g<0>{JOINER}", text)


def prose(text: str, limit: int = 300) -> str:
    """For the middle of a line."""
    return safe(text, "prose", limit)


def code(text: str) -> str:
    return safe(text, "code", 200)


def block(text: str, limit: int = 2000) -> str:
    return safe(text, "block", limit)


def both_ends(text: str, limit: int) -> str:
    """Evidence names the failing tests first and has the runner's summary last, so its middle is cut."""
    text = printable(text)  # before the cut, which could leave a secret unrecognisable
    if (over := len(text) - limit) <= 0:
        return text
    return f"{text[: limit // 2]}\n[{over:,} characters left out]\n{text[limit // 2 - limit :]}"


def evidence(text: str, limit: int = 3000) -> str:
    return block(both_ends(text, limit), limit + 100)


def quoted(text: str) -> str:
    """For a work order. By every sign that ends a line, not only the usual one."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def table_row(cells: Sequence[str]) -> str:
    """A bar ends a cell even inside code."""
    return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in cells) + " |"


def codes(texts: tuple[str, ...], most: int = 5) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(code, texts[:most])) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes}m"
    return f"{minutes}m {seconds}s" if minutes and seconds else f"{minutes}m" if minutes else f"{seconds}s"


def tasks(ids: Sequence[str], most: int = 3) -> str:
    more = f" and {len(ids) - most:,} more" if len(ids) > most else ""
    return f"task{'s' if len(ids) > 1 else ''} {', '.join(prose(id, 40) for id in ids[:most])}{more}"
