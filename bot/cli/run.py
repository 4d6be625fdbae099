"""crew run"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from bot.cli import inputs
from bot.cli.doctor_checks.machine import MachineSettings
from bot.cli.local.progress import are_final, console, follow
from bot.cli.local.stack import Stack, local_stack
from bot.cli.output import EXIT_CODES, json_option, print_reports
from bot.cli.plan import load_backlog, plan_options, show_plan
from bot.core.backlog.spec import Parallel
from bot.core.errors import CrewError
from bot.core.judge.verdict import Outcome
from bot.core.lifecycle.records.phases import State
from bot.core.planning.plan import make_plan
from bot.core.report.model import Report
from bot.git.repository import Repository
from bot.runner.environment import Environments
from bot.runner.local_job import local_seal_problem

MOST_BUILDS = 60


@click.command("run")
@click.argument("tasks", nargs=-1, required=True, metavar='FILE | "TASK"...')
@click.option("--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--agent", help="The agent's name. Overrides the config.")
@click.option("--agent-command", help="Any shell command as the agent.")
@plan_options
@click.option("--require-proof", is_flag=True, help="Give no PASS unless tests show the task done.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and build nothing.")
@json_option
def command(
    tasks: tuple[str, ...],
    repo: Path,
    agent: str | None,
    agent_command: str | None,
    max_parallel: int | None,
    parallel: Parallel | None,
    dry_run: bool,
    as_json: bool,
    require_proof: bool = False,
) -> None:
    """Do real work on a local checkout. The result arrives as a crew/… branch."""
    if agent and agent_command:
        raise CrewError("Give --agent or --agent-command, not both.")
    title, body = inputs.issue_from_arguments(tasks)
    checkout = inputs.checkout(repo)
    backlog, config = load_backlog(title, body, checkout)
    flags = {
        "agent": agent and agent.lower(),
        "max_parallel": max_parallel,
        "parallel": parallel,
        "require_proof": require_proof,
    }
    overrides = {name: value for name, value in flags.items() if value}
    config = config.but(**{name: value for name, value in overrides.items() if name != "parallel"})
    if dry_run:
        return show_plan(backlog, config, checkout, parallel, as_json)
    plan = make_plan(backlog, config, parallel=parallel)
    if problems := plan.problems + plan.mistakes + (() if backlog.listed else backlog.root.problems):
        raise CrewError(" ".join(tuple(dict.fromkeys(problems))[:5]))
    if checkout.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"):
        console.print("Warning: uncommitted changes are left out. crew works from HEAD.", style="yellow")
    for warning in Environments(os.environ, MachineSettings.load()).warnings():
        console.print(f"Warning: {warning}", style="yellow")
    if config.network and (problem := local_seal_problem(MachineSettings.load())):
        raise CrewError(
            f"`network` asks for sealed jobs, and this machine can't seal one: {problem}. "
            "It needs Linux, bubblewrap, tinyproxy and socat."
        )
    if source := _tracked(checkout, Path(tasks[0]), body):
        overrides["source"] = source
    # Spare slots let finished work be verified while the next builds run.
    slots = min(config.max_parallel, len(backlog.tasks), MOST_BUILDS) + 2
    with local_stack(checkout.path, slots, agent_command, overrides, fork=True) as stack:
        console.print(f"Dashboard, while this runs: {stack.dashboard}", soft_wrap=True)
        stack.label_new_issue(title, body)
        try:
            reports = follow(stack, lambda reports: _is_over(stack, reports))
        finally:
            branches = _deliver(stack, checkout)
    print_reports(reports, as_json)
    for branch in branches:
        console.print(f"The work is on {branch}. To read it: git diff HEAD...{branch}", soft_wrap=True)
    sys.exit(EXIT_CODES[reports[0].outcome or Outcome.NOT_VERIFIED])


def _is_over(stack: Stack, reports: Sequence[Report]) -> bool:
    """Its own runner may be slow to start, which is no reason to give up."""
    return any(x.needs_person and not x.lacks_runner for x in reports) and are_final(stack, reports)


def _deliver(stack: Stack, checkout: Repository) -> list[str]:
    """Copies the run's branches into the checkout, also after an interrupt."""
    delivered = []
    for task in (task for run in stack.runs() for task in run.tasks):
        if task.is_lane and task.state is State.MERGED:
            continue
        offers = {task.branch: (stack.origin, stack.origin.resolve(f"refs/heads/{task.branch}"))}
        if task.work.unpushed and task.verdict:
            offers[f"{task.branch}--refused"] = (stack.mirror, task.verdict.commit)
        for branch, (source, commit) in offers.items():
            if commit:
                flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
                checkout.run("fetch", *flags, str(source.path), f"{commit}:refs/heads/{branch}")
                delivered.append(branch)
    return delivered


def _tracked(checkout: Repository, file: Path, text: str) -> str | None:
    """The list's path in the repository, if it is committed as it stands and so can be ticked."""
    try:
        path = file.resolve(strict=True).relative_to(checkout.path).as_posix()
    except (OSError, ValueError):
        return None
    return path if (checkout.read("HEAD", path) or b"").decode("utf-8-sig", "replace") == text else None
