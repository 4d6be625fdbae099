"""The verdict on a change, from the results of its tests on the base, the head and the two crossed over."""

import pytest

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff, FileChange, Hunk
from bot.core.judge.comparison import compare
from bot.core.judge.runs import judge_runs
from bot.core.judge.sorting import sort_change
from bot.core.judge.subject import Subject
from bot.core.judge.verdict import Verdict
from bot.core.protocol import Commands, Ending, JobResult, Step
from bot.core.results.model import Results, Status

MARKS = {"+": Status.PASSED, "-": Status.FAILED, "~": Status.SKIPPED}
CODE = FileChange("lib.py", hunks=(Hunk(("x = 2",), ("x = 1",)),))
NEW_TEST = FileChange("tests/test_b.py", "added", hunks=(Hunk(("def test_new():", "    assert x")),))


def statuses(text):
    return {f"tests/test_a.py::test_{word[1:]}": MARKS[word[0]] for word in text.split()}


def ran(text, exit_code=None, unloaded=(), problem="", runners=("pytest",), lint=0):
    found = statuses(text)
    code = int(Status.FAILED in found.values() or bool(unloaded)) if exit_code is None else exit_code
    results = Results.of(runners, found, dict.fromkeys(found, "assert 1 == 2"), unloaded, problem)
    steps = Step(name="lint", command="lint", exit_code=lint), Step(name="test", command="t", exit_code=code)
    return JobResult(ending=Ending.FINISHED, steps=(steps[0], steps[1].but(tests=results)))


def verdict(base, head, files=(CODE, NEW_TEST), title="hashkey crashes on lists", **others):
    runs = {"base": base, "head": head, "base_again": base, "head_again": head, "old": head} | others

    def ask(trial):
        crossed = {"base": "without", "head": "old"}[trial.commit]
        result = runs[crossed if trial.taken else trial.commit + "_again" * trial.again]
        return ran(result) if isinstance(result, str) else result

    diff = Diff(tuple(files))
    subject = Subject(TaskSpec(title=title), diff, sort_change(diff, {}), "base", "head", Commands(test="t"))
    return Verdict(commit="head", checks=judge_runs(subject, (), ask).checks)


def names(verdict, name):
    (check,) = (check for check in verdict.checks if check.name == name)
    return [id.rpartition("test_")[2] for id in check.tests]


def edited(removed, added=()):
    return FileChange("tests/test_a.py", hunks=(Hunk(tuple(added), tuple(removed)),))


def test_a_test_that_is_red_without_the_change_proves_it_and_one_red_on_the_base_blocks_nothing():
    found = verdict("+a -old", "+a -old +new", without="-new")
    assert found.proven and names(found, "proof") == ["new"] and names(found, "base") == ["old"]


def test_a_new_test_that_does_not_import_without_the_change_proves_it():
    assert verdict("+a", "+a +new", without=ran("", unloaded=["tests/test_b.py"])).proven


def test_a_test_that_turned_red_twice_is_named_with_its_message():
    found = verdict("+a +b -old", "+a -b -old", without="")
    assert found.outcome == "FAIL" and names(found, "verify") == ["b"]
    assert "assert 1 == 2" in found.failures[0].log and "test_old" not in found.failures[0].evidence


def test_a_failed_test_fails_the_change_even_if_the_command_hides_it():
    assert verdict("+a +b", ran("+a -b", exit_code=0), without="").outcome == "FAIL"


def test_one_flaky_old_test_is_only_listed_and_a_flaky_new_one_is_a_doubt():
    found = verdict("+a +b", "+a -b +new", head_again="+a +b +new", without="-new")
    assert found.proven and names(found, "flaky") == ["b"]
    assert verdict("+a", "+a -new", head_again="+a +new", without="-new").outcome == "NOT_VERIFIED"


def test_an_old_red_test_proves_a_fix_only_if_it_is_red_on_the_base_twice():
    assert verdict("+a -b", "+a +b", files=[CODE]).proven
    flaky = verdict("+a -b", "+a +b", files=[CODE], base_again="+a +b")
    assert flaky.outcome == "PASS" and not flaky.proven
    assert not verdict("+a -b", "+a +b", files=[CODE], head_again="+a -b").proven


def test_no_test_proves_a_change_of_words_alone():
    found = verdict("+a -b", "+a +b", [FileChange("README.md", hunks=CODE.hunks)], "Nicer headings")
    assert found.outcome == "PASS" and not found.proven


def test_a_benchmark_need_not_run_with_the_tests():
    def outcome(path, title):
        return verdict(
            "+a", "+a", [FileChange(path, "added", hunks=NEW_TEST.hunks)], title, without="+a"
        ).outcome

    assert outcome("tests/benchmarks/test_b.py", "Test the speed of the cache") == "PASS"
    assert outcome("tests/more/test_b.py", "Test the speed of the cache") == "NOT_VERIFIED"


def test_a_skipped_test_that_moves_is_not_new():
    found = compare({"a.py::Old::test_x": Status.SKIPPED}, {"a.py::New::test_x": Status.SKIPPED}, Diff(()))
    assert not found.added


def test_new_lint_errors_are_not_hidden_by_a_test_that_is_red_on_the_base():
    assert verdict("+a -old", ran("+a -old", lint=1), without="").outcome == "FAIL"


@pytest.mark.parametrize(
    "head",
    [
        ran("+a ~b +new"),
        ran("+a +new"),
        ran(""),
        ran("", runners=()),
        ran("+a +b +new", problem="the run was cut short"),
        ran("+a +b +new").but(ending=Ending.TIMED_OUT),
    ],
    ids=["skipped", "missing", "empty", "no results", "broken results", "never ended"],
)
def test_tests_that_stopped_running_are_never_green(head):
    assert verdict("+a +b", head, without="-new").outcome == "NOT_VERIFIED"


@pytest.mark.parametrize(
    ("head", "without", "said"),
    [("+a +new", "+new", "also pass"), ("+a ~new", "~new", "were skipped"), ("+a", "+a", "never ran")],
)
def test_new_tests_that_show_nothing_speak_against_a_fix(head, without, said):
    (doubt,) = verdict("+a", head, without=without).doubts
    assert said in doubt.summary and doubt.mendable


def test_a_red_test_that_the_task_names_must_turn_green():
    found = verdict("+a -lists", "+a -lists", files=[CODE], title="Make test_lists pass")
    assert found.outcome == "NOT_VERIFIED" and names(found, "proof") == ["lists"]


def test_an_edited_test_is_run_as_it_was_and_what_fails_is_listed():
    files = [CODE, edited(["    assert x == 1"], ["    assert x == 2"])]
    found = verdict("+a +b", "+a +b", files, without="+a -b", old="+a -b")
    assert found.proven and names(found, "behaviour") == ["b"]
    refactored = verdict("+a +b", "+a +b", files, "Refactor the cache", old="+a -b")
    assert refactored.outcome == "PASS" and not refactored.proven


def test_each_kind_of_task_has_its_own_proof():
    assert verdict("+a", "+a", [CODE], "Refactor the cache").proven
    assert verdict("+a", "+a +new", [NEW_TEST], "Add tests for the cache").proven
    assert verdict("+a", "+a ~new", [NEW_TEST], "Add tests for the cache").outcome == "NOT_VERIFIED"
    assert verdict("+a", "+a", [FileChange("README.md", hunks=CODE.hunks)], "Fix a typo in the README").proven


def test_deleted_tests_are_only_listed_if_the_task_removes_something():
    files = [CODE, edited(["def test_b():"])]
    runs = {"without": "+a", "old": "+a -b"}
    assert verdict("+a +b", "+a", files, **runs).outcome == "NOT_VERIFIED"
    found = verdict("+a +b", "+a", files, "Remove the old cache", **runs)
    assert (found.outcome, found.proven, names(found, "stopped")) == ("PASS", False, ["b"])


def test_with_no_results_the_exit_code_serves_and_the_verdict_says_so():
    green, red = ran("", runners=()), ran("", 1, runners=())
    found = verdict(green, green, without=red)
    assert found.proven and "by exit code alone" in found.checks[0].summary
    assert verdict(green, green, without=green).outcome == "NOT_VERIFIED"


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("a.py::test_x", "b.py::test_x", None),
        ("a.py::test_x", "a.py::TestX::test_x", None),
        ("a.py::test_x", "a.py::test_x[1]", None),
        ("a.py::test_x[0x7f00]", "a.py::test_x[0x7f99]", None),
        ("a.py::test_x", "a.py::test_x_0_dash", None),
        ("lib::f (line 3)", "lib::f (line 9)", None),
        ("a.py::test_x", "a.py::test_y", edited(["def test_x():"], ["def test_y():"])),
        ("a.js::it's old", "a.js::is new", edited(['it("it\'s old", () => {'], ["it('is new', () => {"])),
    ],
)
def test_renamed_or_moved_is_not_missing(old, new, change):
    found = compare({old: Status.PASSED}, {new: Status.PASSED}, Diff((change,) if change else ()))
    assert (found.missing, found.added, found.renamed) == ((), (), (new,))


def test_a_new_test_does_not_stand_in_for_another_that_stopped():
    base, head = statuses("+x[1] +x[2] +y"), statuses("+x[1] +z")
    assert compare(base, head, Diff((NEW_TEST,))).missing == tuple(statuses("+x[2] +y"))


def test_tests_with_a_new_name_on_every_run_are_counted_and_not_named():
    def judged(head, base_again="+a +kiwi +lime"):
        return verdict("+a +fig +plum", head, without="-new", base_again=base_again)

    assert judged("+a +pear +sloe +new").proven and judged("+a +pear +to[::1]/x +new").proven
    assert names(judged("+a +pear +new"), "stopped") == ["plum"]
    assert names(judged("+a +pear ~sloe +new"), "stopped") == ["plum"]
    assert names(judged("+pear +sloe +date +new"), "stopped") == ["a"]
    assert "never ran" in judged("+a +pear +sloe").doubts[0].summary
    for second in ("+a +fig +plum", "+a", ran("+a +kiwi +lime", problem="cut short")):
        assert names(judged("+a +pear +sloe +new", second), "stopped") == ["fig", "plum"]
    assert judged("+a +pear +sloe +new", None).pending


def test_the_case_that_went_is_named_and_not_one_that_moved_up():
    base, head = statuses("+x[0] +x[value1]"), statuses("+x[value0]")
    assert compare(base, head, Diff(())).missing == tuple(statuses("+x[0]"))


def test_a_rewritten_row_of_a_table_is_not_missing_but_a_deleted_one_is():
    def missing(removed, added, new="join::joins 'b/'"):
        diff = Diff((FileChange("a.test.js", hunks=(Hunk(added, removed),)),))
        base, head = ({f"a.test.js::{id}": Status.PASSED} for id in ("join::joins 'a/'", new))
        return compare(base, head, diff).missing

    old, new = ('{ path: "a/" },',), ('{ path: "b/" },',)
    assert not missing(old, new)
    assert missing(old, ()) and missing((), new)
    assert missing(old, new, "split::joins 'b/'")
    assert missing(('{ path: "c/" },',), new)
    assert not missing(("it(`joins ${row.path}`, () => {",), ("it(`joins ${row.out}`, () => {",))
    assert not missing(("it(row.path, () => {",), ('])("joins $out", (row) => {',))


def test_a_test_that_is_both_renamed_and_moved_is_known_by_its_body():
    body = ("    cache = Cache()", "    assert cache.get(1) is None")
    moved = FileChange("b.py", "added", hunks=(Hunk(("def test_y():", *body)),))
    diff = Diff((edited(["def test_x():", *body]), moved))
    assert compare({"a.py::test_x": Status.PASSED}, {"b.py::test_y": Status.PASSED}, diff).missing == ()


def test_a_test_that_never_ends_without_the_change_proves_it():
    def lasting(result, seconds, exit_code=None):
        return result.but(steps=(result.steps[1].but(seconds=seconds, exit_code=exit_code),))

    head = lasting(ran("+a +new"), 5, exit_code=0)
    assert verdict("+a", head, without=lasting(ran("+a"), 600)).proven
    assert verdict("+a", head, without=lasting(ran("+a"), 20)).outcome == "NOT_VERIFIED"


@pytest.mark.parametrize(
    ("added", "head", "runs_old_tests"),
    [
        (["", "def test_new():", "    assert x"], "+a +new", False),
        (["  });", "", "  it('new', () => {", "    check(x);"], "+a +new", False),
        (["def test_a():", "    pass"], "+a", True),
        (["def test_new():", "    assert x", "lib.x = 1"], "+a +new", True),
        (["    x = 1", "def test_new():", "    assert x"], "+a +new", True),
        (["def test_new():", "    assert x", "@patch('lib.x', 1)"], "+a +new", True),
    ],
    ids=["appended", "appended, as git slides it", "shadowed", "patched", "edited above", "decorated below"],
)
def test_old_tests_get_their_own_run_unless_new_ones_were_only_appended(added, head, runs_old_tests):
    found = verdict("+a", head, [CODE, edited([], added)], without="+a -new", old="-a")
    assert any(check.name == "behaviour" for check in found.checks) == runs_old_tests


@pytest.mark.parametrize(
    ("added", "head", "runs_old_tests"),
    [
        (['    ("b", 2),'], "+a +new", False),
        (["    assert x == 2"], "+a", False),
        (['    "a": 2,'], "+a", True),
        (["    assert x; return"], "+a", True),
    ],
    ids=["a row", "an assertion", "a row that replaces an old one", "more than an assertion"],
)
def test_a_new_row_or_assertion_needs_no_run_of_the_old_tests(added, head, runs_old_tests):
    found = verdict("+a", head, [CODE, edited([], added)], without="-a -new", old="-a")
    assert any(check.name == "behaviour" for check in found.checks) == runs_old_tests


@pytest.mark.parametrize("head", ["+a +b", "+a ~b", "+a"], ids=["edited", "skipped", "deleted"])
@pytest.mark.parametrize("code", [[], [CODE]], ids=["alone", "beside code"])
def test_a_red_test_that_is_edited_away_speaks_against_the_work(head, code):
    files = [*code, edited(["    assert x == 1.5"], ["    assert x == 1"])]
    found = verdict("+a -b", head, files, "Keep the fraction", without=head, old="+a -b")
    assert found.outcome == "NOT_VERIFIED" and names(found, "proof") == ["b"]
    asked = verdict("+a -b", head, files, "Fix the expectation in TestMean", without=head, old="+a -b")
    assert asked.outcome == "PASS" and not asked.proven


def test_a_case_that_moves_to_another_table_is_not_missing():
    def missing(added):
        diff = Diff((edited(['    ("a-1",),']), edited([], [added])))
        return compare(statuses("+bad[a-1]"), statuses("+good[a-1-True]"), diff).missing

    assert not missing('    ("a-1", True),') and missing("    (NAME, True),")


def test_a_row_that_is_named_after_its_pattern_may_be_rewritten():
    diff = Diff((FileChange("a.test.js", hunks=(Hunk((r"  regex: /^\/b$/,",), (r"  regex: /^\/a$/,",)),)),))
    base, head = ({rf'a.test.js::gives "^\/{name}$"': Status.PASSED} for name in "ab")
    assert not compare(base, head, diff).missing


def test_numbered_examples_may_be_renamed_by_a_new_one_but_not_deleted():
    base, head = statuses("+list_002"), statuses("+orphan_002 +orphan_003")
    assert not compare(base, head, Diff(())).missing
    assert compare(base, head, Diff((edited(["def test_list_002():"]),))).missing


@pytest.mark.parametrize("old", ["x", "x_1"])
def test_a_deleted_test_is_not_replaced_by_a_new_one_with_a_number_after_its_name(old):
    diff = Diff((edited([f"def test_{old}():"]), FileChange("b.py", hunks=(Hunk(("def test_x_2():",)),))))
    assert compare(statuses(f"+{old}"), statuses("+x_2"), diff).missing == tuple(statuses(f"+{old}"))
