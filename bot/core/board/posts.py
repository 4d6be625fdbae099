"""Posts, and which of them still want something."""

from collections.abc import Sequence
from enum import StrEnum

from pydantic import Field

from bot.core.model import Value

CREW, MAINTAINER = "@crew", "@maintainer"  # no task's id starts so
MAX_POST_CHARACTERS = 2000
MAX_POSTS_PER_JOB = 100


class PostType(StrEnum):
    CLAIM = "CLAIM"
    RELEASE = "RELEASE"
    ASK = "ASK"
    NEED = "NEED"
    ANSWER = "ANSWER"
    CONTRACT = "CONTRACT"
    STATUS = "STATUS"
    BLOCKED = "BLOCKED"
    DONE = "DONE"
    INTEGRATED = "INTEGRATED"
    NOTE = "NOTE"


class Posting(Value):
    """What its writer chooses."""

    type: PostType
    text: str = Field(default="", max_length=MAX_POST_CHARACTERS)
    to: str | None = None  # a task's key, or the maintainer
    re: int | None = None
    paths: tuple[str, ...] = Field(default=(), max_length=20)


class BoardPost(Posting):
    number: int = 0  # from 1, set when it is stored
    author: str = CREW
    job: int | None = None
    commit: str | None = None  # for INTEGRATED, the run's branch
    checkpoint: bool = False  # the author's work at that moment came with it


def open_requests(posts: Sequence[BoardPost]) -> list[BoardPost]:
    """An ASK or NEED is met by an ANSWER that names it, or by a change of contract from its addressee."""
    waiting: dict[int, BoardPost] = {}
    for post in posts:
        if post.type in (PostType.ASK, PostType.NEED):
            waiting[post.number] = post
        elif post.type is PostType.CONTRACT and not post.re:
            waiting = {number: request for number, request in waiting.items() if request.to != post.author}
        elif post.type in (PostType.ANSWER, PostType.CONTRACT) and post.re:
            waiting.pop(post.re, None)
    return list(waiting.values())


def pending_checkpoints(posts: Sequence[BoardPost]) -> list[BoardPost]:
    """crew answers each, with INTEGRATED or with a NOTE on why not."""
    answered = {post.re for post in posts if post.author == CREW}
    return [post for post in posts if post.checkpoint and post.number not in answered]


def line(post: BoardPost) -> str:
    """Always one line, so that no text can pose as another post."""
    tags = (f"to={post.to}" if post.to else "", f"re={post.re}" if post.re else "")
    words = (f"#{post.number}", f"[{post.author}]", post.type, *tags, *post.paths, post.text)
    return " ".join(" ".join(words).split())
