"""The runner as a process: leases, outages, refusals and signals."""

import signal
import subprocess
import sys

import pytest

from bot.core.protocol import Ending
from tests.support.waiting import until

HANG = "(setsid sleep 600 & echo $!); echo $$; sleep 600"


def hanging_job(server, seconds=3):
    """The ids of an agent and of a child that left its process group, as heartbeats carry them."""
    job = server.offer(seconds=seconds, prompt=HANG)
    until(lambda: server.logs[job].count("\n") == 2, "the agent's output")
    return [int(pid) for pid in server.logs[job].split()]


def wait_for(file):
    return f"until [ -e {file} ]; do sleep 0.05; done"


def test_once_outlasts_outages_does_one_job_and_exits(server):
    server.stop()
    runner = server.runners.start("--once", "--slots=2", "--agent-command=sh")
    until(lambda: "cannot reach the server" in runner.log())
    job, _ = server.offer(prompt="touch new"), server.offer()
    server.faults["result"] = 503
    server.start()
    until(lambda: server.calls["result"] >= 2)
    server.faults.clear()
    assert runner.wait(30) == 0
    assert server.changes(server.results[job]) == {"new": "added"}
    assert server.waiting.qsize() == 1
    assert "job 1 started: build" in runner.log() and runner.log().endswith(": finished\n")


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"CREW_RUNNER_TOKEN": "wrong"}, "that token is unknown"),
        ({}, "scripted 400"),
        ({"CREW_SERVER_URL": ""}, "CREW_SERVER_URL is missing"),
    ],
)
def test_a_refusal_or_bad_setting_ends_with_its_cause(server, env, message):
    server.faults["lease"] = 400
    runner = server.runners.start(**env)
    assert runner.wait(30) == 2
    assert message in runner.log() and "Traceback" not in runner.log()


def test_a_lost_lease_kills_the_job_and_the_runner_goes_on(server, assert_gone):
    runner = server.runners.start()
    for status, reason in ((409, "dropped: scripted 409"), (503, "dropped: the lease ran out")):
        pids = hanging_job(server, seconds=1.5)
        server.faults["heartbeat"] = status
        until(lambda reason=reason: reason in runner.log(), reason)
        for pid in pids:
            assert_gone(pid)
        server.faults.clear()
    assert (server.results, server.runners.job_folders()) == ({}, [])

    server.faults["result"] = 409
    server.offer()
    until(lambda: "job 3 ended" in runner.log())
    assert server.calls["result"] == 1


def test_sigterm_finishes_the_running_job_and_takes_no_other(server, tmp_path):
    runner = server.runners.start()
    job, _ = server.offer(prompt=wait_for(tmp_path / "go")), server.offer()
    until(lambda: "started" in runner.log())
    runner.terminate()
    until(lambda: "stopping" in runner.log())
    (tmp_path / "go").touch()
    assert runner.wait(30) == 0
    assert server.results[job].ending == Ending.FINISHED
    assert server.waiting.qsize() == 1


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGTERM, signal.SIGTERM]])
def test_sigint_or_a_second_signal_kills_jobs_and_cleans_up(server, assert_gone, signals):
    runner = server.runners.start()
    pids = hanging_job(server)
    for number in signals:
        runner.send_signal(number)
        until(lambda: "stop" in runner.log())
    assert runner.wait(30) == 0
    for pid in pids:
        assert_gone(pid)
    assert (server.results, list(server.runners.home.glob("runner/jobs/*"))) == ({}, [])


def test_kill_9_leaves_no_agent_and_the_next_runner_removes_the_folder(server, assert_gone):
    runner = server.runners.start()
    pids = hanging_job(server)
    runner.kill()
    for pid in pids:
        assert_gone(pid)
    assert server.runners.job_folders()
    server.runners.start()
    until(lambda: not server.runners.job_folders(), "the folder to go")


@pytest.mark.slow
def test_fifteen_jobs_run_at_once_on_two_runners_that_share_a_cache(server, tmp_path):
    for slots in (7, 8):
        server.runners.start(f"--slots={slots}", "--agent-command=sh")
    meet = f"touch {tmp_path}/at-$CREW_TASK_ID $CREW_TASK_ID; {wait_for(tmp_path / 'go')}"
    jobs = {f"t{number}": server.offer(task_id=f"t{number}", prompt=meet) for number in range(15)}
    until(lambda: len(list(tmp_path.glob("at-*"))) == 15, "all the agents to start")
    (tmp_path / "go").touch()
    for task, job in jobs.items():
        assert server.changes(server.result(job)) == {task: "added"}


def test_the_runner_loads_nothing_of_the_server():
    code = "import sys, bot.cli.runner; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "bot.runner.job" in loaded and not loaded & {"bot.server", "flask", "sqlalchemy", "dbos"}
