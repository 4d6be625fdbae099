"""Reading a runner's request."""

from typing import TypeVar

from flask import abort, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import RequestEntityTooLarge

M = TypeVar("M", bound=BaseModel)


def fence() -> int:
    number = request.args.get("fence", type=int)
    return (
        number if number is not None and 0 <= number < 2**31 else abort(400, "The fence number is missing.")
    )


def too_large(error: RequestEntityTooLarge) -> tuple[dict[str, str | None], int]:
    """Werkzeug's own words name no limit."""
    if error.description != RequestEntityTooLarge.description:
        return {"error": error.description}, 413
    return {"error": f"The request is over {(request.max_content_length or 0) // 2**20} MB."}, 413


def upload(name: str, limit: int) -> bytes | None:
    content = file.read(limit + 1) if (file := request.files.get(name)) else None
    if content and len(content) > limit:
        abort(413, f"The {name} is over {limit // 2**20} MB.")
    return content


def parse(model: type[M], content: bytes) -> M:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        abort(400, f"Not a {model.__name__}: {'.'.join(map(str, first['loc']))} {first['msg']}.")
