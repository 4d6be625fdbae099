"""The work for one issue: its approved text, its tasks and their jobs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from pydantic import TypeAdapter, model_validator

from bot.core.backlog.spec import Backlog, Parallel, TaskSpec
from bot.core.board.posts import BoardPost
from bot.core.discussion.model import Discussion
from bot.core.lifecycle.records.format_1 import FlatTask
from bot.core.lifecycle.records.job import Job
from bot.core.lifecycle.records.phases import Coordinating, Merged
from bot.core.lifecycle.records.task import Task
from bot.core.model import Value
from bot.core.protocol import Answer, Ending, JobKind, Noticed
from bot.core.report.model import Report

_NOT_OWED = ("done", "skipped", "not priority")  # other reasons to leave a task alone keep the issue open


class RunKind(StrEnum):
    WORK = "work"
    PLAN = "plan"  # a scout answers `/crew plan`; nothing is held or built
    REVIEW = "review"  # `/crew review` on a PR, likewise


@dataclass(frozen=True)
class MergeRequest:
    """`/crew merge`, for the commit that the person saw."""

    head: str
    reply: str  # the name of the comment in which crew says so if it lapses
    asked_on: int | None = None  # the issue or PR for that comment


class Landing(Value):
    """An attempt to merge, which is not repeated until something changes."""

    head: str
    merge_state: str
    refusal: str = ""
    at: float = 0
    earlier_removal: str = ""  # from the merge queue, so that a new one can be told from it


class ShownVerdict(Value):
    """crew's latest check run."""

    commit: str
    passed: bool
    digest: str
    earlier_passes: tuple[str, ...] = ()  # other commits that are still green; the branch may return to them

    @property
    def passes(self) -> tuple[str, ...]:
        return self.earlier_passes + (self.commit,) * self.passed


class _Changes(TypedDict, total=False):
    """The fields that `Run.but` takes, spelt out so that mypy can check them."""

    id: int | None
    kind: RunKind
    title: str
    body: str
    discussion: Discussion
    findings: str
    approver: str
    forced: bool
    for_pull: bool
    notified: tuple[str, ...]
    assigned: bool
    assignee: str | None
    tasks: tuple[Task, ...]
    base: str
    merge_request: MergeRequest | None
    merge_state_unknown_since: float | None
    landing: Landing | None
    filed: Mapping[str, int]
    skipped: tuple[TaskSpec, ...]
    source: str | None
    mode: Parallel
    reason: str
    parallel: bool
    proposal: tuple[TaskSpec, ...]
    reply: str
    jobs: Mapping[str, Job]
    posts: tuple[BoardPost, ...]
    reported_at: float
    report: Report
    shown_verdict: ShownVerdict | None
    refresh: bool
    syncing: bool


class Run(Value):
    id: int | None = None
    kind: RunKind = RunKind.WORK
    issue: int
    title: str
    body: str  # as approved, whatever the issue says now
    discussion: Discussion = Discussion()
    findings: str = ""  # of the scout that planned this text
    approver: str
    forced: bool = False  # `/crew go`: an open PR or an assignee doesn't hold it back
    for_pull: bool = False  # `/crew fix` on a person's PR, which is its issue, and whose branch is its base
    notified: tuple[str, ...] = ()  # the occasions on which its approver was
    assigned: bool = False  # crew has asked; GitHub often drops an App as assignee
    assignee: str | None = None
    started_at: float
    tasks: tuple[Task, ...]
    base: str  # the branch that the work is for; a stacked root targets another
    merge_request: MergeRequest | None = None
    merge_state_unknown_since: float | None = None
    landing: Landing | None = None
    filed: Mapping[str, int] = {}  # triage issues, by the digest of what was noticed; 0 if GitHub refused
    skipped: tuple[TaskSpec, ...] = ()
    source: str | None = None  # the file that its tasks came from
    mode: Parallel = "auto"
    reason: str = ""  # the gate's; empty until the lanes are planned
    parallel: bool = False
    proposal: tuple[TaskSpec, ...] = ()  # a scout's plan for this text
    reply: str = ""  # the comment in which a run that is not work answers
    jobs: Mapping[str, Job] = {}
    posts: tuple[BoardPost, ...] = ()
    reported_at: float = 0
    report: Report | None = None  # as last posted
    shown_verdict: ShownVerdict | None = None
    refresh: bool = False  # post it again, even if nothing changed
    syncing: bool = False  # writes to GitHub have begun since then, so it may show something else

    @model_validator(mode="before")
    @classmethod
    def _from_any_format(cls, fields: Any) -> Any:
        return _upgraded(fields, (), {}) if isinstance(fields, dict) else fields

    def but(self, **changes: Unpack[_Changes]) -> Self:  # type: ignore[override]
        return super().but(**_upgraded(dict(changes), self.tasks, self.jobs))

    @property
    def root(self) -> Task:
        return self.tasks[0]

    @property
    def lanes(self) -> tuple[Task, ...]:
        return self.tasks[1:]

    @property
    def workers(self) -> tuple[Task, ...]:
        return self.lanes or self.tasks

    @property
    def coordinating(self) -> bool:
        return isinstance(self.root.phase, Coordinating)

    @property
    def merged_lanes(self) -> list[Task]:
        return [lane for lane in self.lanes if isinstance(lane.phase, Merged)]

    @property
    def lacks_lanes(self) -> bool:
        return any(not isinstance(lane.phase, Merged) for lane in self.lanes)

    @property
    def is_whole(self) -> bool:
        """Every task that the issue owes is in."""
        return not self.lacks_lanes and all(spec.skipped.startswith(_NOT_OWED) for spec in self.skipped)

    @property
    def backlog(self) -> Backlog:
        specs = (x.spec.but(skipped="done") if isinstance(x.phase, Merged) else x.spec for x in self.lanes)
        return Backlog(root=self.root.spec, listed=(*specs, *self.skipped), parallel=self.mode)

    @property
    def noticed(self) -> dict[str, Noticed]:
        """By a digest of the title's words, which is what makes two of them the same."""
        items = (item for job in self.jobs.values() if job.result for item in job.result.answer.noticed)
        words = ((" ".join(re.findall(r"\w+", item.title.casefold())), item) for item in items)
        return {sha256(text.encode()).hexdigest()[:16]: item for text, item in words if text}

    def task(self, key: str) -> Task:
        return next(task for task in self.tasks if task.key == key)

    def find(self, key: str | None) -> Task | None:
        return next((task for task in self.tasks if task.key == key), None)

    def summary_of(self, task: Task) -> str:
        """The latest thing that its builder said."""
        builds = (job for job in reversed([*self.jobs.values()]) if job.kind is JobKind.BUILD)
        said = (job.result.answer.summary for job in builds if job.task == task.key and job.result)
        return next(filter(None, said), "")

    def scouts_answer(self, task: Task) -> Answer:
        """Of its latest scout, if that finished."""
        scouts = (job for job in reversed([*self.jobs.values()]) if job.kind is JobKind.SCOUT)
        result = next((job.result for job in scouts if job.task == task.key), None)
        return result.answer if result and result.ending is Ending.FINISHED else Answer()

    def with_tasks(self, *changed: Task) -> Self:
        by_key = {task.key: task for task in (*self.tasks, *changed)}
        return self.but(tasks=tuple(by_key.values()))

    if not TYPE_CHECKING:  # released names
        conducting = coordinating
        merge_asked = property(lambda self: self.merge_request is not None)


def _upgraded(fields: dict[str, Any], tasks: Iterable[Task], jobs: Mapping[str, Job]) -> dict[str, Any]:
    """Takes the flat tasks and the `merge_asked` of format 1."""
    if "tasks" in fields and not all(type(task) is Task for task in fields["tasks"]):
        jobs = _JOBS.validate_python(fields.get("jobs", jobs))
        fields = fields | {"tasks": tuple(_typed(task, jobs) for task in fields["tasks"])}
    if "merge_asked" in fields:
        fields, root = dict(fields), next(iter(fields.get("tasks", tasks)))
        # Format 1 kept the request through a failed attempt, whose successor nobody has seen.
        seen = root.may_pass and not root.feedback.checks
        asked = fields.pop("merge_asked") and seen and root.work.head
        fields["merge_request"] = MergeRequest(asked, "merge") if asked else None
    return fields


def _typed(task: Task | FlatTask | dict[str, Any], jobs: Mapping[str, Job]) -> Task:
    if isinstance(task, dict):
        task = TASK.validate_python(task) if "phase" in task else FlatTask.model_validate(task)
    return task.upgraded(jobs) if isinstance(task, FlatTask) else task


TASK = TypeAdapter(Task)
_JOBS = TypeAdapter(Mapping[str, Job])
