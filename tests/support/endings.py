"""Issues for fault tests, and the one end that they must reach whatever went wrong on the way."""

from tests.support.puppet import say, write

LANES = ("one", "two", "three")
NOTICED = say(noticed=[{"title": "A handle leaks", "detail": "Close it."}])


def work(name):
    return write(f"src/{name}.py", f"{name} = 1\n")


def one_task(story, *scripts, name="one", labels=("crew:ready",)):
    story.scripts[f"Add {name}"] = scripts or [work(name)]
    return story.open_issue(f"Add {name}", f"Scope: src/{name}.py", labels)


def three_lanes(story, script=work):
    story.scripts |= {f"Add {name}": [script(name)] for name in LANES}
    entries = (f"### Task {n}: Add {name}\nScope: src/{name}.py" for n, name in enumerate(LANES, 1))
    return story.open_issue("Add three", "\n\n".join(entries), ["crew:ready"])


def assert_passed_once(story, issue, names=("one",)):
    """One PR with all the work, one report, and no attempt charged to an agent."""
    report = story.outcome(issue)
    assert report.outcome == "PASS", story.report(issue) + story.deployment.logs()
    story.until(lambda: story.labels(issue) == {"crew:review"}, "the label")
    (pull,) = story.pulls()
    assert not pull["draft"]
    assert sorted(story.files(pull["number"])) == sorted(f"src/{name}.py" for name in names)
    for name in names:
        assert story.read(pull["head"]["sha"], f"src/{name}.py") == f"{name} = 1\n"
    assert story.report(issue)
    assert {task.attempts for task in report.tasks} == {1}
    return pull
