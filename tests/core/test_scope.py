import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.errors import CrewError
from bot.core.scope import Scope


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("docs/**", ["docs/résumé.md", "docs/a/b", "docs/line\nbreak"], ["src/数据.py", "docs2/a", "docs"]),
        ("*.cpp", ["x.cpp", "src/x.cpp"], ["x.cpp.bak", "x.CPP"]),
        ("a/**/b.py", ["a/b.py", "a/x/y/b.py"], ["a/xb.py", "ab.py"]),
        ("**/tests", ["tests/a.py", "x/tests/a.py"], ["contests/a.py"]),
        ("app/[id]/page.tsx", ["app/[id]/page.tsx"], ["app/i/page.tsx"]),
        ("src/{a,b{1, 2}}.py", ["src/a.py", "src/b2.py"], ["src/b.py"]),
        ("{{name}}/a.py", ["{{name}}/a.py"], ["name/a.py"]),
        ("v?.txt", ["v1.txt"], ["v/.txt", "v12.txt"]),
        ("./docs//api/", ["docs/api/a.md"], ["docs/api"]),
        ("/docs", ["docs", "docs/a.md"], ["x/docs/a.md", "docs.md"]),
        (".github", [".github/workflows/ci.yml"], [".githubx"]),
        ("conf.d", ["conf.d/a.conf"], []),
        ("api/v1.2", ["api/v1.2/a.py"], []),
        ("lib/chart.js/", ["lib/chart.js/index.js"], []),
        ('"bin/run"', ["bin/run"], ["bin/run/x"]),
        (".", ["a", "a/b"], []),
    ],
)
def test_covers(pattern, inside, outside):
    assert list(filter(Scope([pattern]).covers, inside + outside)) == inside


@pytest.mark.parametrize(
    ("one", "other", "common"),
    [
        ("*.md", "src/a.py", None),
        ("*.md", "Makefile", None),
        ("*.md", ".gitignore", None),
        ("*.md", "*.py", None),
        ("src/a", "src/ab", None),
        ("*.md", "docs", "docs/*.md"),
        ("src/**", "src/a.py", "src/a.py"),
        ("src", "src/parse/**", "src/parse/**"),
        ("src/{a,b}.py", "src/{b,c}.py", "src/b.py"),
        ("a?.py", "?b.py", "ab.py"),
    ],
)
def test_overlap_names_what_both_claim(one, other, common):
    assert Scope([one]).overlap(Scope([other])) == Scope([other]).overlap(Scope([one])) == common


NAMES = ["a", "b", "*", "**", "?", "a*", "*b", "a?", "*a*", "{a,b}", "ab"]
PATTERNS = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join)
TEXTS = ("".join(letters) for length in range(1, 8) for letters in product("ab/", repeat=length))
PATHS = [text for text in TEXTS if all(text.split("/"))]


def by_brute_force(pattern):
    """The documented rules, stated again as one regular expression."""
    marks = {"**/": "(?:.*/)?", "**": ".*", "*": ".*", "?": "[^/]", "{a,b}": "[ab]"}
    regex = re.sub(r"\*\*/|\*\*|\*|\?|\{a,b\}", lambda mark: marks[mark[0]], pattern)
    return re.compile(regex + ("" if "*" in pattern.split("/")[-1] else "(?:/.*)?")).fullmatch


@settings(max_examples=40)
@given(PATTERNS)
def test_covers_agrees_with_brute_force(pattern):
    assert list(filter(Scope([pattern]).covers, PATHS)) == list(filter(by_brute_force(pattern), PATHS))


@settings(max_examples=400)
@given(PATTERNS, PATTERNS)
def test_overlap_agrees_with_brute_force(one, other):
    in_one, in_other = by_brute_force(one), by_brute_force(other)
    if common := Scope([one]).overlap(Scope([other])):
        assert in_one(common) and in_other(common)
    else:
        assert not any(map(in_other, filter(in_one, PATHS)))


def test_files_are_exact_whatever_they_are_called():
    paths = ["a*.py", "{a,b}.py", "what?", 'say "hi".txt', "back\\slash", "bin/run", '"quoted"', "~/x.py"]
    scope = Scope.of_files(paths)
    assert all(map(scope.covers, paths))
    assert not any(map(scope.covers, ["ab.py", "a.py", "whats", "bin/run/x", "quoted"]))
    assert scope.overlap(Scope(["*.md"])) is None
    assert all(map(Scope(scope.patterns).covers, paths))


def test_scopes_are_values():
    both = Scope(["a"]) | Scope(["./b", "a"])
    assert both.patterns == ("a", "b")
    assert {both} == {Scope(["b", "a"])}
    assert both and not Scope()
    assert Scope().overlap(Scope(["**"])) is None


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("../x", "outside"),
        ("a/{..,b}/x", "outside"),
        ("~/x", "outside"),
        ("C:/x", "outside"),
        ("", "empty"),
        ("{a,b}" * 40, "expands"),
        ("**/a/" * 40, "expands"),
        ("a" * 1001, "longer"),
    ],
)
def test_bad_patterns_are_refused(pattern, cause):
    with pytest.raises(CrewError, match=cause):
        Scope([pattern])


def test_many_stars_and_many_paths_stay_tractable():
    assert not Scope(["*a" * 200 + "*b*"]).covers("a" * 2000)
    ours = Scope(f"src/{number}/{name}" for number in range(2000) for name in ("a.py", "lib"))
    theirs = Scope(f"src/{number}/{name}" for number in range(2000) for name in ("b.py", "bin"))
    assert ours.overlap(theirs) is None
    assert ours.overlap(theirs | Scope(["src/1999/lib/x.py"])) == "src/1999/lib/x.py"
