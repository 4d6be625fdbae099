"""Marking the tasks that are in as done, in the file that lists them."""

from bot.core.backlog.ticking import archive_of, ids_in, ticked
from bot.core.lifecycle.actions import Actions
from bot.core.lifecycle.questions import Content, Overlay, Rewritten
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.records.work import PendingPush
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.task.commits import base_was_rewritten, crew_commit, merge_message, push, subject_for
from bot.core.lifecycle.task.starting_point import starting_point
from bot.core.report.commit_messages import message


def tick_tasks(scene: Scene, root: Task, head: str, target: str) -> Actions:
    run, source = scene.run, scene.run.source
    if not source:
        return ()
    paths = (source, archive_of(source) or source)
    if newer := _with_present_list(scene, root, target, paths):
        return push(scene, root, PendingPush(newer, target))
    read = [scene.ask(Content(head, path)) or b"" for path in paths]
    text, archive = (content.decode(errors="surrogateescape") for content in read)
    files = ticked(source, text, archive, ids_in(text, [lane.spec for lane in run.merged_lanes]))
    if not files or max(map(len, read)) > Content.MOST_BYTES:  # writing it back would lose its end
        return ()
    contents = tuple((path, new.encode(errors="surrogateescape")) for path, new in files.items())
    words = message(subject_for(scene, "chore", "Mark the finished tasks"), run.issue)
    tree = scene.ask(Rewritten(head, contents))
    return push(scene, root, crew_commit(scene, tree, (head,), words, root.since))


def _with_present_list(scene: Scene, root: Task, target: str, paths: tuple[str, str]) -> str | None:
    """The branch with its target merged in, if the list was edited there. Its ticks are made anew."""
    base = root.work.base
    if not base or scene.ask(Content(base, paths[0])) == scene.ask(Content(target, paths[0])):
        return None
    by_lanes = (path for lane in scene.run.lanes for path in lane.work.files)
    if base_was_rewritten(scene, root, target) or root.work.touched or set(paths).intersection(by_lanes):
        return None
    moved = starting_point(scene, root, target, merge=True)
    if not set(paths).issuperset(moved.conflicts):
        return None
    tree = scene.ask(Overlay(moved.commit, target, paths))
    return crew_commit(scene, tree, moved.parents, merge_message(scene, root.target), root.since)
