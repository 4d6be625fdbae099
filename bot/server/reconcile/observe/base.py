"""The function that the other files here extend, by the type of the question."""

from functools import singledispatch
from typing import Any

from bot.core.lifecycle import questions as q
from bot.server.reconcile.world import World


@singledispatch
def observe(question: q.Question[Any], world: World) -> Any:
    raise TypeError(f"no way to answer {question}")
