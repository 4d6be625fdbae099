"""One run in its snapshot: what the rules for its tasks work with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from bot.core.backlog.spec import TaskSpec
from bot.core.config import Config
from bot.core.diff import Diff
from bot.core.errors import CrewError
from bot.core.judge.diff_checks import check_diff
from bot.core.judge.scope import Bounds
from bot.core.judge.verdict import Check, Outcome
from bot.core.lifecycle.actions import Actions, NewJob, Save
from bot.core.lifecycle.questions import Contains, MergeBase, NewsFolders, Projects, Prompts, Question
from bot.core.lifecycle.records.phases import Building
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.lifecycle.task.bounds import bounds_of, spec_of
from bot.core.orders.library import Library
from bot.core.projects.configured import folders_to_search, with_config
from bot.core.projects.model import Layout
from bot.core.projects.shell import first_commands
from bot.core.protocol import Commands

T = TypeVar("T")


@dataclass(frozen=True)
class Scene:
    snapshot: Snapshot
    run: Run
    now: float

    @property
    def config(self) -> Config:
        return self.snapshot.config

    def ask(self, question: Question[T]) -> T:
        return self.snapshot.ask(question)

    def tip(self, branch: str) -> str | None:
        return self.snapshot.tip(branch)

    def contains(self, commit: str, ancestor: str) -> bool:
        return commit == ancestor or self.ask(Contains(commit, ancestor))

    def merge_base(self, one: str, other: str) -> str | None:
        return one if one == other else self.ask(MergeBase(one, other))

    def bounds(self, task: Task) -> Bounds:
        tip = self.tip(self.snapshot.default_branch)
        return replace(bounds_of(self.run, task, self.config), news=self.ask(NewsFolders(tip)) if tip else ())

    def spec(self, task: Task) -> TaskSpec:
        return spec_of(self.run, task)

    @property
    def library(self) -> Library:
        if isinstance(library := self.ask(Prompts(self.snapshot.default_tip)), str):
            raise CrewError(library)
        return library

    def about(self, run: Run) -> "Scene":
        return Scene(self.snapshot, run, self.now)

    @property
    def base(self) -> str:
        """The commit that the run builds on, or would."""
        root = self.run.root
        building_on = root.phase.build.base if isinstance(root.phase, Building) else None
        return root.work.base or building_on or self.tip(root.target) or self.snapshot.default_tip

    @cached_property
    def layout(self) -> Layout:
        """From the config and the base, so that no change picks its own tests."""
        folders = folders_to_search(self.config)
        return with_config(Layout() if folders == () else self.ask(Projects(self.base, folders)), self.config)

    @property
    def commands(self) -> Commands:
        """Jobs get those that `recipes.choose` has checked."""
        return first_commands(self.layout)

    def diff_checks(self, task: Task, diff: Diff | str) -> tuple[Check, ...]:
        if isinstance(diff, str):
            return (Check(name="changes", result=Outcome.FAIL, summary=diff),)
        bounds, commands, notes = self.bounds(task), self.commands, task.work.notes
        checks = check_diff(
            self.spec(task), bounds, diff, commands=commands, claimed=notes.claimed, leaks=notes.leaks
        )
        return (*checks, notes.agent_failure) if notes.agent_failure else checks

    def with_tasks(self, *tasks: Task) -> "Scene":
        return self.about(self.run.with_tasks(*tasks))

    def save(self, *tasks: Task, start: tuple[NewJob, ...] = ()) -> Actions:
        return (Save(self.run.with_tasks(*tasks), start),)

    def save_reserving(self, *tasks: Task, start: tuple[NewJob, ...] = ()) -> Actions:
        """For a change that takes paths or budget, which no other run may then take on the same snapshot."""
        return (Save(self.run.with_tasks(*tasks), start, reserves=True),)

    def wait_for(self, jobs: Sequence[NewJob], reserves: bool = False) -> Actions:
        """Starts the jobs that nobody has asked for yet, if there are any."""
        return (Save(self.run, tuple(jobs), reserves=reserves),) if jobs else ()

    def save_and_cancel(self, *tasks: Task) -> Actions:
        """Saves the tasks and ends whatever runners still do for them, even in an unchanged phase."""
        keys = {task.key for task in tasks}
        jobs = tuple(job.key for job in self.run.jobs.values() if job.open and job.task in keys)
        return (Save(self.run.with_tasks(*tasks), cancel=jobs),)
