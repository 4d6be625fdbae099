"""Work that is leased to a runner."""

from enum import StrEnum

from bot.core.model import Value
from bot.core.protocol import JobKind, JobResult


class JobStatus(StrEnum):
    QUEUED = "queued"
    LEASED = "leased"
    DONE = "done"
    CANCELLED = "cancelled"


class Job(Value):
    id: int
    key: str
    task: str
    kind: JobKind
    status: JobStatus
    commit: str
    parents: tuple[str, ...] = ()  # of the commit that crew writes for a build's tree
    result: JobResult | None = None
    background: bool = False
    reserved_usd: float = 0
    cost_usd: float | None = None
    started_at: float | None = None
    finished_at: float | None = None

    @property
    def open(self) -> bool:
        return self.status in (JobStatus.QUEUED, JobStatus.LEASED)
