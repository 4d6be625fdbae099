"""The `ci` check of a PR's head, with its deadlines, its logs and its base."""

import json
from hashlib import sha256

from bot.core.judge.blame import excuse_ci
from bot.core.judge.ci import CiFacts, CiLimits, check_ci
from bot.core.judge.verdict import Check
from bot.core.lifecycle.questions import Checks, FailureLog
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene

POLL_SECONDS = 15  # a dropped webhook then costs seconds, not a whole sweep
LOGS_READ = 3


def digest(facts: CiFacts) -> str:
    """Changes when a check does. It names its fields, since a new one must not renew every verdict."""
    results = [
        sorted(
            json.dumps((r.name, r.state, r.workflow, r.event, r.check_run_id, r.workflow_run_id))
            for r in group
        )
        for group in (facts.results, facts.superseded)
    ]
    return sha256(json.dumps([results, facts.required, facts.from_other_apps]).encode()).hexdigest()[:16]


def judge_ci(scene: Scene, task: Task, facts: CiFacts, verify: Check) -> tuple[Check, float]:
    """The check, and when to look again if it is pending."""
    patience, now = scene.snapshot.patience, scene.now
    limits = CiLimits(
        patience.checks_appear_seconds, patience.checks_quiet_seconds, patience.checks_timeout_seconds
    )
    since = max(task.since, task.work.pull_opened_at, scene.snapshot.sighted_since)
    logs = {
        failure.check_run_id: scene.ask(FailureLog(failure.check_run_id, failure.workflow_run_id))
        for failure in facts.failing[:LOGS_READ]
        if failure.check_run_id
    }
    check = check_ci(facts, now - since, now - task.work.ci_changed_at, limits, logs)
    if facts.failing and task.work.base:
        check = excuse_ci(check, facts, scene.ask(Checks(task.work.base, task.target)), verify)
    deadlines = (
        since + limits.appear_seconds,
        task.work.ci_changed_at + limits.quiet_seconds,
        now + POLL_SECONDS,
    )
    return check, min(time for time in deadlines if time > now)
