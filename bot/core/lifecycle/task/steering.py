"""What people ask of a run that is under way: changes, a wider scope, or that it stop."""

from contextlib import suppress
from dataclasses import replace

from bot.core.backlog.markdown import visible_text
from bot.core.errors import CrewError
from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions, Save
from bot.core.lifecycle.facts import WORKING, Review
from bot.core.lifecycle.questions import Consumed, IssueNow, PullNow, Reviews
from bot.core.lifecycle.records.phases import Blocked, Cause, Failed, Judged, Judging, State, Waiting
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Addressed, Feedback, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.scheduling.holds import is_free
from bot.core.lifecycle.task.threads import with_threads
from bot.core.scope import Scope

REQUESTS_KEPT = 10
REQUEST_CHARACTERS = 20_000


def steer(scene: Scene, task: Task) -> Actions:
    return _take_reviews(scene, task) or _widen(scene, task) or _reopen(scene, task)


def with_request(task: Task, instruction: str, to: Addressed | None = None, at: float = 0) -> Task:
    if to:
        to = replace(to, is_question="?" in instruction, head=task.work.head)
        task = replace(task, addressed=(*task.addressed, to), requested_at=max(task.requested_at, at))
    cut = "\n[The rest was cut for length.]" * (len(instruction) > REQUEST_CHARACTERS)
    return replace(task, requests=(*task.requests, instruction[:REQUEST_CHARACTERS] + cut))


def stopped(run: Run, now: float) -> Save:
    """A cancelled build still sends its work, which the next round starts from."""
    root = transitions.keep_build(run.root)
    root = replace(root, feedback=_feedback_with_requests(root), requests=())
    jobs = tuple(job.key for job in run.jobs.values() if job.open)
    return Save(run.with_tasks(transitions.block(root, Cause.STOPPED, "", now)), cancel=jobs)


def stop_if_unlabelled(scene: Scene) -> Actions:
    """Taking `crew:working` off is `/crew stop`."""
    run, issue = scene.run, scene.ask(IssueNow(scene.run.issue))
    at_work = (State.WAITING, State.WORKING, State.JUDGING)
    if not issue or issue.label(WORKING) or not run.report or run.report.state not in at_work:
        return ()
    event = scene.snapshot.last_label_event(run.issue, WORKING)
    if not event or event.kind != "unlabeled" or event.actor.is_bot or scene.ask(Consumed(event.key)):
        return ()
    save = stopped(run, scene.now) if scene.snapshot.may_command(event.actor) else Save()
    return (replace(save, consume=event.key),)


def _take_reviews(scene: Scene, task: Task) -> Actions:
    if not task.pull or len(task.requests) >= REQUESTS_KEPT:  # further ones are read after the round
        return ()
    for review in scene.ask(Reviews(task.pull, scene.ask(PullNow(task.pull)).updated_at)):
        event = f"review:{review.id}"
        if (
            review.state == "CHANGES_REQUESTED"
            and not review.author.is_bot
            and not scene.ask(Consumed(event))
        ):
            if not scene.snapshot.may_command(review.author):
                return (Save(consume=event),)
            asked = with_request(task, _instruction(review), Addressed(review.id, task.pull), review.at)
            return (Save(scene.run.with_tasks(asked), consume=event),)
    return ()


def _instruction(review: Review) -> str:
    with suppress(CrewError):
        if text := visible_text(review.body).strip():
            return text
    return "See the review threads. If there are none, ask."


def _reopen(scene: Scene, task: Task) -> Actions:
    if not task.requests or task.state is State.WORKING:
        return ()
    again = replace(transitions.ask_again(task, _feedback_with_requests(task), scene.now), requests=())
    again, notice = with_threads(scene, again, since=task.asked_at)
    return *notice, *scene.save(again)


def _feedback_with_requests(task: Task) -> Feedback:
    """An instruction that no round has finished with stays, in front of the new ones."""
    unmet = isinstance(task.phase, Waiting | Blocked) or task.state is State.WORKING or not task.requests
    instructions = (task.feedback.instruction * unmet, *task.requests)
    return task.feedback.but(instruction="\n\n".join(filter(None, instructions)))


def _widen(scene: Scene, task: Task) -> Actions:
    if not task.allowing or (task.active and not is_free(scene, task, Scope(task.allowing))):
        return ()
    wider = replace(task, allowed=tuple(dict.fromkeys(task.allowed + task.allowing)), allowing=())
    if isinstance(task.phase, Judging):
        wider = replace(wider, phase=replace(task.phase, findings=()))
    elif isinstance(task.phase, Judged):
        wider = transitions.judge(wider, task.phase.verdict.commit, scene.now)
    elif isinstance(task.phase, Failed):
        wider = transitions.wait(wider, scene.now, rejudge=True)
    if task.is_lane and not task.active:
        wider = replace(wider, role=replace(task.lane, reserved=False))
    return scene.save_reserving(wider)
