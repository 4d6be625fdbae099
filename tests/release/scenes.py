"""Brings runs to every state, kills the server, and saves what is left. `record.py` runs this in a release.

Each scene has a repository, named after it. The task "Add one" adds the line "stored" to `src/one.py`.
"""

import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sqlalchemy import text

import bot
from tests.release.stored_files import write_lines
from tests.release.stored_github import save_github
from tests.release.stored_rows import save_rows
from tests.support.crew import CONFIG, FILES, Deployment, Story, kill
from tests.support.puppet import Gate, say, write

NEVER, AT_LAST = Gate(), Gate()
SLOTS = 6  # as many as the scenes of UNDER_WAY hold, so that every later job stays queued


def work(name, line="stored"):
    return write(f"src/{name}.py", f"{line}\n", append=True) + say(summary=f"Added {name}.", cost_usd=0.25)


def add(story, name, *scripts, fields=""):
    return story.task(f"Add {name}", f"Scope: src/{name}.py\n{fields}", *(scripts or [work(name)]))


def add_lanes(story, *lanes):
    """Each lane is a name, its fields, and the agent's scripts."""
    story.scripts |= {f"Add {name}": scripts or [work(name)] for name, _, *scripts in lanes}
    entries = (
        f"### Task {number}: Add {name}\nScope: src/{name}.py\n{fields}"
        for number, (name, fields, *_) in enumerate(lanes, 1)
    )
    return story.open_issue("Add several", "\n".join(["Parallel: always\n", *entries]), ["crew:ready"])


def until_job(story, issue, kind, status):
    def found():
        which = "SELECT 1 FROM jobs JOIN runs ON runs.id = jobs.run WHERE runs.repository = :repository"
        query = text(f"{which} AND issue = :issue AND jobs.kind = :kind AND status = :status")
        wanted = {"repository": story.repository.id, "issue": issue, "kind": kind, "status": status}
        with story.deployment.engine.connect() as db:
            return db.scalar(query, wanted)

    story.until(found, f"a {status} {kind} job in {story.repo}")


def passed(story):
    story.repository.required_checks = ["build"]
    issue = add(story, "one", work("one") + say(noticed=[{"title": "A handle leaks"}], cost_usd=0.25))
    story.check(story.pull_of(issue)["head"]["sha"], "build", "success")
    story.headline(issue, "PASS")
    story.until(lambda: story.all("issues", labels="crew:triage"))


def not_verified(story):
    story.push("main", {".github/crew.yml": None})
    story.headline(add(story, "one"), "Not verified")


def awaiting_ci(story):
    story.push("main", {".github/crew.yml": CONFIG + "review: {paths: src/one.py}\n"})
    story.scripts["Add one", "review"] = [say(verdict="SHIP")]
    story.repository.required_checks = ["build"]
    story.check(story.pull_of(issue := add(story, "one"))["head"]["sha"], "build")
    until_job(story, issue, "verify", "done")
    until_job(story, issue, "review", "done")


def awaiting_dependency(story):
    story.headline(add(story, "one", fields=f"Depends on: #{story.open_issue('First')}"), "Waiting for #1")


def failed_twice(story):
    story.headline(add(story, "one", work("one", "BROKEN"), work("one")), "FAIL after 2")


def question(story):
    story.headline(add(story, "one", work("one") + say(question="Which colour?")), "has a question")


def stopped(story):
    issue = add(story, "one", work("one") + "echo started; sleep 600")
    story.until(lambda: "started" in story.log(issue))
    story.comment(issue, "/crew stop")
    story.headline(issue, "stopped it")
    story.until(lambda: all(job.finished_at for job in story.run(issue).jobs.values()))


def unreadable(story):
    story.headline(add(story, "one", fields="Base: nowhere"), "could not read")


def merged(story):
    story.merge(story.outcome(issue := add(story, "one")).pull, "squash")
    story.headline(issue, "Done")


def closed(story):
    story.close(story.outcome(issue := add(story, "one")).pull)
    story.headline(issue, "Ended")


def failed_lane(story):
    lanes = ("one", "", work("one", "BROKEN"), work("one")), ("two", "Depends on: 1"), ("three", "")
    story.headline(add_lanes(story, *lanes), "FAIL: task 1 failed; 1 of 3 tasks in")


def stack(story):
    story.headline(below := add(story, "one"), "PASS")
    story.headline(add(story, "two", fields=f"Depends on: #{below}"), "PASS")


def passed_for_now(story):
    story.headline(add(story, "one"), "PASS")


def lanes(story):
    noting = "crew board post NOTE 'The table is called notes'\n" + work("one")
    held = ("three", "Depends on: 1, 2", NEVER.then(""))
    issue = add_lanes(story, ("one", "", noting), ("two", ""), held, ("four", "Depends on: 3"))
    story.until(lambda: story.calls_for("Add three"))
    story.headline(issue, "2 of 4")


def second_attempt(story):
    issue = add(story, "one", work("one", "stored\nBROKEN"), NEVER.then(""))
    story.until(lambda: len(story.calls) == 2)
    story.headline(issue, "attempt 2")


def leased(story):
    add(story, "one", NEVER.then(""))
    story.until(lambda: story.calls)
    story.headline(story.task("Extend one", "Scope: src/one.py"), "Waiting for #1")


def about_to_finish(story):
    story.headline(add(story, "one", AT_LAST.then(work("one"))), "Working")
    story.until(lambda: story.calls)


def queued(story):
    story.headline(issue := add(story, "one"), "")
    until_job(story, issue, "build", "queued")


def awaiting_scout(story):
    story.headline(issue := story.task("Add one", ""), "")
    until_job(story, issue, "scout", "queued")


def plan(story):
    story.comment(issue := story.open_issue("Add several", "Much is missing."), "/crew plan")
    until_job(story, issue, "scout", "queued")


def review(story):
    story.push("theirs", {"src/one.py": "stored\n"})
    story.comment(pull := story.open_pull("theirs", "Add one"), "/crew review")
    until_job(story, pull, "review", "queued")


def merge_asked(story):
    story.push("main", {"other.txt": "The base has moved, so the merge must be verified first.\n"})
    story.comment(story.run(1).root.pull, "/crew merge")
    story.until(lambda: story.run(1).merge_asked)
    until_job(story, 1, "verify", "queued")


def fix_asked(story):
    story.comment(story.run(1).root.pull, "/crew fix Add another line")
    until_job(story, 1, "build", "queued")


def named(*scenes):
    return {scene.__name__: scene for scene in scenes}


AT_REST = named(passed, not_verified, awaiting_ci, awaiting_dependency, merged, closed, stack, failed_lane)
AT_REST |= named(failed_twice, question, stopped, unreadable)
AT_REST |= dict.fromkeys(("merge_asked", "fix_asked"), passed_for_now)
UNDER_WAY = (
    named(lanes, second_attempt),
    named(leased) | dict.fromkeys(("verifying", "pushing", "unpublished"), about_to_finish),
)
QUEUED = named(queued, awaiting_scout, plan, review, merge_asked, fix_asked)


def catch_in_mid_pass(crew, stories):
    """Three builds end. One is published; GitHub hangs on the push of another, and before the third is seen."""
    unpublished, held = stories["unpublished"], set()
    paths = {f"/repositories/{unpublished.repository.id}", f"/{stories['pushing'].repo}.git/git-receive-pack"}

    def hang(call):
        if call.path in paths:
            held.add(call.path)
            threading.Event().wait()

    crew.hub.faults.before = hang
    unpublished.push("unrelated", {"other.txt": "This wakes the repository.\n"})
    unpublished.until(lambda: held, "a pass to hang")
    AT_LAST.open()
    until_job(unpublished, 1, "build", "done")
    until_job(stories["verifying"], 1, "verify", "queued")
    stories["verifying"].pull_of(1)
    unpublished.until(lambda: held == paths, "the push to hang")


def play(crew):
    stories = {}
    server, runner = crew.start_server(), crew.start_runner(SLOTS)
    crew.wait_until_up()
    for scenes in (AT_REST, *UNDER_WAY, QUEUED):
        stories |= {
            name: Story(crew, f"team/{name}", FILES, CONFIG) for name in scenes if name not in stories
        }
        with ThreadPoolExecutor(3) as pool:
            for playing in [pool.submit(scene, stories[name]) for name, scene in scenes.items()]:
                playing.result()
    runner.send_signal(signal.SIGTERM)  # it finishes what it has, and takes nothing more
    stories["leased"].until(lambda: "stopping once" in (crew.folder / "runner.log").read_text())
    catch_in_mid_pass(crew, stories)
    kill(server)


def main(commit, folder, fixture):
    assert Path(bot.__file__).is_relative_to(folder), "this is not the release's code"
    crew = Deployment(folder / "deployment", database="sqlite", CREW_SWEEP_SECONDS="600")
    try:
        play(crew)
        write_lines(fixture / "release.jsonl", [{"commit": commit}], crew.hub.url)
        save_rows(crew.engine, fixture, crew.hub.url)
        save_github(crew.hub, fixture)
    finally:
        crew.close()
    for path in fixture.rglob("*.jsonl"):
        for private in (str(folder), sys.prefix, f"{socket.gethostname()}-", "127.0.0.1", "PRIVATE KEY"):
            assert private not in path.read_text(encoding="utf-8"), f"{path} holds {private}"


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]))
