"""Several real servers on PostgreSQL, each with a disk of its own."""

import random
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, cycle

import psutil
import pytest
import requests
from sqlalchemy import func, select, text

from bot.core.lifecycle.records import JobStatus
from bot.localhub.webhooks import Courier
from bot.server.store import tables
from tests.support.crew import kill, spawn
from tests.support.endings import LANES, assert_passed_once, one_task, three_lanes, work
from tests.support.needs import program

pytestmark = pytest.mark.slow
_disks = count()


@pytest.fixture
def crew(deploy):
    return deploy(database="postgresql", CREW_LEASE_SECONDS="8", CREW_SWEEP_SECONDS="2")


def new_disk(crew):
    return {"CREW_HOME": str(crew.folder / f"disk-{next(_disks)}")}


def start_apart(crew):
    """A server that has its own address too."""
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        fd, url = listener.fileno(), f"http://127.0.0.1:{listener.getsockname()[1]}"
        arguments, env = ["serve", "--host", f"fd://{fd}"], crew.env | new_disk(crew)
        crew.processes.append(spawn(arguments, env, crew.folder / "apart.log", pass_fds=[fd]))
    assert requests.get(f"{url}/healthz", timeout=90).ok
    return crew.processes[-1], url


def send_signal(server, number):
    for member in (server, *psutil.Process(server.pid).children()):
        member.send_signal(number)


def rows(crew, table, *conditions):
    with crew.engine.connect() as db:
        return db.scalar(select(func.count()).select_from(table).where(*conditions))


@pytest.mark.parametrize("seed", [1, 2])
def test_servers_and_runners_killed_at_random(crew, seed):
    chance, story, flock = random.Random(seed), crew.story(), program("flock")

    def alone(name):
        # The lock lasts as long as the agent does.
        claim = f"exec 9> {crew.folder}/{name}.lock; {flock} -n 9 || touch {crew.folder}/twice\n"
        return claim + "sleep 1\n" + work(name)

    def steps():
        return len(crew.hub.git_calls) + len(story.calls)

    def busy_runner():
        with crew.engine.connect() as db:
            names = db.scalars(select(tables.jobs.c.runner).where(tables.jobs.c.status == JobStatus.LEASED))
            busy = {name.rpartition("-")[2] for name in names}
        return next((runner for runner in running["runner"] if str(runner.pid) in busy), None)

    starters = {"server": lambda: crew.start_server(**new_disk(crew)), "runner": lambda: crew.start_runner(2)}
    running = {kind: [start(), start()] for kind, start in starters.items()}
    issue = three_lanes(story, alone)
    story.until(lambda: story.calls)
    for kind in chance.sample(["server"] * 3 + ["runner"] * 2, 5):
        moment = steps() + chance.randint(0, 5)
        story.until(lambda moment=moment: steps() >= moment)
        assert "crew:review" not in story.labels(issue), "the kills must land in mid-run"
        # A runner is killed while it holds a job; which server is at work can't be seen.
        victim = story.until(busy_runner) if kind == "runner" else chance.choice(running[kind])
        running[kind].remove(victim)
        kill(victim)
        running[kind].append(starters[kind]())

    assert_passed_once(story, issue, LANES)
    assert (rows(crew, tables.runs), len(story.comments(issue))) == (1, 1)
    assert rows(crew, tables.jobs, tables.jobs.c.losses > 0), "a kill must have cost a job its runner"
    assert not (crew.folder / "twice").exists()


def test_a_server_paused_just_before_a_write_wakes_after_its_replacement_and_writes_nothing(crew):
    story, paused = crew.story(), threading.Event()
    old, _ = start_apart(crew)

    def pause_once_it_has_found_no_report(call):
        if call.installation and call.path.endswith("/issues/1/comments") and not paused.is_set():
            send_signal(old, signal.SIGSTOP)
            paused.set()

    crew.hub.faults.after = pause_once_it_has_found_no_report
    issue = one_task(story)
    story.until(paused.is_set)
    crew.start_server(**new_disk(crew))
    crew.start_runner(1)
    assert_passed_once(story, issue)
    report, since = story.report(issue), len(crew.hub.calls)

    send_signal(old, signal.SIGCONT)
    story.until(lambda: "taken over" in (crew.folder / "apart.log").read_text(), "the old pass to end")
    writes = [call for call in crew.hub.calls[since:] if call.installation and call.method != "GET"]
    assert (writes, story.said(issue), len(story.calls)) == ([], [report], 1)


def test_a_server_paused_inside_a_transaction_does_not_keep_its_locks(crew):
    story = crew.story()
    old, _ = start_apart(crew)
    story.until(lambda: rows(crew, tables.repositories))

    def someone_waits():
        waiting = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        with crew.engine.connect() as db:
            return db.scalar(text(f"SELECT count(*) {waiting}"))

    with crew.engine.begin() as db:
        db.execute(select(tables.repositories).with_for_update())
        story.until(someone_waits)
        send_signal(old, signal.SIGSTOP)  # the row's lock now passes to a process that can't let it go
    crew.start_server(**new_disk(crew))
    crew.start_runner(1)
    issue = one_task(story)
    assert_passed_once(story, issue)

    send_signal(old, signal.SIGCONT)
    kill(crew.processes[1])
    story.merge(story.pull_of(issue)["number"])
    story.headline(issue, "Done")


def test_fifty_racing_claims_on_two_servers_give_one_run(crew):
    story, urls = crew.story(), [start_apart(crew)[1], start_apart(crew)[1]]
    couriers = [Courier(crew.hub.stopping) for _ in range(8)]
    for courier in couriers:
        courier.secret = crew.hub.courier.secret
        threading.Thread(target=courier.run, daemon=True).start()
    routes = cycle(list(zip(couriers, cycle(urls))))

    def spread(delivery):
        courier, url = next(routes)
        courier.send(replace(delivery, url=f"{url}/webhook"))

    crew.hub.courier.send = spread
    issue, start = one_task(story, labels=()), threading.Barrier(50)

    def claim(number):
        person = story.as_user("maintainer")
        start.wait()
        return person.comment(issue, "/crew go") if number % 2 else person.label(issue, "crew:ready")

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(claim, range(50)))
    for courier in couriers:
        courier.wait()
    story.settle()
    crew.start_runner(5, CREW_SERVER_URL=urls[0])
    assert_passed_once(story, issue)
    assert (rows(crew, tables.runs), len(story.calls)) == (1, 1)
    for courier in couriers:
        courier.finish()
