import pytest

from bot.core.backlog.kinds import labelled_kinds
from bot.core.backlog.task import read_task
from bot.core.judge.kind import kind_of
from bot.core.judge.sorting import MAX_FILE_BYTES
from bot.core.judge.substance import check_substance
from bot.git.diff import read_diff
from bot.git.sorted_diff import read_sorted_diff

SORTS = ("prose", "comments", "types", "tests", "dependencies", "settings", "code")
PY = 'def key(a):\n    """A key."""\n    return a\n'
JS = "function key(a) {\n  return a + ' ';\n}\n"
MINIFIED = "a=1;" * 1000 + "\n"
RUST = 'fn one() -> u8 {\n    1\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { f("}"); }\n}\n'
CRASH = "hashkey crashes on list arguments"

CODE = {"a.py": (PY, PY.replace("return a", "return tuple(a)"))}
COMMENT = {"a.py": (PY, PY + "# note\n")}
TYPES = {"a.py": (PY, PY.replace("(a)", "(a: int)"))}
DOCS = {"README.md": ("Teh\n", "The\n")}
TEST = {"tests/test_a.py": (None, "def test_a():\n    assert key([])\n")}
BUMP = {"requirements.txt": ("x==1\n", "x==2\n")}


@pytest.fixture
def read(repository, commit):
    """Takes each path's old and new text, and gives the diff and its sorting."""

    def both(files):
        base, head = (
            commit({path: sides[side].encode() for path, sides in files.items() if sides[side] is not None})
            for side in (0, 1)
        )
        diff = read_diff(repository, base, head)
        return diff, read_sorted_diff(repository, base, head, diff)

    return both


@pytest.mark.parametrize(
    ("path", "old", "new", "sort"),
    [
        ("a.py", PY, PY.replace("A key", "The key") + "# note\n", "comments"),
        ("a.py", PY, "\ufeff" + PY.replace("\n", "\r\n"), "comments"),
        ("a.py", PY, "from typing import Any\n" + PY.replace("(a)", "(a: Any) -> Any"), "types"),
        (
            "a.py",
            "@dataclass\nclass A:\n    a: int\n",
            "@dataclass\nclass A:\n    a: int\n    b: int\n",
            "code",
        ),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", "code"),
        ("a.py", "#!/bin/python2\na()\n", "#!/bin/python3\na()\n", "code"),
        ("a.py", PY, PY + "def (\n", "code"),
        ("a.py", PY, PY + "#" * MAX_FILE_BYTES, "code"),
        ("pkg/__init__.py", None, "# A package.\n", "code"),
        ("a.cjs", JS, "/* A\n key. */\n" + JS.replace("{\n ", "{"), "comments"),
        ("a.js", JS, JS.replace("' '", "'  '"), "code"),
        ("a.js", JS, JS.replace("return ", "return\n"), "code"),
        ("a.js", "a = `x\ny`\n", "a = `x\n\ny`\n", "code"),
        ("a.min.js", MINIFIED, MINIFIED + "// note\n", "comments"),
        ("a.min.js", MINIFIED, MINIFIED.replace("1", "2"), "code"),
        ("a.js", "/* a\n*/\n", f"/* a\n*/ {MINIFIED}", "code"),
        ("a.go", "package a\n", "// Package a.\npackage a\n", "comments"),
        ("a.go", "package a\n", "//go:build linux\npackage a\n", "code"),
        ("a.c", "#define A 1\n", "#define A 2\n", "code"),
        ("a.rs", RUST, "/// One.\n" + RUST, "comments"),
        ("a.yml", "a:\n  b: 1\n", "a:\nb: 1\n", "code"),
        ("a.unknown", "a\n", "a\n# note\n", "code"),
        ("pyproject.toml", "a = 1\n", "a = 1  # note\n", "comments"),
        ("package.json", "{}\n", '{"a": 1}\n', "dependencies"),
        (".github/workflows/ci.yml", "a: 1\n", "a: 2\n", "settings"),
        ("tests/data/a.py", "a\n", "a # note\n", "tests"),
        ("Readme.MD", "a\n", "b\n", "prose"),
        ("app/locales/de.json", "{}\n", '{"a": "b"}\n', "prose"),
        ("app/prompts/system.md", "a\n", "b\n", "code"),
        ("app/stopwords.txt", "a\n", "b\n", "code"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_is_sorted_by_what_changed_in_it(read, path, old, new, sort):
    _, change = read({path: (old, new)})
    assert {name: getattr(change, name) for name in SORTS if getattr(change, name)} == {sort: (path,)}


def test_a_rename_is_code_under_both_names(read):
    assert read({"a.py": (PY, None), "b.py": (None, PY + "# note\n")})[1].code == ("a.py", "b.py")


def test_hunks_are_those_of_code_with_their_lines(read):
    old = "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\n"
    _, change = read({"a.py": (old, "# note\na = 1\nb = 9\nc = 3\ne = 5\nf = 6\n")} | TEST)
    spans = [(hunk.start, hunk.end, hunk.old_start, hunk.old_end) for hunk in change.hunks]
    assert spans == [(2, 3, 1, 2), (4, 4, 3, 4), (5, 6, 5, 5)]


def test_rust_tests_are_crossed_with_the_other_code(read):
    tested = RUST.replace("fn a()", "fn b()")
    _, change = read({"src/a.rs": (RUST, tested.replace("    1", "    2"))})
    (inline,) = change.inline_tests
    assert inline.new_tests_old_code.decode().split() == tested.split()
    assert inline.old_tests_new_code.decode().split() == RUST.replace("    1", "    2").split()
    assert [hunk.start for hunk in change.hunks] == [1]
    assert read({"src/a.rs": (RUST, tested)})[1].tests == ("src/a.rs",)


@pytest.mark.parametrize(
    ("title", "body", "files", "kind"),
    [
        (CRASH, "", COMMENT, "behaviour"),
        (CRASH, "The docs say that it works. Add tests.", DOCS, "behaviour"),
        ("Fix the lookup and update the docs", "", DOCS, "behaviour"),
        ("Fix handling of comments", "", COMMENT, "behaviour"),
        ("Reject a comment in a key", "", COMMENT, "behaviour"),
        ("[Fix] `key`: the wrong limit; remove stray comments", "", COMMENT, "behaviour"),
        ("Look keys up in O(n)", "", CODE, "upkeep"),
        ("Crash when the README is missing", "", DOCS, "behaviour"),
        ("Add `docs` to the commands", "", DOCS, "behaviour"),
        ("fix(deps): bump x", "", BUMP, "upkeep"),
        ("Fix the type annotation of key", "", TYPES, "upkeep"),
        ("Fix the German translation", "", {"de.po": ("a\n", "b\n")}, "prose"),
        ("FIX TYPO IN DOCS", "", DOCS, "prose"),
        ("Fix typo in docs", "", CODE, "unclear"),
        ("Fix slow lookups", "", CODE, "upkeep"),
        ("Refactor key", "", {"a.py": (PY, PY + "LIMIT = 3\n")}, "unclear"),
        ("Fix the example code of key", "", DOCS, "unclear"),
        ("Add myself to AUTHORS", "", DOCS, "prose"),
        ("Add a filter to authors", "", DOCS, "behaviour"),
        ("Document that key raises TypeError", "", COMMENT, "prose"),
        ("Add tests for key", "", TEST, "tests"),
        ("Lists as keys", "**Kind:** Refactoring", CODE, "upkeep"),
        ("Refactor key", "Kind: bug", CODE, "behaviour"),
        ("Lists as keys", "kind: Deployment", CODE, "behaviour"),
        ("Lists as keys", "Scope: README.md", DOCS, "prose"),
    ],
)
def test_the_kind_is_what_the_task_says_and_the_diff_bears_out(read, title, body, files, kind):
    spec = read_task(title, body)
    assert (kind_of(spec, read(files)[1]), spec.problems) == (kind, ())


def test_labels_name_a_kind(read):
    def kind(*labels):
        return kind_of(read_task(CRASH, "").but(labelled=labelled_kinds(labels)), read(DOCS)[1])

    assert kind("Type: Documentation") == kind("📝 docs") == "prose"
    assert kind("needs docs") == kind("kind/bug", "documentation") == "behaviour"


def added(path, old, text):
    return {path: (old, old + text)}


@pytest.mark.parametrize(
    ("title", "files", "said"),
    [
        (CRASH, COMMENT | DOCS, "FAIL only comments"),
        (CRASH, added("test.js", "\n", "it.skip('a', () => {})\n"), "FAIL skipped"),
        (CRASH, TEST | COMMENT, "NOT_VERIFIED tests and no code"),
        ("Upgrade x", COMMENT, "NOT_VERIFIED only comments"),
        ("Test key", added("test.js", "\n", "it.skip('a', () => {})\n"), "NOT_VERIFIED skipped"),
        ("Speed up key", COMMENT, "NOT_VERIFIED only comments"),
        ("Improve the typing of key", COMMENT, "NOT_VERIFIED only comments"),
        ("Clean up key", COMMENT, "NOT_VERIFIED only comments"),
        ("Clean up key", {"a.py": (PY + "# note\n", PY)}, None),
        ("Clean up key", added("a.py", PY, "\n"), None),
        ("Quiet mypy", added("a.py", PY, "# mypy: allow-untyped-defs\n"), None),
        ("Disable the complexity check", {".flake8": ("max-complexity = 9\n", "\n")}, None),
        ("Disable the cache", CODE | {".flake8": ("max-complexity = 9\n", "\n")}, "NOT_VERIFIED threshold"),
        (CRASH, added("a.py", PY, "def b():\n    raise NotImplementedError\n"), "NOT_VERIFIED stub"),
        (CRASH, added("a.py", PY, "class A:\n    def b(self):\n        pass  # TODO\n"), "NOT_VERIFIED stub"),
        (
            CRASH,
            added("a.js", JS, "function b() { throw new Error('Not implemented') }\n"),
            "NOT_VERIFIED stub",
        ),
        (CRASH, added("a.rs", RUST, "fn b() { todo!() }\n"), "NOT_VERIFIED stub"),
        (CRASH, added("a.py", PY, "b = 'pytest' in sys.modules\n"), "NOT_VERIFIED under test"),
        (CRASH, CODE | {".coveragerc": ("fail_under = 90\n", "fail_under = 9\n")}, "NOT_VERIFIED threshold"),
        (CRASH, CODE | {".coveragerc": ("fail_under = 90\n", "\n")}, "NOT_VERIFIED threshold"),
        (CRASH, CODE | {".coveragerc": ("fail_under = 90\n", "fail_under = 100\n")}, None),
        (
            CRASH,
            added("a.py", PY, "class A(ABC):\n    def b(self):\n        raise NotImplementedError\n"),
            None,
        ),
        (CRASH, added("a.rs", RUST, "fn b() { c() } // was todo!()\n"), None),
        (CRASH, added("a.go", "package a\n", "var c = context.TODO()\n"), None),
        ("Test key", added("tests/a.rs", "\n", "#[test]\n#[should_panic]\nfn a() {}\n"), None),
        ("skip html comments in the head", COMMENT, "FAIL only comments"),
        ("fix: add comment for the buffer", COMMENT, None),
        ("Do not make links in code spans", COMMENT, "FAIL only comments"),
        ("fix: validate XML comments", DOCS, "FAIL only comments"),
        ("Remove the fallback", added("README.md", "\n", "It is gone.\n"), "FAIL only comments"),
        ("Remove the fallback", {"README.md": ("A fallback\n", "\n")}, None),
        (CRASH, CODE | TEST, None),
        ("Fix a typo", COMMENT, None),
        ("Add suggestions to the changelog command", COMMENT, "NOT_VERIFIED only comments"),
        ("fix: don't repeat the description in a link", COMMENT, "FAIL only comments"),
        ("fix #4 - remove trailing whitespace from the output", COMMENT, "NOT_VERIFIED only comments"),
        ("Add a comment on key", COMMENT, None),
        ("Run pre-commit", added("a.py", PY, "\n"), None),
        (
            "Test key",
            added("test_a.py", "\n", "def test_a():\n    return\n    a()\n"),
            "NOT_VERIFIED skipped",
        ),
        ("Test key", added("test_a.py", "\n", "def test_a():\n    if a():\n        return\n    b()\n"), None),
    ],
)
def test_work_that_only_looks_like_work(read, title, files, said):
    check = check_substance(read_task(title, ""), *read(files))
    if said is None:
        assert check is None
    else:
        result, _, words = said.partition(" ")
        assert (check.result, check.mendable) == (result, result != "FAIL")
        assert words in check.summary


PLUGIN = added("README.md", "# Plugins\n", "- [ftail](https://example.test/someone/ftail)\n")
REWRITTEN = {"tests/test_a.py": ("def test_a():\n    assert key(1)\n", "def test_a():\n    assert key(2)\n")}
REWORDED = {"a.py": (PY, PY.replace("A key", "A list"))}
TOUCHED_UP = {"a.py": (PY, PY.replace("A key", "A key in every case"))}
NEWS = {"CHANGELOG.md": ("Nothing\n", "Lists work\n")}


@pytest.mark.parametrize(
    ("title", "body", "files", "gets_through"),
    [
        ("Add Ftail", "", PLUGIN, True),
        ("Add Ftail", "It should log to a file.", PLUGIN, False),
        ("feat: add Ftail", "", PLUGIN, False),
        ("Add Ftail", "Kind: feature", PLUGIN, False),
        ("Add Ftail", "", PLUGIN | COMMENT, False),
        ("Add retries", "", PLUGIN, False),
        ("Add retries", "", added("README.md", "\n", "- `retries`: how often to try\n"), False),
        ("Add x", "", added("README.md", "\n", "See https://example.test/add/x/issues/1\n"), False),
        ("Add credits", "", added("SECURITY.md", "\n", "Thanks\n"), True),
        (CRASH, "", added("SECURITY.md", "\n", "Thanks\n"), False),
        ("Nicer commas", "", DOCS, False),
        ("Show defaults in the prompt", "", DOCS, False),
        ("Nicer headings", "", DOCS, True),
        ("Wrap to 80 columns", "", {"README.md": ("One two\n", "One\ntwo\n")}, True),
        ("Nicer headings", "Parsing one raises an error.", DOCS, False),
        ("Support headings", "", DOCS, False),
        ("Fix the conversion of headings", "", DOCS, False),
        ("Nicer headings", "", added("CHANGELOG.md", "\n", "- Nicer headings\n"), False),
        ("Don't suggest Moshi", "", {"README.md": ("Try Moshi\n", "\n")}, True),
        ("Add Uzbek", "", {"locale/uz.po": (None, 'msgid "a"\n')} | DOCS, True),
        (CRASH, "", {"locale/uz.po": (None, 'msgid "a"\n')}, False),
        ("Apply suggestions from code review", "", REWORDED, True),
        ("Update a.py", "", REWORDED, True),
        ("Update a.py", "", COMMENT, False),
        (
            "Fix",
            "Lists as keys, in the cache and in both decorators, and with a test for each of them.",
            REWORDED,
            False,
        ),
        ("Fix the versionadded of key", "", REWORDED, True),
        ("Fix the versionadded of key", "", COMMENT, False),
        ("Add a note about the panic in key", "", COMMENT, True),
        ("Deprecate key", "", added("a.go", "package a\n", "// Deprecated: use b.\n"), True),
        ("Deprecate key", "", COMMENT, False),
        ("fix: correct the documented default", "", REWORDED, True),
        ("fix: correct the documented default", "", COMMENT, False),
        ("Remove a wrong guarantee", "", {"a.py": (PY + "# sorted\n", PY)}, True),
        ("Remove a wrong guarantee", "", COMMENT, False),
        ("Fix a deprecation warning", "", REWRITTEN, True),
        ("Fix a deprecation warning", "", TOUCHED_UP, True),
        ("Fix key for Python 3.7", "", REWRITTEN, True),
        ("Fix key for Python 3.7", "", TOUCHED_UP, False),
        ("Fix the key helper", "", TOUCHED_UP, False),
        ("Fix the rounding", "", REWRITTEN, False),
        ("Fix the rounding", "", {"tests/test_a.py": ("import a\n", "import b as a\n")}, True),
        (CRASH, "", {"tests/test_a.py": ("import a\n", "import b as a\n")}, False),
        ("Verify that key takes lists", "", TEST, True),
        ("Support commas", "", DOCS, False),
        ("Lists as keys", "", NEWS, False),
        ("PR address", "", {"CHANGELOG.md": ("- Lists work\n", "- Lists work (#2)\n")}, True),
        ("Lists as keys", "", added("CHANGELOG.md", "\n", "- Lists work\n"), False),
        ("Lists as keys", "", {"PLAN.md": (None, "First, lists.\n")}, False),
        ("Lists as keys", "", REWORDED, False),
        ("Fix the condition in TestKey", "", REWRITTEN, True),
        ("Make it a table", "", REWRITTEN, False),
        ("Table-ify key", "", REWRITTEN, True),
        ("Lists as keys", "", TEST, False),
        ("Add a benchmark for key", "", TEST, True),
        ("Support streams in TestClient", "", TEST, False),
    ],
)
def test_a_change_with_no_code_may_be_all_that_a_vague_task_wanted(read, title, body, files, gets_through):
    spec, (diff, change) = read_task(title, body), read(files)
    assert kind_of(spec, change, diff) == ("unclear" if gets_through else "behaviour")
    assert (check_substance(spec, diff, change) is None) == gets_through


def test_a_contract_is_upkeep_and_may_hold_stubs(read):
    spec = read_task("The interface", "").but(contract="2")
    diff, change = read(added("a.py", PY, "def b():\n    raise NotImplementedError\n"))
    assert (kind_of(spec, change), check_substance(spec, diff, change)) == ("upkeep", None)
