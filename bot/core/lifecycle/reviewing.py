"""Reviews that change nothing: a review-only task, and `/crew review` on any PR."""

from math import inf

from bot.core.backlog.markdown import visible_text
from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff
from bot.core.judge.changes import check_changes
from bot.core.judge.ci import CiLimits, check_ci
from bot.core.judge.hygiene import check_hygiene
from bot.core.judge.review import check_review
from bot.core.judge.verdict import Outcome, Verdict
from bot.core.lifecycle.actions import Actions, Post, Save
from bot.core.lifecycle.budget import over_budget
from bot.core.lifecycle.claim import new_run
from bot.core.lifecycle.evidence import Evidence
from bot.core.lifecycle.questions import Changes, Checks, MergeBase, PullHead, PullNow
from bot.core.lifecycle.records import Cause, Halt, RunKind, State, Task
from bot.core.lifecycle.request import Request
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.protocol import JobResult
from bot.core.report import replies
from bot.core.report.compose import compose
from bot.core.report.markdown import review_comment


def finish_review(scene: Scene, task: Task, result: JobResult) -> Task:
    """Whatever the reviewer left in its checkout is never published."""
    assert task.base
    review = check_review(result)
    task = task.but(
        verdict=(verdict := Verdict(commit=task.base, checks=(check_changes(task.spec, Diff()), review)))
    )
    if not task.parent:
        return reviewed(task, verdict, review.log if review.result is Outcome.PASS else "", scene.now)
    return task.blocked(Cause.FAILED, "", scene.now) if verdict.failures else task.to(State.MERGED, scene.now)


def reviewed(root: Task, verdict: Verdict, remarks: str, now: float) -> Task:
    halt = Halt(cause=Cause.REVIEWED, detail=remarks)
    return root.to(State.CLOSED, now, halt=halt, verdict=verdict, head=verdict.commit)


def review(snapshot: Snapshot, request: Request, focus: str, now: float) -> Actions:
    issue = request.issue
    if not issue.is_pull or not issue.open:
        return request.reply(replies.needs_open_pull("review"))
    if snapshot.run_of(issue.number):
        return request.reply(replies.already_reviewing())
    run = new_run(snapshot, request, now).but(kind=RunKind.REVIEW, title=issue.title, reply=request.event)
    spec = TaskSpec(title=issue.title, text=f"{visible_text(issue.body)}\n\n{focus}".strip())
    run = run.with_tasks(run.root.to(State.JUDGING, now, spec=spec))
    if problem := snapshot.config_problem:
        return request.reply(replies.cannot_review(problem))
    if any(over_budget([(Scene(snapshot, run, now), run.root)])):
        return request.reply(replies.cannot_review(replies.day_is_spent()))
    return (Save(run),)


def review_pull(scene: Scene) -> Actions:
    run, root = scene.run, scene.run.root
    pull, head = scene.ask(PullNow(run.issue)), scene.ask(PullHead(run.issue))
    target = scene.tip(pull.target)
    if (
        not pull.open
        or not target
        or isinstance(diff := scene.ask(Changes(base := scene.ask(MergeBase(target, head)), head)), str)
    ):
        gone = Post(run.issue, run.reply, replies.cannot_review(replies.pull_unreadable()))
        return gone, Save(
            run.with_tasks(root.to(State.CLOSED, scene.now)), cancel=tuple(run.jobs), finish=True
        )
    evidence = Evidence(scene, root)
    said, verified = evidence.review(head, base), evidence.verify(head, base)
    if said.pending or verified.pending:
        return scene.wait_for(evidence.wanted)
    ci = check_ci(scene.ask(Checks(head, pull.target)), inf, inf, CiLimits(0, 0, 0))
    verdict = Verdict(commit=head, checks=(said, check_hygiene(diff), ci, verified))
    run = run.with_tasks(reviewed(root, verdict, said.log if said.result is Outcome.PASS else "", scene.now))
    return Post(run.issue, run.reply, review_comment(compose(run))), Save(run, finish=True)
