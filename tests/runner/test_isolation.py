"""What a job can reach of its runner and its neighbours. Each look is shown to work without the sandbox."""

import pytest

from bot.core.protocol import Ending
from tests.support.waiting import until


@pytest.mark.parametrize("isolation", ["on", "off"])
def test_only_the_sandbox_keeps_a_job_from_the_runner_and_other_jobs(server, bubblewrap, tmp_path, isolation):
    runners, token = server.runners, server.runner_token
    files = {
        "data": runners.home / "env",
        "login": runners.user_home / ".netrc",
        "key": runners.user_home / ".ssh/id",
        "listed": tmp_path / "runner.env",
    }
    for file in files.values():
        file.parent.mkdir(exist_ok=True)
        file.write_text(token)
    runner = runners.start(
        "--slots=2", "--agent-command=sh", CREW_ISOLATION=isolation, CREW_HIDE_PATHS=str(files["listed"])
    )
    server.offer(prompt=f"echo {token} > private; sleep 600")
    [neighbour] = until(lambda: list(runners.home.glob("runner/jobs/*/*/job/work/private")))
    places = files | {
        "neighbour": neighbour,
        "runner": f"/proc/{runner.pid}/environ",
        "environment": "/proc/self/environ",
        "parent": "/proc/$PPID/environ",
    }
    looks = "".join(f"grep -qs {token} {place} && echo {name}\n" for name, place in places.items())
    looks += "test -w $(cat .git/objects/info/alternates) && echo cache\n"

    seen = server.do("verify", commands={"test": looks}).steps[0].log.split()
    assert seen == ([] if isolation == "on" else [*files, "neighbour", "runner", "cache"])


@pytest.mark.slow
def test_without_bubblewrap_auto_warns_and_on_refuses(server):
    path = server.runners.path_with_only("git", "rm", "chmod", "sh")
    refusing = server.runners.start(PATH=path, CREW_ISOLATION="on")
    assert refusing.wait(30) == 2
    assert "bubblewrap (bwrap) is not installed" in refusing.log()
    warning = server.runners.start(PATH=path)
    assert server.do(prompt="true").ending == Ending.FINISHED
    assert "jobs are not sandboxed" in warning.log()
