"""Which waiting tasks start now, and what each of the others waits for."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.scope import Scope


@dataclass(frozen=True)
class Claim:
    name: str
    scope: Scope
    starving: bool = False  # it has waited so long that overlapping newcomers queue behind it


@dataclass(frozen=True)
class ForPath:
    holder: str
    path: str


@dataclass(frozen=True)
class ForSlot:
    pass


def admit(waiting: Sequence[Claim], holders: Sequence[Claim], slots: int) -> dict[str, ForPath | ForSlot]:
    """Takes the waiting in order. Those that the answer leaves out start now."""
    held, waits = list(holders), dict[str, ForPath | ForSlot]()
    for claim in waiting:
        others = (other for other in held if other.name != claim.name)
        clashes = (
            ForPath(other.name, path) for other in others if (path := claim.scope.overlap(other.scope))
        )
        if wait := next(clashes, None) or (ForSlot() if slots <= 0 else None):
            waits[claim.name] = wait
        else:
            slots -= 1
        if claim.starving or not wait:
            held.append(claim)
    return waits
