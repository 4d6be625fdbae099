"""The inputs that `server_limits` tries. Each sends one of a given size, and says what came of it."""

import hmac
import json
from hashlib import sha256
from itertools import count

import requests

from bot.core.protocol import JobResult, Lease
from bot.localhub.model import CheckRun, Comment, Review, ReviewComment, new_id
from tests.support.crew import CONFIG

KB, MB = 2**10, 2**20
REMARK = "This line could be clearer, and it needs a test. " * 20
EDIT = "echo 'A = 2' > src/a.py"


def webhook(crew, size, meter):
    """A push, with as many commits as fit."""
    commit = {"id": "a" * 40, "message": "Change a file", "modified": ["src/a.py"]}
    body = json.dumps({"commits": [commit] * (size // 120)}).encode().ljust(size)
    signature = hmac.new(crew.env["WEBHOOK_SECRET"].encode(), body, "sha256").hexdigest()
    headers = {
        "content-type": "application/json",
        "x-github-event": "push",
        "x-github-delivery": str(size),
        "x-hub-signature-256": f"sha256={signature}",
    }
    with meter:
        return answer(requests.post(f"{crew.url}/webhook", body, headers=headers))


def result(crew, size, meter):
    send, empty = leased_job(crew), len(JobResult(ending="agent_failed").model_dump_json())
    document = JobResult(ending="agent_failed", detail="x" * (size - empty)).model_dump_json()
    with meter:
        return send("result", files={"result": document})


def bundle(crew, size, meter):
    """Only the upload: `work` has what follows."""
    send, content = leased_job(crew), bytes(size)
    document = JobResult(ending="finished", bundle_sha256=sha256(content).hexdigest()).model_dump_json()
    with meter:
        return send("result", files={"result": document, "bundle": content})


def log(crew, size, meter):
    send, piece = leased_job(crew), ("a line of a job's output\n" * 640)[1:]
    with meter:
        return [send("heartbeat", json={"log": piece}) for _ in range(size // len(piece))][-1]


def posts(crew, number, meter):
    send, paths = leased_job(crew), [f"src/{n}".ljust(1000, "x") for n in range(20)]
    post = json.dumps({"type": "NOTE", "text": "x" * 2000, "paths": paths})
    with meter:
        return [send("board", files={"post": post}) for _ in range(number)][-1]


def images(crew, size, meter):
    story = with_runner(crew).story()
    files = (b"\x89PNG\r\n\x1a\n%d" % number for number in range(10))
    shown = "".join(f"![]({crew.hub.attach(story.repository, x.ljust(size))})\n" for x in files)
    with meter:
        issue = story.task("Raise A", f"Scope: src/a.py\n\n{shown}", EDIT)
        outcome = ending(story, issue)
    return outcome + ", without them" * ("is over 5 MB" in story.report(issue))


def comments(crew, number, meter):
    story = with_runner(crew).story()
    story.scripts["Raise A"] = [EDIT]
    issue = story.repository.issues[story.open_issue("Raise A", "Scope: src/a.py")]
    with crew.hub.lock:
        long_ago = dict.fromkeys(("created_at", "updated_at"), "2020-01-01T00:00:00Z")
        issue.comments += [Comment(issue, issue.user, REMARK, **long_ago) for _ in range(number)]
    with meter:
        story.label(issue.number, "crew:ready")
        return ending(story, issue.number)


def review(crew, number, meter):
    """From a request for changes to the next verdict."""
    story, issue, pull = passed_pull(crew)
    notes = [ReviewComment("src/a.py", 1, REMARK, "@@ -1 +1 @@\n+A = 2") for _ in range(number)]
    head, maintainer = pull.head_sha, crew.hub.users["maintainer"]
    with crew.hub.lock:
        pull.reviews.append(Review(maintainer, "CHANGES_REQUESTED", "See the notes.", head, notes))
    with meter:
        story.comment(pull.number, "Please see my review.")
        return ending(story, issue, lambda report: report.commit != head)


def checks(crew, number, meter):
    """From the end of the last check, which fails, to the verdict on the next commit."""
    story, issue, pull = passed_pull(crew)
    head, suite = pull.head_sha, new_id()
    known = [check for check in story.repository.check_runs if check.sha == head]
    with crew.hub.lock:
        green = {"status": "completed", "conclusion": "success"}
        story.repository.check_runs += [
            CheckRun(f"test {n}", head, suite, **green) for n in range(number - 1 - len(known))
        ]
    with meter:
        crew.hub.add_check_run(story.repository, head, "last", "failure")
        return ending(story, issue, lambda report: report.commit != head)


def work(crew, command, meter):
    """From the label to the verdict."""
    story = with_runner(crew).story()
    with meter:
        return ending(story, story.task("Add data", "Scope: src/data/", f"mkdir -p src/data; {command}"))


def config(crew, size, meter):
    padding = "# A line that explains a setting\n" * (size // 33 + 1)
    story = with_runner(crew).story(config=(CONFIG + padding)[:size])
    with meter:
        issue = story.task("Raise A", "Scope: src/a.py", EDIT)
        story.until(lambda: story.said(issue))
        return "refused" if "larger than 64 KB" in story.said(issue)[0] else ending(story, issue)


def answer(reply):
    return "taken" if reply.ok else f"refused ({reply.json()['error']})"


def leased_job(crew, names=count()):  # noqa: B008
    """Gives a way to post to the job's routes. Its label keeps earlier jobs out of the way."""
    label = f"runner-{next(names)}"
    crew.story(config=f"{CONFIG}runs_on: {label}\n").task("Raise A", "Scope: src/a.py")
    headers = {"authorization": f"Bearer {crew.env['CREW_RUNNER_TOKEN']}"}
    asking = {"runner": label, "labels": [label], "wait_seconds": 30}
    lease = Lease(**requests.post(f"{crew.url}/runner/lease", json=asking, headers=headers).json())

    def send(route, **body):
        url = f"{crew.url}/runner/jobs/{lease.job_id}/{route}?fence={lease.fence}"
        return answer(requests.post(url, headers=headers, **body))

    return send


def with_runner(crew):
    if not any("runner" in process.args for process in crew.processes):
        crew.start_runner(1)
    return crew


def passed_pull(crew):
    story = with_runner(crew).story()
    issue = story.task("Raise A", "Scope: src/a.py", EDIT, "echo 'A = 3' > src/a.py")
    pull = story.repository.issues[story.outcome(issue).pull]
    story.settle()
    return story, issue, pull


def ending(story, issue, is_new=lambda report: True):
    """The verdict, or else what stopped the run. Its repository then leaves, to cost the next one nothing."""

    def reached():
        assert story.deployment.processes[0].poll() is None, "the server has stopped"
        report = (run := story.run(issue)) and run.report
        if report and "keeps failing" in report.headline:
            return f"refused ({report.detail})"
        if report and report.outcome and report.state == run.root.state and is_new(report):
            faults = (check.evidence for check in report.checks if check.result == "FAIL")
            return f"{report.outcome}{''.join(f' ({fault})' for fault in faults)}"
        return None

    outcome = story.until(reached, lambda: f"an ending in:\n{story.report(issue)}")
    story.hub.uninstall(story.repository.installation)
    return outcome


def numbers(*counts):
    return {f"{each:,}": each for each in counts}


# Ten times the usual size, the limit, and past it.
INPUTS = {
    "A webhook": (webhook, {"250 KB": 250 * KB, "25 MB": 25 * MB, "a byte more": 25 * MB + 1}),
    "A job's result": (result, {"200 KB": 200 * KB, "1 MB": MB, "a byte more": MB + 1}),
    "A bundle's upload": (bundle, {"500 KB": 500 * KB, "50 MB": 50 * MB, "100 MB": 100 * MB}),
    "A job's log": (log, {"500 KB": 500 * KB, "5 MB": 5 * MB}),
    "Board posts of the largest size": (posts, numbers(30, 100, 101)),
    "Ten images": (images, {"1 MB each": MB, "5 MB": 5 * MB, "a byte more": 5 * MB + 1}),
    "An issue's comments": (comments, numbers(100, 2500)),
    "A PR's inline comments": (review, numbers(100, 5000, 10_000)),
    "A commit's checks": (checks, numbers(200, 5000, 5001)),
    "A diff's lines": (
        work,
        {f"{n:,}": f"seq {n} > src/data/a.txt" for n in (5000, 2_000_000, 4_999_990, 5_000_001)},
    ),
    "A diff's bytes": (
        work,
        {
            "61 MB": f"head -c {30 * MB} /dev/urandom | basenc --base16 | tr A-F a-f > src/data/a.txt",
            "640 MB": f"yes 'a line of a log that nobody wants' | head -c {640 * MB} > src/data/a.txt",
        },
    ),
    "A diff's files": (work, {f"{n:,}": f"seq {n} | split -l1 -a5 - src/data/" for n in (100, 20_000)}),
    "The config": (config, {"10 KB": 10 * KB, "64 KB": 64 * KB, "100 MB": 100 * MB}),
}
