"""The project's tests, one by one, as a runner that gathers results sees them.

A `test` line passes with its task's work and an `idle` one always does. A reviewer's `probe` also needs that
work to be free of `WRONG` lines. A `SKIP` line stops the one old test that always passes.
An `endless` test never ends without its task's work.

A base may hold `OLD_TESTS`. Its red test passes with a `CURE` line, and is skipped with a `MUTE` line.
"""

from bot.core.results.model import Results, Status
from tests.simulation.ci import is_red

OLD = "tests/test_old.py::test_old"
OTHER = "tests/test_old.py::test_other"
OLD_PATH = "tests/test_old.py"
RED, SPARE = f"{OLD_PATH}::test_red", f"{OLD_PATH}::test_spare"
RED_LINE, SPARE_LINE = "def test_red(): ...", "def test_spare(): ..."
OLD_TESTS = {OLD_PATH: f"{RED_LINE}\n{SPARE_LINE}"}
TEST_SECONDS = 1


def results_on(files, owners):
    lines = {line for lines in files.values() for line in lines}

    def has(word, line):
        return any(x.startswith(word) and owners.get(x) == owners.get(line) for x in lines)

    passes = {
        "test": lambda line: has("work", line),
        "endless": lambda line: has("work", line),
        "idle": lambda line: True,
        "probe": lambda line: has("work", line) and not has("WRONG", line),
    }
    statuses = {
        f"{path}::{name_of(line)}": Status.PASSED if rule(line) else Status.FAILED
        for path, content in files.items()
        for line in content
        if (rule := passes.get(line.partition(" ")[0]))
    }
    statuses[OLD] = Status.SKIPPED if any(line.startswith("SKIP") for line in lines) else Status.PASSED
    statuses[OTHER] = Status.PASSED
    if SPARE_LINE in lines:
        statuses[SPARE] = Status.PASSED
    if RED_LINE in lines:
        words = {line.partition(" ")[0] for line in lines}
        statuses[RED] = (
            Status.PASSED if "CURE" in words else Status.SKIPPED if "MUTE" in words else Status.FAILED
        )
    causes = (line for line in sorted(lines) if line.startswith(("BROKEN", "PORT")))
    for line in causes:
        red = is_red([line]) or is_red([x for x in lines if x.startswith("PORT")])
        if red:
            statuses[f"tests/test_old.py::{name_of(line)}"] = Status.FAILED
    return statuses


def hanging(statuses):
    return [id for id, status in statuses.items() if "endless" in id and status is Status.FAILED]


def name_of(line):
    """In letters, since ids that differ only in numbers count as one test."""
    word, _, number = line.partition(" ")
    return f"test_{word}_{number.translate(str.maketrans('0123456789', 'abcdefghij'))}"


def packed(statuses):
    return Results.of(["pytest"], statuses)
