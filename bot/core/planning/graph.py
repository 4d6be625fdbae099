"""Walks over dependencies. None recurses, as a chain may be 2,000 tasks long."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

Graph = Mapping[str, Sequence[str]]  # each name with those that it points to, which are all keys too


def in_order(graph: Graph) -> list[str]:
    """Dependencies first. What is in a cycle, or behind one, is left out."""
    sorter, order = TopologicalSorter(graph), list[str]()
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return order


def reverse(graph: Graph) -> dict[str, list[str]]:
    reversed_graph: dict[str, list[str]] = {name: [] for name in graph}
    for name, targets in graph.items():
        for target in targets:
            reversed_graph[target].append(name)
    return reversed_graph


def reachable(graph: Graph, starts: Iterable[str]) -> set[str]:
    """The starts, and all that they lead to."""
    seen = set(starts)
    pending = list(seen)
    while pending:
        found = set(graph[pending.pop()]) - seen
        seen |= found
        pending += found
    return seen


def cycles(graph: Graph) -> Iterator[list[str]]:
    """Cycles that share no name. Whatever can't be ordered is in one of them or depends on one."""
    seen = set(in_order(graph))
    stuck = graph.keys() - seen
    for name in graph:
        trail = []
        while name not in seen:
            seen.add(name)
            trail.append(name)
            name = next(target for target in graph[name] if target in stuck)
        if name in trail:
            yield trail[trail.index(name) :]


def unrelated(graph: Graph) -> dict[str, int]:
    """For each name, those with no dependency path to or from it, as a set of bits."""
    order = in_order(graph)
    bits = {name: 1 << index for index, name in enumerate(order)}
    above, below = dict(bits), dict(bits)
    for name in order:
        for target in graph[name]:
            above[name] |= above[target]
    for name in reversed(order):
        for target in graph[name]:
            below[target] |= below[name]
    everyone = (1 << len(order)) - 1
    return {name: everyone & ~(above[name] | below[name]) for name in order}
