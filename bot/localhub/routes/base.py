"""What every route shares: permissions, input, paging."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from flask import request

from bot.localhub.auth import Grant
from bot.localhub.model import Issue, Json, Pull, Record, Repository, stamp
from bot.localhub.refusals import Refusal, invalid, not_found
from bot.localhub.world import World

T = TypeVar("T")
R = TypeVar("R", bound=Record)
Handler = TypeVar("Handler", bound=Callable[..., Any])
CONVERSATION = "issues|pull_requests"


@dataclass(frozen=True)
class Route:
    method: str
    rule: str
    permission: str
    role: str | None
    handler: Callable[..., Any]


ROUTES: list[Route] = []


def route(line: str, permission: str = "metadata", role: str | None = None) -> Callable[[Handler], Handler]:
    """`~` is the repository's path. A person needs `role`: by default read for GET, else write."""
    method, rule = line.replace("~", "/repos/<owner>/<repo>").split()

    def register(handler: Handler) -> Handler:
        ROUTES.append(Route(method, rule, permission, role, handler))
        return handler

    return register


class Ask:
    """One authenticated request. A handler returns JSON, or None for 204."""

    repo: Repository

    def __init__(self, world: World, grant: Grant, route: Route) -> None:
        self.world = world
        self.grant = grant
        self.user = grant.user
        self.route = route
        self.status = 201 if route.method == "POST" else 200
        self.headers: dict[str, str] = {}

    def enter(self, full_name: str) -> None:
        repo = self.world.names.get(full_name.lower())
        if not repo or not (self.grant.is_app or self.grant.sees(repo)):
            raise not_found()
        reading = self.route.method == "GET"
        if repo.full_name.lower() != full_name.lower():
            rest = quote(request.path.removeprefix(f"/repos/{full_name}"))
            location = f"{self.world.url}/repositories/{repo.id}{rest}?{request.query_string.decode()}"
            raise Refusal(301 if reading else 307, "Moved Permanently", location.removesuffix("?"))
        self.repo = repo
        if not self.grant.is_app:
            level = "read" if reading else "write"
            self.grant.require(repo, self.route.permission, level, self.route.role or level)

    def is_at_least(self, role: str) -> bool:
        return self.grant.may(self.repo, self.route.permission, "write", role)

    def require(self, role: str) -> None:
        self.grant.require(self.repo, self.route.permission, "write", role)

    @cached_property
    def body(self) -> Json:
        try:
            body = json.loads(request.get_data() or "{}")
        except ValueError:
            raise Refusal(400, "Problems parsing JSON") from None
        if isinstance(body, list) and request.path.endswith("/labels"):
            return {"labels": body}
        if not isinstance(body, dict | None):
            raise Refusal(400, "Body should be a JSON object")
        return body or {}

    def need(self, name: str, kind: type[T]) -> T:
        return need(self.body, name, kind)

    def get(self, name: str, kind: type[T]) -> T | None:
        return None if self.body.get(name) is None else self.need(name, kind)

    def each(self, name: str, kind: type[T]) -> list[T]:
        return [need({name: item}, name, kind) for item in self.get(name, list) or []]

    def choice(self, name: str, options: Sequence[str]) -> str | None:
        value = self.get(name, str)
        if value not in (None, *options):
            raise Refusal(422, f"Invalid request.\n\n{value} is not a member of {json.dumps(options)}.")
        return value

    def issue(self, number: int) -> Issue:
        if number in self.repo.departed:
            if moved := self.repo.departed[number]:
                rest = quote(request.path.rpartition(f"/issues/{number}")[2])
                raise Refusal(301, "Moved Permanently", moved.url + rest)
            raise Refusal(410, "This issue was deleted")
        if number not in self.repo.issues:
            raise not_found()
        return self.repo.issues[number]

    def pull(self, number: int) -> Pull:
        pull = self.repo.issues.get(number)
        if not isinstance(pull, Pull):
            raise not_found()
        return pull

    def commit(self, name: str) -> str:
        if name in self.repo.refs.values():
            return name
        if sha := self.repo.tip(name) or self.repo.git.resolve(name):
            return sha
        raise Refusal(422, f"No commit found for SHA: {name}")

    def page(self, items: Sequence[T], view: Callable[[T], Json]) -> list[Json]:
        size = min(max(request.args.get("per_page", 30, int), 1), 100)
        number = max(request.args.get("page", 1, int), 1)
        last = -(-len(items) // size)
        pages = {"next": number + 1, "last": last} if number < last else {}
        pages |= {"prev": number - 1, "first": 1} if number > 1 else {}
        if pages:
            self.headers["Link"] = ", ".join(
                f'<{request.base_url}?{urlencode(request.args.to_dict() | {"page": to})}>; rel="{relation}"'
                for relation, to in pages.items()
            )
        return [view(item) for item in items[(number - 1) * size : number * size]]

    def counted(self, key: str, items: Sequence[T], view: Callable[[T], Json]) -> Json:
        return {"total_count": len(items), key: self.page(items, view)}


def need(fields: Json, name: str, kind: type[T]) -> T:
    value = fields.get(name)
    if value is None:
        raise Refusal(422, f'Invalid request.\n\n"{name}" wasn\'t supplied.')
    if not isinstance(value, kind):
        raise Refusal(422, f"Invalid request.\n\nFor 'properties/{name}', the value has the wrong type.")
    return value


def by_id(records: Iterable[R], wanted: int) -> R:
    for record in records:
        if record.id == wanted:
            return record
    raise not_found()


def since(records: Iterable[R]) -> list[R]:
    text = request.args.get("since", "1970-01-01")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise invalid("Issue", "invalid", field="since", value=text) from None
    earliest = stamp(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return [record for record in records if record.updated_at >= earliest]


def ordered(records: Iterable[R], direction: str) -> list[R]:
    field = "updated_at" if request.args.get("sort") == "updated" else "created_at"
    descending = request.args.get("direction", direction) == "desc"
    return sorted(records, key=lambda record: (getattr(record, field), record.id), reverse=descending)
