"""Following runs live on standard error."""

import time
from collections.abc import Callable, Sequence

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from bot.cli.local.stack import Stack
from bot.cli.output import plain
from bot.core.lifecycle.records.phases import State
from bot.core.lifecycle.records.run import Run
from bot.core.report.model import Report
from bot.core.report.text import duration, safe

POLL_SECONDS = 0.1
ROWS = 20
REPORT_SECONDS = 5  # for the server to report a job that has ended; one that found nothing may change no word
console = Console(stderr=True, highlight=False)


def follow(stack: Stack, finished: Callable[[Sequence[Report]], bool]) -> list[Report]:
    """Prints each change as a line; a terminal also gets a live table."""
    started, said = time.monotonic(), dict[int, str]()
    seen: object = None
    with Live(console=console, transient=True, redirect_stdout=False) as live:
        while True:
            if (stored := stack.stored()) != seen:
                seen, runs = stored, stack.runs()
            reports = [run.report for run in runs if run.report]
            for report in reports:
                if said.get(report.issue) != report.headline:
                    said[report.issue] = report.headline
                    clock = f"{time.monotonic() - started:5.1f}s"
                    console.print(
                        Text.assemble((clock, "dim"), f"  #{report.issue}  ", plain(report.headline)),
                        soft_wrap=True,
                    )
            if finished(reports):
                return reports
            if console.is_terminal:
                live.update(_table(runs))
            time.sleep(POLL_SECONDS)


def are_final(stack: Stack, reports: Sequence[Report]) -> bool:
    """False too if a newer report has come since these were read."""
    final = [run.report for run in stack.runs() if is_final(run, time.time())]
    return all(report in final for report in reports)


def is_final(run: Run, now: float) -> bool:
    """Whether its report has the hunks that no test needs, which are sought after the verdict."""
    jobs = [job for job in run.jobs.values() if job.key.startswith("hunks:")]
    if any(job.open for job in jobs):
        return False
    ended = max((job.finished_at or 0 for job in jobs), default=0)
    reported = run.report and any(check.name == "hunks" for check in run.report.checks)
    return bool(reported) or now > ended + REPORT_SECONDS


def _table(runs: Sequence[Run]) -> Table:
    table = Table("", "Issue", "Task", "State", "Attempt", "For", box=None, header_style="dim")
    for run in runs:
        for task in sorted(run.workers, key=lambda task: (not task.active, task.ended))[:ROWS]:
            busy = task.state in (State.WORKING, State.JUDGING)
            table.add_row(
                Spinner("dots") if busy else "",
                f"#{run.issue}",
                Text(
                    safe(
                        f"{task.spec.id}: {task.spec.title}" if task.is_lane else task.spec.title, "plain", 60
                    )
                ),
                task.state,
                str(task.attempts or ""),
                duration(time.time() - task.since) if busy else "",
            )
    return table
