"""What is to be installed, whichever tool's settings or arguments asked for it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bot.core.projects.folder import Folder

_OPTION = re.compile(r"(--[\w-]+)=(.*)|(-[rce])\s*(.+)")
_LOCAL = re.compile(r"([^\[\]]+)(?:\[([\w ,.-]*)\])?")
_TAKES_VALUE = {
    *("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "-p", "--python", "-t", "--target"),
    *("--no-binary", "--only-binary", "--upgrade-strategy", "--resolution", "--progress-bar", "-C"),
    *("--config-settings", "--prerelease", "--exclude-newer", "--timeout", "--retries", "--cache-dir"),
    *("-r", "--requirement", "--requirements", "-c", "--constraint", "-e", "--editable"),
    *("--group", "--extra"),
}


@dataclass(frozen=True)
class Wants:
    """Its paths are from the project's folder. The project itself is always installed."""

    packages: tuple[str, ...] = ()  # requirements, such as "pytest>=8"
    files: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()  # the repository's other packages

    def __or__(self, other: "Wants") -> "Wants":
        return merged((self, other))


def merged(each: Iterable[Wants]) -> Wants:
    fields = zip(*(vars(one).values() for one in each), strict=True)
    return Wants(*(tuple(dict.fromkeys(item for part in field for item in part)) for field in fields))


def name_of(requirement: str) -> str:
    """Empty if it is no requirement."""
    try:
        return canonicalize_name(Requirement(requirement).name)
    except (InvalidRequirement, RecursionError):
        return ""


def from_arguments(words: Sequence[str], project: Folder, at: Folder | None = None) -> Wants:
    """Those of `pip install`, run `at` a folder. Files that the repository doesn't hold are left out."""
    found, rest = [], list(reversed(words))
    while rest:
        option, value = "", rest.pop()
        if joined := _OPTION.fullmatch(value):
            option, value = joined[1] or joined[3], joined[2] or joined[4] or ""
        elif value.startswith("-"):
            option, value = value, rest.pop() if rest and value in _TAKES_VALUE else ""
        found.append(_wanted(option, value.strip(), project, at or project))
    return merged(found)


def from_lines(lines: Iterable[str], project: Folder) -> Wants:
    """Lines as a requirements file has them."""
    bare = (line.partition(" #")[0].strip() for line in lines)
    words = (line.split(None, 1) if line.startswith("-") else [line] for line in bare if line[:1] != "#")
    return merged(from_arguments(each, project) for each in words)


def _wanted(option: str, value: str, project: Folder, at: Folder) -> Wants:
    if not value or "$" in value:
        return Wants()
    if option in ("-r", "--requirement", "--requirements", "-c", "--constraint"):
        path = (project.way_to(at.full(value)),) if at.has(value) and value[-5:] != ".toml" else ()
        return Wants(constraints=path) if option in ("-c", "--constraint") else Wants(files=path)
    if option in ("--group", "--extra"):
        return Wants(groups=(value.rpartition(":")[2],)) if option == "--group" else Wants(extras=(value,))
    if option not in ("", "-e", "--editable"):
        return Wants()
    if (local := _LOCAL.fullmatch(value)) and (option or re.match(r"\.|[\w.-]+/", value)):
        folder = at.at(local[1])
        if folder.path == project.path or local[1].endswith((".whl", ".tar.gz")):
            return Wants(extras=tuple(re.findall(r"[\w.-]+", local[2] or "")))
        if folder.has("pyproject.toml", "setup.py"):
            return Wants(folders=(project.way_to(folder.path),))
    if name_of(value) or value.startswith("git+https://"):
        return Wants(packages=(value,))
    if "/" not in value and value not in (".", ".."):  # a path may be of something that CI builds
        project.note(f"`{value[:80]}` is not installed, as it can't be read as a Python requirement.")
    return Wants()
