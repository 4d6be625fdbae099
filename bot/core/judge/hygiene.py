"""Did the change add something that belongs in no repository?"""

import posixpath
import re
from collections.abc import Sequence

from bot.core.diff import SYMLINK_MODE, Diff, FileChange
from bot.core.judge.credentials import credentials
from bot.core.judge.verdict import Check, Outcome

_MARKER = re.compile(r"(?:(?:<{7}|>{7})(?: .*)?|\|{7} [^|]+)\r?")


def check_hygiene(diff: Diff, leaks: Sequence[str] = ()) -> Check:
    """`leaks` are files in which the runner found one of its own secrets. No secret is ever quoted."""
    links = {file.path for file in diff.files if file.mode == SYMLINK_MODE}
    secrets = dict.fromkeys(leaks, "the runner's own") | credentials(diff)
    findings = {
        f"a credential ({', '.join(sorted(set(secrets.values())))})": list(secrets),
        "conflict markers": [file.path for file in diff.files if _has_markers(file)],
        "a link out of the repository": [
            f.path for f in diff.files if f.path in links and _escapes(f, links)
        ],
    }
    if found := {what: paths for what, paths in findings.items() if paths}:
        paths = tuple(sorted({path for paths in found.values() for path in paths}))
        summary = f"The change adds {' and '.join(found)}"
        return Check(name="hygiene", result=Outcome.FAIL, summary=summary, paths=paths)
    return Check(name="hygiene", result=Outcome.PASS, summary="No conflict markers or credentials")


def _has_markers(file: FileChange) -> bool:
    """A Markdown page may show markers in a code block that it adds."""
    if not any(map(_MARKER.fullmatch, file.added)):
        return False
    for hunk in file.hunks:
        fenced = False
        for line in hunk.added:
            fenced ^= file.path.endswith(".md") and line.startswith("```")
            if not fenced and _MARKER.fullmatch(line):
                return True
    return False


def _escapes(link: FileChange, links: set[str]) -> bool:
    target = "\n".join(link.added)
    parts = posixpath.join(posixpath.dirname(link.path), target).split("/")
    reached = [posixpath.normpath("/".join(parts[: end + 1])) for end in range(len(parts))]
    # After another link, `..` no longer means what it seems to.
    through_link = any(path in links and ".." in parts[end:] for end, path in enumerate(reached))
    return target.startswith("/") or through_link or any(p.split("/")[0] in ("..", ".git") for p in reached)
