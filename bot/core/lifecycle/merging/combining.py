"""Working out `Combined` from simpler questions to git."""

from collections.abc import Callable
from typing import Any

from bot.core.lifecycle.questions import TRIAL_DATE, Combined, Commit, Lasting, Merge, MergeBase


def fast_forward(base: str, onto: str, head: str) -> str | None:
    """The one that has the other already, if either does. A merge then needs no commit of its own."""
    return head if base == onto else onto if base == head else None


def combine(question: Combined, ask: Callable[[Lasting[Any]], Any]) -> tuple[str, tuple[str, ...]]:
    commit = question.onto
    for head, shared in question.heads:
        if not (base := ask(MergeBase(commit, head))):
            return commit, ("(no shared history)",)
        if newer := fast_forward(base, commit, head):
            commit = newer
        else:
            merged = ask(Merge(base, commit, head, shared, is_merge_base=True))
            if merged.conflicts:
                return commit, merged.conflicts
            commit = ask(Commit(merged.tree, (commit, head), "Combined\n", TRIAL_DATE))
    return commit, ()
