"""Seeded histories keep the nine invariants. `make soak` runs a hundred times as many."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from bot.core.lifecycle.merging import landing
from bot.core.lifecycle.records.run import MergeRequest
from bot.core.lifecycle.scheduling import admission
from bot.core.lifecycle.task import branch_changed
from bot.core.lifecycle.task.evidence import Evidence
from tests.simulation.branches import LEFT_OUT, LIFECYCLE
from tests.simulation.history import live, shortened
from tests.simulation.invariants import Violation
from tests.simulation.world import World
from tests.support.needs import PROJECT

A_GROUP = 10


@pytest.mark.parametrize(
    "first", [pytest.param(n, marks=[pytest.mark.slow] * (n >= 20)) for n in range(0, 200, A_GROUP)]
)
def test_the_invariants_hold(first):
    if failure := next(filter(None, map(live, range(first, first + A_GROUP))), None):
        pytest.fail(str(shortened(failure)), pytrace=False)


def test_a_seed_gives_one_history():
    def ending(seed):
        worlds = []
        live(seed, worlds.append)
        return worlds[0].github.branches, [comment.body for comment in worlds[0].github.comments.values()]

    assert ending(3) == ending(3) != ending(4)


def no_holds(monkeypatch):
    monkeypatch.setattr(admission, "present_hold", lambda scene: None)


def lost_lanes_go_unseen(monkeypatch):
    monkeypatch.setattr(branch_changed, "_lost_lanes", lambda *_: [])


def trouble_is_never_reported(monkeypatch):
    monkeypatch.setattr("bot.core.lifecycle.decide.report_trouble", lambda *_: ())


def red_tests_may_be_hidden(monkeypatch):
    monkeypatch.setattr("bot.core.judge.proving._red_edited_away", lambda *_: None)


def one_green_run_is_proof(monkeypatch):
    real = Evidence.ask
    monkeypatch.setattr(Evidence, "ask", lambda evidence, trial: real(evidence, replace(trial, again=False)))


def merges_unasked(monkeypatch):
    real = landing.land

    def land(scene):
        made_up = MergeRequest(scene.run.root.work.head or "", "merge")
        return real(scene.about(scene.run.but(merge_request=made_up)))

    monkeypatch.setattr("bot.core.lifecycle.advance.land", land)


@pytest.mark.parametrize(
    ("break_a_rule", "likely_seed"),
    [
        (merges_unasked, 0),
        pytest.param(no_holds, 1, marks=pytest.mark.slow),
        pytest.param(lost_lanes_go_unseen, 384, marks=pytest.mark.slow),
        pytest.param(red_tests_may_be_hidden, 66, marks=pytest.mark.slow),
        pytest.param(one_green_run_is_proof, 10, marks=pytest.mark.slow),
        pytest.param(trouble_is_never_reported, 9, marks=pytest.mark.slow),
    ],
)
def test_a_broken_rule_is_found_and_told_as_a_short_story_that_fails_alike(
    monkeypatch, break_a_rule, likely_seed
):
    break_a_rule(monkeypatch)
    failure = next(filter(None, map(live, (likely_seed, *range(400)))))
    text = str(short := shortened(failure))
    assert text.startswith(f"Seed {failure.seed} breaks invariant") and len(short.story) <= 8
    assert "a rule raised" not in failure.violation.kind[1], "the broken rule crashed, which shows nothing"

    names = {"World": World}
    exec(text[text.index("def test_seed") :], names)
    with pytest.raises(Violation) as raised:
        names[f"test_seed_{failure.seed}"]()
    assert raised.value.kind == failure.violation.kind

    monkeypatch.undo()
    assert not live(failure.seed), "it fails with the rule mended too, so another fault was found"


def python(*arguments, **environment):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=PROJECT, env=environment, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_histories_reach_nine_in_ten_of_the_lifecycles_branches():
    branches = json.loads(python("tests.simulation.branches", 800))
    reached, missed = branches["reached"], branches["missed"]
    assert len(reached) >= 0.9 * len(reached + missed), "\n".join(missed)


@pytest.mark.slow
def test_the_probes_count_branches_as_coverage_does(tmp_path):
    data = f"--data-file={tmp_path / 'coverage'}"
    (tmp_path / "histories.py").write_text("from tests.simulation.history import live\nlive(0), live(1)")
    measuring = ("--branch", f"--source={LIFECYCLE}", f"--omit=*/{LEFT_OUT}")
    alike = {"PYTHONPATH": str(tmp_path), "PYTHONHASHSEED": "0"}
    python("coverage", "run", data, *measuring, "-m", "histories", **alike)
    totals = json.loads(python("coverage", "json", data, "-q", "-o", "-"))["totals"]
    branches = json.loads(python("tests.simulation.branches", 2, **alike))
    assert len(branches["reached"]) == totals["covered_branches"]
    assert len(branches["missed"]) == totals["missing_branches"]
