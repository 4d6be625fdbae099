"""`/crew review` on any PR: a verdict that changes nothing."""

from dataclasses import replace
from math import inf

from bot.core.backlog.markdown import visible_text
from bot.core.backlog.spec import TaskSpec
from bot.core.errors import CrewError
from bot.core.judge.ci import CiLimits, check_ci
from bot.core.judge.hygiene import check_hygiene
from bot.core.judge.verdict import Outcome, Verdict
from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions, Post, PostFindings, Save
from bot.core.lifecycle.approval.approve import new_run
from bot.core.lifecycle.approval.request import Request
from bot.core.lifecycle.questions import Changes, Checks, PullHead, PullNow
from bot.core.lifecycle.records.phases import Judging
from bot.core.lifecycle.records.run import RunKind
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.lifecycle.task.evidence import Evidence
from bot.core.lifecycle.task.review_only import reviewed
from bot.core.report import replies
from bot.core.report.compose import compose
from bot.core.report.markdown import review_comment
from bot.core.report.refused_hosts import refused_in
from bot.core.report.threads import findings_on_lines


def review(snapshot: Snapshot, request: Request, focus: str, now: float) -> Actions:
    issue = request.issue
    if not issue.is_pull or not issue.open:
        return request.reply(replies.needs_open_pull("review"))
    if other := snapshot.run_of(issue.number):
        return request.reply(replies.fixing_this_pull() if other.for_pull else replies.already_reviewing())
    try:
        text = visible_text(issue.body)
    except CrewError as error:
        return request.reply(replies.cannot_review(str(error)))
    run = new_run(snapshot, request, now).but(kind=RunKind.REVIEW, title=issue.title, reply=request.event)
    spec = TaskSpec(title=issue.title, text=f"{text}\n\n{focus}".strip())
    head = snapshot.ask(PullNow(issue.number)).head
    return (Save(run.with_tasks(transitions.judge(replace(run.root, spec=spec), head, now))),)


def review_pull(scene: Scene) -> Actions:
    run, root = scene.run, scene.run.root
    if problem := scene.snapshot.config_problem:
        return _give_up(scene, replies.cannot_review(problem))
    pull, head = scene.ask(PullNow(run.issue)), scene.ask(PullHead(run.issue))
    if isinstance(root.phase, Judging) and root.phase.head and scene.merge_base(head, root.phase.head):
        head = root.phase.head  # the one that was asked about, or every push would pay for another review
    target = scene.tip(pull.target)
    base = scene.merge_base(target, head) if pull.open and target else None
    if not base or isinstance(diff := scene.ask(Changes(base, head)), str):
        return _give_up(scene, replies.cannot_review(replies.pull_unreadable()))
    evidence = Evidence(scene, root, paths=diff.paths)
    said, verified = evidence.review(head, base), evidence.verify(head, base)
    if evidence.wait:
        return _give_up(scene, replies.cannot_review_yet(evidence.wait.reason))
    if said.pending or verified.pending:
        return scene.wait_for(evidence.wanted, reserves=True)
    facts = scene.ask(Checks(head, pull.target)).ignoring(scene.config.checks.ignore)
    ci = check_ci(facts, inf, inf, CiLimits(0, 0, 0))
    verdict = Verdict(commit=head, checks=(said, check_hygiene(diff), ci, verified))
    run = run.with_tasks(reviewed(root, verdict, said.log if said.result is Outcome.PASS else "", scene.now))
    result = run.jobs[evidence.review_key(head)].result
    placed = findings_on_lines(result.answer.findings if result else (), diff)
    on_lines = PostFindings(run.issue, head, run.reply, replies.findings_on_lines(len(placed)), placed)
    report = compose(run, dashboard=scene.snapshot.dashboard)
    report = report.but(refused_hosts=refused_in(run, scene.config.network))
    return (
        *[on_lines] * bool(placed),
        Post(run.issue, run.reply, review_comment(report)),
        Save(run, finish=True),
    )


def _give_up(scene: Scene, why: str) -> Actions:
    run = scene.run.with_tasks(transitions.close(scene.run.root, scene.now))
    return Post(run.issue, run.reply, why), Save(run, finish=True)
