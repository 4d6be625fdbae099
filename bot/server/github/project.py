"""One repository on GitHub, and the identity that crew has there."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from bot.core.errors import CrewError
from bot.git.repository import Remote
from bot.server.github.app import App
from bot.server.github.client import Client

MOST_LISTED = 5000  # of one issue's, PR's or commit's comments, reviews or checks


class TooMany(CrewError):
    def __init__(self, path: str) -> None:
        name = path.partition("{")[0]
        super().__init__(f"GitHub lists over {MOST_LISTED:,} entries under {name}, more than crew reads.")


@dataclass(frozen=True)
class Project:
    app: App
    installation: int
    id: int
    name: str
    clone_url: str
    switched_off: frozenset[str] = frozenset()  # the repository's settings that are false

    @property
    def client(self) -> Client:
        return self.app.installation(self.installation)

    @property
    def remote(self) -> Remote:
        return Remote(self.clone_url, self.app.token(self.installation).value)

    def get(self, path: str, **variables: Any) -> Any:
        return self.client.get(f"/repos/{self.name}/{path}", **variables)

    def find(self, path: str, **variables: Any) -> Any:
        return self.client.find(f"/repos/{self.name}/{path}", **variables)

    def confirms(self, path: str, **variables: Any) -> bool:
        return self.client.confirms(f"/repos/{self.name}/{path}", **variables)

    def pages(self, path: str, key: str | None = None, **variables: Any) -> Iterator[Any]:
        return self.client.pages(f"/repos/{self.name}/{path}", key, **variables)

    def listed(self, path: str, key: str | None = None, **variables: Any) -> Iterator[Any]:
        """Like pages, for a list that counts only as a whole: a part could hide a failed check."""
        for count, entry in enumerate(self.pages(path, key, **variables), 1):
            if count > MOST_LISTED:
                raise TooMany(path)
            yield entry

    def latest(self, path: str) -> Iterable[Any]:
        """The end of a list that anyone can add to. To refuse a long one would let anyone stop crew."""
        return deque(self.pages(path), MOST_LISTED)

    def write(self, method: str, path: str, body: Any = None, /, **variables: Any) -> Any:
        return self.client.write(method, f"/repos/{self.name}/{path}", body, **variables)
