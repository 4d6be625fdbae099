"""A change as the judge of its tests sees it, and the trials that take it apart."""

from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff
from bot.core.judge.kind import Kind, kind_of
from bot.core.judge.sorted_diff import SortedDiff
from bot.core.judge.test_edits import adds_tests, tests_appended
from bot.core.judge.tests import changed_machinery
from bot.core.judge.trials import Trial
from bot.core.protocol import Commands, Tested


@dataclass(frozen=True)
class Subject:
    spec: TaskSpec
    diff: Diff
    change: SortedDiff
    base: str
    head: str
    commands: Commands

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.spec, self.change, self.diff)

    @cached_property
    def test_paths(self) -> tuple[str, ...]:
        """Less the files of code that hold tests, which are written rather than taken."""
        inline = {file.path for file in self.change.inline_tests}
        return tuple(path for path in self.change.tests if path not in inline)

    @property
    def changes_only_words(self) -> bool:
        return {*self.diff.paths} <= {*self.change.prose, *self.change.comments}

    @property
    def changes_tests(self) -> bool:
        return bool(self.change.tests or self.change.inline_tests)

    @cached_property
    def adds_tests(self) -> bool:
        return self.changes_tests and adds_tests(self.diff)

    @cached_property
    def without_change(self) -> Trial:
        """The base with the change's tests. They get its dependencies too, unless those are the change."""
        change, deleted = self.change, {file.path for file in self.diff.files if file.status == "deleted"}
        if not self.changes_tests:
            return Trial.of_base(self.base)
        inline = tuple((x.path, x.new_tests_old_code) for x in change.inline_tests)
        trial = Trial(self.base, written=inline, tested=Tested.WITHOUT_CHANGE)
        trial = trial.taking(self.head, (*self.test_paths, *(change.dependencies if change.code else ())))
        moved = {file.renamed_from for file in self.diff.files}
        return self._narrowed(trial, [path for path in self.test_paths if path not in deleted | moved])

    @cached_property
    def old_tests(self) -> Trial | None:
        """The head with the tests, and what runs them, as the base has them. None if they are unchanged."""
        added = {file.path for file in self.diff.files if file.status in ("added", "renamed")}
        others = self.change.dependencies  # the new code may need them
        machinery = [path for path in changed_machinery(self.diff, self.commands) if path not in others]
        edited = [path for path in self.test_paths if path not in added]
        inline = tuple(
            (x.path, x.old_tests_new_code) for x in self.change.inline_tests if x.path not in added
        )
        if not (edited or machinery or inline):
            return None
        trial = Trial(self.head, written=inline, tested=Tested.OLD_TESTS)
        trial = trial.taking(self.base, sorted({*self.test_paths, *machinery}))
        return self._narrowed(trial, [*edited, *machinery])

    @cached_property
    def tests_appended(self) -> int | None:
        """How many tests its old test files gained, if nothing else about the tests changed."""
        files = [
            file for file in self.diff.files if file.path in self.change.tests and file.status != "added"
        ]
        counts = [tests_appended(file) if file.status == "modified" else None for file in files]
        if None in counts or self.change.inline_tests or changed_machinery(self.diff, self.commands):
            return None
        return sum(filter(None, counts))

    @staticmethod
    def _narrowed(trial: Trial, paths: list[str]) -> Trial:
        return replace(trial, tests_only=True) if trial.written else trial.testing(paths)
