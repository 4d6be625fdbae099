"""The part of a log that serves as evidence."""

TAIL_LINES = 60
TAIL_CHARACTERS = 4000


def tail(log: str) -> str:
    """Its last lines. They stay whole where they can, so that a secret is still recognised and redacted."""
    lines = log.rstrip().splitlines()[-TAIL_LINES:]
    while len(lines) > 1 and sum(len(line) + 1 for line in lines) > TAIL_CHARACTERS:
        del lines[0]
    return "\n".join(lines)[-TAIL_CHARACTERS:]
