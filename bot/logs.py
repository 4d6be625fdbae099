"""Structured logs: one JSON object a line, with credentials taken out."""

import logging

from pythonjsonlogger.json import JsonFormatter

from bot.core.redact import redact


class _Redacting(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def log_as_json() -> None:
    handler = logging.StreamHandler()
    fields = {"levelname": "level", "name": "logger"}
    handler.setFormatter(
        _Redacting("%(levelname)s %(name)s %(message)s", rename_fields=fields, timestamp=True)
    )
    logging.basicConfig(level=logging.INFO, handlers=[handler])
