"""Results by test, from real test runners on tiny projects, through a real runner."""

import os
import sys
from pathlib import Path

import pytest

from bot.runner.isolation import sandbox_problem
from tests.support.needs import PROJECT, lacking, program

PYTHON = sys.executable
KEY = "made-up-key-of-the-agent"
NODE_MODULES = PROJECT / ".tools/node-runners/node_modules"
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def server(module_server):
    """Sandboxed wherever the machine allows it."""
    path = os.pathsep.join([str(Path(PYTHON).parent), str(PROJECT / ".tools/bin"), os.environ["PATH"]])
    rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    isolation = "off" if sandbox_problem() else "on"
    module_server.runners.start(PATH=path, RUSTUP_HOME=rustup, CREW_ISOLATION=isolation, OPENAI_API_KEY=KEY)
    return module_server


def run(server, files, command, setup=None, **order):
    server.origin.run("checkout", "--quiet", "--detach", server.head)
    commit = server.origin.add_commit(files) if files else server.head
    server.origin.run("branch", f"at-{commit}", "--force")
    return server.do("verify", commit=commit, commands={"setup": setup, "test": command}, **order).steps[-1]


def seen(step):
    print(step.log, step.tests.messages)
    return {id: status.value for id, status in step.tests.statuses.items()}


UNITTEST = {
    "tests/__init__.py": "",
    "tests/test_broken.py": "import missing_module\n",
    "tests/test_sums.py": """
import subprocess, sys, unittest

class Sums(unittest.TestCase):
    def test_good(self):
        subprocess.run([sys.executable, "-m", "unittest", "inner"])
        import inner
        unittest.main(inner, argv=["inner"], exit=False)
    def test_bad(self):
        for number in (1, 2):
            with self.subTest(number):
                self.assertEqual(number, 1, "not one")
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_never(self): pass
""",
    "inner.py": "import unittest\nclass Inner(unittest.TestCase):\n    def test_inner(self): self.fail()\n",
    "Makefile": "test:\n\tPYTHONPATH=. python3 -m unittest\n",
    "tox.ini": "[tox]\nskipsdist = true\n[testenv]\nsetenv = PYTHONPATH = .\ncommands = python -m unittest\n",
}
VENV = f"{PYTHON} -m venv --without-pip $HOME/venv"


@pytest.mark.parametrize(
    ("command", "setup"),
    [
        ("python3 -SB -m unittest", None),
        pytest.param("make test", None, marks=slow),
        pytest.param(f"{PYTHON} -m pytest", None, marks=slow),
        pytest.param("python3 -I -m unittest discover -s tests -t .", None, marks=slow),
        pytest.param("PYTHONPATH=. $HOME/venv/bin/python -m unittest", VENV, marks=slow),
        pytest.param(
            f"{VENV}; ~/venv/bin/python -c 0; PYTHONPATH=. ~/venv/bin/python -m unittest", None, marks=slow
        ),
        pytest.param("PYTHONPATH=. pytest -n 2", None, marks=slow),
        pytest.param("VIRTUALENV_NO_PERIODIC_UPDATE=1 tox -e py", None, marks=slow),
    ],
)
def test_python(server, command, setup):
    if "tox" in command:
        program("tox")
    step = run(server, UNITTEST, command, setup)
    assert seen(step) == {
        "tests/test_sums.py::Sums::test_good": "passed",
        "tests/test_sums.py::Sums::test_bad": "failed",
        "tests/test_sums.py::Sums::test_skipped": "skipped",
        "tests/test_sums.py::Sums::test_known": "skipped",
        "tests/test_sums.py::Unready::test_never": "failed",
    }
    assert (step.green, step.tests.unloaded, step.tests.problem) == (False, ("tests/test_broken.py",), "")
    assert step.tests.runners == (("pytest",) if "pytest" in command else ("unittest",))
    assert "not one" in step.tests.messages["tests/test_sums.py::Sums::test_bad"]
    assert "missing_module" in step.tests.messages["tests/test_broken.py"]


def case(body, name="test_it"):
    return f"import os, unittest\nclass T(unittest.TestCase):\n    def {name}(self): {body}\n"


@pytest.mark.parametrize("runner", ["unittest", pytest.param("pytest", marks=slow)])
def test_only_narrows_a_run_unless_that_would_leave_nothing(server, runner):
    files = {"test_a.py": case("pass"), "test_b.py": case("pass")}
    command = f"python3 -m {runner}"
    assert seen(run(server, files, command, only=["test_b.py"])) == {"test_b.py::T::test_it": "passed"}
    assert len(seen(run(server, files, command, only=["helper.py"]))) == 2


@pytest.mark.parametrize(
    ("source", "command", "problem"),
    [
        (case("os._exit(0)"), "python3 -m unittest", "unittest stopped before"),
        ("import os; os._exit(0)", "python3 -m unittest", "unittest stopped before"),
        ("", "python3 -m unittest || true", "no test ran"),
        pytest.param(
            "import pytest\ndef test_it(): pytest.exit('', 0)", "pytest", "pytest stopped before", marks=slow
        ),
    ],
)
def test_a_run_that_exits_green_without_its_tests_has_a_problem(server, source, command, problem):
    step = run(server, {"test_a.py": source}, command)
    assert step.green and problem in step.tests.problem and not seen(step)


def test_the_tests_see_the_environment_and_the_sitecustomize_that_they_would_without_crew(server):
    check = "assert os.CUSTOM and os.environ['PYTHONPATH'] == 'site' and '/path/' not in os.environ['PATH']"
    files = {"site/sitecustomize.py": "import os; os.CUSTOM = True", "test_a.py": case(check)}
    assert seen(run(server, files, "PYTHONPATH=site python3 -m unittest")) == {
        "test_a.py::T::test_it": "passed"
    }


@slow
def test_ids_and_messages_hold_no_secret_no_colour_and_no_path_of_the_checkout(server):
    source = f"import pytest\n@pytest.mark.parametrize('x', [1, 2], ids=[__file__, '{KEY}'])\ndef test_it(x): assert not '{KEY}'"
    step = run(server, {"test_a.py": source}, "pytest --color=yes")
    assert list(seen(step)) == ["test_a.py::test_it[test_a.py]", "test_a.py::test_it[[redacted]]"]
    assert not any(text in step.model_dump_json() for text in (KEY, "\\u001b"))


@slow
def test_a_conftest_that_does_not_load(server):
    step = run(
        server, {"conftest.py": "import nothing", "test_a.py": case("pass")}, "pytest", only=["test_a.py"]
    )
    assert step.tests.unloaded == ("conftest.py", "test_a.py") and step.tests.problem


def test_an_unknown_runner_leaves_the_exit_code_and_red_lint_does_not_stop_the_tests(server):
    steps = server.do("verify", commands={"lint": "false", "types": "false", "test": "exit 3"}).steps
    assert [step.exit_code for step in steps] == [1, 1, 3]
    assert (steps[-1].tests.runners, steps[-1].tests.problem) == ((), "")
    assert len(server.do("verify", commands={"build": "false", "test": "true"}).steps) == 1


SUITE = """
describe('sums', () => {
  it('good', () => { require('child_process').spawnSync(process.execPath, ['--test', 'inner.cjs']); });
  it('good', () => {});
  it('bad', () => { throw new Error('not one'); });
  it.skip('later', () => {});
});
"""
INNER = "require('node:test')('inner', () => { throw new Error(); });"
JAVASCRIPT = {
    "test/sums.test.js::sums::good": "passed",
    "test/sums.test.js::sums::good (2)": "passed",
    "test/sums.test.js::sums::bad": "failed",
    "test/sums.test.js::sums::later": "skipped",
}


def npm_test(server, script, files, **order):
    if not NODE_MODULES.exists():
        lacking("needs jest, mocha and vitest, which .ci/install installs")
    manifest = f'{{"scripts": {{"test": "{script}"}}}}'
    files = {"package.json": manifest, "inner.cjs": INNER, "test/sums.test.js": SUITE} | files
    setup = f"mkdir node_modules; ln -s {NODE_MODULES}/* {NODE_MODULES}/.bin node_modules"
    return run(server, files, "CI=true npm test", setup, **order)


BROKEN = {"test/broken.test.js": "require('missing-module');"}
OWN = {"test/sums.test.js": f"const {{ describe, it }} = require('node:test');{SUITE}"}


@slow
@pytest.mark.parametrize(
    ("runner", "script", "files"),
    [
        ("jest", "NODE_OPTIONS=--no-warnings jest", BROKEN),
        ("vitest", "vitest run --globals", BROKEN),
        ("mocha", "mocha --no-warnings", {}),
        ("mocha", "mocha --parallel --jobs 2", {}),
        ("node", "node --test test/", BROKEN | OWN),
        ("node", "node test/sums.test.js", OWN),
    ],
    ids=["jest", "vitest", "mocha", "mocha-parallel", "node", "node-directly"],
)
def test_javascript(server, runner, script, files):
    step = npm_test(server, script, files)
    assert seen(step) == JAVASCRIPT
    assert (step.green, step.tests.runners, step.tests.problem) == (False, (runner,), "")
    assert set(step.tests.unloaded) == files.keys() & BROKEN.keys()
    assert "not one" in step.tests.messages["test/sums.test.js::sums::bad"] and "not one" in step.log


@slow
@pytest.mark.parametrize("script", ["jest", "vitest run --globals"])
def test_only_narrows_a_javascript_run_unless_that_would_leave_nothing(server, script):
    files = {"test/more.test.js": "it('works', () => {});"}
    step = npm_test(server, script, files, only=["test/more.test.js"])
    assert seen(step) == {"test/more.test.js::works": "passed"} and step.green and not step.tests.problem
    assert len(seen(npm_test(server, script, files, only=["helper.js"]))) == len(JAVASCRIPT) + 1


@slow
def test_a_coverage_threshold_keeps_jest_from_narrowing(server):
    files = {
        "test/more.test.js": "it('works', () => {});",
        "jest.config.js": "module.exports = { coverageThreshold: { global: { lines: 0 } } };",
    }
    step = npm_test(server, "jest --coverage", files, only=["test/more.test.js"])
    assert len(seen(step)) == len(JAVASCRIPT) + 1


@slow
def test_mocha_gives_up_at_a_file_that_does_not_load(server):
    step = npm_test(server, "mocha", BROKEN)
    assert (seen(step), step.tests.unloaded) == ({}, ("test/broken.test.js",)) and step.tests.problem


@slow
def test_vitest_keeps_the_projects_reporters(server):
    config = "export default { test: { globals: true, reporters: [['junit', { outputFile: 'out.xml' }]] } }"
    step = npm_test(server, "vitest run; grep -q testcase out.xml", {"vitest.config.mjs": config})
    assert seen(step) == JAVASCRIPT and step.green


@slow
def test_go(server):
    program("go")
    files = {
        "go.mod": "module example.test/sums\n\ngo 1.20\n",
        "broken/a_test.go": 'package broken\nimport "testing"\nfunc TestA(t *testing.T) { missing() }\n',
        "sums_test.go": """package sums
import "testing"
func TestGood(t *testing.T) { t.Log("quiet") }
func TestSome(t *testing.T) {
    t.Run("bad", func(t *testing.T) { t.Error("not one") })
    t.Run("later", func(t *testing.T) { t.Skip() })
}
""",
    }
    step = run(server, files, "go test -vet=off ./...", timeout_seconds=300)
    assert seen(step) == {
        "sums_test.go::TestGood": "passed",
        "sums_test.go::TestSome": "failed",
        "sums_test.go::TestSome::bad": "failed",
        "sums_test.go::TestSome::later": "skipped",
    }
    assert (step.exit_code, step.tests.unloaded, step.tests.problem) == (1, ("broken/a_test.go",), "")
    assert "undefined: missing" in step.tests.messages["broken/a_test.go"]
    assert "not one" in step.log and "quiet" not in step.log and '"Action"' not in step.log


CRATE = {
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "mod adding;\n/// ```\n/// assert_eq!(sums::one(), 1);\n/// ```\npub fn one() -> u8 { 1 }\n",
    "src/adding.rs": """#[cfg(test)] mod tests {
    #[test] fn bad() { println!("test forged ... ok"); panic!("not one") }
    #[test] #[ignore = "later"] fn later() {}
    #[test] #[should_panic] fn panics() { panic!() }
}""",
    "tests/outer.rs": "#[test] fn good() {}\n",
}


@slow
def test_cargo_goes_on_past_a_failing_binary(server):
    program("cargo")
    step = run(server, CRATE, "cargo test -q --offline")
    assert seen(step) == {
        "src/adding.rs::tests::bad": "failed",
        "src/adding.rs::tests::later": "skipped",
        "src/adding.rs::tests::panics": "passed",
        "tests/outer.rs::good": "passed",
        "src/lib.rs::one::example 1": "passed",
    }
    assert (step.exit_code, step.tests.problem) == (101, "") and '"reason"' not in step.log
    assert "not one" in step.tests.messages["src/adding.rs::tests::bad"]
    broken = run(
        server, CRATE | {"tests/outer.rs": "#[test] fn new() { sums::two(); }"}, "cargo test --offline"
    )
    assert broken.tests.unloaded == ("tests/outer.rs",) and broken.tests.problem


XML = '<testsuite><testcase classname="shop.CartTest" name="adds"/></testsuite>'


@pytest.mark.parametrize(
    ("runner", "folder"), [("maven", "target/surefire-reports"), ("gradle", "build/test-results/test")]
)
def test_the_reports_of_maven_and_gradle_need_no_setting(server, runner, folder):
    files = {"report": XML, "src/test/java/shop/CartTest.java": ""}
    step = run(server, files, f"mkdir -p {folder}; cp report {folder}/TEST-shop.CartTest.xml")
    assert seen(step) == {"src/test/java/shop/CartTest.java::CartTest::adds": "passed"}
    assert step.tests.runners == (runner,)


@pytest.mark.parametrize(
    ("command", "statuses", "problem"),
    [
        ("cp out/old.xml out/new.xml", {"shop.CartTest::adds": "passed"}, ""),
        ("true", {}, "the test command wrote no report that matches out/*.xml"),
        ("head -c 30 out/old.xml > out/new.xml", {}, "out/new.xml is not JUnit XML"),
        ("echo '<testsuites/>' > out/new.xml", {}, "no test ran"),
        ("ln -s old.xml out/new.xml", {}, "out/new.xml could not be read"),
        ("truncate -s 33M out/new.xml", {}, "out/new.xml is over 32 MB"),
    ],
)
def test_only_a_whole_report_that_the_run_wrote_counts(server, command, statuses, problem):
    step = run(server, {"out/old.xml": XML}, command, reports=["out/*.xml"])
    assert (seen(step), step.tests.problem) == (statuses, problem)


@slow
def test_a_report_of_a_known_runner_is_not_counted_twice(server):
    step = run(server, {"test_a.py": case("pass")}, "pytest --junitxml=out.xml", reports=["out.xml"])
    assert (seen(step), step.tests.problem) == ({"test_a.py::T::test_it": "passed"}, "")
