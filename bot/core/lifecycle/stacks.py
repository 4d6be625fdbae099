"""Stacked runs: each builds on the passed PR of the one below."""

from collections.abc import Sequence

from bot.core.lifecycle.records import Run, State
from bot.core.lifecycle.snapshot import Snapshot


def chain(work: Sequence[Run], run: Run) -> list[Run]:
    """The run and those below it, from the top."""
    runs = [run]
    while below := next((other for other in work if other.root.branch == runs[-1].root.target), None):
        if below in runs:
            break
        runs.append(below)
    return runs


def merge_order(work: Sequence[Run]) -> list[Run]:
    """The passed runs: oldest first, and each stack from its bottom."""
    passed = [run for run in work if run.root.state is State.PASSED and run.root.pull]
    return sorted(passed, key=lambda run: [other.root.pull or 0 for other in chain(work, run)[::-1]])


def stacked_with(snapshot: Snapshot, run: Run) -> set[int]:
    """The issues below and above it, whose paths it may share because their order is settled."""
    above = (other for other in snapshot.work if other.root.below)
    return {other.issue for other in chain(snapshot.work, run)[1:]} | {
        other.issue
        for other in above
        if any(lower.issue == run.issue for lower in chain(snapshot.work, other)[1:])
    }
