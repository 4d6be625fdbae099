import pytest

from bot.core.backlog.spec import ScopeSource
from bot.core.backlog.task import read_task
from bot.core.config import Config
from bot.core.diff import SYMLINK_MODE, Diff, FileChange
from bot.core.judge.scope import Bounds, check_scope, protected_paths, strays

CI = ".github/workflows/ci.yml"
CONFIG = Config(protected=("*.lock", "deploy.prod"))


def bounds(body, **more):
    return Bounds.of(read_task("Title", body), CONFIG, **more)


def edits(*paths, **how):
    return Diff(tuple(FileChange(path, **how) for path in paths))


def test_strays_fail_under_their_real_names():
    assert check_scope(bounds("Scope: docs/**"), edits("docs/résumé.md", "CHANGELOG.md")).result == "PASS"
    check = check_scope(bounds("Scope: docs/**"), edits("docs/résumé.md", "src/数据.py"))
    assert (check.result, check.evidence) == ("FAIL", "1 changed file is outside the scope: src/数据.py")


@pytest.mark.parametrize(("old", "new"), [("src/b/x.py", "src/a/x.py"), ("src/a/x.py", "src/b/x.py")])
def test_a_rename_counts_as_both_paths(old, new):
    assert strays(bounds("Scope: src/a/**"), edits(new, status="renamed", renamed_from=old)) == (
        "src/b/x.py",
    )


def test_only_new_test_files_are_free():
    own, test = bounds("Scope: src"), "tests/test_a.py"
    assert strays(own, edits(test, status="added")) == ()
    for how in ({}, {"status": "deleted"}, {"status": "added", "mode": SYMLINK_MODE}):
        assert strays(own, edits(test, **how)) == (test,)
    assert strays(own, edits(".github/tests/a.yml", status="added")) == (".github/tests/a.yml",)


@pytest.mark.parametrize(
    ("body", "path", "is_open"),
    [
        ("", CI, False),
        ("Scope: **", CI, False),
        ("Scope: *.yml", CI, False),
        ("Scope: **, .github/CODEOWNERS", CI, False),
        ("Scope: src\nShared: .github", CI, False),
        ("Scope: .github", CI, True),
        ("Scope: .github/workflows/*.yml", CI, True),
        (f"Scope: {CI}", CI, True),
        ("Scope: web", "web/yarn.lock", False),
        ("Scope: web/*.lock", "web/yarn.lock", True),
        ("Scope: **", "deploy.prod/values.yml", False),
    ],
)
def test_protected_paths_open_only_to_a_pattern_that_names_them(body, path, is_open):
    expected = () if is_open else (path,)
    assert protected_paths(bounds(body), edits(path)) == strays(bounds(body), edits(path)) == expected


def test_an_inferred_scope_opens_nothing_protected():
    spec = read_task("Title", f"Scope: {CI}").but(scope_source=ScopeSource.INFERRED)
    assert check_scope(Bounds.of(spec, CONFIG), edits(CI)).summary == "1 changed file is protected"


@pytest.mark.parametrize("body", ["", "Scope: src"])
def test_allowed_paths_count_as_declared(body):
    assert strays(bounds(body, allowed=(CI, "b.py")), edits(CI, "b.py", "src/a.py", "x.lock")) == ("x.lock",)


def test_frozen_paths_fail_even_in_scope():
    check = check_scope(bounds("Scope: src", frozen=("src/api.py",)), edits("src/api.py", "b.py"))
    assert check.evidence == "2 changed files are frozen or outside the scope: b.py, src/api.py"


def test_a_rewritten_path_is_owned_and_not_shared():
    own = bounds("Scope: src\nShared: docs\nRewrites: CHANGELOG.md, docs/a.md")
    assert own.scope.covers("CHANGELOG.md") and not own.shared.covers("CHANGELOG.md")
    assert own.is_shared("docs/b.md") and not own.is_shared("docs/a.md")
