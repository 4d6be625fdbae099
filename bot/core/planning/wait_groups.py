"""Groups waiting tasks by what they want, so that one look at a holder answers for a whole group."""

from dataclasses import dataclass
from functools import lru_cache

from bot.core.planning.schedule import NOTHING, Hold
from bot.core.scope import scope_of
from bot.core.scope.glob import ANY
from bot.core.scope.patterns import expand


@dataclass(frozen=True)
class PathLine:
    """Tasks that want one path, each in the same way."""

    want: Hold

    def waits_for(self, holder: Hold) -> bool:
        return self.want.clash(holder) is not None


@dataclass(frozen=True)
class _End:
    """How the globs of a line begin: with `text`, and then a star if `whole`, or else with more text."""

    text: str
    whole: bool

    @classmethod
    def of(cls, mine: str, theirs: str) -> "_End":
        return cls(mine, True) if len(mine) <= len(theirs) else cls(theirs, False)

    def meets(self, other: str) -> bool:
        return self.text.startswith(other) or (self.whole and other.startswith(self.text))


@dataclass(frozen=True)
class GlobLine:
    """Tasks whose globs begin and end alike.

    Whether two starred globs overlap hangs on their ends alone. So all of `**/a_*.py`, `**/b_*.py` and
    so on keep each other out, though each pair does over a different path.
    """

    head: _End
    tail: _End

    def waits_for(self, holder: Hold) -> bool:
        return any(self.head.meets(head) and self.tail.meets(tail) for head, tail in _ends(holder))


Line = PathLine | GlobLine


def line_for(claim: Hold, holder: Hold, path: str) -> Line:
    """A line that waits for `holder`. Whoever it waits for clashes with `claim`."""
    by_glob = [
        GlobLine(_End.of(head, their_head), _End.of(tail, their_tail))
        for head, tail in _ends(claim)
        for their_head, their_tail in _ends(holder)
        if _agree(head, their_head) and _agree(tail, their_tail)
    ]
    if by_glob:
        return min(by_glob, key=lambda line: len(line.head.text + line.tail.text))
    only = scope_of((f'"{path}"',))
    scope, adds, rewrites = (
        only if own.covers(path) else NOTHING for own in (claim.scope, claim.adds, claim.rewrites)
    )
    return PathLine(Hold("", scope, adds=adds, rewrites=rewrites))


def _agree(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _ends(claim: Hold) -> list[tuple[str, str]]:
    return _ends_of(claim.scope.patterns)


@lru_cache(maxsize=4096)
def _ends_of(patterns: tuple[str, ...]) -> list[tuple[str, str]]:
    """For each starred glob, the text before its first star and, backwards, that after its last."""
    starred = (glob.pieces for pattern in patterns for glob in expand(pattern) if len(glob.pieces) > 1)
    return sorted({(p[0], p[-1][::-1]) for p in starred if ANY not in p[0] + p[-1]})
