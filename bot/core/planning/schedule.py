"""Which waiting tasks start now, and what each of the others waits for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from bot.core.backlog.spec import TaskSpec
from bot.core.config import Config
from bot.core.scope import Scope, scope_of

NOTHING = Scope()
_FROM_FIRST_WILDCARD = re.compile(r"(?:^|/)[^/*?{]*[*?{].*", re.DOTALL)


@dataclass(frozen=True)
class Hold:
    """The paths that a task keeps others away from while it runs."""

    name: str
    scope: Scope  # held exclusively
    starving: bool = False  # it has waited so long that overlapping newcomers queue behind it
    adds: Scope = NOTHING  # the shared paths that it lists, and only adds to
    rewrites: Scope = NOTHING  # the part of `scope` that keeps adders out too

    def clash(self, other: "Hold") -> str | None:
        """A path that keeps the two from running together."""
        if self._roots.isdisjoint(other._lineage) and other._roots.isdisjoint(self._lineage):
            return None  # most pairs lie in different folders, and this is far quicker to see
        pairs = ((self.scope, other.scope), (self.rewrites, other.adds), (self.adds, other.rewrites))
        for mine, theirs in pairs:
            if mine and theirs and (path := mine.overlap(theirs)):
                return path
        return None

    @classmethod
    def union(cls, name: str, claims: Iterable["Hold"]) -> "Hold":
        parts = tuple(claims)
        return cls(
            name,
            _joined(part.scope for part in parts),
            starving=any(part.starving for part in parts),
            adds=_joined(part.adds for part in parts),
            rewrites=_joined(part.rewrites for part in parts),
        )

    @cached_property
    def _roots(self) -> set[str]:
        """Files and folders that between them contain all of its paths."""
        patterns = self.scope.patterns + self.adds.patterns + self.rewrites.patterns
        paths = (pattern[1:-1] if pattern[0] == pattern[-1] == '"' else pattern for pattern in patterns)
        return {_FROM_FIRST_WILDCARD.sub("", path).rstrip("/") for path in paths}

    @cached_property
    def _lineage(self) -> set[str]:
        return self._roots.union(*map(folders_above, self._roots))


@dataclass(frozen=True)
class ForPath:
    holder: str
    path: str


@dataclass(frozen=True)
class ForSlot:
    pass


def admit(waiting: Sequence[Hold], holders: Sequence[Hold], slots: int) -> dict[str, ForPath | ForSlot]:
    """Takes the waiting in order. Those that the answer leaves out start now."""
    held, waits = list(holders), dict[str, ForPath | ForSlot]()
    for hold in waiting:
        others = (other for other in held if other.name != hold.name)
        clashes = (ForPath(other.name, path) for other in others if (path := hold.clash(other)))
        if wait := next(clashes, None) or (ForSlot() if slots <= 0 else None):
            waits[hold.name] = wait
        else:
            slots -= 1
        if hold.starving or not wait:
            held.append(hold)
    return waits


def hold_for(name: str, spec: TaskSpec, config: Config, extra: tuple[str, ...] = ()) -> Hold:
    """What a task holds while it runs. `extra` are patterns held besides its own."""
    if spec.review_only:
        return Hold(name, NOTHING)
    scope, adds = _split(spec.scope + extra + spec.shared, config.shared + spec.shared, spec.rewrites)
    return Hold(name, scope, adds=adds, rewrites=scope_of(spec.rewrites))


def folders_above(path: str) -> Iterator[str]:
    """Ends with the root, whose name is empty."""
    while path:
        path = path.rpartition("/")[0]
        yield path


@lru_cache(maxsize=8192)
def _split(
    listed: tuple[str, ...], shared: tuple[str, ...], rewrites: tuple[str, ...]
) -> tuple[Scope, Scope]:
    """The exclusive part of the listed patterns, and the part that is only added to."""
    common, own = scope_of(shared), scope_of(rewrites)
    adds = dict.fromkeys(p for p in listed if (p in shared or _inside(p, common)) and not _inside(p, own))
    return Scope(tuple(p for p in listed if p not in adds) + rewrites), scope_of(tuple(adds))


def _inside(pattern: str, scope: Scope) -> bool:
    path = pattern.strip('"')
    return pattern in scope.patterns or scope.covers(path) or scope.covers(f"{path}/")


def _joined(scopes: Iterable[Scope]) -> Scope:
    return scope_of(tuple(pattern for scope in scopes for pattern in scope.patterns))
