"""Did the task change something, if it was meant to?"""

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff
from bot.core.judge.verdict import Check, Outcome


def check_changes(spec: TaskSpec, diff: Diff) -> Check:
    if spec.review_only and diff.files:
        summary = "A review-only task changed files"
        return Check(name="changes", result=Outcome.FAIL, summary=summary, paths=diff.paths)
    if spec.review_only:
        return Check(name="changes", result=Outcome.PASS, summary="Nothing changed, as a review requires")
    if not diff.files:
        return Check(name="changes", result=Outcome.FAIL, summary="No file was changed")
    added = sum(len(file.added) for file in diff.files)
    removed = sum(len(file.removed) for file in diff.files)
    files = "1 file" if len(diff.files) == 1 else f"{len(diff.files)} files"
    summary = f"{files} changed (+{added} −{removed})"
    return Check(name="changes", result=Outcome.PASS, summary=summary, paths=diff.paths)
