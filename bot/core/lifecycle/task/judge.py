"""Gathering the evidence on a task's head, and gathering it again when its checks change."""

from dataclasses import replace

from bot.core.judge.commands import check_commands
from bot.core.judge.requirements import check_checklist
from bot.core.judge.runs import Findings, judge_runs
from bot.core.judge.subject import Subject
from bot.core.judge.substance import check_substance
from bot.core.judge.trials import Trial
from bot.core.judge.verdict import Check, Outcome, Verdict
from bot.core.lifecycle import transitions
from bot.core.lifecycle.actions import Actions, Save, WakeAt
from bot.core.lifecycle.questions import Changes, Checks, PullNow, SettledChecks, SortedChanges
from bot.core.lifecycle.records.phases import Blocked, Cause, Failed, Judged, Judging
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.task import reviewing
from bot.core.lifecycle.task.carried import owes_proof, with_carried
from bot.core.lifecycle.task.ci import (
    digest,
    excuse_by_present_base,
    history_of,
    judge_ci,
    read_ci,
    remembering,
)
from bot.core.lifecycle.task.evidence import Evidence
from bot.core.lifecycle.task.failed_attempts import apply_verdict, may_try_again
from bot.core.lifecycle.task.generated import with_generated
from bot.core.lifecycle.task.hunks import hunks_job
from bot.core.lifecycle.task.pull_request import open_pull
from bot.core.lifecycle.task.starting_ci import due_for, start_ci, with_due


def judge(scene: Scene, task: Task) -> Actions:
    phase, target = task.expect(Judging), scene.tip(task.target)
    head = phase.head
    base = target and scene.merge_base(target, head)
    base = task.work.base if base == head else base  # a lane that is in already
    assert base, "`block_if_unmergeable` comes first"
    diff = scene.ask(Changes(base, head))
    if isinstance(diff, str):
        return apply_verdict(scene, task, Verdict(commit=head, checks=scene.diff_checks(task, diff)))
    change = scene.ask(SortedChanges(base, head))
    evidence = Evidence(scene, task, paths=diff.paths)
    if not evidence.commands_are_known():
        return scene.wait_for(evidence.wanted, reserves=True)
    subject = Subject(scene.spec(task), diff, change, base, head, evidence.recipe.commands)
    if not phase.findings or task.work.base != base:
        phase = replace(phase, findings=_read(scene, task, subject))
    found = judge_runs(subject, phase.findings, evidence.ask, prove=owes_proof(scene, task))
    found = with_generated(scene, task, evidence.ask, subject, found)
    found = reviewing.with_earlier_tests(evidence, subject, found)
    if _is_worth_a_review(evidence, subject, found):
        found = reviewing.with_review(evidence, subject, found)
        phase = replace(phase, review_job=evidence.review_key(head))
    else:
        found = reviewing.with_checklist(subject, found)
    found = _with_proof_required(scene, with_carried(evidence, subject, found))
    found = _with_commands(evidence, subject, found)
    if evidence.wanted or phase != task.phase or task.work.base != base:
        files = tuple(sorted({*diff.paths, *(task.work.files if task.lane.delivered else ())}))
        task = replace(task, phase=phase, work=replace(task.work, base=base, files=files))
        return (scene.save_reserving if phase.review_job else scene.save)(task, start=tuple(evidence.wanted))
    alarms = (WakeAt(evidence.wait.until),) if evidence.wait and evidence.wait.until else ()
    if _has_ci(scene, task):
        return (*_judge_with_ci(evidence, subject, found), *alarms)
    verdict = Verdict(commit=head, checks=found.checks)
    return alarms if verdict.pending else apply_verdict(scene, task, verdict)


def _read(scene: Scene, task: Task, subject: Subject) -> tuple[Check, ...]:
    checks, spec, diff = scene.diff_checks(task, subject.diff), subject.spec, subject.diff
    if not owes_proof(scene, task) or not diff.files:
        return checks
    return (
        *checks,
        *filter(None, (check_substance(spec, diff, subject.change), check_checklist(spec, diff))),
    )


def _is_worth_a_review(evidence: Evidence, subject: Subject, found: Findings) -> bool:
    """Not for a change that goes back to its builder anyway, or whose reviewer has had its say."""
    so_far = Verdict(commit=subject.head, checks=found.checks)
    goes_back = any(x.mendable for x in so_far.doubts) and may_try_again(evidence.scene.run, evidence.task)
    if so_far.pending or so_far.failures or goes_back or _is_disputed(found):
        return False
    return reviewing.opinion_counts(evidence, subject) or reviewing.wants_tests(evidence, subject, found)


def _is_disputed(found: Findings) -> bool:
    return any(check.name == "requirements" and not check.mendable for check in found.more)


def _with_commands(evidence: Evidence, subject: Subject, found: Findings) -> Findings:
    head = evidence.ask(Trial(subject.head)) if any(subject.commands.model_dump().values()) else None
    check = check_commands(evidence.chosen.projects, evidence.scene.layout.notes, head)
    return replace(found, read=(*found.read, check)) if check else found


def _with_proof_required(scene: Scene, found: Findings) -> Findings:
    if not (scene.config.require_proof and found.proof and found.proof.check.advice):
        return found
    return replace(found, proof=replace(found.proof, check=found.proof.check.but(advice=False)))


def _judge_with_ci(evidence: Evidence, subject: Subject, found: Findings) -> Actions:
    scene, task = evidence.scene, evidence.task
    if not task.pull:
        return open_pull(scene, task)
    facts = read_ci(scene, Checks(subject.head, task.target))
    if (history := history_of(task)) != task.work.ci and not scene.ask(PullNow(task.pull)).draft:
        history = replace(history, ready_at=task.since)
    if digest(facts) != task.work.ci_digest or history != task.work.ci:
        work = replace(task.work, ci=history, ci_digest=digest(facts), ci_changed_at=scene.now)
        return scene.save(replace(task, work=work))
    due, is_clean = due_for(scene, task, subject, facts), _is_clean(scene, task, found)
    if is_clean and not due.filtered_out() and (starting := start_ci(scene, task, due)):
        return starting
    ci, look_again = judge_ci(scene, task, facts, found.verify)
    ci = excuse_by_present_base(scene, task, facts, ci, found.verify, evidence.ask)
    if evidence.wanted:
        return scene.save(task, start=tuple(evidence.wanted))
    ci = with_due(scene, task, due, ci, is_clean)
    red_base = scene.tip(task.target) if facts.failing and ci.result is not Outcome.FAIL else None
    task = remembering(task, replace(task.work.ci, red_base=red_base))
    if ci.result is Outcome.FAIL and _is_disputed(found) and found.verify.result is not Outcome.FAIL:
        ci = ci.but(result=Outcome.NOT_VERIFIED, summary=f"{ci.summary}, as do the reviewer's tests")
    verdict = Verdict(commit=subject.head, checks=replace(found, read=(*found.read, ci)).checks)
    # A second attempt need not wait for the CI of a commit that has already failed.
    goes_back = verdict.failures or any(check.mendable for check in verdict.doubts)
    is_running = any(check.pending for check in found.checks)
    if verdict.pending and not (goes_back and may_try_again(scene.run, task) and not is_running):
        return (WakeAt(look_again),) if ci.pending else ()
    job = hunks_job(evidence, subject, found.proof) if verdict.proven and found.proof else None
    actions = apply_verdict(scene, task, verdict)
    return tuple(replace(x, start=(job,)) if job and isinstance(x, Save) else x for x in actions)


def _is_clean(scene: Scene, task: Task, found: Findings) -> bool:
    """Whether it is the whole of a run, and would pass with green CI."""
    rest = Verdict(commit="", checks=found.checks)
    is_whole = not task.is_lane and not scene.run.lacks_lanes
    return is_whole and not rest.failures and not rest.pending and all(doubt.absent for doubt in rest.doubts)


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
    if not _cause_is_gone(scene, task, head) and not _checks_changed(scene, task, head):
        return ()
    history = history_of(task)
    task = remembering(task, replace(history, rejudged=history.rejudged + 1))
    return scene.save(transitions.judge(task, head, scene.now))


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
    return digest(read_ci(scene, SettledChecks(head, task.target))) != task.work.ci_digest


def _has_ci(scene: Scene, task: Task) -> bool:
    return not task.is_lane or scene.config.lane_prs
