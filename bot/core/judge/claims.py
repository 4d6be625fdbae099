"""Does the diff show every file that the agent says it changed?"""

import posixpath
from collections.abc import Sequence

from bot.core.diff import Diff
from bot.core.judge.verdict import Check, Outcome


def check_claims(claimed: Sequence[str], diff: Diff) -> Check | None:
    """True claims earn nothing: this check can only take a PASS away."""
    if not claimed:
        return None
    changed = set(diff.paths)
    shown = changed | {path[:end] for path in changed for end, letter in enumerate(path) if letter == "/"}
    if false := tuple(path for path in claimed if shown.isdisjoint(_readings(path, changed))):
        summary = "The agent says it changed files that the diff doesn't show"
        return Check(name="claims", result=Outcome.FAIL, summary=summary, paths=false[:100])
    return Check(name="claims", result=Outcome.PASS, summary="The diff shows every file that the agent named")


def _readings(claim: str, changed: set[str]) -> list[str]:
    """An absolute path starts with a checkout's folder, which is not known here."""
    if claim in changed:
        return [claim]
    parts = posixpath.normpath(claim[:4096].strip().replace("\\", "/")).split("/")
    return ["/".join(parts[start:]) for start in (range(len(parts)) if not parts[0] else (0,))]
