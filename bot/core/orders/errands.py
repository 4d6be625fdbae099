"""Work orders for jobs that only read."""

from collections.abc import Sequence

from bot.core.backlog.spec import TaskSpec
from bot.core.orders.library import Library
from bot.core.orders.work_order import WorkOrder, instructions, joined, task_parts
from bot.core.protocol import Phase


def scout_order(
    question: str, spec: TaskSpec, context: str, answers: Sequence[tuple[str, str]], library: Library
) -> WorkOrder:
    """`question` is `scope` or `plan`."""
    parts = (*task_parts(spec, context, answers), *instructions(library), library.texts[f"scout-{question}"])
    return WorkOrder(joined(parts), (Phase(name="scout", brief=library.role("researcher"), read_only=True),))
