"""What crew adds to its agents' own time, and what it asks of GitHub."""

import ctypes
import os
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, time

from bot.runner.guard import PR_SET_CHILD_SUBREAPER
from bot.server.reconcile.labels import LABELS
from tests.support.crew import FILES, Deployment
from tests.support.hub import make_repository
from tests.support.waiting import until

SECONDS = int(sys.argv[1]) if sys.argv[1:] else 20
CONFIG = "commands: {test: 'true'}\n"
TASKS = "".join(f"### Task {n}: Add file {n}\nScope: f{n}.txt\n\n" for n in range(1, 11))
RUN = (sys.executable, "-m", "bot", "run")
SLEEPER = f"sleep {SECONDS}; echo x > f$CREW_TASK_ID.txt"


def timed(command, **options):
    started = perf_counter()
    subprocess.run(command, check=True, capture_output=True, **options)
    return perf_counter() - started


def running(folder, agent, **options):
    crew = Deployment(folder, **options)
    crew.start_server()
    crew.start_runner(5, "--agent-command", agent, puppet=False)
    crew.wait_until_up()
    return closing(crew)


def ten_tasks(folder):
    bare = timed(f"seq 10 | xargs -P5 -I{{}} sleep {SECONDS}", shell=True)
    project = make_repository(folder / "project", FILES | {".github/crew.yml": CONFIG})
    (folder / "tasks.md").write_text(f"# Ten files\n\n{TASKS}")
    whole = timed([*RUN, folder / "tasks.md", "--repo", project, "--agent-command", SLEEPER])
    print(f"| Ten {SECONDS} s tasks on five slots, `crew run` against `xargs -P5` | {whole / bare:.2f}× |")
    with running(folder / "ten", SLEEPER) as crew:
        story = crew.story(config=CONFIG)
        story.settle()
        started = perf_counter()
        issue = story.open_issue("Ten files", TASKS, ["crew:ready"])
        until(lambda: "PASS" in story.report(issue), crew.logs, 10 * SECONDS + 60)
        print(
            f"| The same on a running server, label to verdict | {(perf_counter() - started) / bare:.2f}× |"
        )


def processor_time(folder):
    """Of the whole `crew run`, with a test command that starts Python.

    The server's worker is an orphan when it ends, so this process adopts it to get its time.
    """
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    config = f"commands: {{test: '{sys.executable} -c pass'}}\n"
    project = make_repository(folder / "quick", FILES | {".github/crew.yml": config})
    (folder / "tasks.md").write_text(f"# Ten files\n\n{TASKS}")
    before = sum(os.times()[2:4])
    timed([*RUN, folder / "tasks.md", "--repo", project, "--agent-command", SLEEPER])
    with suppress(ChildProcessError):
        while True:
            os.wait()
    print(f"| CPU for that `crew run`, with a trivial Python test | {sum(os.times()[2:4]) - before:.1f} s |")


def first_agent(folder):
    mark, delays, bare = folder / "started", [], []
    with running(folder / "first", f"date +%s.%N > {mark}; echo x > f.txt") as crew:
        story = crew.story(config=CONFIG)
        for number in range(7):
            issue = story.open_issue(f"Add {number}", "Scope: f.txt")
            story.settle()
            started = time()
            story.label(issue, "crew:ready")
            story.close(story.outcome(issue).pull)
            delays.append(float(mark.read_text()) - started)
            story.headline(issue, "Ended")
            bare.append(
                timed(
                    f"git clone -q --shared {story.repository.path} {folder}/c{number} && sh -c :", shell=True
                )
            )
    print(
        "| Label to agent started, against a bare clone and start "
        f"| {median(delays):.2f} s against {median(bare):.2f} s |"
    )


def github_calls(folder):
    with running(folder / "calls", "sleep 5; echo x > f.txt", ci="sleep 2", CREW_SWEEP_SECONDS="4") as crew:
        story = crew.story(config=CONFIG)
        story.settle()
        until(lambda: len(story.all("labels")) == len(LABELS))

        def calls_during(act):
            before = len(crew.hub.calls)
            act()
            return [call for call in crew.hub.calls[before:] if call.who != "maintainer"]

        calls = calls_during(
            lambda: story.outcome(story.open_issue("Add it", "Scope: f.txt", ["crew:ready"]))
        )
        writes = sum(call.method != "GET" for call in calls)
        reads = sum(call.method == "GET" and call.status != 304 for call in calls)
        print(f"| GitHub calls for a one-task run with CI | {writes} writes, {reads} reads that aren't 304 |")

        def sweeps(count):
            def passes():
                return sum(call.path.startswith("/repositories/") for call in crew.hub.calls)

            goal = passes() + count
            until(lambda: passes() >= goal)

        sweeps(3)
        idle = calls_during(lambda: sweeps(3))
        print(
            "| An idle repository with one open PR "
            f"| {sum(call.status != 304 for call in idle)} of {len(idle)} calls aren't 304 |"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        for measure in (ten_tasks, processor_time, first_agent, github_calls):
            measure(Path(temporary))
