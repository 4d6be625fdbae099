"""What `crew board` does for one job's agent. The runner calls the server, so the agent needs no token."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, ValidationError

from bot.core.board.posts import CREW, BoardPost, Posting, PostType, line, open_requests
from bot.core.errors import CrewError
from bot.core.model import Value
from bot.core.protocol import Lease
from bot.runner.client import Client, Refused, Unreachable
from bot.runner.output import Redactor
from bot.runner.snapshot import Work


class Request(Value):
    verb: Literal["post", "new", "tail", "claims", "owner", "open", "sync", "synced"]
    type: str = ""
    text: str = ""
    to: str | None = None
    re: int | None = None
    paths: tuple[str, ...] = ()
    path: str = ""
    count: int = Field(default=20, ge=1)


Reply = dict[str, Any]  # `error`; or `text` for a reader and `json` for a script


@dataclass
class JobBoard:
    client: Client
    lease: Lease
    work: Work
    redact: Redactor
    fetch: Callable[[str], None]
    _seen: int = 0

    def answer(self, request: bytes) -> Reply:
        try:
            return self._do(Request.model_validate_json(request))
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"Bad {'.'.join(map(str, first['loc'])) or 'request'}: {first['msg']}."
        except Unreachable:
            cause = "crew's server did not answer. Try again; `crew board tail` shows whether a post arrived."
        except (CrewError, Refused, OSError) as error:
            cause = str(error)
        return {"error": self.redact(cause)}

    def _do(self, request: Request) -> Reply:
        if request.verb == "post":
            post = self._post(request)
            return {"text": line(post), "json": post.model_dump(mode="json")}
        if request.verb == "synced":
            self.work.accept_merge()
            return {}
        board = self.client.board(self.lease, request.path if request.verb == "owner" else None)
        match request.verb:
            case "new":
                unseen, self._seen = board.posts[self._seen :], len(board.posts)
                return _listing([post for post in unseen if post.author != board.task], "Nothing new.")
            case "tail":
                return _listing(board.posts[-request.count :], "The board is empty.")
            case "open":
                return _listing(open_requests(board.posts), "No ASK or NEED is open.")
            case "owner":
                return {"text": board.owner, "json": {"path": request.path, "owner": board.owner}}
            case "claims":
                rows = (f"[{h.task}] {'contract: ' * h.frozen}{' '.join(h.paths)}" for h in board.holdings)
                claims = [holding.model_dump() for holding in board.holdings]
                return {"text": "\n".join(rows) or "Nothing is held.", "json": {"claims": claims}}
        return self._sync(board.posts)

    def _post(self, request: Request) -> BoardPost:
        posting = Posting.model_validate(
            {
                "type": request.type,
                "text": self.redact(request.text),
                "to": request.to and self.redact(request.to),
                "re": request.re,
                "paths": [self.redact(path) for path in request.paths],
            }
        )
        bundle = self.work.checkpoint(self.redact.secrets) if posting.type is PostType.CONTRACT else None
        return self.client.post(self.lease, posting, bundle)

    def _sync(self, posts: Sequence[BoardPost]) -> Reply:
        commits = [p.commit for p in posts if p.type is PostType.INTEGRATED and p.author == CREW and p.commit]
        if not commits:
            return {"commit": None, "patch": "", "conflicts": []}
        self.fetch(commits[-1])
        patch, conflicts = self.work.propose_merge(commits[-1])
        return {"commit": commits[-1], "patch": patch.decode("latin-1"), "conflicts": conflicts}


def _listing(posts: Sequence[BoardPost], if_none: str) -> Reply:
    documents = [post.model_dump(mode="json") for post in posts]
    return {"text": "\n".join(map(line, posts)) or if_none, "json": {"posts": documents}}
