"""Python projects. Settings for tox, nox and hatch are read, and the tests run without those tools."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.core.projects import versions, workflows
from bot.core.projects.ecosystem import CONVENTION, Ecosystem, Found
from bot.core.projects.ecosystems import make
from bot.core.projects.ecosystems.python.checks import Check, checks_of
from bot.core.projects.ecosystems.python.installs import setup_command, venv_of
from bot.core.projects.ecosystems.python.package import REQUIREMENTS, Package
from bot.core.projects.ecosystems.python.routine import Routine
from bot.core.projects.ecosystems.python.sources import SCRIPTS, agent_setup, routines_of
from bot.core.projects.ecosystems.python.testing import PYTEST, packages_for, stated_test, usual_test
from bot.core.projects.ecosystems.python.wants import Wants, merged
from bot.core.projects.folder import Folder
from bot.core.projects.makefile import makefile_of
from bot.core.projects.model import Guess
from bot.core.protocol import Commands, Toolchain

_OWN_ENVIRONMENT = re.compile(
    r"\b(?:uvx?|poetry|pdm|pipenv|hatch|pip3?|virtualenv|\.?venv|setup\.py|nosetests)\b"
)


@dataclass(frozen=True)
class _Way:
    """A test command, and what it needs."""

    test: str | None
    test_source: str
    wants: Wants
    wants_source: str
    locked: bool = False


def find(folder: Folder) -> Found | None:
    package = Package(folder)
    if not any(name.endswith(".py") for name in folder.files):
        return None
    routines = routines_of(package)
    checks = checks_of(package, routines)
    usual = _Way(usual_test(package), CONVENTION, package.for_tests(), CONVENTION)
    stated = list(_stated(package, routines))
    first, *others = [*stated, usual]
    if not first.test and not checks and not package.name:
        return None
    if (prepared := agent_setup(package)) and prepared.wants != Wants():
        first = replace(first, wants=first.wants | prepared.wants, wants_source=prepared.source)
    # A second workflow job often runs only a few tests.
    tried = (first.test_source, CONVENTION, *(job.source for job in workflows.jobs(folder)))
    second = next((way for way in others if way.test_source not in tried), first)
    guesses = (
        _guess(package, replace(first, locked=bool(package.locker)), checks),
        _guess(package, replace(second, wants=second.wants | package.for_everything()), ()),
        _guess(package, replace(usual, test=usual.test or first.test, wants=_least(package, first)), ()),
    )
    members = {
        folder.full(name).rpartition("/")[0] for name in folder.files if name.endswith("/pyproject.toml")
    }
    return Found(
        guesses if first.test or checks else (),
        toolchains=tuple(filter(None, [_python(package)])),
        needs=tuple(map(folder.full, [*package.local_folders(), *first.wants.folders])),
        covers=tuple(sorted(filter(package.has_member, members))) if first.test == PYTEST else (),
        name=package.name,
    )


def _stated(package: Package, routines: Sequence[Routine]) -> Iterator[_Way]:
    makefile = makefile_of(package.folder)
    target = make.target_for(makefile, "test")
    if target and (
        not make.only_tests(makefile, target) or any(map(_OWN_ENVIRONMENT.search, makefile.lines(target)))
    ):
        target = None  # the test runner is taken out of it
    for routine in routines:
        made = routine.source == makefile.source and routine.name == target
        if target and (made or any(call.words == ("make", target) for call in routine.calls)):
            test, source = f"make {target}", makefile.source
        else:
            test, source = stated_test(routine, package) or "", routine.source
        if test:
            giver = _first_to_install(package, routines) if routine.source == makefile.source else routine
            if giver and (giver.wants != Wants() or not packages_for(test, package)):
                yield _Way(test, source, giver.wants, giver.source)
            else:
                yield _Way(test, source, package.for_tests(), CONVENTION)


def _first_to_install(package: Package, routines: Sequence[Routine]) -> Routine | None:
    """For a Makefile, which takes its environment for granted."""
    return next((each for each in routines if each.wants != Wants() and stated_test(each, package)), None)


def _least(package: Package, first: _Way) -> Wants:
    """If the other guesses failed to install, old pins are the likeliest cause."""
    wants = Wants() if first.test_source == CONVENTION and not package.locker else package.for_tests()
    files = [name for name in wants.files if "==" not in package.folder.text(name)]
    if package.folder.has("requirements.txt") and not package.is_installable:
        files.append("requirements.txt")
    return replace(wants, files=tuple(dict.fromkeys(files)))


def _guess(package: Package, way: _Way, checks: Sequence[Check]) -> Guess:
    wants, test, makefile = way.wants, way.test or "", makefile_of(package.folder)
    by_make = test.startswith("make ")
    needed = packages_for(" ".join(makefile.lines(test.split()[1])) if by_make else test, package)
    if needed and "pytest" not in package.requirements(wants) and way.wants_source != CONVENTION:
        wants |= package.for_tests()  # the source installs them in a way that could not be read
    wants |= Wants(packages=tuple(name for name in needed if name not in package.requirements(wants)))
    setup = setup_command(package, wants, merged(check.wants for check in checks), way.locked)
    if by_make and (target := make.target_for(makefile, "setup")):
        setup += f" && make {target}"
    steps = {step: [check for check in checks if check.step == step] for step in ("lint", "types")}
    sources = {step: each[0].source for step, each in steps.items() if each}
    sources |= {"setup": package.lock_file if way.locked else way.wants_source}
    return Guess(
        commands=Commands(
            setup=setup,
            test=way.test,
            **{step: " && ".join(check.command for check in each) or None for step, each in steps.items()},
        ),
        sources=sources | ({"test": way.test_source} if way.test else {}),
        programs=(f"~/{venv_of(package)}/bin",),
    )


def _python(package: Package) -> Toolchain | None:
    supported, source = package.python_range
    return (
        versions.pinned(package.folder, "python", ".python-version")
        or versions.toolchain("python", [supported], source)
        or versions.in_workflows(package.folder, "python", "python-version")
    )


ECOSYSTEM = Ecosystem(
    "python",
    marks=r"pyproject\.toml|setup\.(py|cfg)|requirements\.txt|Pipfile|tox\.(ini|toml)|pytest\.ini|manage\.py",
    reads=(
        r"(pyproject|tox|hatch|pytest)\.toml|setup\.(py|cfg)|(tox|pytest)\.ini|noxfile\.py|Pipfile|\.python-version"
        rf"|\.pre-commit-config\.ya?ml|\.?[jJ]ustfile|{REQUIREMENTS}|{SCRIPTS}"
    ),
    find=find,
    unmarked=True,
    reads_makefile=True,
)
