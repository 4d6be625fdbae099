"""Gathering the evidence on a task's head, and gathering it again when the head or its checks change."""

from bot.core.judge.review import needs_review
from bot.core.judge.tasks import check_tasks
from bot.core.judge.verdict import Check, Verdict
from bot.core.lifecycle.actions import Actions, OpenPull, WakeAt
from bot.core.lifecycle.ci import digest, judge_ci
from bot.core.lifecycle.conclude import conclude, may_try_again
from bot.core.lifecycle.evidence import Evidence
from bot.core.lifecycle.questions import Changes, Checks, MergeBase, PullFrom, SettledChecks
from bot.core.lifecycle.records import Cause, Run, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.report import replies
from bot.core.report.compose import compose, compose_lane
from bot.core.report.markdown import pull_body
from bot.core.report.naming import subject

_KEPT_AS_DRAFT = (Cause.FAILED, Cause.CONFLICT)


def judge(scene: Scene, task: Task) -> Actions:
    head, target = scene.tip(task.branch), scene.tip(task.target)
    if not head or not target:
        missing = replies.no_such_branch(task.target if head else task.branch)
        return scene.save_and_cancel(task.blocked(Cause.REFUSED, missing, scene.now))
    if head != task.head:
        return _judge_again(scene, task, head)
    base = scene.ask(MergeBase(target, head))
    if base == head and task.pull:
        return (WakeAt(scene.now + 1),)  # merged a moment ago: the PR is about to say so
    diff = scene.ask(Changes(base, head))
    if isinstance(diff, str):
        return conclude(scene, task, Verdict(commit=head, checks=scene.diff_checks(task, diff)))
    evidence = Evidence(scene, task)
    verified = evidence.verify(head, base)
    is_whole = scene.run.lanes and not task.parent
    more = [*checks_of_lanes(scene.run)] if is_whole else [*filter(None, [evidence.proof(head, base, diff)])]
    findings = task.findings if task.findings and task.base == base else scene.diff_checks(task, diff)
    # Lanes were reviewed one by one, and a change that has already failed isn't worth a reviewer's time.
    worth_it = not verified.pending and not Verdict(commit=head, checks=(*findings, verified)).failures
    if worth_it and (task.attempts or not is_whole) and needs_review(task.spec, diff, scene.config.review):
        more.append(evidence.review(head, base))
        task = task.but(review_job=evidence.review_key(head))
    if evidence.wanted or not task.findings or task.base != base:
        task = task.but(
            base=base,
            files=tuple(sorted({*diff.paths, *(task.files if task.delivered else ())})),
            findings=findings,
        )
        return scene.save(task, start=tuple(evidence.wanted))
    if not _has_ci(scene, task):
        verdict = Verdict(commit=head, checks=(*task.findings, verified, *more))
        return () if verdict.pending else conclude(scene, task, verdict)
    if not task.pull:
        return open_pull(scene, task)
    facts = scene.ask(Checks(head, task.target))
    if digest(facts) != task.ci_digest:
        return scene.save(task.but(ci_digest=digest(facts), ci_changed_at=scene.now))
    ci, look_again = judge_ci(scene, task, facts, verified)
    verdict = Verdict(commit=head, checks=(*task.findings, *filter(None, (ci, verified, *more))))
    # A second attempt need not wait for the CI of a commit that has already failed.
    if verdict.pending and not (verdict.failures and may_try_again(scene.run, task) and not verified.pending):
        return (WakeAt(look_again),) if ci.pending else ()
    return conclude(scene, task, verdict)


def renew(scene: Scene, task: Task) -> Actions:
    """A verdict stands for one commit and one set of check results."""
    if task.parent and task.halt and task.head and not task.pull and task.halt.cause in _KEPT_AS_DRAFT:
        return open_pull(scene, task)
    if not task.pull or (task.halt and task.halt.cause not in (*_KEPT_AS_DRAFT, Cause.INCOMPLETE)):
        return ()
    if task.parent and not task.halt:
        return ()  # it is being integrated
    if not (head := scene.tip(task.branch)):
        return ()
    if head != task.head:
        return _judge_again(scene, task, head)
    if (
        _has_ci(scene, task)
        and not task.unpushed
        and digest(scene.ask(SettledChecks(head, task.target))) != task.ci_digest
    ):
        return scene.save(task.judging(head, scene.now))
    return ()


def _has_ci(scene: Scene, task: Task) -> bool:
    return not task.parent or scene.config.lane_prs


def checks_of_lanes(run: Run) -> tuple[Check, ...]:
    merged = {lane.key: lane.verdict for lane in run.lanes if lane.state is State.MERGED and lane.verdict}
    failed = [lane.key for lane in run.lanes if lane.halt and lane.halt.cause is Cause.FAILED]
    return tuple(check_tasks(merged, failed, [lane.key for lane in run.lanes if lane.key not in merged]))


def _judge_again(scene: Scene, task: Task, head: str) -> Actions:
    """The commit is a person's, so what the agent said and did no longer describes it."""
    return scene.save_and_cancel(task.judging(head, scene.now).but(mishap=None, claimed=(), leaks=()))


def open_pull(scene: Scene, task: Task) -> Actions:
    if (pull := scene.ask(PullFrom(task.branch))) and not (task.parent and pull.merged):
        return scene.save(task.but(pull=pull.number, since=scene.now))
    body = pull_body(compose_lane(scene.run, task) if task.parent else compose(scene.run))
    opening = OpenPull(task.branch, task.target, subject(task.spec.title), body)
    if reason := scene.snapshot.refused.get(opening):
        return scene.save_and_cancel(task.blocked(Cause.REFUSED, reason, scene.now))
    return (opening,)
