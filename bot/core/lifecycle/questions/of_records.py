"""Questions about crew's own records, which the store answers."""

from dataclasses import dataclass

from bot.core.lifecycle.facts import Sighting
from bot.core.lifecycle.questions.base import Question
from bot.core.lifecycle.records.run import Run, RunKind
from bot.core.planning.plan import History
from bot.core.protocol import JobResult
from bot.core.staffing import Queue


@dataclass(frozen=True)
class SpentSince(Question[float]):
    """Dollars, by the jobs of finished runs."""

    time: float


@dataclass(frozen=True)
class JobQueue(Question[Queue]):
    pass


@dataclass(frozen=True)
class Consumed(Question[bool]):
    event: str


@dataclass(frozen=True)
class Sightings(Question[tuple[Sighting, ...]]):
    issue: int


@dataclass(frozen=True)
class LastRun(Question[Run | None]):
    """The issue's latest finished run."""

    issue: int
    kind: RunKind = RunKind.WORK


@dataclass(frozen=True)
class Filed(Question[int | None]):
    """The issue that an earlier run filed for this, even if its label has since been taken off."""

    digest: str


@dataclass(frozen=True)
class PastBuilds(Question[History]):
    pass


@dataclass(frozen=True)
class LastResult(Question[tuple[float, JobResult] | None]):
    """Of any run's job whose key starts so: when the latest one finished, and its result."""

    prefix: str
