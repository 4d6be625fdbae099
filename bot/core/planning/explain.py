"""Reads a simulated run for people: why each task starts when it does, and in which wave to show it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.core.model import Value
from bot.core.planning.schedule import Hold
from bot.core.planning.simulate import Turn
from bot.core.scope import scope_of

LOOK_BACK = 5  # turns searched for a path's last holder, besides those that end just as a task starts


class Wait(Value):
    """`held` names a task that can't start, and `issue` one such as `#12`."""

    cause: Literal["dependency", "contract", "path", "slot", "turn", "held", "issue"]
    on: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Placing:
    start: float
    wave: int
    waits: tuple[Wait, ...]  # once its dependencies are in


def explain(turns: Sequence[Turn], slots: int) -> dict[str, Placing]:
    """Takes turns in the order they end. The tasks of one wave never clash, and fit the slots."""
    end_steps = [turn.end_step for turn in turns]
    placings: dict[str, Placing] = {}
    waves: dict[int, list[Hold]] = defaultdict(list)
    for turn in sorted(turns, key=lambda turn: turn.start_step):
        hold, before, waits = turn.entry.claim, list(turn.entry.depends_on), list[Wait]()
        first, last = (bisect_right(end_steps, step) for step in (turn.ready_step, turn.start_step))
        if meanwhile := turns[max(first, last - slots - LOOK_BACK) : last][::-1]:
            holder = next((other for other in meanwhile if hold.clash(other.entry.claim)), None)
            if holder:
                before.append(holder.name)
                waits.append(Wait(cause="path", on=(holder.name,), paths=_common(hold, holder.entry.claim)))
            if not holder or holder.end_step < turn.start_step:
                just_ended = (other.name for other in meanwhile if other.end_step == turn.start_step)
                before.append(min(just_ended, key=lambda name: placings[name].wave))
                waits.append(Wait(cause="slot") if slots > 1 else Wait(cause="turn", on=(before[-1],)))
        wave = 1 + max((placings[name].wave for name in before), default=0)
        while len(waves[wave]) >= slots or any(map(hold.clash, waves[wave])):
            wave += 1
        waves[wave].append(hold)
        placings[turn.name] = Placing(turn.start, wave, tuple(waits))
    return placings


def _common(hold: Hold, holder: Hold) -> tuple[str, ...]:
    each = (scope_of((pattern,)).overlap(holder.scope) for pattern in hold.scope.patterns)
    return tuple(dict.fromkeys(filter(None, (hold.clash(holder), *each))))
