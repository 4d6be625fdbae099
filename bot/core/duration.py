"""Lengths of time as people write them: `90s`, `25 min`, `1h 30m`."""

import re

_PART = r"(\d{1,6}(?:\.\d{1,6})?) ?(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h) ?"
_SECONDS = {"s": 1, "m": 60, "h": 3600}


def read_seconds(text: str) -> float | None:
    """None if the text is anything else. A bare number has no unit, so it is not a time."""
    text = " ".join(text.lower().split())
    if not re.fullmatch(f"(?:{_PART}){{1,3}}", text):
        return None
    return sum(float(number) * _SECONDS[unit[0]] for number, unit in re.findall(_PART, text))
