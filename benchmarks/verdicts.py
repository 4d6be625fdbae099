"""How the judge does on work that others wrote, and on bad work derived from it.

Run `python -m benchmarks.verdicts CHECKOUT[=TEST COMMAND]...`. Each commit of a checkout's first-parent
history is judged with its message as the task. Without a command only the diff is judged. With one, the
project's code runs on this machine with no sandbox, so use a container or a network namespace.
Put the project's environment on PATH: a Python that is named by its path may give only an exit code.
"""

import json
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from benchmarks.bad_work import NO_PASS, ONLY_WORDS, derive
from benchmarks.replay import Project
from bot.core.errors import CrewError
from bot.core.judge.kind import Kind
from bot.core.judge.test_edits import adds_tests
from bot.core.protocol import Commands
from bot.git.repository import Repository


def history(git, count):
    """Yields a message, a base and a head, newest first. A merge takes the title of its pull request."""
    log = git.run("log", "--first-parent", "--min-parents=1", f"-{count}", "-z", "--format=%H %P%n%B")
    for entry in filter(None, log.split("\0")):
        commits, _, message = entry.partition("\n")
        head, base, *merged = commits.split()
        if merged and message.startswith("Merge "):
            body = message.partition("\n")[2].strip()
            has_title = body and message.startswith("Merge pull request")
            message = body if has_title else git.run("log", "-1", "--no-merges", "--format=%B", merged[0])
        yield message.removeprefix("Merge commit from fork").strip().removeprefix("* "), base, head


def is_fix_with_tests(subject):
    """New tests beside code make it one whatever its kind, so that a misread title hides nothing."""
    tested = any(file.added for file in subject.diff.files if file.path in subject.change.tests)
    return (
        bool(subject.change.code) and tested and (subject.kind is Kind.BEHAVIOUR or adds_tests(subject.diff))
    )


def replay(project, count, only_fixes=False):
    """Yields a row for each real change, and for each piece of bad work derived from it."""
    for message, base, head in history(project.git, count):
        try:
            subject = project.subject(message, base, head)
        except CrewError as error:  # a partial clone, or too large a diff
            click.echo(f"Left out {head[:10]}: {error}", err=True)
            continue
        is_fix = is_fix_with_tests(subject)
        if not subject.diff.files or (only_fixes and not is_fix):
            continue
        about = {"project": project.git.path.name, "commit": head[:10], "title": subject.spec.title}
        yield about | {"work": "real", "fix": is_fix} | _judged(project, subject)
        for name, commit in derive(project, subject) if is_fix else ():
            yield about | {"work": name} | _judged(project, project.subject(message, base, commit))


def _judged(project, subject):
    judged = project.judge(subject)
    verdict = judged.verdict
    return {
        "kind": subject.kind,
        "ran": bool(project.commands.test),
        "outcome": verdict.outcome,
        "proven": verdict.proven,
        "against": [check.but(log="").evidence for check in (*verdict.failures, *verdict.doubts)],
        "proof": next((check.summary for check in verdict.checks if check.name == "proof"), ""),
        "seconds": judged.seconds,
        "suite_seconds": judged.suite_seconds,
    }


def figures(rows):
    """Whether a maintainer would dismiss a doubt is for a reader to say, so every one is counted."""
    real = [row for row in rows if row["work"] == "real"]
    ran = [row for row in rows if row["ran"]]
    yield "Real changes that get FAIL or a doubt", _share(real, lambda row: row["outcome"] != "PASS")
    fixes = [row for row in ran if row.get("fix")]
    yield "Real fixes and features with tests that are proven", _share(fixes, lambda row: row["proven"])
    for name in Counter(row["work"] for row in ran if row["work"] != "real"):
        derived = [row for row in ran if row["work"] == name]
        yield f"Bad work that is called proven: {name}", _share(derived, lambda row: row["proven"])
    for what, kinds in (
        ("Comment-only, stub and skipped-test work that gets any PASS", NO_PASS),
        ("A reworded comment, or a line in the README, that gets any PASS", ONLY_WORDS),
    ):
        yield (
            what,
            _share([row for row in rows if row["work"] in kinds], lambda row: row["outcome"] == "PASS"),
        )
    if timed := [row for row in real if row["suite_seconds"]]:
        within = _share(timed, lambda row: row["seconds"] <= 2.5 * row["suite_seconds"] + 3)
        ratio = median(row["seconds"] / row["suite_seconds"] for row in timed)
        yield "Verdicts within 2.5× one run of the tests plus 3 s", f"{within}; median {ratio:.1f}×"


def _share(rows, holds):
    count = sum(map(holds, rows))
    return f"{count} of {len(rows)} ({count / len(rows):.1%})" if rows else "none to judge"


@click.command(help=__doc__)
@click.argument("checkouts", nargs=-1, required=True)
@click.option("--commits", default=100, show_default=True, help="How far back to go in each history.")
@click.option("--only-fixes", is_flag=True, help="Judge only the fixes and features with tests.")
@click.option("--setup", help="A command that prepares each clean checkout.")
@click.option(
    "--cache", type=click.Path(file_okay=False, path_type=Path), help="Keeps runs, by tree and command."
)
@click.option("--rows", "out", type=click.File("w"), help="Gets every judgement, as a line of JSON.")
def main(checkouts, commits, only_fixes, setup, cache, out):
    rows = []
    with TemporaryDirectory() as scratch:
        (cache := cache or Path(scratch) / "runs").mkdir(parents=True, exist_ok=True)
        for number, checkout in enumerate(checkouts):
            path, _, test = checkout.partition("=")
            # Derived commits go into a copy, so the checkout is only read.
            copy = Path(scratch, str(number), Path(path).resolve().name)
            Repository(Path(path)).run("clone", "--quiet", "--bare", "--shared", ".", str(copy))
            commands = Commands(setup=setup, test=test) if test else Commands()
            for row in replay(Project(Repository(copy), commands, cache), commits, only_fixes):
                rows.append(row)
                if out:
                    print(json.dumps(row), file=out, flush=True)
    print("| What | Measured |\n|---|---|")
    for what, measured in figures(rows):
        print(f"| {what} | {measured} |")


if __name__ == "__main__":
    main()
