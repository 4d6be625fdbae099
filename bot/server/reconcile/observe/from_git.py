"""Answers from the mirror."""

from collections.abc import Mapping
from hashlib import sha256
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache, cached

from bot.core.config import CONFIG_PATH
from bot.core.config_file import MAX_CONFIG_BYTES
from bot.core.diff import Diff
from bot.core.errors import CrewError
from bot.core.following.news import NewsFolder
from bot.core.judge.sorted_diff import SortedDiff
from bot.core.lifecycle import questions as q
from bot.core.lifecycle.merging.combining import combine
from bot.core.orders import library
from bot.core.projects.model import Layout
from bot.core.protocol import Commands
from bot.core.scope import scope_of
from bot.git.diff import DiffTooLarge, read_diff
from bot.git.merge import merge
from bot.git.news import read_news_folders
from bot.git.project import read_commands, read_layout, read_library
from bot.git.sorted_diff import read_sorted_diff
from bot.git.trees import overlay, read_start, with_contents
from bot.server.reconcile.observe.base import observe
from bot.server.reconcile.world import World
from bot.server.store import jobs

_diffs_in_use = WeakValueDictionary[object, Diff]()


@observe.register
def _branches(_: q.Branches, world: World) -> Mapping[str, str]:
    return world.mirror.branches()


@observe.register
def _files(question: q.Files, world: World) -> tuple[str, ...]:
    return world.mirror.git.files(question.commit)


@observe.register
def _content(question: q.Content, world: World) -> bytes | None:
    most = MAX_CONFIG_BYTES if question.path == CONFIG_PATH else question.MOST_BYTES
    return read_start(world.mirror.git, question.commit, question.path, most + 1)  # enough to refuse it


@observe.register
def _tree(question: q.Tree, world: World) -> str:
    return world.mirror.git.run("rev-parse", "--verify", f"{question.commit}^{{tree}}")


@observe.register
def _committer(question: q.Committer, world: World) -> str:
    return world.mirror.git.run("show", "--no-patch", "--format=%cn", question.commit)


@observe.register
def _subjects(question: q.Subjects, world: World) -> tuple[str, ...]:
    return world.mirror.git.subjects(question.commit)


@observe.register
def _merge_base(question: q.MergeBase, world: World) -> str | None:
    return world.mirror.git.shared_ancestor(question.one, question.other)


@observe.register
def _contains(question: q.Contains, world: World) -> bool:
    return question.ancestor == question.commit or world.mirror.git.is_ancestor(
        question.ancestor, question.commit
    )


@observe.register
def _changes(question: q.Changes, world: World) -> Diff | str:
    try:
        return _diff(world, question.old, question.new)
    except DiffTooLarge as error:
        return str(error)


@observe.register
def _sorted_changes(question: q.SortedChanges, world: World) -> SortedDiff:
    old, new = question.old, question.new
    return read_sorted_diff(world.mirror.git, old, new, _diff(world, old, new))


def _diff(world: World, old: str, new: str) -> Diff:
    """One that a pass still holds is not read again: the largest take hundreds of megabytes."""
    key = world.mirror.identity, old, new
    if not (diff := _diffs_in_use.get(key)):
        diff = _diffs_in_use[key] = read_diff(world.mirror.git, old, new)
    return diff


@observe.register
def _work_tree(question: q.WorkTree, world: World) -> str | None:
    direction = f"checkpoint-{question.checkpoint}" if question.checkpoint else "from runner"
    with world.engine.connect() as db:
        commit: str | None = jobs.start_commit(db, question.job)
        bundles = [jobs.bundle(db, question.job, way) for way in ("to runner", direction)]
    for bundle in filter(None, bundles):
        # Named by its content, since job ids repeat after a backup is restored.
        ref = f"refs/bundles/{sha256(bundle).hexdigest()}"
        commit = world.mirror.git.resolve(ref) or world.mirror.unpack(bundle, ref)
    return world.mirror.git.resolve(commit, "tree") if commit else None


@observe.register
def _pull_head(question: q.PullHead, world: World) -> str:
    ref = f"refs/pull/{question.number}/head"
    world.mirror.git.fetch(world.project.remote, f"+{ref}:{ref}")
    return world.mirror.git.run("rev-parse", "--verify", ref)


@observe.register
def _commit(question: q.Commit, world: World) -> str:
    author = world.project.app.author(world.project.installation)
    message = author.sign_off(question.message) if question.sign_off else question.message
    return world.mirror.git.commit(question.tree, question.parents, message, author, question.when)


@observe.register
def _merge(question: q.Merge, world: World) -> q.MergeResult:
    commits = question.base, question.ours, question.theirs
    return merge(world.mirror.git, *commits, scope_of(question.shared), question.is_merge_base)


@observe.register
def _combined(question: q.Combined, world: World) -> tuple[str, tuple[str, ...]]:
    return combine(question, lambda step: _remembered(step, world))


@cached(LRUCache(2000), key=lambda step, world: (world.mirror.identity, step), lock=Lock())
def _remembered(step: q.Lasting[Any], world: World) -> Any:
    """The merge order mostly grows at its end, and its start then needs no git."""
    return observe(step, world)


@observe.register
def _overlay(question: q.Overlay, world: World) -> str:
    return overlay(world.mirror.git, question.onto, question.source, question.paths)


@observe.register
def _project_commands(question: q.ProjectCommands, world: World) -> Commands:
    paths = world.mirror.git.files(question.commit)
    return read_commands(world.mirror.git, question.commit, paths, question.configured)


@observe.register
def _projects(question: q.Projects, world: World) -> Layout:
    return read_layout(world.mirror.git, question.commit, question.folders)


@observe.register
def _prompts(question: q.Prompts, world: World) -> library.Library | str:
    try:
        return read_library(world.mirror.git, question.commit, world.mirror.git.files(question.commit))
    except CrewError as error:
        return str(error)


@observe.register
def _news_folders(question: q.NewsFolders, world: World) -> tuple[NewsFolder, ...]:
    return read_news_folders(world.mirror.git, question.commit)


@observe.register
def _rewritten(question: q.Rewritten, world: World) -> str:
    return with_contents(world.mirror.git, question.commit, dict(question.files))
