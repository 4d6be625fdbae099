"""Everything that GitHub knows about a commit's checks."""

from bot.core.judge.ci import CiFacts
from bot.server.github.client import Refused
from bot.server.github.project import Project


def read_checks(project: Project, commit: str, target: str) -> CiFacts:
    # Workflow runs come first: once one is seen finished, all its check runs are there to read.
    workflow_runs = list(project.pages("actions/runs{?head_sha}", "workflow_runs", head_sha=commit))
    check_runs = list(project.pages(f"commits/{commit}/check-runs", "check_runs"))
    statuses = list(project.pages(f"commits/{commit}/status", "statuses"))
    return CiFacts.from_github(check_runs, statuses, workflow_runs, _required(project, target))


def _required(project: Project, branch: str) -> list[str] | None:
    """From rulesets and classic protection alike; None if they can't be read."""
    try:
        rules = list(project.pages("rules/branches/{branch}", branch=branch))
        protection = project.get("branches/{branch}", branch=branch).get("protection") or {}
    except Refused as refusal:
        # A plan without protected branches has no required checks.
        return [] if "upgrade" in str(refusal).casefold() else None
    ruled = (rule["parameters"] for rule in rules if rule["type"] == "required_status_checks")
    names = {check["context"] for parameters in ruled for check in parameters["required_status_checks"]}
    return sorted(names | set((protection.get("required_status_checks") or {}).get("contexts", ())))
