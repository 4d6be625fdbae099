"""The plain form that every pattern expands to: fixed pieces with a star between each two."""

from dataclasses import dataclass

ANY = "\0"  # stands for `?`; no path can hold it


@dataclass(frozen=True, order=True)
class Glob:
    pieces: tuple[str, ...]

    def __str__(self) -> str:
        return "*".join(self.pieces).replace(ANY, "?")

    @property
    def is_literal(self) -> bool:
        return len(self.pieces) == 1 and ANY not in self.pieces[0]

    @property
    def anchor(self) -> str:
        """The deepest folder that holds every match; empty for the root."""
        return self.pieces[0].partition(ANY)[0].rpartition("/")[0]

    def matches(self, path: str) -> bool:
        return self._fit(path) is not None

    def meet(self, other: "Glob") -> str | None:
        """A path that both match, with `*` and `?` where any text will do."""
        if len(other.pieces) == 1:
            common = self._fit(other.pieces[0])
        elif len(self.pieces) == 1:
            common = other._fit(self.pieces[0])
        else:
            # Each one's stars can take in the other's middle, so only the ends can disagree.
            head = _blend(self.pieces[0], other.pieces[0])
            tail = _blend(self.pieces[-1][::-1], other.pieces[-1][::-1])
            if head is None or tail is None:
                return None
            mine, theirs = self.pieces[1:-1], other.pieces[1:-1]
            common = "*".join((head, *mine, *(() if theirs == mine else theirs), tail[::-1]))
        return common and common.replace(ANY, "?")

    def _fit(self, text: str) -> str | None:
        """`text` with its open places filled in, if it matches. The first fit of a piece is never undone."""
        if len(self.pieces) == 1:
            return _blend(self.pieces[0], text) if len(self.pieces[0]) == len(text) else None
        head, *middle, tail = self.pieces
        position, end = len(head), len(text) - len(tail)
        if position > end or (start := _blend(head, text[:position])) is None:
            return None
        if (finish := _blend(tail, text[end:])) is None:
            return None
        parts = [start]
        for piece in middle:
            for index in range(position, end - len(piece) + 1):
                if (found := _blend(piece, text[index : index + len(piece)])) is not None:
                    parts += [text[position:index], found]
                    position = index + len(piece)
                    break
            else:
                return None
        return "".join((*parts, text[position:end], finish))


def _blend(first: str, second: str) -> str | None:
    """The shortest text that starts with both."""
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    if long.startswith(short):
        return long
    if ANY not in short and ANY not in long:
        return None
    characters = []
    for one, other in zip(short, long, strict=False):
        if one != other and (ANY not in (one, other) or "/" in (one, other)):
            return None
        characters.append(other if one == ANY else one)
    return "".join(characters) + long[len(short) :]
