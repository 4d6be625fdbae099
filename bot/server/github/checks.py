"""Everything that GitHub knows about a commit's checks, and crew's own among them."""

import re
from contextlib import suppress
from dataclasses import asdict
from itertools import islice

from bot.core.judge.ci_facts import OWN_CHECK, OWN_ID, CiFacts
from bot.core.report.check_run import CheckRun
from bot.server.github.client import Refused
from bot.server.github.project import Project

LOG_BYTES = 200_000
ANNOTATIONS = 10
ANY_APP = -1


def read_checks(project: Project, commit: str, target: str) -> CiFacts:
    # Workflow runs come first: once one is seen finished, all its check runs are there to read.
    workflow_runs = list(project.listed("actions/runs{?head_sha}", "workflow_runs", head_sha=commit))
    check_runs = list(project.listed(f"commits/{commit}/check-runs", "check_runs"))
    statuses = list(project.listed(f"commits/{commit}/status", "statuses"))
    required = read_required(project, target)
    names = None if required is None else [name for name, _ in required]
    apps = [(name, app) for name, app in required or () if app and app != ANY_APP]
    return CiFacts.from_github(check_runs, statuses, workflow_runs, names, apps)


def post_check(project: Project, commit: str, check: CheckRun) -> None:
    state = {"conclusion": check.conclusion} if check.conclusion else {"status": "in_progress"}
    output = {
        "title": check.title,
        "summary": check.summary,
        "annotations": [*map(asdict, check.annotations)],
    }
    named = {"name": OWN_CHECK, "external_id": f"{OWN_ID}{commit}", "head_sha": commit}
    project.write("POST", "check-runs", named | state | {"output": output})


def read_failure(project: Project, check_run: int, workflow_run: int | None) -> str:
    """The end of the job's log, then the annotations. Logs expire, so either may be missing."""
    parts = []
    with suppress(Refused):
        listed = project.pages(f"actions/runs/{workflow_run}/jobs", "jobs") if workflow_run else ()
        if job := next((job for job in listed if job["check_run_url"].endswith(f"/{check_run}")), None):
            log = project.client.tail(f"/repos/{project.name}/actions/jobs/{job['id']}/logs", LOG_BYTES)
            parts.append(_failing_part(log))
    with suppress(Refused):
        for note in islice(project.pages(f"check-runs/{check_run}/annotations"), ANNOTATIONS):
            if note.get("annotation_level") == "failure":
                parts.append(f"{note['path']}:{note['start_line']}: {note.get('message') or ''}"[:500])
    return "\n".join(parts)


def _failing_part(log: str) -> str:
    """Without time stamps, and without the clean-up steps that Actions runs after the last error."""
    log = re.sub(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", "", log)
    before, error, after = log.rpartition("##[error]")
    return before + after.partition("\n")[0] if error else log


def read_required(project: Project, branch: str) -> list[tuple[str, int | None]] | None:
    """Each name and the App that must report it, from rulesets and classic protection; None if unreadable."""
    try:
        rules = list(project.pages("rules/branches/{branch}", branch=branch))
        protection = project.get("branches/{branch}", branch=branch).get("protection") or {}
    except Refused as refusal:
        # A plan without protected branches has no required checks.
        return [] if "upgrade" in str(refusal).casefold() else None
    ruled = (rule["parameters"] for rule in rules if rule["type"] == "required_status_checks")
    checks = (check for parameters in ruled for check in parameters["required_status_checks"])
    classic = protection.get("required_status_checks") or {}
    return [
        *((check["context"], check.get("integration_id")) for check in checks),
        *((check["context"], check.get("app_id")) for check in classic.get("checks", ())),
        *((name, None) for name in classic.get("contexts", ())),
    ]
