"""What crew keeps on disks is lost, damaged, or doesn't fit."""

import os
import random
import shutil
import subprocess
import sys
import threading

import pytest
from sqlalchemy import select, update

from bot.server.store.tables import bundles, jobs
from tests.support.crew import FILES
from tests.support.endings import LANES, assert_passed_once, one_task, three_lanes, work
from tests.support.needs import lacking, program
from tests.support.puppet import Gate

pytestmark = pytest.mark.slow


def test_the_mirror_is_deleted_in_mid_pass_at_every_push(story):
    mirror, deleted = story.deployment.folder / "server" / "mirrors" / f"{story.repository.id}.git", []

    def delete(call):
        if call.path.endswith("git-receive-pack"):
            shutil.rmtree(mirror)
            deleted.append(call)

    story.hub.faults.after = delete
    assert_passed_once(story, three_lanes(story), LANES)
    assert len(story.calls) == 3 and len(deleted) >= 4


def test_a_truncated_bundle_is_built_again_at_no_cost_in_attempts(story):
    gate, damaged, engine = Gate(), threading.Event(), story.deployment.engine
    issue = one_task(story, gate.then(work("one")))
    story.until(lambda: story.calls)
    story.hub.faults.before = lambda call: call.installation and damaged.wait(60)  # holds crew's next pass
    gate.open()

    def returned():
        with engine.connect() as db:
            return db.execute(select(bundles).join(jobs).where(jobs.c.run == story.run(issue).id)).first()

    bundle = story.until(returned)
    with engine.begin() as db:
        db.execute(update(bundles).where(bundles.c.job == bundle.job).values(content=bundle.content[:-40]))
    damaged.set()
    assert_passed_once(story, issue)
    assert len(story.calls) == 2


def start_cramped_runner(crew):
    """Its home is a tmpfs of 1 MB, which only it can see."""
    home = crew.folder / "cramped"
    home.mkdir()
    mounting = 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"'
    cramped = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", mounting, str(home)]
    if subprocess.run([*cramped, "true"]).returncode:
        lacking("needs user namespaces, to mount a small tmpfs")
    env = os.environ | {name: crew.env[name] for name in ("CREW_SERVER_URL", "CREW_RUNNER_TOKEN")}
    runner = [
        sys.executable,
        "-m",
        "bot",
        "runner",
        "--slots",
        "2",
        "--agent-command",
        crew.puppeteer.command,
    ]
    with (crew.folder / "cramped.log").open("ab") as log:
        process = subprocess.Popen([*cramped, *runner], env=env | {"CREW_HOME": str(home)}, stderr=log)
    crew.processes.append(process)
    return process


@pytest.mark.parametrize("when", ["fetching", "working"])
def test_a_runner_with_a_full_disk_hands_its_job_on(deploy, when):
    crew = deploy()
    ballast = {"ballast": random.Random(0).randbytes(2**21).hex()} if when == "fetching" else {}
    story = crew.story(FILES | ballast)
    crew.start_server()
    cramped = start_cramped_runner(crew)
    issue = one_task(story, "head -c 2000000 /dev/zero > scratch; rm scratch\n" + work("one"))
    story.until(lambda: " ended after " in (crew.folder / "cramped.log").read_text())
    crew.start_runner(1)
    assert_passed_once(story, issue)
    assert cramped.poll() is None
