"""How many review sittings a real backlog takes, with and without stacks."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.crew import Deployment
from tests.support.puppet import write
from tests.support.waiting import until

HISTORY = Path(__file__).resolve().parents[2] / "shared" / "history" / "click.jsonl"
CHANGES = 24


def replay(changes, stack):
    paths = {file["path"] for change in changes for file in change["files"]}
    config = f"commands: {{test: 'true'}}\nreview: {{words: [], paths: []}}\nstack: {stack}\n"
    with TemporaryDirectory() as folder:
        crew = Deployment(Path(folder))
        try:
            crew.hub.app_permissions["workflows"] = "write"
            story = crew.story(dict.fromkeys(paths, "start\n"), config)
            issues = [label(story, number, change) for number, change in enumerate(changes)]
            crew.start_server()
            crew.start_runner()
            sittings = 0
            while waiting := at_rest(story, issues):
                sittings += 1
                for issue in waiting:
                    merge(story, issue)
            check(story, changes)
            return sittings
        finally:
            crew.close()


def label(story, number, change):
    paths = [file["path"] for file in change["files"]]
    script = "".join(write(path, f"change {number}\n", append=True) for path in paths)
    return story.task(f"Change {number}", "Scope:\n" + "\n".join(f"- `{path}`" for path in paths), script)


def at_rest(story, issues):
    """Waits until crew can do no more alone, and gives the issues whose PRs have passed, oldest PR first."""

    def quiet():
        runs = [story.run(issue) for issue in issues]
        calm = all(run and run.report and run.report.state == run.root.state for run in runs)
        return calm and all(run.root.state not in ("working", "judging") for run in runs) and runs

    def resting():
        if not (before := quiet()):
            return None
        story.settle()
        after = quiet()
        return after and [run.tasks for run in before] == [run.tasks for run in after] and after

    runs = until(resting, story.deployment.logs, 600)
    assert not any(run.root.halt for run in runs), [run.report.headline for run in runs if run.root.halt]
    return [
        run.issue for run in sorted(runs, key=lambda run: run.root.pull or 0) if run.root.state == "passed"
    ]


def merge(story, issue):
    """Squashes a PR once it shows as ready on main and free of conflicts. GitHub refusing it is an error."""

    def ready():
        run = story.run(issue)
        pull = story.pull(run.root.pull)
        judged = run.report.outcome == "PASS" and run.report.commit == pull["head"]["sha"]
        return judged and pull["base"]["ref"] == "main" and not pull["draft"] and pull["mergeable"] and pull

    story.merge(until(ready, lambda: story.report(issue) + story.deployment.logs(), 300)["number"], "squash")
    story.headline(issue, "Done")


def check(story, changes):
    """Every change was built once, and is on main once."""
    assert sorted(call.title for call in story.calls) == sorted(f"Change {n}" for n in range(len(changes)))
    for number, change in enumerate(changes):
        for file in change["files"]:
            assert story.read("main", file["path"]).count(f"change {number}\n") == 1


def main():
    changes = [json.loads(line) for line in HISTORY.read_text().splitlines()][-CHANGES:]
    stacked, flat = replay(changes, 3), replay(changes, 0)
    print(
        f"| Review sittings for {CHANGES} changes, `stack: 3` against `stack: 0` | {stacked} against {flat} |"
    )
    sys.exit(stacked > flat / 2)


if __name__ == "__main__":
    main()
