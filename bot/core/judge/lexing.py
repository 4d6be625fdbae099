"""A file's lines without their comments, by Pygments."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Punctuation, String

MAX_LINE = 2_000  # lexers backtrack, so all longer lines are read as the same word
# Elsewhere indentation and line breaks may carry meaning, so they count as code.
_FREE_FORM = re.compile(
    r".+\.(?:[cm]?[jt]sx?|java|kts?|[ch](?:pp)?|cc|cs|rs|go|php|swift|dart|s?css|json)", re.IGNORECASE
)
_DIRECTIVE = re.compile(
    r"//go:|// ?\+build|//export |/// ?<reference|#\s*(?:frozen_string_literal|syntax=)|.*#(?:cgo|include) "
    r"|.*(?:[@#]__PURE__|@jsx|webpack[A-Z]\w+:|@vite-ignore|@(?:jest|vitest)-environment)",
    re.DOTALL,
)
_NO_COMMENTS = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)


@dataclass(frozen=True)
class Source:
    """Each sequence has an entry for each of the file's lines."""

    words: tuple[tuple[str, ...], ...]  # what is left without comments and layout
    marks: tuple[str, ...] = ()  # the punctuation outside strings and comments

    def between(self, start: int = 0, end: int | None = None) -> list[str]:
        return [word for line in self.words[start:end] for word in line]


def lex(path: str, text: str) -> Source | None:
    """None for a language that Pygments doesn't know."""
    name = re.sub(r"\.[cm]([jt]s)$", r".\1", path.rpartition("/")[2])
    lexer = find_lexer_class_for_filename(name) or find_lexer_class_for_filename(name.lower())
    if lexer is None:
        return None
    rows = [row if len(row) <= MAX_LINE else "generated;" for row in text.split("\n")]
    text = "\n".join(rows)
    words: list[list[str]] = [[] for _ in range(len(rows) + 1)]
    kept, marks = [""] * len(words), [""] * len(words)
    number = 0
    tokens: Iterable[tuple[int, Any, str]] = lexer().get_tokens_unprocessed(f"{text}\n")
    for _, kind, value in tokens:
        is_remark = (kind in Comment and kind not in _NO_COMMENTS) or kind in String.Doc
        if is_remark and not _DIRECTIVE.match(value):
            number += value.count("\n")
            continue
        for offset, part in enumerate(value.split("\n")):
            number = min(number + bool(offset), len(rows))
            if offset and (kind in String or words[number - 1][-1:] == ["return"]):
                # A line break in a string is data, and one after `return` ends the statement.
                words[number - 1].append("\n")
                kept[number - 1] += "\\n"
            words[number] += filter(None, [part]) if kind in String else part.split()
            kept[number] += part
            marks[number] += part if kind in Punctuation else ""
    if not _FREE_FORM.fullmatch(name):
        words = [[line.rstrip()] if line.strip() else [] for line in kept]
    return Source(tuple(map(tuple, words)), tuple(marks))
