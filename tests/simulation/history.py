"""Histories drawn from one seed, and the short story that tells a failure."""

from dataclasses import dataclass

from tests.simulation.author import Author, Call
from tests.simulation.invariants import Violation
from tests.simulation.world import World


@dataclass
class Failure:
    seed: int
    violation: Violation
    story: list

    def __str__(self):
        lines = [f"world = {self.story[0]}", *(f"world.{step}" for step in self.story[1:])]
        body = "".join(f"    {line}\n" for line in lines)
        return f"Seed {self.seed} breaks {self.violation}\n\ndef test_seed_{self.seed}():\n{body}"


def live(seed, watch=None):
    """The seed's history. None if every invariant held."""
    author = Author(seed)
    story, world = [author.start], World(*author.start.arguments, **author.start.options)
    if watch:
        watch(world)
    try:
        for step in author.steps(world):
            story.append(step)
            step.on(world)
    except Violation as violation:
        return Failure(seed, violation, story)
    return None


def shortened(failure):
    """Without every step and option that the same kind of failure can do without."""
    while shorter := next(filter(None, (_retold(failure, story) for story in _simpler(failure.story))), None):
        failure = shorter
    return failure


def _simpler(story):
    for size in (8, 3, 1):
        for end in range(len(story), size, -size):
            yield story[: end - size] + story[end:]
    for index, step in enumerate(story):
        for option in step.options:
            options = {name: value for name, value in step.options.items() if name != option}
            yield [*story[:index], Call(step.name, step.arguments, options), *story[index + 1 :]]
    if story[0].arguments:
        yield [Call("World", (), story[0].options), *story[1:]]


def _retold(failure, story):
    world = World(*story[0].arguments, **story[0].options)
    try:
        for step in story[1:]:
            step.on(world)
    except Violation as violation:
        return Failure(failure.seed, violation, story) if violation.kind == failure.violation.kind else None
    return None
