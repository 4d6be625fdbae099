import json

from tests.support.cli import crew


def test_the_demo_runs_as_told_and_says_that_it_is_scripted():
    done = crew("demo", "--json")
    assert done.returncode == 0, done.stderr
    assert "scripted" in done.stderr and "Waiting for #1, which holds shop/cart.py" in done.stderr
    passed, caught, waited, lanes = json.loads(done.stdout)["runs"]
    assert (passed["outcome"], caught["outcome"], waited["outcome"]) == ("PASS", "FAIL", "PASS")
    assert "All tests pass" in caught["report"] and "AssertionError" in caught["report"]
    assert (lanes["outcome"], lanes["parallel"], len(lanes["tasks"])) == ("PASS", True, 4)
