"""Which lines of a patch can take a review comment."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


@dataclass(frozen=True)
class Spot:
    line: int
    position: int  # counted down from the patch's first header
    rows: Sequence[str]  # the whole patch, which all its spots share
    top: int  # where its hunk's header is

    @property
    def hunk(self) -> str:
        """From its header down to this line."""
        return "\n".join(self.rows[self.top : self.position + 1])

    @property
    def header(self) -> str:
        return self.rows[self.top]


def spots(patch: str, side: str) -> dict[int, Spot]:
    """By line number in the old file (LEFT) or the new one (RIGHT)."""
    rows, found, top, line = patch.split("\n"), {}, 0, 0
    for position, row in enumerate(rows):
        if header := HEADER.match(row):
            top, line = position, int(header[1 if side == "LEFT" else 2])
        elif row.startswith((" ", "-" if side == "LEFT" else "+")):
            found[line] = Spot(line, position, rows, top)
            line += 1
    return found
