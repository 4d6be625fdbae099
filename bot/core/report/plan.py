"""The answer to `/crew plan`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import inf

from bot.core.backlog.spec import ScopeSource
from bot.core.config import Config
from bot.core.planning.explain import Wait
from bot.core.planning.order import DEFAULT_MINUTES
from bot.core.planning.plan import Plan, PlannedTask
from bot.core.report.text import code, codes, counted, duration, prose, safe, table_row

MAX_COMMENT = 65_000
MAX_WARNINGS = 8_000  # characters, and as many again for the note
MAX_NODES = 40  # a larger graph is unreadable
MAX_EDGES = 200
_COLUMNS = ("Task", "Scope", "Wave", "Start", "Takes", "Agent", "Waits for")

Overlays = Mapping[str, tuple[str, ...]]


def plan_comment(
    plan: Plan, config: Config, overlays: Overlays, warnings: Sequence[str] = (), note: str = ""
) -> str:
    """`warnings` and `note` are Markdown that is already safe."""
    alerts = _fitting([f"- {line}" for line in (*cautions(plan, config), *warnings)], MAX_WARNINGS)
    if (dropped := len(cautions(plan, config)) + len(warnings) - len(alerts)) > 0:
        alerts.append(f"- Left out for length: {counted(dropped, 'more warning')}.")
    top = [
        f"**{outlook(plan)}** {_next_step(plan)}",
        prose(plan.reason) if len(plan.runnable) > 1 else "",
        note if len(note) <= MAX_WARNINGS else _shortened(note),
        "\n".join(("**Before you start**\n", *alerts)) if alerts else "",
    ]
    bottom = [_graph(plan), estimates(plan)]
    room = MAX_COMMENT - sum(len(part) + 2 for part in (*top, *bottom))
    return "\n\n".join(filter(None, (*top, _table(plan, overlays, room), *bottom)))


def outlook(plan: Plan) -> str:
    count, held = len(plan.runnable), sum(task.held for task in plan.tasks)
    if not count:
        return "No task can start yet." if held else "There is nothing left to do."
    manner = "" if count == 1 else " in parallel" if plan.parallel else " one after another"
    against = f" ({span(plan.serial_minutes)} with one worker)" if plan.minutes < plan.serial_minutes else ""
    rest = f" {counted(held, 'other task')} can't start yet." if held else ""
    return f"crew would run {counted(count, 'task')}{manner}, in about {span(plan.minutes)}{against}.{rest}"


def cautions(plan: Plan, config: Config) -> list[str]:
    """As Markdown: what holds tasks back, what was taken as prose, and the limits that the run would hit."""
    lines = [prose(problem) for problem in plan.problems[:5]]
    lines += [prose(note, 400) for note in plan.notes]
    if plan.blockers:
        lines.append(f"The whole list waits for {codes(plan.blockers)}.")
    if plan.cost_usd > config.budget.day:
        lines.append(
            f"The estimated ${plan.cost_usd:,.2f} is over the day's budget of ${config.budget.day:,.2f}, "
            "so the run would pause until the next day. Raise `budget.day` to avoid that."
        )
    if plan.runnable and plan.task_cost_usd > config.budget.task:
        lines.append(
            f"A task's estimated ${plan.task_cost_usd:,.2f} is over its budget of "
            f"${config.budget.task:,.2f}, so tasks may stop unfinished. Raise `budget.task` to avoid that."
        )
    return lines


def estimates(plan: Plan) -> str:
    if not plan.runnable:
        return ""
    past = f"the median of this repository's last {counted(plan.history.jobs, 'build')}"
    sources = {
        "estimate": "the Estimate fields",
        "history": past,
        "default": f"a default of {span(DEFAULT_MINUTES)} a task",
    }
    used = {task.minutes_source for task in plan.runnable}
    time_source = ", else ".join(words for source, words in sources.items() if source in used)
    cost_source = past if plan.cost_source == "history" else "a default"
    return (
        f"These are estimates, for one attempt at each task and without checks. Time is from {time_source}. "
        f"Cost is about ${plan.cost_usd:,.2f} with any number of workers, "
        f"at ${plan.task_cost_usd:,.2f} a task ({cost_source})."
    )


def why_it_waits(task: PlannedTask) -> str:
    """As Markdown."""
    if task.skipped:
        return f"Left alone: {prose(task.skip_reason, 60)}"
    if task.held:
        causes = [prose(problem) for problem in task.problems[:3]]
        return " ".join(("**Held.**", *(causes or (f"It needs {_wait(wait)}." for wait in task.waits))))
    return "; ".join(map(_wait, task.waits))


def scope_words(task: PlannedTask) -> str:
    """As Markdown."""
    if task.review_only:
        return "review only"
    if not task.scope:
        return "" if task.skipped or task.held else "unknown; planned by its dependencies alone"
    return codes(task.scope, 3) + (" (inferred)" if task.scope_source is ScopeSource.INFERRED else "")


def in_starting_order(plan: Plan) -> list[PlannedTask]:
    """The held come first, as they need a person, and the skipped last."""
    return sorted(plan.tasks, key=lambda task: (not task.held, task.wave or inf, task.start_minutes or 0))


def span(minutes: float) -> str:
    return duration(minutes * 60).removesuffix(" 0m") if minutes else "0m"


def _next_step(plan: Plan) -> str:
    if any(task.held for task in plan.tasks):
        return "Settle what holds them below, then comment `/crew plan` again."
    return "Add the `crew:ready` label to start." if plan.runnable else "Add a task to the list."


def _wait(wait: Wait) -> str:
    names = codes(wait.on)
    return {
        "dependency": f"{names} (dependency)",
        "contract": f"{names} (contract)",
        "path": f"{names} (holds {codes(wait.paths, 2)})",
        "slot": "a free slot",
        "turn": f"its turn after {names}",
        "held": f"{names}, which can't start",
        "issue": f"{names} (not counted in the times)",
    }[wait.cause]


def _table(plan: Plan, overlays: Overlays, room: int) -> str:
    head = [f"| {' | '.join(_COLUMNS)} |", "|---" * len(_COLUMNS) + "|"]
    rows = (_row(task, overlays.get(task.id, ())) for task in in_starting_order(plan))
    lines = head + _fitting(rows, room - 400)
    if left_out := len(plan.tasks) + len(head) - len(lines):
        lines.append(f"\nLeft out for length: {counted(left_out, 'more task')}. `crew plan FILE` lists all.")
    return "\n".join(lines)


def _row(task: PlannedTask, overlays: tuple[str, ...]) -> str:
    agent = prose(task.agent, 40) + (f" with {prose(', '.join(overlays), 80)}" if overlays else "")
    cells = (
        f"{code(task.id)} {prose(task.title, 80)}",
        scope_words(task),
        str(task.wave or ""),
        "" if task.start_minutes is None else span(task.start_minutes),
        "" if task.skipped else span(task.minutes),
        "" if task.skipped else agent,
        why_it_waits(task),
    )
    return table_row(cells)


def _graph(plan: Plan) -> str:
    tasks = [task for task in in_starting_order(plan) if not task.skipped]
    if len(tasks) < 2:
        return ""
    shown = tasks[:MAX_NODES]
    nodes = {task.id: f"t{index}" for index, task in enumerate(shown)}
    edges = [edge for task in shown for edge in _edges(task, nodes)]
    lines = [
        f'{nodes[task.id]}["{_label(f"{task.id}: {task.title}")}{" (held)" if task.held else ""}"]'
        for task in shown
    ]
    body = "\n  ".join(("flowchart LR", *lines, *edges[:MAX_EDGES]))
    legend = ["A solid arrow is a dependency, and a dotted one is a wait for a path."] if edges else []
    if len(shown) < len(tasks):
        legend.append(f"The graph shows the first {len(shown)} of {len(tasks):,} tasks.")
    if len(edges) > MAX_EDGES:
        legend.append(f"It leaves out {counted(len(edges) - MAX_EDGES, 'arrow')}.")
    return f"```mermaid\n{body}\n```\n\n{' '.join(legend)}".rstrip()


def _edges(task: PlannedTask, nodes: Mapping[str, str]) -> Iterator[str]:
    yield from (f"{nodes[need]} --> {nodes[task.id]}" for need in task.needs if need in nodes)
    for wait in task.waits:
        if wait.cause == "path" and wait.on[0] in nodes:
            yield f'{nodes[wait.on[0]]} -.->|"{_label(wait.paths[0])}"| {nodes[task.id]}'


def _label(text: str) -> str:
    """Only characters that mean nothing to Mermaid, Markdown or GitHub. Its own escapes look like `#35;`."""
    return re.sub(r"[^\w .,:/*?()'+…\u2060-]", " ", safe(text, "plain", 48)).replace("*", "∗")


def _fitting(lines: Iterator[str] | Sequence[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept


def _shortened(markdown: str) -> str:
    """Cuts between paragraphs, where no code span is open."""
    paragraphs = _fitting([f"{paragraph}\n" for paragraph in markdown.split("\n\n")], MAX_WARNINGS)
    return "\n".join((*paragraphs, "The rest of this note is left out for length."))
