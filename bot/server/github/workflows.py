"""Starting a workflow run."""

from collections.abc import Mapping

from bot.server.github.client import Refused
from bot.server.github.project import Project


def start_run(project: Project, workflow: str, branch: str, inputs: Mapping[str, str]) -> int | None:
    """The run's id, where GitHub tells it."""
    path, body = f"actions/workflows/{workflow}/dispatches", {"ref": branch, "inputs": inputs}
    try:
        reply = project.write("POST", path, body | {"return_run_details": True})
    except Refused as refusal:
        if "return_run_details" not in str(refusal):  # Enterprise Server 3.19 refuses the key
            raise
        reply = project.write("POST", path, body)
    return reply["workflow_run_id"] if reply else None
