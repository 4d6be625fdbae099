"""crew's own commits, and moving a task's branch to one."""

from dataclasses import replace

from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions, Push, Sign
from bot.core.lifecycle.merging.combining import fast_forward
from bot.core.lifecycle.questions import Commit, Merge, Rules, Signed, Subjects, Tree, WorkTree
from bot.core.lifecycle.records.job import Job
from bot.core.lifecycle.records.phases import Cause
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.records.work import PendingPush
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.task.bounds import bounds_of
from bot.core.report import commit_messages
from bot.core.report.account import account_of
from bot.core.report.convention import Convention, convention_of, worded
from bot.core.report.titles import title_for

OWN_COMMITS_KEPT = 100


def crew_commit(scene: Scene, tree: str, parents: tuple[str, ...], message: str, when: float) -> str:
    """Every commit that may be pushed is made here, so that none lacks the sign-off."""
    return scene.ask(Commit(tree, parents, message, when, scene.config.sign_off))


def convention(scene: Scene) -> Convention:
    return convention_of(scene.ask(Subjects(scene.base)))


def subject_for(scene: Scene, kind: str, text: str) -> str:
    """The text as the repository words its subjects: "ci: start CI", "Start CI" or "start CI"."""
    return worded(convention(scene), kind, text)


def merge_message(scene: Scene, what: str) -> str:
    return commit_messages.of_merge(convention(scene), what, scene.run.issue)


def whole_message(scene: Scene, task: Task) -> str:
    """For one commit that holds all of a task's change."""
    title = title_for(convention(scene), task.spec, account_of(scene.run, task).title)
    return commit_messages.message(title, scene.run.issue)


def commit_of_build(scene: Scene, task: Task, job: Job) -> str | None:
    """The job's tree as a commit that crew wrote. The agent's own history is never used."""
    tree = scene.ask(WorkTree(job.id))
    return commit_for(scene, task, job, tree, job.parents) if tree else None


def with_synced_parent(scene: Scene, task: Task, job: Job) -> Job:
    """Where the agent merged the run's branch in, that commit is a parent, if it really is on the branch."""
    commit, target = job.result and job.result.synced, scene.tip(task.target)
    if not commit or not target or not task.is_lane or not scene.contains(target, commit):
        return job
    if scene.contains(job.parents[-1], commit):
        return job
    return job.but(parents=(commit,) if scene.contains(commit, job.parents[0]) else (job.parents[0], commit))


def commit_for(scene: Scene, task: Task, job: Job, tree: str, parents: tuple[str, ...]) -> str:
    if len(parents) == 1 and tree == scene.ask(Tree(parents[0])):
        return parents[0]
    title, summary = account_of(scene.run, task).title, job.result.answer.summary if job.result else ""
    message = commit_messages.of_round(convention(scene), task, parents, title, summary, scene.run.issue)
    return crew_commit(scene, tree, parents, message, job.finished_at or 0)


def push(scene: Scene, task: Task, commit: str | PendingPush) -> Actions:
    """Records the push, and on the next call makes it. `note_branch` sees it arrive."""
    pending = PendingPush(commit, task.work.base or commit) if isinstance(commit, str) else commit
    write: Sign | Push = Sign(pending.commit)
    must_sign = scene.ask(Rules(scene.run.base)).signed
    if not must_sign or write in scene.snapshot.done:
        pending = replace(pending, commit=scene.ask(Signed(pending.commit))) if must_sign else pending
        if task.work.pushing != pending:
            own = (*task.work.own_commits, pending.commit)[-OWN_COMMITS_KEPT:]
            return scene.save(replace(task, work=replace(task.work, pushing=pending, own_commits=own)))
        write = Push(task.branch, pending.commit, scene.tip(task.branch))
    if reason := scene.snapshot.refused.get(write):
        kept = transitions.keep_build(replace(task, work=replace(task.work, pushing=None)))
        return scene.save(transitions.block(kept, Cause.REFUSED, reason, scene.now))
    return (write,)


def push_arrived(scene: Scene, task: Task) -> bool:
    """Whether the recorded push has happened, perhaps with a person's commits on top since."""
    tip = scene.tip(task.branch)
    return bool(task.work.pushing and tip and scene.contains(tip, task.work.pushing.commit))


def base_was_rewritten(scene: Scene, task: Task, target: str) -> bool:
    """What it builds on was squashed, rebased or dropped, so its diff would show that work as its own."""
    return bool(task.work.base and not scene.contains(target, task.work.base))


def merge_onto(scene: Scene, onto: str, task: Task, message: str, when: float) -> tuple[str, tuple[str, ...]]:
    """The commit with the task's head merged in, and the files that conflict."""
    head = task.work.head or onto
    base = scene.merge_base(onto, head)
    parents: tuple[str, ...] = (onto, head)
    if task.is_lane and base_was_rewritten(scene, task, onto):
        base, parents = task.work.base, (onto,)  # only its own change, without the history under it
    if not base:
        return onto, task.work.files
    if newer := fast_forward(base, onto, head):
        return newer, ()
    shared = bounds_of(scene.run, task, scene.config).shared.patterns
    merged = scene.ask(Merge(base, onto, head, shared, is_merge_base=len(parents) == 2))
    return crew_commit(scene, merged.tree, parents, message, when), merged.conflicts


def holds_change(scene: Scene, commit: str, base: str | None, head: str | None) -> bool:
    """Whether the commit has what `head` changed since `base`, by descent or as a squash or rebase of it."""
    if not head or not base or not scene.merge_base(commit, head):
        return False
    return scene.contains(commit, head) or scene.ask(Merge(base, commit, head)).tree == scene.ask(
        Tree(commit)
    )
