"""Which issues a PR says that it closes."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt

_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"
    r"(?:(?P<repository>[\w.-]+/[\w.-]+)?#|GH-|https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/issues/)"
    r"(?P<number>\d{1,10})\b",
    re.IGNORECASE,
)
_PARSER = MarkdownIt("commonmark")


@lru_cache(maxsize=512)
def closes(body: str, repository: str) -> frozenset[int]:
    """As GitHub reads it: code and hidden text, such as a template's example, close nothing."""
    found = set()
    for token in _PARSER.parse(body) if re.search(r"(?i)clos|fix|resolv", body) else ():
        words = (
            c.content if c.type == "text" else "." * (c.type == "code_inline") for c in token.children or ()
        )
        for match in _CLOSING.finditer(" ".join(words)):
            if (match["repository"] or match["linked"] or repository).casefold() == repository.casefold():
                found.add(int(match["number"]))
    return frozenset(found)
