"""Gathering the evidence on a task's head, and gathering it again when its checks change."""

from dataclasses import replace

from bot.core.diff import Diff
from bot.core.judge.review import needs_review
from bot.core.judge.tasks import check_tasks
from bot.core.judge.verdict import Check, Verdict
from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions, WakeAt
from bot.core.lifecycle.questions import Changes, Checks, PullNow, SettledChecks
from bot.core.lifecycle.records.phases import Blocked, Cause, Failed, Judged, Judging, Merged
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import ROOT, Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.task.ci import digest, judge_ci
from bot.core.lifecycle.task.evidence import Evidence
from bot.core.lifecycle.task.failed_attempts import apply_verdict, may_try_again
from bot.core.lifecycle.task.pull_request import open_pull
from bot.core.protocol import JobKind


def judge(scene: Scene, task: Task) -> Actions:
    phase, target = task.expect(Judging), scene.tip(task.target)
    head = phase.head
    base = target and scene.merge_base(target, head)
    base = task.work.base if base == head else base  # a lane that is in already
    assert base, "`block_if_unmergeable` comes first"
    diff = scene.ask(Changes(base, head))
    if isinstance(diff, str):
        return apply_verdict(scene, task, Verdict(commit=head, checks=scene.diff_checks(task, diff)))
    evidence = Evidence(scene, task)
    verified = evidence.verify(head, base)
    is_whole = scene.run.lanes and not task.is_lane
    more = [*checks_of_lanes(scene.run)] if is_whole else [*filter(None, [evidence.proof(head, base, diff)])]
    if not phase.findings or task.work.base != base:
        phase = replace(phase, findings=scene.diff_checks(task, diff))
    # A change that has already failed isn't worth a reviewer's time.
    worth_it = not verified.pending and not Verdict(commit=head, checks=(*phase.findings, verified)).failures
    if worth_it and _needs_review(scene, task, diff):
        more.append(evidence.review(head, base))
        phase = replace(phase, review_job=evidence.review_key(head))
    if evidence.wanted or phase != task.phase or task.work.base != base:
        files = tuple(sorted({*diff.paths, *(task.work.files if task.lane.delivered else ())}))
        task = replace(task, phase=phase, work=replace(task.work, base=base, files=files))
        return (scene.save_reserving if phase.review_job else scene.save)(task, start=tuple(evidence.wanted))
    alarms = (WakeAt(evidence.wait.until),) if evidence.wait and evidence.wait.until else ()
    if _has_ci(scene, task):
        return (*_judge_with_ci(scene, task, verified, more), *alarms)
    verdict = Verdict(commit=head, checks=(*phase.findings, verified, *more))
    return alarms if verdict.pending else apply_verdict(scene, task, verdict)


def _judge_with_ci(scene: Scene, task: Task, verified: Check, more: list[Check]) -> Actions:
    phase = task.expect(Judging)
    if not task.pull:
        return open_pull(scene, task)
    facts = scene.ask(Checks(phase.head, task.target))
    if digest(facts) != task.work.ci_digest:
        return scene.save(
            replace(task, work=replace(task.work, ci_digest=digest(facts), ci_changed_at=scene.now))
        )
    ci, look_again = judge_ci(scene, task, facts, verified)
    verdict = Verdict(commit=phase.head, checks=(*phase.findings, ci, verified, *more))
    # A second attempt need not wait for the CI of a commit that has already failed.
    if verdict.pending and not (verdict.failures and may_try_again(scene.run, task) and not verified.pending):
        return (WakeAt(look_again),) if ci.pending else ()
    return apply_verdict(scene, task, verdict)


def _needs_review(scene: Scene, task: Task, diff: Diff) -> bool:
    """Lanes were reviewed one by one, so their root is only once an agent has worked on the whole."""
    run, risky = scene.run, scene.config.review
    if task.is_lane or not run.lanes:
        return needs_review(task.spec, diff, risky)
    built = any(job.task == ROOT and job.kind is JobKind.BUILD for job in run.jobs.values())
    return built and any(needs_review(each.spec, diff, risky) for each in run.tasks)


def rejudge_if_changed(scene: Scene, task: Task) -> Actions:
    """A verdict stands for one set of check results, and some blocks end when their cause does."""
    head = task.work.head
    if not head:
        return ()
    if (
        task.is_lane
        and not task.pull
        and (isinstance(task.phase, Failed) or task.is_blocked_by(Cause.CONFLICT))
    ):
        return open_pull(scene, task)  # where a person can finish it
    changed = _cause_is_gone(scene, task, head) or _checks_changed(scene, task, head)
    return scene.save(transitions.judge(task, head, scene.now)) if changed else ()


def _cause_is_gone(scene: Scene, task: Task, head: str) -> bool:
    if task.is_blocked_by(Cause.RETARGETED):
        return not task.pull or scene.ask(PullNow(task.pull)).target == task.target
    target = task.is_blocked_by(Cause.UNRELATED) and scene.tip(task.target)
    return bool(target and scene.merge_base(target, head))


def _checks_changed(scene: Scene, task: Task, head: str) -> bool:
    verdict, phase = task.verdict, task.phase
    if isinstance(phase, Judged) and (not phase.verdict.checks or phase.verdict.commit != head):
        return True  # as format 1 could store it
    if isinstance(phase, Blocked) and phase.cause is not Cause.INCOMPLETE:
        return False
    if task.is_lane and isinstance(phase, Judged):
        return False  # it is being merged in
    rests_on_ci = verdict and verdict.commit == head and any(check.name == "ci" for check in verdict.checks)
    if not rests_on_ci or not _has_ci(scene, task):
        return False
    return digest(scene.ask(SettledChecks(head, task.target))) != task.work.ci_digest


def _has_ci(scene: Scene, task: Task) -> bool:
    return not task.is_lane or scene.config.lane_prs


def checks_of_lanes(run: Run) -> tuple[Check, ...]:
    merged = {lane.spec.id: lane.verdict or Verdict(commit="", checks=()) for lane in run.merged_lanes}
    failed = [lane.spec.id for lane in run.lanes if isinstance(lane.phase, Failed)]
    missing = [lane.spec.id for lane in run.lanes if not isinstance(lane.phase, Merged)]
    return tuple(check_tasks(merged, failed, missing))
