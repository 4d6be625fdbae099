"""A project's commands, from the files at its root. docs/work-orders.md lists the rules."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from bot.core.judge.test_files import has_test_name
from bot.core.protocol import Commands

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "mypy.ini")
_REQUIREMENTS = re.compile(r"(?:(?:dev|test)[-_])?requirements(?:[-_/](?:dev|tests?))?\.txt")
_VENV = '"$HOME/venv/bin/python"'  # outside the checkout, so that it is never part of the work


@dataclass(frozen=True)
class _Project:
    paths: Collection[str]
    contents: Mapping[str, bytes]

    def text(self, *names: str) -> str:
        return "\n".join(self.contents.get(name, b"").decode("utf-8-sig", "replace") for name in names)

    def has(self, *names: str) -> bool:
        return any(name in self.paths for name in names)


def wanted_files(paths: Sequence[str]) -> list[str]:
    return [p for p in paths if p in (*_MAKEFILES, *_PYTHON, "package.json") or _REQUIREMENTS.fullmatch(p)]


def commands_for(configured: Commands, paths: Sequence[str], contents: Mapping[str, bytes]) -> Commands:
    """Whoever configures the test command has an environment in mind, so nothing is guessed around it."""
    if configured.test:
        return configured
    project = _Project(frozenset(paths), contents)
    found = [commands for detect in _DETECTORS if (commands := detect(project))]
    detected = next((commands for commands in found if commands.test), found[0] if found else Commands())
    if configured.setup is not None and _VENV in (detected.setup or ""):
        detected = Commands(
            **{k: v and v.replace(_VENV, "python3") for k, v in detected.model_dump().items()}
        )
    return detected.but(**configured.model_dump(exclude_none=True))


def _make(project: _Project) -> Commands | None:
    targets = set(re.findall(r"(?m)^([\w-]+)[ \t]*:(?!=)", project.text(*_MAKEFILES)))

    def target(*names: str) -> str | None:
        return next((f"make {name}" for name in names if name in targets), None)

    if not (test := target("test", "tests", "check")):
        return None
    # `make install` often means the whole machine, so it is never guessed.
    setup = target("setup", "deps", "bootstrap") or (_node(project) or Commands()).setup
    types = target("typecheck", "types", "mypy")
    return Commands(setup=setup, lint=target("lint"), types=types, build=target("build"), test=test)


def _python(project: _Project) -> Commands | None:
    requirements = sorted(filter(_REQUIREMENTS.fullmatch, project.contents))
    tests = sorted(path for path in project.paths if path.endswith(".py") and has_test_name(path))
    if not tests and not project.has(*_PYTHON):
        return None
    settings = project.text(*_PYTHON, *requirements)
    packaged = project.has("setup.py") or bool(re.search(r"(?m)^\[(?:project|tool\.poetry)\]", settings))
    ruff = "[tool.ruff" in settings or project.has("ruff.toml", ".ruff.toml")
    mypy = bool(re.search(r"(?m)^\[(?:tool\.)?mypy\]", settings))
    tools = " ".join(["pytest", *["ruff"] * ruff, *["mypy"] * mypy])
    if project.has("uv.lock"):
        setup, python = "uv sync --frozen --all-extras", "uv run --frozen --with pytest python"
    elif project.has("poetry.lock"):
        setup, python = "poetry install --no-interaction", "poetry run python"
    else:
        wanted = [*(f"-r {name}" for name in requirements), *["-e '.[dev,test,tests]'"] * packaged, tools]
        setup = f'python3 -m venv "$HOME/venv" && {_VENV} -m pip install --quiet {" ".join(wanted)}'
        python = _VENV
    mypy_target = "" if re.search(r"(?m)^(?:files|packages) *=", settings) else " ."
    return Commands(
        setup=setup,
        lint=f"{python} -m ruff check ." if ruff else None,
        types=f"{python} -m mypy{mypy_target}" if mypy else None,
        test=f"{python} -m pytest" if tests else None,
    )


def _node(project: _Project) -> Commands | None:
    try:
        manifest = json.loads(project.text("package.json"))
        scripts = dict(manifest.get("scripts") or {})
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
    installers = {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "yarn.lock": "yarn install --frozen-lockfile",
        "package-lock.json": "npm ci",
        "package.json": "npm install --no-package-lock",
    }
    setup = next(command for name, command in installers.items() if project.has(name))

    def script(*names: str) -> str | None:
        real = (name for name in names if name in scripts and "no test specified" not in str(scripts[name]))
        return next((f"CI=true {setup.split()[0]} run {name}" for name in real), None)

    return Commands(
        setup=setup if {"dependencies", "devDependencies", "workspaces"} & manifest.keys() else None,
        lint=script("lint"),
        types=script("typecheck", "type-check", "check-types", "types"),
        build=script("build"),
        test=script("test"),
    )


def _go(project: _Project) -> Commands | None:
    commands = Commands(setup="go mod download", lint="go vet ./...", test="go test ./...")
    return commands if project.has("go.mod") else None


def _rust(project: _Project) -> Commands | None:
    commands = Commands(setup="cargo fetch", build="cargo build --workspace", test="cargo test --workspace")
    return commands if project.has("Cargo.toml") else None


def _gradle(project: _Project) -> Commands | None:
    if not project.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
        return None
    gradle = f"{'./gradlew' if project.has('gradlew') else 'gradle'} --no-daemon"
    return Commands(build=f"{gradle} assemble", test=f"{gradle} test")


def _maven(project: _Project) -> Commands | None:
    maven = f"{'./mvnw' if project.has('mvnw') else 'mvn'} --batch-mode"
    return Commands(build=f"{maven} compile", test=f"{maven} test") if project.has("pom.xml") else None


_DETECTORS: tuple[Callable[[_Project], Commands | None], ...] = (
    *(_make, _go, _rust, _gradle, _maven, _node, _python),
)
