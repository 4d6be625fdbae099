"""Check runs, commit statuses and Actions."""

import secrets
import time

from flask import Response, request

from bot.localhub import checks
from bot.localhub.model import CheckRun, Json, Status, new_id
from bot.localhub.refusals import not_found
from bot.localhub.routes.base import Ask, by_id, need, route
from bot.localhub.views import accounts
from bot.localhub.views import checks as views

STATUSES = ("queued", "in_progress", "completed", "waiting", "requested", "pending")


@route("POST ~/check-runs", "checks")
def create_check_run(ask: Ask) -> Json:
    sha = ask.commit(ask.need("head_sha", str))
    suites = [run.suite for run in ask.repo.check_runs if run.sha == sha and not run.workflow]
    return save(ask, CheckRun(ask.need("name", str), sha, suites[0] if suites else new_id()))


@route("GET ~/check-runs/<int:key>", "checks")
def get_check_run(ask: Ask, key: int) -> Json:
    return views.check_run(ask.repo, by_id(ask.repo.check_runs, key))


@route("PATCH ~/check-runs/<int:key>", "checks")
def update_check_run(ask: Ask, key: int) -> Json:
    return save(ask, by_id(ask.repo.check_runs, key))


@route("GET ~/check-runs/<int:key>/annotations", "checks")
def list_annotations(ask: Ask, key: int) -> list[Json]:
    run = by_id(ask.repo.check_runs, key)
    return ask.page(run.annotations, lambda given: views.annotation(ask.repo, run, given))


@route("GET ~/commits/<path:ref>/check-runs", "checks")
def list_check_runs(ask: Ask, ref: str) -> Json:
    sha, name = ask.commit(ref), request.args.get("check_name")
    runs = [run for run in ask.repo.check_runs if run.sha == sha and name in (None, run.name)]
    if request.args.get("filter") != "all":
        runs = list({(run.suite, run.name): run for run in runs}.values())
    runs.sort(key=lambda run: run.id, reverse=True)
    return ask.counted("check_runs", runs, lambda run: views.check_run(ask.repo, run))


@route("POST ~/statuses/<sha>", "statuses")
def create_status(ask: Ask, sha: str) -> Json:
    state = ask.choice("state", ("error", "failure", "pending", "success")) or ask.need("state", str)
    context, description = ask.get("context", str) or "default", ask.get("description", str)
    status = Status(ask.commit(sha), context, state, description, ask.get("target_url", str), ask.user)
    ask.repo.statuses.append(status)
    view = views.status(ask.repo, status)
    heads = [
        {"name": ref.removeprefix("refs/heads/"), "commit": {"sha": tip}}
        for ref, tip in ask.repo.refs.items()
        if tip == status.sha and ref.startswith("refs/heads/")
    ]
    ask.world.emit(ask.repo, "status", ask.user, **view, sha=status.sha, branches=heads)
    return view


@route("GET ~/commits/<path:ref>/statuses", "statuses")
def list_statuses(ask: Ask, ref: str) -> list[Json]:
    sha = ask.commit(ref)
    statuses = [status for status in reversed(ask.repo.statuses) if status.sha == sha]
    return ask.page(statuses, lambda status: views.status(ask.repo, status))


@route("GET ~/commits/<path:ref>/status", "statuses")
def get_combined_status(ask: Ask, ref: str) -> Json:
    repo, sha = ask.repo, ask.commit(ref)
    statuses = checks.latest_statuses(repo, sha)
    states = {status.state for status in statuses}
    state = "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending"
    return ask.counted("statuses", statuses, lambda status: views.status(repo, status)) | {
        "state": state,
        "sha": sha,
        "repository": accounts.repository(repo),
        "commit_url": f"{repo.url}/commits/{sha}",
        "url": f"{repo.url}/commits/{sha}/status",
    }


@route("GET ~/actions/runs", "actions")
def list_workflow_runs(ask: Ask) -> Json:
    sha, event = request.args.get("head_sha"), request.args.get("event")
    runs = [run for run in ask.repo.workflow_runs if sha in (None, run.sha) and event in (None, run.event)]
    return ask.counted("workflow_runs", runs[::-1], lambda run: views.workflow_run(ask.repo, run))


@route("GET ~/actions/runs/<int:key>/jobs", "actions")
def list_jobs(ask: Ask, key: int) -> Json:
    run = by_id(ask.repo.workflow_runs, key)
    jobs = {job.name: job for job in ask.repo.check_runs if job.workflow is run}
    return ask.counted("jobs", list(jobs.values()), lambda job: views.job(ask.repo, run, job))


@route("GET ~/actions/jobs/<int:key>/logs", "actions")
def get_job_log(ask: Ask, key: int) -> Response:
    job = by_id(ask.repo.check_runs, key)
    if not job.workflow or not job.completed_at:
        raise not_found()
    prefix = job.completed_at.replace("Z", ".0000000Z ")  # Actions stamps every line
    link = secrets.token_hex(16)
    ask.world.log_links[link] = (
        time.time() + 60,
        "".join(f"{prefix}{line}\n" for line in job.log.splitlines()),
    )
    return Response(status=302, headers={"Location": f"{ask.world.url}/_logs/{link}"})


def save(ask: Ask, run: CheckRun) -> Json:
    status, conclusion = ask.choice("status", STATUSES), ask.choice("conclusion", checks.CONCLUSIONS)
    if status == "completed":
        ask.need("conclusion", str)
    output = ask.get("output", dict) or {}
    for annotation in output.get("annotations") or []:
        need(annotation, "path", str)
    run.annotations += output.get("annotations") or []
    run.output |= output
    for name in ("name", "details_url", "started_at", "completed_at"):
        setattr(run, name, ask.get(name, str) or getattr(run, name))
    if not status and not conclusion:
        conclusion = run.conclusion
    checks.save_check(ask.world, ask.repo, run, status or run.status, conclusion)
    return views.check_run(ask.repo, run)
