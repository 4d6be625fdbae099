"""An SQLite backup is restored, so that ids repeat, while the mirror and the runners stay as they were."""

import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support.crew import kill
from tests.support.puppet import Gate, write
from tests.support.stacks import ready

pytestmark = pytest.mark.slow

REJECTED, WANTED = write("src/a.py", "A = 'rejected'\n"), write("src/b.py", "B = 2\n")


@pytest.fixture
def crew(deploy):
    return deploy(database="sqlite")


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def back_up(crew, story):
    story.settle()
    copy_database(crew.engine.url.database, crew.folder / "backup.db")


def restore(crew, server):
    kill(server)
    copy_database(crew.folder / "backup.db", crew.engine.url.database)
    crew.start_server()


def build_job(story, issue):
    (id,) = (job.id for job in story.run(issue).jobs.values() if job.kind == "build")
    return id


def test_work_that_was_rejected_before_a_restore_stays_out_of_the_next_pull_request(crew):
    story, server = crew.story(), crew.start_server()
    crew.start_runner()
    back_up(crew, story)
    rejected = story.task("Change A", "Scope: src", REJECTED)
    story.close(ready(story, rejected)["number"])
    story.headline(rejected, "closed")
    forgotten = build_job(story, rejected)

    restore(crew, server)
    pull = ready(story, wanted := story.task("Raise B", "Scope: src", WANTED))

    assert build_job(story, wanted) == forgotten
    assert story.files(pull["number"]) == ["src/b.py"]
    assert len(story.pulls("open")) == 1 and len(story.calls) == 2


def test_a_runner_with_a_job_from_before_a_restore_cannot_deliver_into_a_new_one(crew):
    story, server, old_gate, new_gate = crew.story(), crew.start_server(), Gate(), Gate()
    old_runner = crew.start_runner(1)
    back_up(crew, story)
    rejected = story.task("Change A", "Scope: src", old_gate.then(REJECTED))
    story.until(lambda: story.calls, "the first agent")
    forgotten = build_job(story, rejected)

    old_runner.send_signal(signal.SIGSTOP)  # or a heartbeat would tell it early that its job is gone
    try:
        old_gate.open()
        restore(crew, server)
        crew.start_runner(1)
        wanted = story.task("Raise B", "Scope: src", new_gate.then(WANTED))
        story.until(lambda: story.calls_for("Raise B"), "the second agent")
    finally:
        old_runner.send_signal(signal.SIGCONT)
    assert build_job(story, wanted) == forgotten

    # Only the old runner can take this, and only once it has done with its job.
    story.task("Write", "Scope: docs", write("docs/new.md", "x\n"))
    story.until(lambda: story.calls_for("Write"), "the old runner to be free")
    new_gate.open()
    assert story.files(ready(story, wanted)["number"]) == ["src/b.py"] and len(story.calls) == 3
