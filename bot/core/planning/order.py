"""The order in which ready tasks are offered a slot."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from bot.core.planning.graph import in_order, reverse
from bot.core.planning.schedule import Hold, folders_above

DEFAULT_MINUTES = 10.0
_WHOLE_FOLDER = re.compile(r"(?:^|/)(?:\*+/)*(?:\*+(?:\.\w+)?)?$")


@dataclass(frozen=True)
class Entry:
    claim: Hold
    depends_on: tuple[str, ...] = ()
    minutes: float = DEFAULT_MINUTES
    priority: int | None = None  # lowest first, and None last

    @property
    def urgency(self) -> float:
        return inf if self.priority is None else self.priority


def ranked(entries: Sequence[Entry]) -> list[str]:
    """By priority, then the heaviest chain of dependencies and contended paths, then position."""
    by_name = {entry.claim.name: entry for entry in entries}
    needs = {name: [need for need in entry.depends_on if need in by_name] for name, entry in by_name.items()}
    dependants, loads = reverse(needs), _loads(entries)
    weight = {name: max(own, default=0) for name, own in loads.items()}
    for name in reversed(in_order(needs)):
        chain = by_name[name].minutes + max((weight[other] for other in dependants[name]), default=0)
        weight[name] = max(weight[name], chain)

    def key(name: str) -> tuple[float, ...]:
        # Of equals, the one on more contended paths goes first: later it would hold up more work.
        contended = sum(load for load in loads[name] if load > by_name[name].minutes)
        return by_name[name].urgency, -round(weight[name], 6), -round(contended, 6)

    return sorted(by_name, key=key)


def _loads(entries: Sequence[Entry]) -> dict[str, list[float]]:
    """For each task, all the work that wants each of its paths.

    Patterns are compared by spelling and by folder, which takes linear time. A miss only costs a
    better order: `admit` decides overlap exactly.
    """
    places = {entry.claim.name: _places(entry.claim) for entry in entries}
    work: dict[str, float] = defaultdict(float)
    for entry in entries:
        for place in places[entry.claim.name]:
            work[place] += entry.minutes
    busiest: dict[str, float] = defaultdict(float)
    for place in work:
        line = (place, *folders_above(place))
        load = sum(work.get(folder, 0) for folder in line)
        for folder in line:
            busiest[folder] = max(busiest[folder], load)
    return {name: sorted(busiest[place] for place in own) for name, own in places.items()}


def _places(hold: Hold) -> set[str]:
    """Its files and outermost folders. The root is the empty name."""
    places = {_WHOLE_FOLDER.sub("", pattern.strip('"')) for pattern in hold.scope.patterns}
    return {place for place in places if places.isdisjoint(folders_above(place))}
