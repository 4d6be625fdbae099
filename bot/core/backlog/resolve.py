"""Settles a task's patterns against the files that the repository has."""

import re
from collections.abc import Sequence

from bot.core.backlog.spec import TaskSpec
from bot.core.errors import CrewError
from bot.core.scope import Scope, file_pattern, folder_pattern

CANDIDATES_SHOWN = 5
_ELLIPSIS = re.compile(r"(?<![^/])\.\.\./")


def resolve_scope(spec: TaskSpec, files: Sequence[str]) -> TaskSpec:
    """Spells out `.../x/Y.kt`, and marks a file or folder whose name would pass for the other kind."""
    known = {folder: folder_pattern(folder) for folder in _folders(files)}
    present = set(files)
    problems = list(spec.problems)

    def settle(pattern: str) -> str:
        if _ELLIPSIS.search(pattern):
            try:
                pattern = _spell_out(pattern, [*present, *known])
            except CrewError as error:
                problems.append(str(error))
        return file_pattern(pattern) if pattern in present else known.get(pattern, pattern)

    resolved = {
        key: tuple(dict.fromkeys(map(settle, getattr(spec, key)))) for key in ("scope", "shared", "rewrites")
    }
    return spec.but(**resolved, problems=tuple(dict.fromkeys(problems)))


def _folders(files: Sequence[str]) -> set[str]:
    folders: set[str] = set()
    for path in files:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def _spell_out(pattern: str, paths: Sequence[str]) -> str:
    """The part before any wildcard must name exactly one path."""
    parts = pattern.rstrip("/").split("/")
    fixed = next((index for index, part in enumerate(parts) if re.search(r"[*?{]", part)), len(parts))
    stem, name = "/".join(parts[:fixed]), parts[fixed - 1]
    if not fixed or name == "..." or "..." in parts[fixed:]:
        raise CrewError(f"'{pattern}' has no name to look for after '...'. Write ** for any folders.")
    wanted = Scope([_ELLIPSIS.sub("**/", stem)])
    namesakes = sorted(path for path in paths if path.rpartition("/")[2] == name)
    matches = [
        path for path in namesakes if wanted.covers(path) and f"/{path}".endswith(stem.rpartition("...")[2])
    ]
    if len(matches) == 1:
        return "/".join((matches[0], *parts[fixed:]))
    if matches:
        raise CrewError(f"'{pattern}' could be {_some(matches)}. Write more of the path.")
    hint = f" Did you mean {_some(namesakes)}?" if namesakes else ""
    raise CrewError(f"'{pattern}' matches nothing in the repository. Write the full path.{hint}")


def _some(paths: Sequence[str]) -> str:
    more = f" or {len(paths) - CANDIDATES_SHOWN} more" if len(paths) > CANDIDATES_SHOWN else ""
    return " or ".join(paths[:CANDIDATES_SHOWN]) + more
