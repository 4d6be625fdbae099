"""What people do to a run that is under way: reviews, commits of their own, wider scopes, stopping."""

from bot.core.backlog.markdown import visible_text
from bot.core.diff import Diff, FileChange
from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.facts import WORKING, Review
from bot.core.lifecycle.holds import is_free
from bot.core.lifecycle.questions import (
    Changes,
    Consumed,
    Contains,
    IssueNow,
    MergeBase,
    PullNow,
    ReviewComments,
    Reviews,
)
from bot.core.lifecycle.records import Cause, Run, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.scope import Scope, file_pattern

REQUESTS_KEPT = 10
REQUEST_CHARACTERS = 20_000


def steer(scene: Scene, task: Task) -> Actions:
    return (
        _hear_reviews(scene, task)
        or _note_commits(scene, task)
        or _widen(scene, task)
        or _reopen(scene, task)
    )


def requested(task: Task, instruction: str) -> Task:
    return task.but(requests=(*task.requests, instruction[:REQUEST_CHARACTERS])[-REQUESTS_KEPT:])


def stopped(run: Run, now: float) -> Save:
    """A cancelled build still sends its work, which the next round starts from."""

    def halted(task: Task) -> Task:
        built = task.state is State.WORKING and task.build_key in run.jobs
        task = task.refunded().but(unpushed=task.build_key) if built else task
        task = task.but(pushing=None, batch=(), checkpoint=None, requests=(), allowing=())
        if not task.parent:
            return task.blocked(Cause.STOPPED, "", now)
        return task.to(State.WAITING, now) if built else task

    jobs = tuple(job.key for job in run.jobs.values() if job.open)
    return Save(run.but(tasks=tuple(map(halted, run.tasks)), merge_asked=False), cancel=jobs)


def heed_label(scene: Scene) -> Actions:
    """Taking `crew:working` off is `/crew stop`."""
    run, issue = scene.run, scene.ask(IssueNow(scene.run.issue))
    at_work = (State.WAITING, State.WORKING, State.JUDGING)
    if not issue or issue.label(WORKING) or not run.report or run.report.state not in at_work:
        return ()
    event = scene.snapshot.last_label_event(run.issue, WORKING)
    if not event or event.kind != "unlabeled" or event.actor.is_bot or scene.ask(Consumed(event.key)):
        return ()
    if not scene.snapshot.may_command(event.actor):
        return (Save(consume=event.key),)
    save = stopped(run, scene.now)
    return (Save(save.run, cancel=save.cancel, consume=event.key),)


def _hear_reviews(scene: Scene, task: Task) -> Actions:
    for review in (
        scene.ask(Reviews(task.pull, scene.ask(PullNow(task.pull)).updated_at)) if task.pull else ()
    ):
        event = f"review:{review.id}"
        if (
            review.state == "CHANGES_REQUESTED"
            and not review.author.is_bot
            and not scene.ask(Consumed(event))
        ):
            if not scene.snapshot.may_command(review.author):
                return (Save(consume=event),)
            return (
                Save(scene.run.with_tasks(requested(task, _instruction(scene, task, review))), consume=event),
            )
    return ()


def _instruction(scene: Scene, task: Task, review: Review) -> str:
    assert task.pull
    inline = (
        f"At {place}: {visible_text(body)}" for place, body in scene.ask(ReviewComments(task.pull, review.id))
    )
    return (
        "\n\n".join(filter(None, (visible_text(review.body), *inline))) or "The review gave no reason: ask."
    )


def _reopen(scene: Scene, task: Task) -> Actions:
    if not task.requests or task.state is State.WORKING or task.key in scene.run.root.batch:
        return ()
    unmet = (task.feedback.instruction,) if task.state is State.WAITING else ()
    feedback = task.feedback.but(instruction="\n\n".join(filter(None, (*unmet, *task.requests))))
    again = task.asked_again(feedback, scene.now).but(requests=(), rejudge=False)
    return scene.about(scene.run.but(merge_asked=False)).save_and_cancel(again)


def _widen(scene: Scene, task: Task) -> Actions:
    if not task.allowing or task.key in scene.run.root.batch:
        return ()
    wider = task.but(allowed=task.allowed + task.allowing, allowing=())
    if task.active and is_free(scene, task, Scope(task.allowing)):
        wider = wider.but(findings=()) if task.state is State.JUDGING else wider
        return (Save(scene.run.with_tasks(wider), reserves=True),)
    if task.active:
        return ()
    failed = bool(task.halt and task.halt.cause is Cause.FAILED)
    wider = wider.but(reserved=False)
    return scene.save(wider.to(State.WAITING, scene.now, rejudge=True) if failed else wider)


def _note_commits(scene: Scene, task: Task) -> Actions:
    """A request to merge is for the commit that the person saw."""
    tip, target = scene.tip(task.branch), scene.tip(task.target)
    if not tip or not target or not task.written or tip == task.seen or tip in task.written:
        return ()
    ours = next(
        (commit for commit in reversed(task.written) if scene.ask(Contains(tip, commit))), task.head or tip
    )
    theirs = _files(scene, target, tip) - _files(scene, target, ours)
    touched = tuple(dict.fromkeys((*task.touched, *(file_pattern(p) for file in theirs for p in file.paths))))
    return scene.about(scene.run.but(merge_asked=False)).save(task.but(seen=tip, touched=touched))


def _files(scene: Scene, target: str, commit: str) -> set[FileChange]:
    diff = scene.ask(Changes(scene.ask(MergeBase(target, commit)), commit))
    return set(diff.files) if isinstance(diff, Diff) else set()
