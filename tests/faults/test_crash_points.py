"""The server dies before and after every write, from the label to the merge."""

import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from time import time
from urllib.parse import unquote, urlsplit

import pytest

from bot.server.store import repositories
from tests.support.endings import LANES, NOTICED, assert_passed_once, one_task, three_lanes, work
from tests.support.mortal import read_ledger
from tests.support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@contextmanager
def dying_server(crew, *options):
    fd, ledger = crew._listener.fileno(), crew.folder / "ledger"
    command = [sys.executable, "-m", "tests.support.mortal", str(fd), ledger, *options]
    with (crew.folder / "mortal.log").open("ab") as log:
        root, env = Path(__file__).parents[2], os.environ | crew.env
        process = subprocess.Popen(command, cwd=root, env=env, stderr=log, pass_fds=[fd], process_group=0)
    try:
        yield process, ledger
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def bracketed(ledger):
    """The writes that the server died both before and after."""
    deaths = read_ledger(ledger)
    return [death for death in deaths if death[1] == "after" and [death[0], "before", *death[2:]] in deaths]


def missed(hub, ledger):
    """The writes that reached the hub with no death on either side."""
    deaths = bracketed(ledger)
    writes = (call for call in hub.calls if call.method != "GET" and call.installation)
    requests = {(call.method, call.path) for call in writes}
    requests -= {(death[2], unquote(urlsplit(death[3]).path)) for death in deaths if death[0] == "github"}
    pushes = [call for call in hub.git_calls if call.path.endswith("git-receive-pack")]
    return [*requests, *pushes[sum(death[0] == "push" for death in deaths) :]]


def crash_throughout(deploy, start, names, *options):
    """Gives the story, and the number of writes of each kind that the server died both before and after."""
    crew = deploy(CREW_LEASE_SECONDS="600", CREW_PROGRESS_SECONDS="600")
    story = crew.story()
    crew.hub.faults.double_webhooks(times=10_000)  # a death before the write loses the first copy
    with crew.engine.begin() as db:
        repositories.note(db, story.repository.id, story.repository.installation.id, story.repo, time())
    with dying_server(crew, *options) as (server, ledger):

        def reach(condition):
            until(
                lambda: server.poll() or condition(),
                lambda: f"{read_ledger(ledger)[-6:]}\n{crew.logs()}",
                800,
            )
            assert server.poll() is None, crew.logs()

        story.until = lambda condition, what=None: reach(condition) or condition()
        crew.start_runner(len(names))
        issue = start(story)
        pull = assert_passed_once(story, issue, names)
        story.merge(pull["number"])
        story.headline(issue, "Done")
        reach(lambda: not story.labels(issue) and list(story.branches()) == ["main"])
        reach(lambda: story.run(issue).root.state == "merged")
        until(lambda: not missed(crew.hub, ledger), lambda: missed(crew.hub, ledger))

    assert (len(story.pulls()), len(story.comments(issue))) == (1, 1)
    assert sorted(call.title for call in story.calls) == sorted(f"Add {name}" for name in names)
    assert "Traceback" not in (crew.folder / "mortal.log").read_text(), crew.logs()
    counts = Counter(death[0] for death in bracketed(ledger))
    print(len(read_ledger(ledger)), "deaths;", dict(counts))
    return story, counts


def test_one_task(deploy):
    story, counts = crash_throughout(deploy, lambda story: one_task(story, work("one") + NOTICED), ["one"])
    assert len(story.all("issues", labels="crew:triage")) == 1
    assert counts >= Counter(github=12, push=2, save=12, turn=12, lease=2, result=2, expiry=2, webhook=1), (
        counts
    )


def test_three_lanes_with_a_new_disk_for_every_life(deploy):
    _, counts = crash_throughout(deploy, three_lanes, LANES, "forget")
    assert counts >= Counter(github=10, push=8, save=28, turn=28, lease=6, result=6, expiry=1, webhook=1), (
        counts
    )
