"""Stacked runs: each builds on the passed PR of the one below."""

from bot.core.lifecycle.records import Run
from bot.core.lifecycle.snapshot import Snapshot


def chain(snapshot: Snapshot, run: Run) -> list[Run]:
    """The run and those below it, from the top."""
    runs = [run]
    while below := next(
        (other for other in snapshot.work if other.root.branch == runs[-1].root.target), None
    ):
        if below in runs:
            break
        runs.append(below)
    return runs


def stacked_with(snapshot: Snapshot, run: Run) -> set[int]:
    """The issues below and above it, whose paths it may share because their order is settled."""
    above = (other for other in snapshot.work if other.root.below)
    return {other.issue for other in chain(snapshot, run)[1:]} | {
        other.issue
        for other in above
        if any(lower.issue == run.issue for lower in chain(snapshot, other)[1:])
    }
