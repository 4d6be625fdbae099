"""How near the plan comes to the quickest possible schedule, and how planning time grows.

Run `python -m benchmarks.planning [FOLDER]`. FOLDER holds one NAME.jsonl for each history, a change
a line: {"minutes": 18, "files": [{"path": "src/a.py"}]}.
"""

import json
import resource
import sys
import time
from collections import Counter
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import mean

from bot.core.backlog.spec import Backlog, ScopeSource, TaskSpec
from bot.core.config import CHANGELOGS, Config
from bot.core.planning.plan import make_plan
from bot.core.scope import file_pattern

HISTORIES = Path(__file__).resolve().parents[2] / "shared" / "history"
BACKLOG_SIZE = 24
WORKERS = 5
REPEATS = 5


def task(number, scope, minutes, depends_on=()):
    return TaskSpec(
        id=str(number),
        title=f"Change {number}",
        scope=tuple(scope),
        scope_source=ScopeSource.DECLARED,
        estimate_minutes=minutes,
        depends_on=depends_on,
    )


def backlog_of(tasks):
    return Backlog(root=TaskSpec(title="Backlog"), listed=tuple(tasks))


def backlogs_in(file):
    changes = map(json.loads, file.read_text().splitlines())
    tasks = [
        task(number, (file_pattern(changed["path"]) for changed in change["files"]), change["minutes"])
        for number, change in enumerate(changes)
    ]
    starts = range(0, len(tasks) - BACKLOG_SIZE + 1, BACKLOG_SIZE)
    return [tasks[start : start + BACKLOG_SIZE] for start in starts]


def one_at_a_time(tasks):
    return sum(task.estimate_minutes for task in tasks)


def lower_bound(tasks):
    work = Counter()
    for task in tasks:
        work.update(dict.fromkeys(task.scope, task.estimate_minutes))
    return max(one_at_a_time(tasks) / WORKERS, *work.values())


def barrier_waves(tasks):
    """Each task joins the first wave that has room and none of its paths. A wave waits for its slowest."""
    waves = []
    for task in tasks:
        paths = set(task.scope)
        fits = (w for w in waves if len(w) < WORKERS and all(paths.isdisjoint(other.scope) for other in w))
        if wave := next(fits, None):
            wave.append(task)
        else:
            waves.append([task])
    return sum(max(task.estimate_minutes for task in wave) for wave in waves)


def crew(tasks, shared=()):
    return make_plan(backlog_of(tasks), Config(max_parallel=WORKERS, shared=shared)).minutes


def crew_with_shared_changelogs(tasks):
    return crew(tasks, CHANGELOGS)


def over_bound(scheduler, backlogs):
    return mean(scheduler(tasks) / lower_bound(tasks) for tasks in backlogs)


def glob_tasks(count):
    """Three globs each, in a tree that grows with the list. One task in five has a dependency."""
    random = Random(count)
    for number in range(count):
        package, other = random.randrange(count // 4), random.randrange(count // 4)
        scope = (f"src/p{package}/**/*.py", f"tests/p{other}/test_*.py", f"docs/**/page{number}.{{md,rst}}")
        depends_on = (str(random.randrange(number)),) if number and random.random() < 0.2 else ()
        yield task(number, scope, random.randint(5, 60), depends_on)


def one_path_tasks(count):
    return (task(number, ("src/app.py", f"src/part{number}.py"), 5 + number % 50) for number in range(count))


def tangled_tasks(count):
    """Every pair overlaps, and each over a different path."""
    return (
        task(number, (f"src/p{number}/**", f"**/*_{number}.py"), 5 + number % 50) for number in range(count)
    )


def measure(make_tasks, count):
    backlog = backlog_of(make_tasks(count))
    began = time.process_time()
    make_plan(backlog, Config(max_parallel=WORKERS))
    seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def measure_cold(make_tasks, count):
    """The least processor time and the most memory, each run in a new process so that no cache is warm."""
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = [pool.apply(measure, (make_tasks, count)) for _ in range(REPEATS)]
    return min(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)


def print_table(head, rows):
    for cells in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def print_makespans(folder):
    histories = {file.stem: backlogs_in(file) for file in sorted(folder.glob("*.jsonl"))}
    if not histories:
        sys.exit(
            f"{folder} holds no histories. Name a folder of .jsonl files; docs/planning.md has the form."
        )
    schedulers = {
        "One at a time": one_at_a_time,
        "Waves with a barrier": barrier_waves,
        "crew, nothing shared": crew,
        "crew, changelogs shared": crew_with_shared_changelogs,
    }
    rows = [
        [name, *(f"{over_bound(scheduler, backlogs):.3f}" for backlogs in histories.values())]
        for name, scheduler in schedulers.items()
    ]
    gains = (
        1 - sum(map(crew_with_shared_changelogs, backlogs)) / sum(map(crew, backlogs))
        for backlogs in histories.values()
    )
    rows.append(["Time saved by sharing changelogs", *(f"{gain:.0%}" for gain in gains)])
    print_table(["Makespan ÷ lower bound", *histories], rows)


def print_growth():
    cases = {
        "100 tasks with globs": (glob_tasks, 100),
        "1,000 tasks with globs": (glob_tasks, 1000),
        "2,000 tasks on one path": (one_path_tasks, 2000),
        "2,000 tasks whose globs all overlap": (tangled_tasks, 2000),
    }
    results = {name: measure_cold(*case) for name, case in cases.items()}
    smallest = results["100 tasks with globs"][0]
    rows = [
        [name, f"{seconds:.3f}", f"{seconds / smallest:.1f}", f"{megabytes:.0f}"]
        for name, (seconds, megabytes) in results.items()
    ]
    print_table(["Backlog", "Seconds", "Times the first", "Peak MB"], rows)


if __name__ == "__main__":
    print_makespans(Path(sys.argv[1]) if sys.argv[1:] else HISTORIES)
    print_growth()
