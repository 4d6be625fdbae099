import re
import socket
from unittest.mock import patch

import pytest
import requests
from gunicorn.util import parse_address

from bot.cli import serve
from tests.support.cli import crew
from tests.support.crew import spawn
from tests.support.waiting import until


def test_with_no_app_the_server_starts_migrates_and_stops_cleanly(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, fd = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        env = {"CREW_HOME": str(tmp_path / "home"), "APP_ID": ""}
        server = spawn(["serve", "--host", f"fd://{fd}"], env, tmp_path / "log", pass_fds=[fd])
    try:
        assert requests.get(f"{url}/healthz", timeout=60).ok and (tmp_path / "home/crew.db").exists()
        assert "No App is configured" in requests.post(f"{url}/webhook", timeout=60).text
    finally:
        server.terminate()
    assert server.wait() == 0


@pytest.mark.slow
def test_the_link_has_the_port_that_the_system_chose(tmp_path):
    env = {"CREW_HOME": str(tmp_path / "home"), "APP_ID": "", "CREW_PUBLIC_URL": ""}
    server = spawn(["serve", "--port", "0"], env, log := tmp_path / "log")
    try:
        link = until(lambda: re.search(r"Open (\S+)", log.read_text()), log.read_text)[1]
        assert "One-time code" in requests.get(link, timeout=60).text
    finally:
        server.terminate()
        server.wait()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"APP_ID": "1"}, "WEBHOOK_SECRET is not set"),
        ({"APP_ID": "1", "WEBHOOK_SECRET": "s", "PRIVATE_KEY": "nonsense"}, "private key"),
        ({"CREW_LEASE_SECONDS": "soon"}, "CREW_LEASE_SECONDS"),
        ({"DATABASE_URL": "nonsense"}, "DATABASE_URL"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, settings, cause):
    done = crew("serve", CREW_HOME=str(tmp_path), **settings)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("host", ["::1", "[::1]", "127.0.0.1"])
def test_the_host_may_be_any_kind_of_address(host, tmp_path, monkeypatch):
    monkeypatch.setenv("CREW_HOME", str(tmp_path))
    with patch.object(serve, "Server") as server:
        serve.command.main(["--host", host, "--port", "3001"], standalone_mode=False)
    assert parse_address(server.call_args.args[1]) == (host.strip("[]"), 3001)
