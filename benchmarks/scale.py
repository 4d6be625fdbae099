"""Whether finished runs, or many repositories and runners, make each task dearer."""

import sys
import threading
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
from sqlalchemy import func, insert, select

from bot.core.protocol import JobResult, Step
from bot.git.repository import Repository
from bot.runner.client import Client, Refused, Unreachable
from bot.server.store import tables
from tests.support.crew import FILES, Deployment
from tests.support.hub import Person, commit_files, git, make_repository
from tests.support.waiting import until

REPOSITORIES = int(sys.argv[1]) if sys.argv[1:] else 100
CONFIG = "commands: {test: 'true'}\nmax_parallel: 10\n"
TASKS = "".join(f"### Task {n}: Add file {n}\nScope: f{n}.txt\n\n" for n in range(10))


def finished_runs(folder):
    """Two servers answer `/crew help` in turn, each with one open run."""
    with closing(Deployment(folder / "none")) as none, closing(Deployment(folder / "many")) as many:
        stories, times = [], ([], [])
        for crew in (none, many):
            crew.start_server()
            crew.start_runner(1)
            stories.append(story := crew.story())
            story.outcome(story.task("Raise A", "Scope: src/a.py", "echo 2 > src/a.py"))
        with many.engine.begin() as db:
            copy_as_finished(db, story.run(1).id, range(1000, 11_000))
        for _ in range(15):
            for story, spent in zip(stories, times, strict=True):
                before = reconcile_totals(story)
                story.settle()
                seconds, passes = (
                    now - then for now, then in zip(reconcile_totals(story), before, strict=True)
                )
                spent.append(seconds / passes)
    print(
        f"| Reconcile with 10,000 finished runs, against none | {median(times[1]) / median(times[0]):.2f}× |"
    )


def copy_as_finished(db, run, ids):
    """With its tasks and jobs."""
    row = db.execute(select(tables.runs).where(tables.runs.c.id == run)).mappings().one()
    db.execute(insert(tables.runs), [{**row, "id": id, "issue": id, "open": None} for id in ids])
    for table in (tables.tasks, tables.jobs):
        for row in db.execute(select(table).where(table.c.run == run)).mappings().all():
            fields = {name: value for name, value in row.items() if name != "id"}
            db.execute(insert(table), [fields | {"run": id} for id in ids])


def reconcile_totals(story):
    lines = story.session.get(f"{story.deployment.url}/metrics").text.splitlines()
    values = dict(line.rsplit(" ", 1) for line in lines if line.startswith("crew_reconcile"))
    return [float(values[f"crew_reconcile_seconds_{name}"]) for name in ("sum", "count")]


def bundles_for(source, folder):
    """The work for each task, which fits every repository because all are copies of one."""
    base, found = git(source, "rev-parse", "HEAD"), {}
    for task in range(10):
        git(source, "checkout", "--detach", base)
        Repository(source).write_bundle(
            folder / "work", commit_files(source, {f"f{task}.txt": "x"}, "Work"), [base]
        )
        found[str(task)] = (folder / "work").read_bytes()
    git(source, "checkout", "main")
    return found


def simulate_runner(client, name, bundles, go, over):
    """Speaks the real protocol, and answers at once."""
    go.wait()
    while not over.is_set():
        with suppress(Unreachable, Refused):
            if lease := client.lease(name):
                bundle = bundles[lease.order.task_id] if lease.order.kind == "build" else None
                steps = (Step(name="test", command="true", exit_code=0),)
                digest = bundle and sha256(bundle).hexdigest()
                client.result(lease, JobResult(ending="finished", steps=steps, bundle_sha256=digest), bundle)


def fleet(folder, size):
    """Seconds and the server's processor seconds for each task, and its peak memory."""
    source = make_repository(folder / "source", FILES | {".github/crew.yml": CONFIG})
    bundles, go, over, peak = bundles_for(source, folder), threading.Event(), threading.Event(), 0
    with closing(Deployment(folder)) as crew:
        names = [crew.hub.add_repository(source, f"team{number}/project").full_name for number in range(size)]
        server = psutil.Process(crew.start_server().pid)
        crew.wait_until_up()
        client = Client(crew.url, lambda: crew.env["CREW_RUNNER_TOKEN"])
        for number in range(size):
            threading.Thread(
                target=simulate_runner, args=(client, f"r{number}", bundles, go, over), daemon=True
            ).start()

        def count(state, lanes):
            nonlocal peak
            peak = max(peak, *(process.memory_info().rss for process in server.children()))
            tasks = tables.tasks.c
            with crew.engine.connect() as db:
                return db.scalar(
                    select(func.count()).where(tasks.state == state, (tasks.key != ".") == lanes)
                )

        def processor_seconds():
            return sum(sum(process.cpu_times()[:4]) for process in server.children())

        started, used = perf_counter(), processor_seconds()
        for name in names:
            Person(crew.hub, repo=name).open_issue("Ten files", TASKS, ["crew:ready"])
        until(lambda: count("working", True) == 10 * size, crew.logs, 1800)
        go.set()
        until(lambda: count("passed", False) == size, crew.logs, 3600)
        over.set()
        return (perf_counter() - started) / (10 * size), (processor_seconds() - used) / (10 * size), peak


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        finished_runs(Path(temporary))
        small, large = (fleet(Path(temporary, str(n)), n) for n in (REPOSITORIES // 10, REPOSITORIES))
    sizes = f"{10 * REPOSITORIES:,} open tasks in {REPOSITORIES} repositories"
    times = (
        f"{large[0] / small[0]:.2f}× a task ({large[0]:.2f} s), {large[1] / small[1]:.2f}× the server's CPU"
    )
    print(f"| {sizes}, against a tenth | {times}, {large[2] / 2**20:.0f} MB |")
