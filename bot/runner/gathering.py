"""Collecting each test's result after a run: from the hooks' records, and from JUnit XML."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bot.core.errors import CrewError
from bot.core.judge.logs import plain
from bot.core.results.cargo import read_cargo
from bot.core.results.events import read_events
from bot.core.results.go import read_go
from bot.core.results.junit import Sources, read_junit
from bot.core.results.model import Results
from bot.core.results.reading import Reading, combined
from bot.core.scope import Scope
from bot.runner.plain_files import TooLarge, read_plain

MAX_RESULTS_BYTES = 32 * 2**20  # of one file; reading it takes up to 16 times that in memory
_RECORD = re.compile(r"(\d+)-\d+\.(\w+)\.(events|go|cargo)")
_USUAL_REPORTS = {
    "maven": re.compile(r"(.*/)?target/(surefire|failsafe)-reports/TEST-[^/]*\.xml"),
    "gradle": re.compile(r"(.*/)?build/test-results/.*/TEST-[^/]*\.xml"),
}
_NOT_SEARCHED = {".git", "node_modules", "site-packages", "__pycache__"}


class Gathering:
    """Make it just before the run: a report that is there already counts only if the run writes it again."""

    def __init__(self, checkout: Path, records: Path, reports: Sequence[str]) -> None:
        self._checkout, self._records, self._patterns = checkout, records, reports
        try:
            self._named = Scope(reports)
        except CrewError:
            self._named = Scope()  # it matches no file, which the results then say
        self._before = self._reports(list(self._files()))

    def results(self, clean: Callable[[str], str], timed_out: bool) -> Results:
        problem = "the test command ran past its time limit" if timed_out else ""
        files = list(self._files())
        hooked, spans = self._hooked({f"{self._checkout.resolve()}/{path}" for path in files})
        fresh = {path: at for path, at in self._reports(files).items() if at != self._before.get(path)}
        if self._patterns and not any(map(self._named.covers, fresh)):
            problem = problem or f"the test command wrote no report that matches {', '.join(self._patterns)}"
        sources = Sources(files)
        reported = [
            self._report(path, sources)
            for path, at in sorted(fresh.items())
            # One that was written during another runner's run is from a build that a test started.
            if self._named.covers(path) or not any(at in span for span in spans)
        ]
        new = [reading for reading in reported if not (hooked and reading.repeats(hooked))]
        return combined([*hooked, *new], clean, problem)

    def _hooked(self, files: set[str]) -> tuple[list[Reading], list[range]]:
        """Each record's reading, and the nanoseconds that its run took."""
        readings, spans = [], []
        for record in sorted(self._records.glob("*")):
            if not (name := _RECORD.fullmatch(record.name)):
                continue
            try:
                inside = record.relative_to(self._checkout.parent)
                text = read_plain(self._checkout.parent, str(inside), MAX_RESULTS_BYTES).decode(
                    errors="replace"
                )
                spans.append(range(int(name[1]), record.lstat().st_mtime_ns))
            except TooLarge:
                problem = f"the results of {name[2]} are over {MAX_RESULTS_BYTES >> 20} MB"
                readings.append(Reading(name[2], problem=problem))
                continue
            except OSError:
                readings.append(Reading(name[2]))
                readings[-1].unreadable()
                continue
            if name[3] == "events":
                readings.append(read_events(name[2], text))
            else:
                readings.append(read_go(text) if name[3] == "go" else read_cargo(plain(text), files))
        return readings, spans

    def _report(self, path: str, sources: Sources) -> Reading:
        runner = _writer(path) or "junit"
        try:
            return read_junit(runner, path, read_plain(self._checkout, path, MAX_RESULTS_BYTES), sources)
        except TooLarge as error:
            return Reading(runner, problem=str(error))
        except OSError:
            return Reading(runner, problem=f"{path} could not be read")

    def _reports(self, files: Sequence[str]) -> dict[str, int]:
        """When each last changed. Unlike the time of writing, a program can't set that."""
        times = {}
        for path in files:
            is_xml = path.endswith(".xml") or path in self._patterns
            if is_xml and (_writer(path) or self._named.covers(path)):
                with suppress(OSError):
                    times[path] = (self._checkout / path).lstat().st_ctime_ns
        return times

    def _files(self) -> Iterator[str]:
        for parent, folders, names in os.walk(self._checkout):
            folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
            prefix = f"{parent}/".removeprefix(f"{self._checkout}/")
            yield from (prefix + name for name in names)


def _writer(path: str) -> str | None:
    return next((runner for runner, usual in _USUAL_REPORTS.items() if usual.fullmatch(path)), None)
