"""The routines of a Python project, from every file that has some, with the most trusted first."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from bot.core.projects import workflows
from bot.core.projects.calls import Call, calls_in
from bot.core.projects.ecosystems import make
from bot.core.projects.ecosystems.python import hatch, nox, tox
from bot.core.projects.ecosystems.python.package import Package
from bot.core.projects.ecosystems.python.routine import Routine, bare, routine_of
from bot.core.projects.ecosystems.python.wants import Wants, name_of
from bot.core.projects.folder import is_within
from bot.core.projects.justfile import justfile_of
from bot.core.projects.makefile import makefile_of

SCRIPTS = r"(?:scripts?|bin|ci)/(?:run[-_])?(?:tests?|install|lint|check)(?:\.sh)?"
MAX_JOBS = 60

_ONLY_FOR_CI = re.compile(
    r"pip|uv|(?:tox|nox|poetry|pdm|hatch|pre-commit)(?:-.+)?|pipenv|twine|codecov|(?:python-)?coveralls|pytest-github-.+"
)


def routines_of(package: Package) -> list[Routine]:
    """What CI runs is kept up, while a tox.ini that it doesn't use may not be."""
    jobs = [job for job in workflows.jobs(package.folder) if not job.is_setup]
    by_tool = {"tox": tox.routines(package), "nox": nox.routines(package), "hatch": hatch.routines(package)}
    found = []
    for routine in _of_jobs(package, [job for job in jobs if not job.is_sideline]):
        words = (word for call in routine.calls for word in call.words)
        found += [routine, *(each for word in words for each in by_tool.pop(word, ()))]
    found += [
        *(routine for routines in by_tool.values() for routine in routines),
        *_of_makefile(package),
        *_of_jobs(package, [job for job in jobs if job.is_sideline]),
    ]
    return sorted(found, key=lambda routine: workflows.is_sideline(routine.name))


def agent_setup(package: Package) -> Routine | None:
    """What copilot-setup-steps.yml installs."""
    return next(_of_jobs(package, [job for job in workflows.jobs(package.folder) if job.is_setup]), None)


def _of_jobs(package: Package, jobs: list[workflows.Job]) -> Iterator[Routine]:
    here = (job for job in jobs if any(is_within(call.folder, package.folder.path) for call in job.calls))
    distinct = {(job.source, job.name, tuple(call.words for call in job.calls)): job for job in here}
    for job in list(distinct.values())[:MAX_JOBS]:
        calls = (inner for call in job.calls for inner in _followed(package, call))
        routine = routine_of(package, job.source, job.name, Wants(), calls)
        packages = tuple(each for each in routine.wants.packages if not _ONLY_FOR_CI.fullmatch(name_of(each)))
        yield replace(routine, wants=replace(routine.wants, packages=packages))


def _of_makefile(package: Package) -> Iterator[Routine]:
    folder = package.folder
    for file, step in product((makefile_of(folder), justfile_of(folder)), ("test", "lint", "types")):
        if target := make.target_for(file, step):
            yield routine_of(package, file.source, target, Wants(), file.calls(target, folder))


def _followed(package: Package, call: Call) -> Iterator[Call]:
    """The call, and then what it runs if it is to make, to just or to one of the project's scripts."""
    yield call
    folder, words = package.folder, bare(call.words)
    if call.folder != folder.path:
        return
    if {"make", "just"} & {*words[:3]}:
        makefile = makefile_of(folder) if "make" in words[:3] else justfile_of(folder)
        inner = [each for word in words if makefile.first(word) for each in makefile.calls(word, folder)]
    else:
        scripts = (word for word in call.words[:4] if re.fullmatch(SCRIPTS, word.removeprefix("./")))
        inner = [
            each for script in scripts for each in calls_in(folder.text(script).replace("${PREFIX}", ""))
        ]
    for each in inner:
        yield replace(each, folder=folder.path, variables={**call.variables, **each.variables})
