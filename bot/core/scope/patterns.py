"""What a written pattern means."""

import re

from bot.core.errors import CrewError
from bot.core.scope.glob import ANY, Glob

MAX_PATTERN_LENGTH = 1000
MAX_ALTERNATIVES = 256

# A name is a file's if it has an extension (but `conf.d` and `v1.2` are folders) or is well known.
_FILE_NAME = re.compile(
    r".+\.(?!d$)[A-Za-z][\w-]*"
    r"|(?:GNUm|M|m)akefile|(?:Docker|Container|Proc|Gem|Rake|Pip|Pod|Brew|Jenkins|Vagrant|Caddy|[Jj]ust)file"
    r"|README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|HISTORY|NEWS|VERSION|CODEOWNERS|gradlew|mvnw"
    r"|\.(?:\w*ignore|\w+rc|\w+-versions?|env|editorconfig|gitattributes|gitmodules|gitkeep|mailmap)"
)
_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
_ANY_FOLDERS = re.compile(r"(?<![^/])(?:\*\*+/)+")


def normalise(pattern: str) -> str:
    """One spelling for a pattern. As in CODEOWNERS, a leading `/` is the repository's root."""
    if _is_quoted(pattern):
        return pattern
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise CrewError(f"A pattern is longer than {MAX_PATTERN_LENGTH} characters. Split it into several.")
    if not pattern.strip() or ANY in pattern:
        raise CrewError("A pattern is empty or holds a NUL character. Write a path such as src/app.py.")
    parts = pattern.split("/")
    if ".." in parts or re.match(r"~/|[A-Za-z]:[/\\]|\w+://", pattern):
        raise CrewError(f"'{pattern}' is outside the repository. Write the path from the repository's root.")
    path = "/".join(part for part in parts if part not in ("", "."))
    if not path:
        return "**"
    return f"{path}/" if parts[-1] in ("", ".") else path


def expand(pattern: str) -> set[Glob]:
    """The globs that together match what a normalised pattern covers."""
    if _is_quoted(pattern):
        return {Glob((pattern[1:-1],))}
    texts = []
    for choice in map(normalise, _alternatives(pattern)):
        name = choice.rpartition("/")[2]
        if name:
            texts.append(choice)
        if "*" not in name and not _FILE_NAME.fullmatch(name):
            texts.append(f"{choice.rstrip('/')}/*")
    return {Glob(tuple(re.split(r"\*+", text.replace("?", ANY)))) for text in texts}


def file_pattern(path: str) -> str:
    """The pattern for exactly this file: the path itself, quoted if it could be read as more."""
    is_plain = re.fullmatch(r"[\w.@+/\[\]() -]+", path) and len(path) <= MAX_PATTERN_LENGTH
    return path if is_plain and _FILE_NAME.fullmatch(path.rpartition("/")[2]) else f'"{path}"'


def folder_pattern(path: str) -> str:
    """The pattern for a folder: the path itself, with a final slash if it could be read as a file."""
    return f"{path}/" if _FILE_NAME.fullmatch(path.rpartition("/")[2]) else path


def _is_quoted(pattern: str) -> bool:
    return len(pattern) > 2 and pattern[0] == pattern[-1] == '"'


def _alternatives(pattern: str) -> set[str]:
    """Expands `{a,b}`, innermost first, and then `**/`, which is some folders or none."""
    pending = {pattern}
    for expand_one in (_expand_choice, _expand_folders):
        while (expanded := {new for text in pending for new in expand_one(text)}) != pending:
            if len(expanded) > MAX_ALTERNATIVES:
                raise CrewError(
                    f"'{pattern}' expands to more than {MAX_ALTERNATIVES} patterns. Use * or a folder."
                )
            pending = expanded
    return pending


def _expand_choice(text: str) -> list[str]:
    if not (choice := _CHOICE.search(text)):
        return [text]
    return [text[: choice.start()] + option.strip() + text[choice.end() :] for option in choice[1].split(",")]


def _expand_folders(text: str) -> list[str]:
    if not (folders := _ANY_FOLDERS.search(text)):
        return [text]
    before, after = text[: folders.start()], text[folders.end() :]
    return [f"{before}*/{after}", before + after] if before or after else ["*"]
