"""`crew doctor` counts a runner as there when the server does."""

from time import time

from bot.cli.doctor_checks import database
from bot.core.protocol import LeaseRequest
from bot.server.store import jobs, runners
from bot.server.store.database import connect, migrate


def test_a_runner_that_has_just_hung_up_is_not_connected(tmp_path, monkeypatch):
    address, now = f"sqlite:///{tmp_path / 'crew.db'}", time()
    for name, value in {"APP_ID": "1", "CREW_HOME": str(tmp_path), "DATABASE_URL": address}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(database, "time", lambda: now + 1)
    migrate(engine := connect(address))
    with engine.begin() as db:
        for name in ("staying", "leaving"):
            runners.note(db, LeaseRequest(runner=name), jobs.ANYONE, now)
        runners.note_hang_up(db, "leaving", now, now)
    engine.dispose()
    assert database.runners().detail == "Connected: staying."
