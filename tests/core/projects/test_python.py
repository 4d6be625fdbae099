"""The commands of Python projects."""

import shlex

import pytest

from bot.core.environments.plan import Plan, plan_for
from bot.core.projects.shell import line_of
from tests.support.layouts import WORKFLOW, best, ci, guesses, layout, toolchains

PROJECT = '[build-system]\n[project]\nname = "lib"\n'
LIBRARY = {"pyproject.toml": PROJECT, "lib/__init__.py": "", "tests/test_lib.py": ""}
EXTRAS = '[project.optional-dependencies]\ntests = ["pytest"]\ndocs = ["sphinx"]\n'
GROUPS = (
    '[dependency-groups]\ntest = ["pytest", "freezegun"]\nlint = ["ruff"]\ndev = [{include-group = "test"}]\n'
)
PRE_COMMIT = """
repos:
  - repo: https://github.com/astral-sh/ruff-pre-commit
    rev: v0.6.9
    hooks: [{id: ruff, args: [--fix, --exit-non-zero-on-fix]}, {id: ruff-format}]
  - repo: https://github.com/pre-commit/mirrors-mypy
    rev: 0123456789012345678901234567890123456789  # frozen: v1.10.0
    hooks: [{id: mypy, files: ^lib/, args: [--strict], additional_dependencies: [types-six]}]
"""


def library(settings="", **files):
    return (
        LIBRARY | {"pyproject.toml": PROJECT + settings} | {n.replace("_", "."): t for n, t in files.items()}
    )


def installed(guess):
    """The arguments of each `pip install`."""
    lines = (line.partition("pip install --quiet ")[2] for line in guess.commands.setup.split(" && "))
    return [" ".join(shlex.split(line)) for line in lines if line]


def test_with_no_settings_it_is_pytest_and_an_editable_install():
    guess = best(LIBRARY)
    assert (installed(guess), guess.commands.test) == (["pytest", "-e ."], "python3 -m pytest")
    assert (guess.programs, guess.sources["test"]) == (("~/venv/bin",), "convention")


def test_linters_have_the_version_and_the_files_of_pre_commit():
    guess = best(LIBRARY | {".pre-commit-config.yaml": PRE_COMMIT})
    assert "ruff==0.6.9 mypy==1.10.0 types-six" in installed(guess)
    assert (
        guess.commands.lint
        == "ruff check --no-fix --force-exclude . && ruff format --check --force-exclude ."
    )
    assert guess.commands.types.endswith("| grep -zE -e '^lib/' | xargs -0 mypy --strict")
    assert guess.sources["types"] == ".pre-commit-config.yaml"


def test_a_pattern_that_grep_would_misread_is_named():
    found = layout(LIBRARY | {".pre-commit-config.yaml": PRE_COMMIT.replace("^lib/", "'^(?!docs)'")})
    assert found.projects[0].guesses[0].commands.types is None
    assert found.notes == (".pre-commit-config.yaml: mypy is not run, as grep can't read its file pattern.",)


def test_settings_alone_make_no_lint_or_type_step():
    settings = (
        '[tool.ruff]\nline-length = 90\n[tool.mypy]\nstrict = true\n[tool.setuptools]\npackages = ["lib"]\n'
    )
    commands = best(library(settings, poetry_lock="")).commands
    assert (commands.lint, commands.types) == (None, None)


def test_a_type_checker_has_the_target_that_the_project_gives_it():
    files = library('[tool.setuptools]\npackages = ["lib"]\n[tool.mypy]\nstrict = true\n')
    assert best(files | ci("pip install mypy==1.9", "mypy lib", job="types")).commands.types == "mypy lib"


def test_a_pin_wins_over_a_source_that_has_none():
    files = LIBRARY | ci("pip install ruff", "ruff check lib") | {".pre-commit-config.yaml": PRE_COMMIT}
    assert best(files).sources["lint"] == ".pre-commit-config.yaml"


def test_dependency_groups_are_installed_by_a_pip_that_knows_them():
    assert installed(best(library(GROUPS))) == ["pip>=25.1", "--group test", "-e ."]


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (library(EXTRAS), ["-e .[tests]"]),
        (LIBRARY | {"requirements/test.txt": "pytest", "requirements/docs.txt": "x"}, ["-r requirements/test.txt", "-e ."]),
        (LIBRARY | {"requirements-dev.txt": "pytest==8 --hash=sha256:0"}, ["-r requirements-dev.txt", "pytest", "-e ."]),
        (library('[tool.pytest.ini_options]\naddopts = "--cov"'), ["pytest pytest-cov", "-e ."]),
        (library('[tool.poetry.group.dev.dependencies]\npytest = "^7.1"'), ["pytest>=7.1,==7.*", "-e ."]),
        ({"setup.py": "T = ['pytest']\nsetup(extras_require={'test': T + ['six']})", "test_a.py": ""}, ["-e .[test]"]),
        ({"setup.py": "", "setup.cfg": "[options.extras_require]\ntesting =\n  pytest", "test_a.py": ""}, ["-e .[testing]"]),
        ({"requirements.txt": "flask", "test_app.py": ""}, ["-r requirements.txt pytest"]),
        ({"pyproject.toml": '[project]\nname = "app"\ndependencies = ["flask"]', "test_a.py": ""}, ["pytest", "flask"]),
    ],
)  # fmt: skip
def test_what_convention_installs(files, wanted):
    assert installed(best(files)) == wanted


TOX_INI = """
[tox]
envlist = lint, py{27,39,312}-{plain,main}, pypy3
[base]
deps = pytest
[testenv]
extras = tests
deps =
    {[base]deps}
    py27: mock
    !py27-plain: six  # a comment
    main: git+https://example.com/main
setenv = MODE = {env:MODE:quick}
commands =
    coverage run -m pytest -x --cov lib --basetemp {envtmpdir} \\
        -m "not slow" {posargs:tests}
    coverage report
[testenv:lint]
deps = flake8==7.0
commands = flake8 lib
[testenv:release]
commands = twine upload dist/*
"""
TOX_TOML = """
env_list = ["3.12", "lint"]
[env_run_base]
extras = ["tests"]
deps = ["pytest", "six"]
set_env.MODE = { replace = "env", name = "MODE", default = "quick" }
commands = [["pytest", "--junitxml", "{env_tmp_dir}/a.xml", "-m", "not slow", { replace = "posargs", default = ["tests"], extend = true }]]
[env.lint]
deps = ["flake8==7.0"]
commands = [["flake8", "lib"]]
"""
NOXFILE = """
import nox
NEEDS = ["pytest", "six"]

def prepare(session):
    session.install(*NEEDS, "-e", ".[tests]")

@nox.session
def lint(session):
    session.install("flake8==7.0")
    session.run("flake8", "lib")

@nox.session(python=["3.12"])
def tests(session):
    prepare(session)
    paths = session.posargs or ["tests"]
    session.run("pytest", f"--cov={name()}", "-m", "not slow", *paths, env={"MODE": "quick"})
"""
HATCH = """
[envs.default]
features = ["tests"]
dependencies = ["pytest", "six"]
env-vars.MODE = "quick"
scripts.test = "base {args:tests}"
scripts.base = "pytest -m 'not slow'"
[envs.lint]
detached = true
dependencies = ["flake8==7.0"]
scripts.check = "flake8 lib"
"""
STATED = {
    "tox.ini": TOX_INI,
    "tox.toml": TOX_TOML,
    "noxfile.py": NOXFILE,
    "hatch.toml": HATCH.replace('scripts.base = "pytest', 'scripts.base = "python -m pytest'),
    WORKFLOW: """
on: push
jobs:
  lint: {steps: [{run: pip install flake8==7.0}, {run: flake8 lib}]}
  test:
    steps:
      - run: python -m pip install -U pip tox pytest six '.[tests]'
      - {run: "pytest -vv -m 'not slow' tests", env: {MODE: quick, FORCE_COLOR: 1}}
""",
}


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
@pytest.mark.parametrize("source", STATED)
def test_each_source_gives_the_same_commands(source, saved):
    first, *_, last = guesses(library(EXTRAS) | {source: saved(STATED[source])})
    assert installed(first) == ["pytest six", "flake8==7.0", "-e .[tests]"]
    assert first.commands.test == "MODE=quick python3 -m pytest -m 'not slow' tests"
    assert first.commands.lint == "flake8 lib"
    assert set(first.sources.values()) == {source}
    assert (last.commands.test, set(last.sources.values())) == ("python3 -m pytest", {"convention"})


def test_the_tool_that_ci_runs_comes_before_one_that_it_does_not():
    files = library(EXTRAS, tox_ini=TOX_INI, noxfile_py=NOXFILE) | ci("pipx run nox -s tests")
    assert [guess.sources["test"] for guess in guesses(files)] == ["noxfile.py", "tox.ini", "convention"]


@pytest.mark.parametrize(
    ("said", "run"),
    [
        ("coverage run --source lib -m unittest discover", "python3 -m unittest discover"),
        ("python -W error tests/test_lib.py -v", "python3 tests/test_lib.py -v"),
        ("uv run --frozen pytest --cov tests", "python3 -m pytest tests"),
        ("cd tests && pytest", "(cd ./tests && python3 -m pytest)"),
        ("pytest 'a; b' tests", "python3 -m pytest 'a; b' tests"),
        ("python setup.py test", "python3 -m pytest"),
        ("pytest tests\npytest --doctest-modules lib", "failed=0; python3 -m pytest tests || failed=1; python3 -m pytest --doctest-modules lib || failed=1; test $failed = 0"),
    ],
)  # fmt: skip
def test_test_runners(said, run):
    assert best(LIBRARY | ci(said)).commands.test == run


@pytest.mark.parametrize(
    ("files", "run"),
    [
        ({"lib.py": "", "tests.py": ""}, "python3 -m pytest tests.py"),
        ({"manage.py": "", "shop/tests.py": ""}, "python3 manage.py test"),
        (LIBRARY | {"examples/test_it.py": ""}, "python3 -m pytest --ignore=examples"),
    ],
)
def test_where_convention_finds_tests(files, run):
    assert best(files).commands.test == run


@pytest.mark.parametrize("source", [WORKFLOW, "tox.ini"])
def test_a_makefile_with_no_set_up_gets_that_of_the_workflow_or_tox(source):
    said = {
        WORKFLOW: ci("pip install pytest six", "make test")[WORKFLOW],
        "tox.ini": "[testenv]\ndeps =\n pytest\n six\ncommands = make test\n",
    }
    guess = best(LIBRARY | {"Makefile": "test:\n\tcoverage run -m pytest\n", source: said[source]})
    assert (guess.commands.test, installed(guess)) == ("make test", ["pytest six", "-e ."])
    assert guess.sources == {"setup": source, "test": "Makefile"}


def test_a_makefile_that_lints_first_has_its_tests_taken_out():
    makefile = "DIR := tests\ntest: lint\n\t@pytest $(DIR)\nlint:\n\truff check .\n"
    commands = best(library(GROUPS, Makefile=makefile)).commands
    assert (commands.lint, commands.test) == ("ruff check --no-fix .", "python3 -m pytest tests")


def test_what_copilot_is_set_up_with_is_installed():
    path = ".github/workflows/copilot-setup-steps.yml"
    steps = ci("pip install pytest lxml", job="copilot-setup-steps", path=path)
    guess = best(LIBRARY | {path: steps[path].replace("pull_request", "workflow_dispatch")})
    assert (installed(guess), guess.sources["setup"]) == (["pytest lxml", "-e ."], path)


@pytest.mark.parametrize(
    ("lock", "ending"),
    [
        ("uv.lock", "--no-default-groups --group test"),
        ("poetry.lock", 'bin/poetry" install --no-interaction'),
        ("pdm.lock", 'bin/pdm" sync --group test'),
    ],
)
def test_a_lock_file_is_installed_by_its_tool_and_set_up_once(lock, ending):
    first, *others = guesses(library(GROUPS) | {lock: ""})
    assert first.commands.setup.endswith(ending)
    assert first.sources["setup"] == lock
    assert "--group test" in installed(others[-1])
    for guess in (first, *others):
        plan = plan_for(line_of(guess, "setup"), sandboxed=False)
        assert isinstance(plan, Plan)
        assert not plan.rest


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (library('requires-python = ">=3.9"') | {".python-version": "3.12\n"}, ("3.12", ".python-version")),
        (library('requires-python = ">=3.9"'), (">=3.9", "pyproject.toml")),
        (LIBRARY | {".tool-versions": "nodejs 20\npython 3.10.4"}, ("3.10.4", ".tool-versions")),
        (LIBRARY | ci({"uses": "actions/setup-python@v5", "with": {"python-version": "3.10"}}), ("3.10", WORKFLOW)),
    ],
)  # fmt: skip
def test_the_version_of_python(files, named):
    assert toolchains(files) == {"python": named}


@pytest.mark.parametrize("name", ["pyproject.toml", "tox.ini", "noxfile.py", ".pre-commit-config.yaml"])
def test_a_broken_file_is_named_and_the_rest_is_used(name):
    found = layout(LIBRARY | {name: "[[: ("})
    assert [note.partition(":")[0] for note in found.notes] == [f"{name} was not read"]
    assert found.projects[0].guesses[0].commands.test == "python3 -m pytest"


def test_settings_that_refer_to_themselves_end():
    tox = "[testenv]\ndeps = {[testenv]deps} {[testenv]deps}\ncommands = pytest tests"
    assert best(library(tox_ini=tox)).commands.test == "python3 -m pytest tests"


def test_a_requirement_that_cannot_be_read_is_named():
    notes = layout(library(tox_ini='[testenv]\ndeps = "six"\ncommands = pytest')).notes
    assert notes == ("""`"six"` is not installed, as it can't be read as a Python requirement.""",)


JUSTFILE = """python := ""

# Runs the tests: all, or some.
test *args="-x tests": sync
    @uv run {{ if python != '' { '-p ' + python } else { '' } }} --extra tests pytest {{ args }}

sync:
    uv sync --group test

release:
    uv publish
"""


@pytest.mark.parametrize("workflow", [{}, ci("just python=3.12 test")], ids=["alone", "from a workflow"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_justfile_gives_the_test_command_and_what_to_install(workflow, ending):
    guess = best(library(EXTRAS + GROUPS, Justfile=JUSTFILE.replace("\n", ending)) | workflow)
    assert guess.commands.test == "python3 -m pytest tests"
    assert installed(guess)[1:] == ["--group test --group dev", "-e .[tests]"]
