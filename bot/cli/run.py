"""crew run"""

import sys
from pathlib import Path

import click

from bot.cli import inputs
from bot.cli.local.progress import console, follow
from bot.cli.local.stack import Stack, local_stack
from bot.cli.output import EXIT_CODES, json_option, print_reports
from bot.core.backlog.resolve import resolve_scope
from bot.core.backlog.task import read_task
from bot.core.errors import CrewError
from bot.core.judge.verdict import Outcome
from bot.git.repository import Repository


@click.command("run")
@click.argument("tasks", nargs=-1, required=True, metavar='FILE | "TASK"')
@click.option("--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--agent", help="The agent's name. Overrides the config.")
@click.option("--agent-command", help="Any shell command as the agent.")
@json_option
def command(
    tasks: tuple[str, ...], repo: Path, agent: str | None, agent_command: str | None, as_json: bool
) -> None:
    """Do real work on a local checkout. The result arrives as a crew/… branch."""
    if agent and agent_command:
        raise CrewError("Give --agent or --agent-command, not both.")
    title, body = inputs.issue_from_arguments(tasks)
    checkout = inputs.checkout(repo)
    inputs.config_at(checkout, "HEAD")
    if problems := resolve_scope(read_task(title, body), checkout.files("HEAD")).problems:
        raise CrewError(" ".join(problems))
    if checkout.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"):
        console.print("Warning: uncommitted changes are left out. crew works from HEAD.", style="yellow")
    with local_stack(checkout.path, 1, agent_command, {"agent": agent.lower()} if agent else {}) as stack:
        stack.label_new_issue(title, body)
        try:
            reports = follow(stack, lambda reports: any(report.needs_person for report in reports))
        finally:
            branches = _deliver(stack, checkout)
    print_reports(reports, as_json)
    for branch in branches:
        console.print(f"The work is on {branch}. To read it: git diff HEAD...{branch}", soft_wrap=True)
    sys.exit(EXIT_CODES[reports[0].outcome or Outcome.NOT_VERIFIED])


def _deliver(stack: Stack, checkout: Repository) -> list[str]:
    """Copies the run's branches into the checkout, also after an interrupt."""
    delivered = []
    for task in (task for run in stack.runs() for task in run.tasks):
        offers = {task.branch: (stack.origin, stack.origin.resolve(f"refs/heads/{task.branch}"))}
        if task.unpushed and task.verdict:
            offers[f"{task.branch}--refused"] = (stack.mirror, task.verdict.commit)
        for branch, (source, commit) in offers.items():
            if commit:
                flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
                checkout.run("fetch", *flags, str(source.path), f"{commit}:refs/heads/{branch}")
                delivered.append(branch)
    return delivered
