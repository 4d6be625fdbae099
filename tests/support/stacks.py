"""Passed pull requests for a story to start from."""

from tests.support.puppet import write


def ready(story, issue, base="main"):
    """Waits until the PR is ready on that branch, with a verdict on its present head."""

    def found():
        run = story.run(issue)
        pull = run and run.report and run.root.pull and story.pull(run.root.pull)
        judged = pull and run.report.outcome == "PASS" and run.report.commit == pull["head"]["sha"]
        offered = judged and pull["state"] == "open" and not pull["draft"]
        return offered and pull["base"]["ref"] == run.root.target == base and pull

    return story.until(found, lambda: story.report(issue))


def stack(story):
    """Two issues, each with its PR. The second is stacked on the first, and changes only src/b.py."""
    script = write("src/a.py", "A = 2\n") + write("docs/a.md", "x\n")
    below = ready(story, first := story.task("Raise A", "Scope: src/a.py, docs", script))
    second = story.task("Extend A", "Scope: src/a.py, src/b.py", "cat docs/a.md > src/b.py")
    return first, below, second, ready(story, second, below["head"]["ref"])
