"""Exactly what a task that can't start is waiting for."""

from dataclasses import dataclass

from bot.core.report.text import code, counted, prose


@dataclass(frozen=True)
class Wait:
    reason: str  # Markdown that completes "Waiting …"
    next_action: str = "Nothing to do: it starts by itself."
    needs_person: bool = False


def for_path(issue: int, pull: int | None, path: str) -> Wait:
    reason = f"for #{issue}, which holds {code(path)}"
    return Wait(reason, f"Merge or close #{pull} and it starts.") if pull else Wait(reason)


def for_slot(limit: int) -> Wait:
    return Wait(f"for a free slot: `max_parallel` allows {counted(limit, 'task')} at once")


def for_pull(number: int) -> Wait:
    return Wait(f"because #{number} would already close this issue", _GO_ANYWAY, needs_person=True)


def for_assignee(login: str) -> Wait:
    return Wait(f"because this issue is assigned to {code(login)}", _GO_ANYWAY, needs_person=True)


def for_config(problem: str) -> Wait:
    return Wait("for a readable config", f"Fix it on the default branch: {prose(problem, 600)}", True)


_GO_ANYWAY = "Comment `/crew go` to start anyway."
