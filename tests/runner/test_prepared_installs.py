"""With real installers, a copy of a prepared environment runs the job's code and not the base's."""

import json
import os
from pathlib import Path

import pytest

from tests.support.needs import program

pytestmark = pytest.mark.slow

VENV = 'export PATH="$HOME/venv/bin:$PATH"'
PIP = f'{VENV} && python3 -m venv "$HOME/venv" && python -m pip install --quiet'
BACKENDS = {
    "setuptools": "setuptools.build_meta",
    "hatchling": "hatchling.build",
    "poetry-core": "poetry.core.masonry.api",
}


@pytest.fixture(scope="module")
def shared(module_server, tmp_path_factory):
    """The runner has this machine's settings for its package indexes."""
    tools = tmp_path_factory.mktemp("tools")
    prefixes = ("PIP_", "UV_", "NPM_", "COREPACK_", "NODE_EXTRA", "SSL_", "REQUESTS_", "PYENV_")
    env = {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}
    module_server.runners.start(**env, PATH=f"{tools}{os.pathsep}{os.environ['PATH']}")
    module_server.tools = tools
    return module_server


class Project:
    def __init__(self, server, files, setup, test, needs=(), toolchains=()):
        for name in needs:
            if not (server.tools / name).exists():
                (server.tools / name).symlink_to(Path(program(name)))
        self.server, self.commands = server, {"setup": setup, "test": test}
        self.base = self.commit(server.head, files)
        self.environment = {"prepare_from": self.base, "toolchains": toolchains}

    def commit(self, on, files):
        self.server.origin.run("checkout", "--quiet", "--detach", on)
        for name in (name for name, text in files.items() if text is None):
            (self.server.origin.path / name).unlink()
        return self.server.origin.add_commit({name: text for name, text in files.items() if text is not None})

    def job(self, changes=None):
        """How it was set up, and what the tests printed."""
        commit = self.commit(self.base, changes) if changes else self.base
        order = {"commands": self.commands, "environment": self.environment, "timeout_seconds": 280}
        result = self.server.do("verify", commit=commit, **order)
        assert not result.missing and result.steps[-1].green, [step.log for step in result.steps]
        setup, test = result.steps
        how = "prepared" if "Preparing" in setup.log else "copied" if setup.reused else "afresh"
        return "rebuilt" if "Building the project again" in setup.log else how, test.log.strip()


def saying(word):
    return f"def main():\n    print({word!r})\n"


def package(backend, folder):
    settings = (
        f'[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{BACKENDS[backend]}"\n'
        '[project]\nname = "sample"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["six"]\n'
        'scripts = {sample = "sample.cli:main"}\n'
    )
    return {
        "pyproject.toml": settings,
        f"{folder}/__init__.py": "import six\n",
        f"{folder}/cli.py": saying("base"),
    }


@pytest.mark.parametrize(
    ("backend", "folder", "setup", "test", "needs"),
    [
        ("setuptools", "src/sample", f"{PIP} -e .", f"{VENV} && sample", ()),
        ("hatchling", "sample", "uv sync", ".venv/bin/sample", ("uv",)),
        ("poetry-core", "sample", "poetry install", "poetry run sample", ("poetry",)),
    ],
    ids=["pip", "uv", "poetry"],
)
def test_an_editable_install_and_its_console_script(shared, backend, folder, setup, test, needs):
    project = Project(shared, package(backend, folder), setup, test, needs)
    assert project.job() == ("prepared", "base")
    changes = {f"{folder}/cli.py": "from sample.new import main\n", f"{folder}/new.py": saying("job")}
    assert project.job(changes) == ("copied", "job")


def test_an_install_that_maps_packages_to_folders_learns_of_a_new_one(shared):
    files = package("setuptools", "sample")
    files["pyproject.toml"] += '[tool.setuptools.packages.find]\ninclude = ["sample*"]\n'
    project = Project(shared, files, f"{PIP} -e .", f"{VENV} && sample")
    assert project.job() == ("prepared", "base")
    assert project.job({"sample/cli.py": saying("job")}) == ("copied", "job")
    changes = {"sample/cli.py": "from sample_two import main\n", "sample_two/__init__.py": saying("two")}
    assert project.job(changes) == ("rebuilt", "two")


@pytest.mark.parametrize(
    ("setup", "needs"),
    [(f"{PIP} .", ()), (f"{VENV} UV_PROJECT_ENVIRONMENT=$HOME/venv && uv sync --no-editable", ("uv",))],
    ids=["pip", "uv"],
)
def test_an_install_that_copies_the_code_is_built_again(shared, setup, needs):
    files = package("setuptools", "src/sample") | {"src/sample/old.py": ""}
    test = f"{VENV} && sample && (python -c 'import sample.old' 2>/dev/null || echo gone)"
    project = Project(shared, files, setup, test, needs)
    assert project.job() == ("prepared", "base")
    assert project.job({"src/sample/cli.py": saying("job"), "src/sample/old.py": None}) == (
        "rebuilt",
        "job\ngone",
    )


def test_a_module_that_holds_the_version_is_built_again_only_for_a_new_one(shared):
    def module(version, word):
        return {"single.py": f"__version__ = {version!r}\n{saying(word)}"}

    settings = (
        '[project]\nname = "single"\ndynamic = ["version"]\n[tool.setuptools]\npy-modules = ["single"]\n'
        'dynamic = {version = {attr = "single.__version__"}}\n'
    )
    script = "import single, importlib.metadata as m; single.main(); print(m.version('single'))"
    files = {"pyproject.toml": settings} | module("1", "base")
    project = Project(shared, files, f"{PIP} -e .", f'{VENV} && python -c "{script}"')
    assert project.job() == ("prepared", "base\n1")
    assert project.job(module("1", "job")) == ("copied", "job\n1")
    assert project.job(module("2", "job")) == ("rebuilt", "job\n2")


def test_a_compiled_extension_is_built_again_when_its_header_changes(shared):
    files = {
        "setup.py": "from setuptools import *\nsetup(name='fast', py_modules=[], ext_modules=[Extension('fast', ['fast.c'])])\n",
        "word.h": '#define WORD "base"\n',
        "fast.c": '#include <Python.h>\n#include "word.h"\n'
        'static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", WORD, -1};\n'
        "PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }\n",
    }
    test = f"{VENV} && python -c 'import fast; print(fast.__doc__)'"
    project = Project(shared, files, f"{PIP} -e .", test, ("cc",))
    assert project.job() == ("prepared", "base")
    assert project.job({"app.py": "ONE = 2\n"}) == ("copied", "base")
    assert project.job({"word.h": '#define WORD "job"\n'}) == ("rebuilt", "job")


def workspace(linked, **library):
    root = {
        "private": True,
        "workspaces": ["packages/*"],
        "dependencies": {"library": linked, "is-number": "7.0.0"},
    }
    library = {"name": "library", "version": "1.0.0", "bin": {"library": "cli.js"}} | library
    return {
        "package.json": json.dumps(root),
        "pnpm-workspace.yaml": "packages: [packages/*]\n",
        "packages/library/package.json": json.dumps(library),
        "packages/library/cli.js": "#!/usr/bin/env node\nconsole.log(require('./word'))\n",
        "packages/library/word.js": "module.exports = 'base'\n",
    }


LIBRARY = "node -e \"require('is-number')\" && node_modules/.bin/library"
PNPM = {"needs": ("corepack",), "toolchains": [{"name": "pnpm", "versions": ["10"]}]}
NPM = {"needs": ("npm",)}


@pytest.mark.parametrize(
    ("setup", "linked", "tools"),
    [("npm install", "*", NPM), ("pnpm install", "workspace:*", PNPM)],
    ids=["npm", "pnpm"],
)
def test_a_workspace_is_the_jobs_own(shared, setup, linked, tools):
    project = Project(shared, workspace(linked), setup, LIBRARY, **tools)
    assert project.job() == ("prepared", "base")
    assert project.job({"packages/library/word.js": "module.exports = 'job'\n"}) == ("copied", "job")
    cli = {"packages/library/cli.js": "#!/usr/bin/env node\nconsole.log('program')\n"}
    assert project.job(cli)[1] == "program"


@pytest.mark.parametrize(
    ("setup", "linked", "tools", "how"),
    [("npm install", "*", NPM, "rebuilt"), ("pnpm install", "workspace:*", PNPM, "afresh")],
    ids=["npm", "pnpm"],
)
def test_what_a_prepare_script_builds_is_built_from_the_jobs_code(shared, setup, linked, tools, how):
    files = workspace(linked, scripts={"prepare": "cp source.js word.js"})
    files["packages/library/source.js"] = files.pop("packages/library/word.js")
    project = Project(shared, files, setup, LIBRARY, **tools)
    assert project.job() == ("prepared", "base")
    assert project.job({"packages/library/source.js": "module.exports = 'job'\n"}) == (how, "job")


def test_the_line_of_two_projects(shared):
    files = {f"api/{name}": text for name, text in package("hatchling", "sample").items()}
    files |= {f"web/{name}": text for name, text in workspace("*").items()}
    setup = "(cd ./api && uv sync) && (cd ./web && export CI=true && npm install)"
    project = Project(shared, files, setup, f"api/.venv/bin/sample && cd web && {LIBRARY}", ("uv", "npm"))
    assert project.job() == ("prepared", "base\nbase")
    changes = {"api/sample/cli.py": saying("job"), "web/packages/library/word.js": "module.exports = 'job'\n"}
    assert project.job(changes) == ("copied", "job\njob")
