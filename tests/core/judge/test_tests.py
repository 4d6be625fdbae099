import pytest

from bot.core.backlog.task import read_task
from bot.core.config import Config
from bot.core.diff import Diff, FileChange, Hunk
from bot.core.judge.blame import blame
from bot.core.judge.hygiene import check_hygiene
from bot.core.judge.proof import ProofPlan, proof_plan
from bot.core.judge.scope import Bounds
from bot.core.judge.tests import changed_machinery, check_tests
from bot.core.protocol import Commands, Ending, JobResult, Step

# A path, a test's first line, an assertion, and a way to skip it.
LANGUAGES = [
    ("pkg/a_test.py", "async def test_a():", "assert a()", "@pytest.mark.xfail"),
    ("src/a.spec.ts", "it('works', () => {", "expect(a()).toBe(1)", "describe.skip('a', () => {"),
    ("__tests__/a.js", "test(`works`, () => {", "assert.equal(a(), 1)", "it.only('b', () => {"),
    ("a_test.go", "func TestA(t *testing.T) {", 't.Fatalf("no")', 't.Skip("later")'),
    ("src/lib.rs", "#[tokio::test]", "assert_eq!(a(), 1);", "#[ignore]"),
    ("app/src/test/java/ATest.java", "@Test", "assertEquals(1, a());", '@Disabled("later")'),
    ("app/src/jvmTest/kotlin/A.kt", "@Test fun a() {", "a() shouldBe 1", "@Ignore"),
]


def edit(path, added=(), removed=()):
    return Diff((FileChange(path, hunks=(Hunk(tuple(added), tuple(removed)),)),))


def judged(diff, body="", test=None):
    spec = read_task("A task", body)
    check = check_tests(spec, Bounds.of(spec, Config()), diff, Commands(test=test))
    return check and f"{check.result}: {check.summary}"


@pytest.mark.parametrize(("path", "first", "assertion", "skip"), LANGUAGES)
def test_each_language(path, first, assertion, skip):
    assert judged(edit(path, [first, assertion]), "Expected tests: one").startswith("PASS")
    assert judged(edit(path, removed=[first, assertion])) == "NOT_VERIFIED: Existing tests were deleted"
    assert judged(edit(path, removed=[assertion])) == "NOT_VERIFIED: Existing tests lost assertions"
    assert judged(edit(path, [skip])) == "NOT_VERIFIED: Existing tests were skipped"


def test_assertions_are_counted_net():
    def gaining(count):
        hunks = (Hunk(removed=("assert a",) * 3), Hunk(added=("assert b",) * count))
        return judged(Diff((FileChange("test_a.py", hunks=hunks),)))

    assert gaining(11).startswith("PASS")
    assert gaining(2) == "NOT_VERIFIED: Existing tests lost assertions"


@pytest.mark.parametrize("path", ["tests.js", "test.js", "spec/a.js"])
def test_a_skip_is_seen_in_small_projects_layouts(path):
    diff = edit(path, ["it.skip('a', () => {"], ["it('a', () => {"])
    assert judged(diff) == "NOT_VERIFIED: Existing tests were skipped"


def test_the_middle_marker_of_a_conflict_fails():
    assert check_hygiene(edit("a.py", ["||||||| 202faa2\r"])).result == "FAIL"
    assert check_hygiene(edit("a.md", ["|||||||", "||||||| a | b |"])).result == "PASS"


@pytest.mark.parametrize(
    ("title", "path", "added", "removed", "is_doubted"),
    [
        ("Fix a", "Makefile", "\ttwine upload", "\thatch publish", False),
        ("Fix a", "Makefile", "\t@:", "\tpytest", True),
        ("Fix a", "Makefile", "# Runs the tests.", "", False),
        ("Fix a", "Makefile", "# test: build", "test: build", True),
        ("Fix a", "tox.ini", "envlist = doctest,py{311,312}", "envlist = doctest,py310,py311", False),
        ("Fix a", "tox.ini", "envlist = doctest", "envlist = doctest,py311", True),
        ("Fix a", "tox.ini", "envlist = py3{10,14-trio}, lint", "envlist = py3{9,10}, lint", False),
        ("Fix a", "tox.ini", "commands = ruff check", "commands = flake8", False),
        ("Fix a", "tox.ini", "commands = true", "commands = pytest", True),
        ("Fix a", "pyproject.toml", "[tool.pytest.ini_options]", "", False),
        ("Fix a", "pyproject.toml", "addopts = '-k a'", "", True),
        ("Fix a", "build.gradle", "test { finalizedBy report }", "", False),
        ("Fix a", "build.gradle", "test { exclude '**/A*' }", "", True),
        ("Fix a", "conftest.py", "def client():", "", False),
        ("Fix a", "conftest.py", "collect_ignore = ['a']", "", True),
        ("Fix a", "package.json", '"test:debug": "mocha --inspect",', "", False),
        ("Fix a", "package.json", '"test": "mocha a.js"', '"test": "mocha"', True),
        ("ci: run through uv", "Makefile", "\tuv run pytest", "\tpytest", False),
        ("ci: run through uv", "Makefile", "\tuv run pytest -k a", "\tpytest", True),
        ("Bump x", "package.json", '"test": ":"', '"test": "mocha"', True),
    ],
)
def test_only_lines_that_bear_on_a_run_raise_a_doubt(title, path, added, removed, is_doubted):
    spec, diff = read_task(title, ""), edit(path, [added], [removed])
    assert changed_machinery(diff) == [path]
    assert bool(check_tests(spec, Bounds.of(spec, Config()), diff, Commands())) == is_doubted


def test_tests_may_go_with_the_code_that_a_task_removes():
    def is_advice(title, *diffs):
        spec, diff = read_task(title, ""), Diff(tuple(file for each in diffs for file in each.files))
        return check_tests(spec, Bounds.of(spec, Config()), diff, Commands()).advice

    test, code = edit("test_a.py", removed=["def test_a():"]), edit("a.py", removed=["def a():"])
    assert is_advice("Drop a", test, code)
    assert not is_advice("Drop a", test)
    assert not is_advice("Fix a", test, code)
    assert is_advice("Revert a", test, edit("a.py", ["b()", "c()"], ["a()"]))
    assert not is_advice("Revert a", test)
    assert is_advice("Remove a redundant test", test) and is_advice("Combine the tests of a", test)
    assert not is_advice("Combine a and b", test)


@pytest.mark.parametrize(
    "line", ["a space should be encoded", "assertion: False,", "expect.any(Date),", "# we expect 2"]
)
def test_a_word_in_a_test_is_no_assertion(line):
    assert judged(edit("test_a.py", removed=[line])) is None


def test_a_return_after_a_failure_skips_nothing():
    assert judged(edit("a_test.go", ['t.Errorf("no")', "return"])).startswith("PASS")
    assert judged(edit("a_test.go", ['t.Log("no")', "return"])).endswith("skipped")


def test_a_return_in_a_helper_skips_nothing():
    assert judged(edit("src/test/java/Proxy.java", ["return;"])).startswith("PASS")
    assert judged(edit("src/test/java/ProxyTest.java", ["return;"])).endswith("skipped")


def test_a_new_cargo_benchmark_narrows_no_tests():
    assert judged(edit("Cargo.toml", ["", "[[bench]]", 'name = "a"', "harness = false"])) is None
    assert judged(edit("Cargo.toml", ["harness = false", "[[bench]]"])).endswith("was changed")


def test_a_dependency_that_is_named_for_tests_narrows_none():
    assert judged(edit("Cargo.toml", ['wasm-bindgen-test = "0.3"'])) is None


def test_a_skip_that_is_only_laid_out_anew_skips_nothing_more():
    old = ["@pytest.mark.skipif(WIN, reason='no')"]
    assert judged(edit("test_a.py", ["@pytest.mark.skipif(", 'WIN, reason="no",', ")"], old)).startswith(
        "PASS"
    )
    assert judged(edit("test_a.py", [old[0].replace("WIN", "True")], old)).endswith("skipped")


def test_words_in_test_data_are_not_assertions():
    for path in ("tests/data/README.md", "tests/data/a.toml"):
        assert judged(edit(path, removed=["it should load"])) is None


def test_a_new_test_that_a_macro_defines_may_return_early():
    assert judged(edit("tests/a.rs", ["cli_test!(a, || {", "return;", "});"])).startswith("PASS")


def test_shipped_rust_is_not_a_test():
    assert judged(edit("src/lib.rs", ["return;"], ['a.expect("set");'])) is None


def test_a_script_that_the_test_command_names_runs_the_tests():
    diff = edit("bin/verify", ["exit 0"])
    assert judged(diff, "Scope: bin", "./bin/verify") == "NOT_VERIFIED: What runs the tests was changed"
    assert judged(diff, "Scope: bin/verify", "./bin/verify") is judged(diff, "Scope: bin", "make") is None


def test_proof_is_asked_of_fixes_to_behaviour_only():
    code, prose = edit("a.py", ["x"]), edit("README.md", ["x"])
    assert proof_plan(read_task("Fix the crash", ""), code) == ProofPlan(())
    assert proof_plan(read_task("Fix the crash", ""), prose).result == "NOT_VERIFIED"
    assert proof_plan(read_task("Fix a typo", ""), prose) is proof_plan(read_task("Add a", ""), code) is None


@pytest.mark.parametrize(
    ("log", "result"),
    [
        ("FAILED t.py::a\n1 failed, 9 passed in 2.1s", "NOT_VERIFIED"),
        ("FAILED t.py::a\nFAILED t.py::b", "FAIL"),
    ],
)
def test_a_red_base_excuses_only_its_own_failures(log, result):
    def red(log):
        return JobResult(ending=Ending.FINISHED, steps=[Step(name="test", command="t", exit_code=1, log=log)])

    base = red("FAILED t.py::a\n1 failed, 8 passed in 1.0s")
    assert blame(Commands(test="t"), red(log), red(log), base).result == result


@pytest.mark.parametrize(
    ("line", "result"),
    [
        ("key = 'ACCA" + "QX7PL2MZ9RT4WB6N'", "FAIL"),
        ("digest = '09F3ACCA1B7E40D2C85A96F3B1E07D4C'", "PASS"),
        ("maps/api/js?key=AIza" + "SyD4k9Qm2x7Lp0Zt8Wv3Nb6Hc1Rf5Gj-YuE&v=3", "FAIL"),
        ("iVBORw0KGgoAAAANSUhEUgAAABAIza" + "SyD4k9Qm2x7Lp0Zt8Wv3Nb6Hc1Rf5GjxYuE/Qq", "PASS"),
    ],
)
def test_a_digest_or_a_picture_is_no_key(line, result):
    assert check_hygiene(edit("data.txt", [line])).result == result


def is_only_listed(title, *diffs, text=""):
    spec, diff = read_task(title, text), Diff(tuple(file for each in diffs for file in each.files))
    return check_tests(spec, Bounds.of(spec, Config()), diff, Commands()).advice


@pytest.mark.parametrize(
    ("title", "path", "definition", "use", "is_listed"),
    [
        ("Fix a", "a.py", "def _strip(text):", "_strip", True),
        ("Fix a", "a.py", "def strip(text):", "strip", False),
        ("Fix a", "a.py", "def _strip(text):", "other", False),
        ("Use the standard library", "a.py", "def strip(text):", "strip", True),
        ("Fix a", "a.go", "func (r *R) strip() {", "strip", True),
        ("Fix a", "a.go", "func Strip() {", "Strip", False),
        ("Fix a", "A.java", "boolean strip(String s) {", "strip", True),
        ("Fix a", "A.java", "public boolean strip(String s) {", "strip", False),
    ],
)
def test_a_test_may_go_with_the_private_code_that_it_tested(title, path, definition, use, is_listed):
    test = edit("test_a.py", removed=["def test_a():", f"    assert {use}(1)"])
    assert is_only_listed(title, test, edit(path, removed=[definition])) == is_listed
    assert not is_only_listed(title, test, edit(path, [definition], [definition]))


def test_tests_may_become_a_table_that_keeps_their_cases():
    old = ["assert a('x') == 1", "assert a('y') == 2"]
    table = ["for text, n in [('x', 1), ('y', 2)]:", "assert a(text) == n"]
    assert is_only_listed("Fix a", edit("test_a.py", table, old))
    assert not is_only_listed(
        "Fix a", edit("test_a.py", [table[0].replace("'y', 2", "'z', 3"), table[1]], old)
    )
    assert not is_only_listed("Fix a", edit("test_a.py", ["a('x') == 1", "a('y') == 2"], old))


def test_a_task_about_tests_may_rewrite_or_skip_them_but_not_beside_code():
    old, code = ["assert a", "assert b"], edit("a.py", ["x = 1"])
    rewritten, skipped = edit("test_a.py", ["assert a and b"], old), edit("test_a.py", ["@pytest.mark.skip"])
    for title, change in (("Tidy the tests of a", rewritten), ("Skip the flaky test", skipped)):
        assert is_only_listed(title, change)
        assert not is_only_listed(title, change, code) and not is_only_listed("Fix a", change)
    assert not is_only_listed("Fix the flaky test", edit("test_a.py", removed=old))
    assert not is_only_listed("Fix the flaky test", skipped)
    for emptied in (["pass"], ["assert True"], []):
        assert not is_only_listed("Migrate the tests to pytest", edit("test_a.py", emptied, old))


def test_the_text_below_the_title_may_ask_for_tests_to_go():
    test = edit("test_a.py", removed=["def test_a():"])
    for text in ("- Remove the two obsolete tests", "Steps:\r\n\r\n1. **REMOVE** the\xa0old tests\r\n"):
        assert is_only_listed("Fix a", test, text=text)
    assert not is_only_listed("Fix a", test, text="Don't remove any tests")


def test_a_call_that_now_raises_has_no_result_to_assert_on():
    old = ["assert a().x", "assert a().y"]
    assert judged(edit("test_a.py", ["with pytest.raises(Limit):", "a()"], old)).startswith("PASS")


def test_a_return_in_a_new_function_skips_nothing():
    assert judged(edit("a_test.go", ["go func() {", "return", "}()"])).startswith("PASS")


def test_tooling_alone_may_change_how_the_tests_are_called_if_it_leaves_nothing_out():
    def script(new):
        return edit("package.json", [f'"test": "{new}"'], ['"test": "mocha"'])

    assert is_only_listed("Shorter output", script("mocha --reporter dot"))
    assert not is_only_listed("Shorter output", script("mocha --grep a"))
    assert not is_only_listed("Shorter output", script("node a.js"))
    assert not is_only_listed("Get the build green", script("mocha a.js"))
    assert not is_only_listed("Shorter output", script("mocha a.js"), edit("a.js", ["x"]))
    assert judged(edit("docs/Makefile", removed=["doctest:"])) is None
    assert judged(Diff((FileChange("Makefile", "added", hunks=(Hunk(("test:",)),)),))) is None
