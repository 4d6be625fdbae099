"""The estimates that a list of tasks and `/crew plan` take from past builds."""

import pytest

from bot.core.backlog.spec import TaskSpec
from bot.core.lifecycle.actions import NewJob
from bot.core.lifecycle.records.job import JobStatus
from bot.core.lifecycle.records.run import Run
from bot.core.lifecycle.records.task import FOLLOW_UPS, Task
from bot.core.planning.plan import History
from bot.core.protocol import Answer, JobResult, Order
from bot.server.store import jobs, repositories, runs, spending
from bot.server.store.database import connect, migrate
from tests.support.databases import new_database

TASK = Task(spec=TaskSpec(title="Raise A"), branch="crew/1-raise-a", target="main", since=0)
RUN = Run(issue=1, title="Raise A", body="", approver="maintainer", base="main", started_at=0, tasks=(TASK,))
ORDER = Order(kind="build", task_id="1", commit="a" * 40, timeout_seconds=1)


@pytest.fixture
def db(tmp_path):
    engine = connect(new_database(tmp_path))
    migrate(engine)
    with engine.connect() as db:
        repositories.note(db, 7, 1, "local/project", 0)
        yield db
    engine.dispose()


def test_a_build_that_was_lost_before_it_started_is_left_out_of_the_estimates(db):
    run = runs.save(db, 7, RUN, None, 0, finish=False)
    jobs.add(db, 7, run, NewJob("lost", ".", ORDER), None, 0)
    lost = runs.jobs_of(db, run)["lost"].id
    for losses in range(FOLLOW_UPS + 1):
        assert jobs.lose(db, lost, losses, "actions", "The workflow run never started.", 10)
    assert runs.jobs_of(db, run)["lost"].status is JobStatus.DONE
    assert spending.history(db, 7) == History()

    jobs.add(db, 7, run, NewJob("built", ".", ORDER), None, 100)
    built = jobs.lease(db, "runner", 100, 600)
    jobs.finish(db, built.id, built.fence, JobResult(ending="finished", answer=Answer(cost_usd=3)), None, 220)
    assert spending.history(db, 7) == History(minutes=2, cost_usd=3, jobs=1)
