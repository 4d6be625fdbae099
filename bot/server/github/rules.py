"""What a branch's rulesets and its repository's settings demand of a merge."""

from bot.core.lifecycle.facts import BranchRules
from bot.server.github.client import Refused
from bot.server.github.project import Project

_SETTINGS = {"squash": "allow_squash_merge", "merge": "allow_merge_commit", "rebase": "allow_rebase_merge"}


def read_rules(project: Project, branch: str) -> BranchRules:
    try:
        rules = list(project.pages("rules/branches/{branch}", branch=branch))
    except Refused:
        rules = []  # GitHub still enforces whatever there is
    methods = [method for method, setting in _SETTINGS.items() if setting not in project.switched_off]
    for rule in rules:
        allowed = (rule.get("parameters") or {}).get("allowed_merge_methods") or methods
        methods = [method for method in methods if method in allowed]
    kinds = {rule["type"] for rule in rules}
    return BranchRules("required_signatures" in kinds, "merge_queue" in kinds, tuple(methods))


def enqueue(project: Project, pull: int, head: str) -> None:
    try:
        reply = project.write("PUT", f"pulls/{pull}/merge-async", {"sha": head})
    except Refused as refusal:
        if refusal.status == 409:  # asked for already
            return
        raise
    if reply["status"] == "pending":
        reply = project.get(f"pulls/{pull}/merge-async/{{uuid}}", uuid=reply["details"]["uuid"])
    if reply["status"] == "failed":
        raise Refused(405, reply["details"]["message"])
