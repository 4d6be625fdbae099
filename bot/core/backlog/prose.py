"""The files that a task's prose says it will change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from bot.core.backlog.markdown import CODE_END, CODE_START, read_lines

MAX_PATH = 300
NEARBY_WORDS = 4  # how far "see" or "like" reaches
_EXTENSIONS = (
    "py|pyi|ipynb|js|jsx|mjs|cjs|ts|tsx|vue|svelte|astro|go|mod|rs|java|kt|kts|scala|swift|c|h|cc|cpp|hpp|cs|rb"
    "|php|ex|exs|erl|hs|lua|dart|zig|sh|ps1|sql|proto|graphql|prisma|tf|html|css|scss|less|md|mdx|rst|txt|json"
    "|yml|yaml|toml|ini|cfg|conf|xml|gradle|properties|lock|csv|svg"
)
_FILE = re.compile(
    rf"[^/]+\.(?:{_EXTENSIONS})|(?:Make|Docker|Proc|Gem|Just)file|\.(?:\w+ignore|\w+rc|gitkeep|editorconfig)"
)
_PRODUCT = re.compile(r"(?:[A-Z]\w*|node|vue|next|nuxt|react|express|three|d3|chart|angular)\.js")
_NO_PATH = re.compile(
    r"^[/~@$-]|^[\w-]+(?:\.[\w-]+)*\.(?:com|org|io|net|dev)/|(?:^|/)(?:\.\.|node_modules|site-packages|\.venv)/"
)
_TRACE = re.compile(
    r"File \"|at \S.*:\d+|\S+:\d+(?::\d+)?:? (?:in |\+0x|\w*[Ee]rror|warning)"
    r"|(?:from|#\d+) \S+:\d+|\$ "
)
_WORD = re.compile(
    rf"{CODE_START}[^{CODE_START}{CODE_END}]*{CODE_END}|[()]|[.;!?](?=\s|$)"
    rf"|(?:[.!?]{{0,3}}[^\s(),;.!?{CODE_START}])+"
)
_CREATES = {"create", "new", "scaffold", "generate"}
_ADDS = _CREATES | {"add", "write", "implement", "move", "rename", "extract", "split", "document", "put"}
_CHANGES = _ADDS | {
    "update", "edit", "modify", "change", "fix", "delete", "remove", "refactor", "touch", "touching",
    "changing", "editing", "modifying", "extend",
}  # fmt: skip
_NEGATIONS = {"not", "don't", "don’t", "never", "without", "avoid", "no", "mustn't", "shouldn't"}
_SPARES = {"except", "excluding", "leave", "leaving", "documenting", "describing"}
_RUNS = {"run", "running", "ran", "verify", "confirm", "execute"}
_READS = {"read", "see", "consult"}
_REFERS = _RUNS | _READS | {
    "reads", "imports", "like", "unlike", "similar", "based", "per", "follow", "following", "mirror",
    "mirrors", "refer", "described", "according", "relationship", "copy", "compare", "reference", "spec",
    "using", "use",
}  # fmt: skip
_SPARED_AFTER = re.compile(
    r"[ *(:–—-]*(?:\w+ ){0,2}(?:unchanged|untouched|alone|as is|read.only|off.limits|for reference"
    r"|(?:not|never|\w+n['’]t) (?:be )?(?:change|touch|edit|modif))",
    re.IGNORECASE,
)
_ASIDE_TITLE = re.compile(
    r"out of scope|non.goals?|references?|see also|read.only|reproduc|stack ?trace|traceback"
    r"|\blogs?\b|environment"
    r"|(?:not|n['’]t|never) (?:touch|edit|change|modify)|leave|^\W*(?:shared|read)\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mention:
    path: str
    is_plain: bool  # it reads as a path even if the repository doesn't have it
    may_be_new: bool
    is_new: bool


def read_mentions(title: str, text: str) -> list[Mention]:
    mentions: list[Mention] = []
    for source in (text,) if title in text else (title, text):
        aside_section = aside_list = False
        for _, block in groupby(read_lines(source), lambda line: line.block):
            lines = list(block)
            first, is_aside = lines[0], bool(_ASIDE_TITLE.search(lines[-1].text[-60:]))
            if first.kind == "heading":
                aside_section = is_aside and len(first.text.split()) <= 4 and first.text not in title
            if not first.depth:
                aside_list = False
            if first.kind != "code" and not (first.quoted or aside_section or aside_list):
                # A capital or a label starts a new sentence, even without a full stop.
                prose = (line.text for line in lines if not _TRACE.match(line.text))
                mentions += _mentions(" ".join(f". {row}" if row[0].isupper() else row for row in prose))
            if not first.depth:
                aside_list = is_aside and lines[-1].text.endswith((":", "**"))
    return mentions


def _mentions(text: str) -> Iterator[Mention]:
    verb, spared, near = "", False, 0
    outer: list[tuple[str, bool]] = []
    recent: list[str] = []
    for match in _WORD.finditer(text):
        word = match[0].lower().strip("*_:")
        if word in (".", ";", "!", "?"):
            verb, spared, near, recent = "", False, 0, []
        elif word == "(":
            outer.append((verb, spared))
        elif word == ")":
            (verb, spared), near = outer.pop() if outer else (verb, spared), 0
        elif found := _path(match[0]):
            if not (spared or near or _SPARED_AFTER.match(text[match.end() : match.end() + 60])):
                yield Mention(*found, may_be_new=verb in _ADDS, is_new=verb in _CREATES)
            near = 2 if near else 0  # reaches over an "and"
        elif word in _CHANGES:
            verb, spared, near = word, not _NEGATIONS.isdisjoint(recent[-3:]), 0
        elif (
            word in _SPARES
            or (word in _RUNS and not verb and len(recent) < 3)
            or [*recent[-2:], word] == ["out", "of", "scope"]
        ):
            spared = True
        elif word in ("in", "to", "into") and recent[-1:] and recent[-1] not in _REFERS:
            near = 0
        else:
            near = NEARBY_WORDS - 1 if word in _REFERS else max(0, near - 1)
        if word not in (".", ";", "!", "?"):
            recent.append(word)


def _path(word: str) -> tuple[str, bool] | None:
    """The path in a word, and whether it could be nothing else."""
    is_code = word.startswith(CODE_START)
    if len(word) > MAX_PATH:
        return None
    path = word[1:-1] if is_code else re.sub(r"^\*\*(?!/)|(?<!/)\*\*:?$|['’]s$", "", word).strip("\"'“”‘’:")
    path = (
        re.sub(r"(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?|::.*)$", "", path)
        .removeprefix("./")
        .replace("…/", ".../")
    )
    if not re.fullmatch(r"[\w.*/@+\[\]()-]+", path) or _NO_PATH.search(path) or not re.search(r"\w", path):
        return None
    if "/" not in path and ("*" in path or "(" in path):
        return None
    names = path.split("/")
    if any(_PRODUCT.fullmatch(name) for name in names[:-1]) or (not is_code and _PRODUCT.fullmatch(path)):
        return None
    is_folder = path.endswith(("/", "/*", "/**"))
    if _FILE.fullmatch(names[-1]) or is_folder:
        return path, True
    return (path, False) if "/" in path or (is_code and "." in path) else None
