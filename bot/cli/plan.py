"""crew plan"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from bot.cli import inputs
from bot.cli.output import json_option, plain, print_json
from bot.core.backlog.lists import read_backlog, with_source
from bot.core.backlog.resolve import resolve_backlog
from bot.core.backlog.spec import Backlog, Parallel
from bot.core.config import Config
from bot.core.errors import CrewError
from bot.core.orders.library import Library
from bot.core.planning.plan import Plan, make_plan
from bot.core.report import plan as words
from bot.core.report.text import prose, safe
from bot.git.project import read_library
from bot.git.repository import Repository

F = TypeVar("F", bound=Callable[..., Any])
MISTAKES_SHOWN = 5


def plan_options(function: F) -> F:
    """Passes `max_parallel` and `parallel`, each None unless given."""
    most = click.option(
        "--max", "max_parallel", type=click.IntRange(min=1), metavar="N", help="Run at most N tasks at once."
    )
    mode = click.option(
        "--parallel",
        type=click.Choice(get_args(Parallel), case_sensitive=False),
        help="Whether tasks run side by side. Overrides the list's Parallel field.",
    )
    return most(mode(function))


@click.command("plan")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The checkout whose HEAD gives the config and the files. Default: this one, if any.",
)
@plan_options
@json_option
def command(
    file: Path, repo: Path | None, max_parallel: int | None, parallel: Parallel | None, as_json: bool
) -> None:
    """Show what crew would do with the tasks in FILE. Nothing is built and no model is called."""
    repository = inputs.checkout(repo) if repo else _surrounding_checkout()
    backlog, config = load_backlog(*inputs.issue_from_file(file), repository)
    config = config.but(max_parallel=max_parallel or config.max_parallel)
    show_plan(backlog, config, repository, parallel, as_json)


def load_backlog(title: str, body: str, repository: Repository | None) -> tuple[Backlog, Config]:
    backlog = read_backlog(title, body)
    if backlog.source:
        backlog = with_source(backlog, _listed_in(backlog.source, repository))
    if not repository:
        return resolve_backlog(backlog, None), Config()
    return resolve_backlog(backlog, repository.files("HEAD")), inputs.config_at(repository, "HEAD")


def show_plan(
    backlog: Backlog, config: Config, repository: Repository | None, parallel: Parallel | None, as_json: bool
) -> None:
    plan = make_plan(backlog, config, parallel=parallel)
    # A list with a held task is still worth showing. A lone task that can't be read is not.
    if mistakes := tuple(dict.fromkeys(backlog.root.problems + plan.mistakes)):
        more = f" There are {len(mistakes) - MISTAKES_SHOWN:,} more." if mistakes[MISTAKES_SHOWN:] else ""
        raise CrewError(plain(" ".join(map(prose, mistakes[:MISTAKES_SHOWN]))) + more)
    if as_json:
        return print_json(plan.model_dump(mode="json"))
    library = read_library(repository, "HEAD", repository.files("HEAD")) if repository else Library.of({})
    return _print_plan(plan, config, {spec.id: library.overlays_for(spec) for spec in backlog.tasks})


def _surrounding_checkout() -> Repository | None:
    try:
        return inputs.checkout(Path())
    except CrewError:
        return None


def _listed_in(path: str, repository: Repository | None) -> str:
    if not repository:
        raise CrewError(f"The tasks are in {path}, a file of the repository. Name its checkout with --repo.")
    if (content := repository.read("HEAD", path)) is None:
        raise CrewError(f"The tasks are in {path}, but HEAD has no such file. Commit it or correct the path.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CrewError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _print_plan(plan: Plan, config: Config, overlays: words.Overlays) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.print(words.outlook(plan), style="bold", soft_wrap=True)
    if len(plan.runnable) > 1:
        console.print(plan.reason, soft_wrap=True)
    for caution in words.cautions(plan, config):
        console.print(plain(caution), style="yellow", soft_wrap=True)
    headers = ("Wave", "Time", "Task", "Scope", "Waits for")
    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for task in words.in_starting_order(plan):
        start, agent = task.start_minutes, ", ".join((task.agent, *overlays[task.id]))
        table.add_row(
            str(task.wave or ""),
            "" if start is None else f"{words.span(start)}–{words.span(start + task.minutes)}",
            Text.assemble(
                _line(f"{task.id}: {task.title}"), ("" if task.skipped else _line(f"({agent})"), "dim")
            ),
            plain(words.scope_words(task)),
            plain(words.why_it_waits(task)),
            style="yellow" if task.held else "dim" if task.skipped else None,
        )
    console.print(table)
    console.print(words.estimates(plan), style="dim", soft_wrap=True)


def _line(text: str) -> str:
    return safe(text, "plain", 100).replace("\u2060", "") + " "
