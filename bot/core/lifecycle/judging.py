"""Gathering the evidence on a task's head, and gathering it again when the head or its checks change."""

from hashlib import sha256

from bot.core.diff import Diff
from bot.core.judge.changes import check_changes
from bot.core.judge.ci import CiFacts, CiLimits, check_ci
from bot.core.judge.scope import check_scope
from bot.core.judge.verdict import Check, Outcome, Verdict
from bot.core.lifecycle.actions import Actions, OpenPull, WakeAt
from bot.core.lifecycle.conclude import conclude, may_try_again
from bot.core.lifecycle.questions import Changes, Checks, MergeBase, PullFrom
from bot.core.lifecycle.records import Cause, State, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.verifying import verify
from bot.core.report import replies
from bot.core.report.compose import compose
from bot.core.report.markdown import pull_body
from bot.core.report.naming import subject

# A dropped webhook then costs seconds, not a whole sweep.
CI_POLL_SECONDS = 15


def judge(scene: Scene, task: Task) -> Actions:
    head, target = scene.tip(task.branch), scene.tip(task.target)
    if not head or not target:
        missing = replies.no_such_branch(task.target if head else task.branch)
        return scene.save_and_cancel(task.blocked(Cause.REFUSED, missing, scene.now))
    if head != task.head:
        return _judge_again(scene, task, head)
    base = scene.ask(MergeBase(target, head))
    diff = scene.ask(Changes(base, head))
    if not isinstance(diff, Diff):
        too_large = Check(name="changes", result=Outcome.FAIL, summary=diff)
        return conclude(scene, task, Verdict(commit=head, checks=(too_large,)))
    verified, jobs = verify(scene, task, head)
    if jobs or (task.base, task.files) != (base, diff.paths):
        return scene.save(task.but(base=base, files=diff.paths), start=jobs)
    if not task.pull:
        return _open_pull(scene, task)
    facts = scene.ask(Checks(head, task.target))
    if _digest(facts) != task.ci_digest:
        return scene.save(task.but(ci_digest=_digest(facts), ci_changed_at=scene.now))
    ci, look_again = _ci(scene, task, facts)
    checks = (
        check_changes(task.spec, diff),
        check_scope(scene.bounds(task), diff),
        ci,
        verified,
        task.mishap,
    )
    verdict = Verdict(commit=head, checks=tuple(filter(None, checks)))
    # A second attempt need not wait for the CI of a commit that has already failed.
    if verdict.pending and not (verdict.failures and may_try_again(task) and not verified.pending):
        return (WakeAt(look_again),) if ci.pending else ()
    return conclude(scene, task, verdict)


def renew(scene: Scene, task: Task) -> Actions:
    """A verdict stands for one commit and one set of check results."""
    if not task.pull or (task.halt and task.halt.cause is not Cause.FAILED):
        return ()
    if not (head := scene.tip(task.branch)):
        return ()
    if head != task.head:
        return _judge_again(scene, task, head)
    if not task.unpushed and _digest(scene.ask(Checks(head, task.target))) != task.ci_digest:
        return scene.save(task.to(State.JUDGING, scene.now))
    return ()


def _judge_again(scene: Scene, task: Task, head: str) -> Actions:
    return scene.save_and_cancel(task.to(State.JUDGING, scene.now, head=head, mishap=None, unpushed=None))


def _open_pull(scene: Scene, task: Task) -> Actions:
    if pull := scene.ask(PullFrom(task.branch)):
        return scene.save(task.but(pull=pull.number, since=scene.now))
    body = pull_body(compose(scene.run))
    opening = OpenPull(task.branch, task.target, subject(task.spec.title), body)
    if reason := scene.snapshot.refused.get(opening):
        return scene.save_and_cancel(task.blocked(Cause.REFUSED, reason, scene.now))
    return (opening,)


def _ci(scene: Scene, task: Task, facts: CiFacts) -> tuple[Check, float]:
    """The check, and when time alone could change it."""
    patience = scene.snapshot.patience
    limits = CiLimits(
        patience.checks_appear_seconds, patience.checks_quiet_seconds, patience.checks_timeout_seconds
    )
    since = max(task.since, scene.snapshot.sighted_since)
    deadlines = (since + limits.appear_seconds, task.ci_changed_at + limits.quiet_seconds)
    look_again = min(time for time in (*deadlines, scene.now + CI_POLL_SECONDS) if time > scene.now)
    return check_ci(facts, scene.now - since, scene.now - task.ci_changed_at, limits), look_again


def _digest(facts: CiFacts) -> str:
    return sha256(repr(facts).encode()).hexdigest()[:16]
