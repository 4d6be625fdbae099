"""Whether an install from the base's files holds for a job's."""

import pytest

from bot.core.environments.plan import plan_for
from bot.core.environments.sources import deciding, looked_at, outdated
from bot.core.environments.version_module import tells_the_same
from bot.core.projects.manifests import is_manifest

PATHS = (
    "pyproject.toml",
    "README.md",
    "src/pkg/__init__.py",
    "src/pkg/code.py",
    "src/pkg/fast.c",
    "tests/test_a.py",
)
BASE = dict.fromkeys(PATHS, "100644 blob old")
READ = {"pyproject.toml", "README.md", "src/pkg/fast.c", "", "src", "src/pkg", "tests"}
PIP = plan_for("pip install .", sandboxed=True)


@pytest.mark.parametrize(
    ("path", "for_editable", "for_copy"),
    [
        ("src/pkg/code.py", False, False),  # it was not read
        ("README.md", True, True),
        ("src/pkg/fast.c", True, True),
        ("src/pkg/faster.c", True, True),
        ("src/pkg/new.py", False, True),
        ("src/pkg/data.json", False, True),
        ("src/single.py", True, True),
        ("tests/test_b.py", False, True),
    ],
)
def test_a_changed_or_new_file(path, for_editable, for_copy):
    tree = BASE | {path: "100644 blob new"}
    assert outdated(looked_at(PIP, BASE, READ, editable=True), tree) == [path] * for_editable
    assert outdated(looked_at(PIP, BASE, READ, editable=False), tree) == [path] * for_copy


def test_a_new_package_and_a_deleted_file_outdate_an_editable_install():
    tree = {path: entry for path, entry in BASE.items() if path != "README.md"} | {
        "src/other/__init__.py": "new"
    }
    assert outdated(looked_at(PIP, BASE, READ, editable=True), tree) == ["README.md", "src/other"]


def test_a_folder_that_npm_listed_matters_only_if_scripts_ran():
    tree = BASE | {"src/new.ts": "100644 blob new"}
    for package, expected in ((b"{}", []), (b'{"scripts": {"prepare": "tsc"}}', ["src/new.ts"])):
        plan = plan_for("npm ci", sandboxed=True, package_files=[package])
        assert outdated(looked_at(plan, BASE, {"src"}, editable=True), tree) == expected


def test_manifests_named_files_and_submodules_decide_which_environment_is_used():
    tree = BASE | {"deps.list": "100644 blob a", "vendor/lib": "160000 commit b"}
    assert set(deciding(tree, {"deps.list"})) == {"pyproject.toml", "deps.list", "vendor/lib"}


def test_what_is_a_manifest():
    manifests = (
        "uv.lock web/package.json requirements/dev.txt test-requirements.in Gemfile a/App.csproj .nvmrc"
    )
    others = "docs/requirements.md mypackage.json node_modules/a/package.json src/lock.py setup.py.orig"
    assert list(filter(is_manifest, f"{manifests} {others}".split())) == manifests.split()


MODULE = b'"""Sums."""\n__version__ = "1"\n\ndef one():\n    return 1\n'


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (MODULE, MODULE.replace(b"return 1", b"return 2") + b"import os\nclass Two: pass\n", True),
        (MODULE, MODULE.replace(b'"1"', b'"2"'), False),
        (MODULE, MODULE.replace(b"Sums", b"Products"), False),
        (MODULE, MODULE + b"REQUIRES = ['six']\n", False),
        (MODULE, MODULE + b"def (\n", False),
        (MODULE, None, False),
        (b"def build(): return 1\n", b"def build(): return 2\n", False),
        (b"def v(): return '1'\nVERSION = v()\n", b"def v(): return '2'\nVERSION = v()\n", False),
    ],
)
def test_a_module_that_was_read_for_its_version(old, new, same):
    assert tells_the_same(old, new) is same
