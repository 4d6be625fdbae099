"""Plays a run through with the real scheduler, taking every estimate as true."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

from bot.core.planning.graph import reverse
from bot.core.planning.order import Entry
from bot.core.planning.schedule import ForPath, Hold, admit
from bot.core.planning.wait_groups import Line, line_for


@dataclass(frozen=True)
class Turn:
    """One task's time in a slot. Steps count the moments at which anything ends, from 0."""

    entry: Entry
    start: float
    end: float
    ready_step: int
    start_step: int
    end_step: int

    @property
    def name(self) -> str:
        return self.entry.claim.name


def simulate(entries: Sequence[Entry], slots: int) -> list[Turn]:
    """Takes entries in rank order, with every dependency among them. Gives turns in the order they end."""
    ranks = {entry.claim.name: rank for rank, entry in enumerate(entries)}
    dependants = reverse({entry.claim.name: entry.depends_on for entry in entries})
    unmet = [len(entry.depends_on) for entry in entries]
    ready_steps = [0] * len(entries)
    queue = _Queue([entry.claim for entry in entries])
    for rank in (rank for rank, count in enumerate(unmet) if not count):
        queue.add(rank)
    running: list[tuple[float, int, float, int]] = []  # a heap of end, rank, start and start step
    turns: list[Turn] = []
    now, step = 0.0, 0
    while True:
        for rank in queue.start(slots - len(running)):
            heappush(running, (round(now + entries[rank].minutes, 6), rank, now, step))
        if not running:
            return turns
        now, step = running[0][0], step + 1
        while running and running[0][0] <= now:
            end, rank, start, start_step = heappop(running)
            turns.append(Turn(entries[rank], start, end, ready_steps[rank], start_step, step))
            queue.release(turns[-1].name)
            for other in map(ranks.__getitem__, dependants[turns[-1].name]):
                unmet[other] -= 1
                if not unmet[other]:
                    ready_steps[other] = step
                    queue.add(other)


class _Queue:
    """Asks `admit` only about tasks that might start. Asking about all at every step is quadratic."""

    def __init__(self, holds: Sequence[Hold]) -> None:
        self._holds = holds
        self._hopeful: list[int] = []  # a heap of ranks
        self._holders: dict[str, Hold] = {}
        self._lines: dict[Line, list[int]] = defaultdict(list)  # heaps of ranks
        self._behind: dict[str, set[Line]] = defaultdict(set)  # by the holder that they wait for
        self._came_from: dict[int, Line] = {}

    def add(self, rank: int) -> None:
        heappush(self._hopeful, rank)

    def start(self, slots: int) -> list[int]:
        started: list[int] = []
        while self._hopeful and len(started) < slots:
            rank = heappop(self._hopeful)
            hold = self._holds[rank]
            wait = admit([hold], list(self._holders.values()), slots - len(started)).get(hold.name)
            if isinstance(wait, ForPath):
                self._line_up(rank, wait)
            else:
                started.append(rank)
                self._holders[hold.name] = hold
            if line := self._came_from.pop(rank, None):
                self._move_up(line)
        return started

    def release(self, name: str) -> None:
        del self._holders[name]
        for line in self._behind.pop(name, ()):
            self._call_first(line)

    def _line_up(self, rank: int, wait: ForPath) -> None:
        line = line_for(self._holds[rank], self._holders[wait.holder], wait.path)
        heappush(self._lines[line], rank)
        self._behind[wait.holder].add(line)

    def _move_up(self, line: Line) -> None:
        if not self._lines[line]:
            return
        if holders := [name for name, hold in self._holders.items() if line.waits_for(hold)]:
            self._behind[holders[0]].add(line)
        else:
            self._call_first(line)

    def _call_first(self, line: Line) -> None:
        if self._lines[line]:
            rank = heappop(self._lines[line])
            self._came_from[rank] = line
            self.add(rank)
