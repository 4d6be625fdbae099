"""crew demo"""

import shlex
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bot.cli.inputs import issue_from_file
from bot.cli.local.progress import are_final, console, follow
from bot.cli.local.stack import Stack, local_stack
from bot.cli.output import json_option, print_reports
from bot.core.judge.verdict import Outcome
from bot.core.lifecycle.records.phases import State
from bot.core.report.model import Report
from bot.git.repository import Author, Repository

SAMPLE = Path(__file__).with_name("sample")
OPENING = """\
A real crew server and runner, on a sample repository in localhub, a local stand-in for GitHub.
The builder and the reviewer are scripted: no model is called, and nothing leaves this machine.

  #1  The builder does the work, and tests prove it.
  #2  The builder's fix suits only the issue's example. Its tests pass, but the reviewer's does not.
  #3  Waits for a file that #1 holds. Its builder also changes a line that no test needs.
  #4  Four tasks. Three run side by side, all add to one changelog, and they end as one PR.
"""


@click.command("demo")
@click.option("--serve", is_flag=True, help="Keep the dashboard open until Ctrl-C.")
@json_option
def command(serve: bool, as_json: bool) -> None:
    """Watch the whole system work on a sample repository, with a scripted agent."""
    console.print(OPENING, soft_wrap=True)
    agent = shlex.join([sys.executable, "-I", str(SAMPLE / "agent.py")])
    with TemporaryDirectory() as folder, local_stack(_sample(Path(folder)), 5, agent, {}, fork=True) as stack:
        if serve:
            console.print(f"Dashboard: {stack.dashboard}\n", soft_wrap=True)
        for issue in sorted((SAMPLE / "issues").glob("*.md")):
            title, body = issue_from_file(issue)
            stack.label_new_issue(title, body.partition("\n")[2])
        story = Story(stack)
        reports = follow(stack, story.direct)
        print_reports(reports, as_json)
        if not story.ran_as_told(reports):
            console.print("The story did not run as told.", style="red")
            sys.exit(1)
        console.print("\nThe story ran as told. Try your own checkout next: crew run --help")
        if serve:
            _stay_open(stack)


def _stay_open(stack: Stack) -> None:
    with suppress(KeyboardInterrupt):
        console.print(f"The dashboard stays open at {stack.dashboard} until Ctrl-C.", soft_wrap=True)
        while stack.runs():  # which raises if a process has stopped
            time.sleep(1)


class Story:
    """Plays the maintainer, and watches that each part of the opening comes true."""

    OUTCOMES = (Outcome.PASS, Outcome.NOT_VERIFIED, Outcome.PASS, Outcome.PASS)

    def __init__(self, stack: Stack) -> None:
        self._stack, self._merged, self._waited = stack, False, False

    def direct(self, reports: Sequence[Report]) -> bool:
        """True once there is nothing left to wait for."""
        if len(reports) < len(self.OUTCOMES):
            return False
        first, _, third = reports[:3]
        self._waited |= third.state == State.WAITING and f"#{first.issue}," in third.headline
        if first.outcome and first.outcome is not Outcome.PASS:
            return True
        if first.outcome and not self._merged:
            console.print(f"        The maintainer merges #{first.pull}.", style="bold")
            self._stack.maintainer("PUT", f"pulls/{first.pull}/merge", merge_method="squash")
            self._merged = True
        return (
            first.state == State.MERGED
            and all(report.outcome for report in reports)
            and are_final(self._stack, reports)
        )

    def ran_as_told(self, reports: Sequence[Report]) -> bool:
        return (
            self._waited
            and reports[-1].parallel
            and tuple(report.outcome for report in reports) == self.OUTCOMES
            and all(report.proven for report in reports if report.outcome is Outcome.PASS)
            and any(check.name == "requirements" for check in reports[1].checks)
        )


def _sample(folder: Path) -> Path:
    shutil.copytree(
        SAMPLE / "project", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__")
    )
    git = Repository(folder)
    git.run("init", "--quiet", "--initial-branch=main")
    git.run("add", "--all")
    start = git.commit(
        git.run("write-tree"), (), "Start the shop", Author("maintainer", "maintainer@localhost"), 0
    )
    git.run("update-ref", "HEAD", start)
    return folder
