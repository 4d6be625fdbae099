"""Questions to git, and the commits and trees that it is asked to make."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from bot.core.diff import Diff
from bot.core.following.news import NewsFolder
from bot.core.judge.sorted_diff import SortedDiff
from bot.core.lifecycle.questions.base import Answer_co, Question
from bot.core.orders.library import Library
from bot.core.projects.model import Layout
from bot.core.protocol import Commands
from bot.core.triggers.workflows import Workflow


@dataclass(frozen=True)
class Lasting(Question[Answer_co]):
    """Its answer follows from commits alone, so it holds for as long as the mirror does."""


@dataclass(frozen=True)
class Branches(Question[Mapping[str, str]]):
    pass


@dataclass(frozen=True)
class Files(Lasting[tuple[str, ...]]):
    commit: str


@dataclass(frozen=True)
class Content(Lasting[bytes | None]):
    """A file of over `MOST_BYTES` comes with just one byte more."""

    MOST_BYTES: ClassVar[int] = 16 * 2**20
    commit: str
    path: str


@dataclass(frozen=True)
class Tree(Lasting[str]):
    commit: str


@dataclass(frozen=True)
class Committer(Lasting[str]):
    """The committer's name."""

    commit: str


@dataclass(frozen=True)
class Subjects(Lasting[tuple[str, ...]]):
    """The first lines of the latest commits up to this one, newest first, without crew's own and merges."""

    commit: str


@dataclass(frozen=True)
class MergeBase(Lasting[str | None]):
    """None if they share no history, or if one of them is no longer anywhere to be had."""

    one: str
    other: str


@dataclass(frozen=True)
class Contains(Lasting[bool]):
    commit: str
    ancestor: str


@dataclass(frozen=True)
class Changes(Lasting[Diff | str]):
    """The diff, or why it can't be read."""

    old: str
    new: str


@dataclass(frozen=True)
class SortedChanges(Lasting[SortedDiff]):
    """Asked only of a diff that can be read."""

    old: str
    new: str


@dataclass(frozen=True)
class WorkTree(Question[str | None]):
    """The tree that a job left behind; None if its bundle can't be read."""

    job: int
    checkpoint: int | None = None  # as it was at this post


@dataclass(frozen=True)
class PullHead(Question[str]):
    """Fetched by the PR's number, since a fork's branch is not in the repository."""

    number: int


# For a commit that is never pushed. git walks all history to place one that is older than its parents.
TRIAL_DATE = 4_000_000_000


@dataclass(frozen=True)
class Commit(Lasting[str]):
    """The SHA of this commit by crew, which depends on nothing but these fields."""

    tree: str
    parents: tuple[str, ...]
    message: str
    when: float
    sign_off: bool = False  # the message gets its author's Signed-off-by line


@dataclass(frozen=True)
class MergeResult:
    tree: str  # with conflict markers, if there are conflicts
    conflicts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Merge(Lasting[MergeResult]):
    base: str
    ours: str
    theirs: str
    shared: tuple[str, ...] = ()  # patterns for files in which both sides' additions are kept
    is_merge_base: bool = False  # the base is known to be the one that git would pick, which spares asking


@dataclass(frozen=True)
class Combined(Lasting[tuple[str, tuple[str, ...]]]):
    """A trial commit with these heads merged in, and what conflicts at the first that can't be.

    It is one question, since each merge needs the one before, and every question restarts the rules.
    """

    onto: str
    heads: tuple[tuple[str, tuple[str, ...]], ...]  # each with its shared patterns


@dataclass(frozen=True)
class Overlay(Lasting[str]):
    """The tree of one commit with these paths as another has them."""

    onto: str
    source: str
    paths: tuple[str, ...]


@dataclass(frozen=True)
class ProjectCommands(Lasting[Commands]):
    commit: str
    configured: Commands


@dataclass(frozen=True)
class Projects(Lasting[Layout]):
    """What the commit's own files say, in these folders or (None) wherever there are projects."""

    commit: str
    folders: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Prompts(Lasting[Library | str]):
    """The built-in prompts with the repository's own, or why those can't be read."""

    commit: str


@dataclass(frozen=True)
class Workflows(Lasting[tuple[Workflow, ...]]):
    commit: str


@dataclass(frozen=True)
class WorkflowsTree(Lasting[str | None]):
    """The same for two commits if their workflow files are."""

    commit: str


@dataclass(frozen=True)
class NewsFolders(Lasting[tuple[NewsFolder, ...]]):
    commit: str


@dataclass(frozen=True)
class Rewritten(Lasting[str]):
    """The commit's tree with these files written."""

    commit: str
    files: tuple[tuple[str, bytes], ...]


@dataclass(frozen=True)
class Signed(Question[str]):
    """This commit as GitHub signed it. It is never looked up: only the action `Sign` gives it."""

    commit: str
