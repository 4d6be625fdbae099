"""GitHub's error replies."""

from typing import Any

BODY_LIMIT = 65_536


class Refusal(Exception):
    def __init__(self, status: int, message: str, location: str | None = None, **extra: Any) -> None:
        super().__init__(message)
        self.status = status
        self.headers = {"Location": location} if location else {}
        self.body = {
            "message": message,
            **extra,
            **({"url": location} if location else {}),
            "documentation_url": "https://docs.github.com/rest",
            "status": str(status),
        }


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def invalid(resource: str, code: str, **detail: str) -> Refusal:
    return Refusal(422, "Validation Failed", errors=[{"resource": resource, "code": code, **detail}])


def check_length(resource: str, field: str, text: str | None, limit: int = BODY_LIMIT) -> None:
    if text and len(text) > limit:
        message = f"{field} is too long (maximum is {limit} characters)"
        raise invalid(resource, "custom", field=field, message=message)
