from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.exc import IntegrityError

from bot.core.backlog.spec import TaskSpec
from bot.core.judge.verdict import Check, Verdict
from bot.core.lifecycle.actions import NewJob
from bot.core.lifecycle.records import FOLLOW_UPS, Run, Task
from bot.core.planning.plan import History
from bot.core.protocol import Answer, JobResult, Order
from bot.server.store import jobs, repositories, runs, spending
from bot.server.store.database import connect, migrate
from bot.server.store.tables import metadata
from bot.server.store.tokens import Credential
from tests.support.databases import new_database

TASK = Task(spec=TaskSpec(title="Raise A"), branch="crew/1-raise-a", target="main", since=0)
RUN = Run(issue=1, title="Raise A", body="", approver="maintainer", base="main", started_at=0, tasks=(TASK,))
JOB = NewJob("build", ".", Order(kind="build", task_id="1", commit="a" * 40, timeout_seconds=1))
DONE = JobResult(ending="finished")


@pytest.fixture
def db(tmp_path):
    engine = connect(new_database(tmp_path))
    migrate(engine)
    with engine.connect() as db:
        repositories.note(db, 7, 1, "local/project", 0)
        yield db
    engine.dispose()


def queue(db):
    run = runs.save(db, 7, RUN, None, 0, finish=False)
    for _ in range(2):
        jobs.add(db, 7, run, JOB, None, 0)
    return run


def test_the_migrations_build_the_schema_that_the_code_uses(db):
    assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_a_run_comes_back_whole(db):
    verdict = Verdict(commit="a" * 40, checks=(Check(name="ci", result="FAIL", summary="red", log="\0é"),))
    run = RUN.with_tasks(TASK.but(verdict=verdict), TASK.but(key="2", parent=".", target=TASK.branch))
    id = runs.save(db, 7, run, None, 0, finish=False)
    assert runs.open_runs(db, 7) == (run.but(id=id),)


def test_an_issue_has_one_open_run_and_any_number_of_finished_ones(db):
    for _ in range(2):
        run = RUN.but(id=runs.save(db, 7, RUN, None, 0, finish=False))
        runs.save(db, 7, run, run, 0, finish=True)
    assert runs.open_runs(db, 7) == ()
    runs.save(db, 7, RUN, None, 0, finish=False)
    with pytest.raises(IntegrityError):
        runs.save(db, 7, RUN, None, 0, finish=False)


def test_a_late_runner_is_fenced_out_and_a_repeated_result_is_harmless(db):
    queue(db)
    late = jobs.lease(db, "late", 0, 10)
    assert jobs.lease(db, "other", 0, 10) is None
    assert jobs.expire(db, 11) == {7}
    current = jobs.lease(db, "other", 11, 10)
    with pytest.raises(jobs.LeaseLost):
        jobs.renew(db, late.id, late.fence, 30)
    with pytest.raises(jobs.LeaseLost):
        jobs.finish(db, late.id, late.fence, DONE, b"late", 12)
    for _ in range(2):
        jobs.finish(db, current.id, current.fence, DONE, b"work", 12)
    assert jobs.bundle(db, current.id, "from runner") == b"work"


def test_a_job_that_keeps_losing_its_runner_ends_after_three_more_tries(db):
    run, leases = queue(db), 0
    while jobs.lease(db, "runner", 100 * leases, 10):
        jobs.expire(db, 100 * leases + 11)
        leases += 1
    assert (leases, runs.by_id(db, run).jobs["build"].result.ending) == (4, "runner_failed")


def test_a_pass_that_was_taken_over_can_write_nothing(db):
    paused = repositories.take_turn(db, 7, 0)
    repositories.change(db, repositories.take_turn(db, 7, 0), cursor=1)
    with pytest.raises(repositories.Fenced):
        repositories.change(db, paused, cursor=2)


def test_repositories_share_runners_fairly_and_labels_and_tokens_narrow_the_choice(db):
    repositories.note(db, 8, 1, "local/other", 0)
    busy, quiet = (runs.save(db, id, RUN, None, 0, False) for id in (7, 8))
    for number in range(3):
        jobs.add(db, 7, busy, replace(JOB, key=str(number)), None, 0)
    jobs.add(db, 8, quiet, JOB, None, 0)
    jobs.add(db, 8, quiet, replace(JOB, key="gpu", order=JOB.order.but(labels=("GPU",))), None, 0)

    assert [jobs.lease(db, "any", 0, 10).repository for _ in range(3)] == [7, 8, 7]
    assert jobs.lease(db, "limited", 0, 10, Credential("t", [8])) is None
    assert jobs.lease(db, "gpu", 0, 10, Credential("t", [8]), ["gpu", "linux"]).order.labels == ("GPU",)


def test_a_build_that_was_lost_before_it_started_is_left_out_of_the_estimates(db):
    run = runs.save(db, 7, RUN, None, 0, finish=False)
    jobs.add(db, 7, run, replace(JOB, key="lost"), None, 0)
    lost = runs.jobs_of(db, run)["lost"].id
    for losses in range(FOLLOW_UPS + 1):
        assert jobs.lose(db, lost, losses, "actions", "The workflow run never started.", 10)
    assert runs.jobs_of(db, run)["lost"].status == "done"
    assert spending.history(db, 7) == History()

    jobs.add(db, 7, run, replace(JOB, key="built"), None, 100)
    built = jobs.lease(db, "runner", 100, 600)
    jobs.finish(db, built.id, built.fence, JobResult(ending="finished", answer=Answer(cost_usd=3)), None, 220)
    assert spending.history(db, 7) == History(minutes=2, cost_usd=3, jobs=1)
