"""The error that people read."""


class CrewError(Exception):
    """Bad input or a bad set-up. The message names the cause and the remedy, and needs no traceback."""
