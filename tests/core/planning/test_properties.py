"""Seeded backlogs, checked against a plain run that asks `admit` about every ready task at every step."""

from dataclasses import replace
from itertools import combinations, count
from random import Random

import pytest

from benchmarks import planning as benchmark
from bot.core.config import Config
from bot.core.planning import simulate
from bot.core.planning.dependencies import inherited_paths
from bot.core.planning.schedule import Hold, admit, hold_for
from bot.core.scope import Scope
from tests.core.planning.backlogs import plan_of, task
from tests.support.needs import shared

FILES = ["src/a.py", "src/b.py", "src/ui/c.ts", "src/ui/d.py", "docs/e.md", "f.txt", "g.txt", "h.txt"]
PATTERNS = [*FILES, *FILES, "src/ui", "src/*.py", "*.ts", "docs/**", "{f,g}.txt", "?.txt", "CHANGELOG.md"]
PATTERNS += ["**/t_*.py", "*_a.py", "src/u*/*.ts", "src/api/", "src/?/*.md", "{docs,src/ui}/*.md"]


def random_tasks(random):
    names = [str(number) for number in range(random.randint(1, 30))]
    tasks = [
        task(
            name,
            " ".join(random.sample(PATTERNS, random.randint(0, 3))),
            " ".join(earlier for earlier in names[:index] if random.random() < 0.05),
            minutes=random.choice([None, 0, 1, 5, 5, 12.5, 40]),
            priority=random.choice([None, None, None, 1, 2]),
            rewrites=("CHANGELOG.md",) if random.random() < 0.1 else (),
            shared=("CHANGELOG.md",) if random.random() < 0.2 else (),
            contract=random.choice(names) if random.random() < 0.04 else None,
            skipped="done" if random.random() < 0.05 else "",
        )
        for index, name in enumerate(names)
    ]
    return random.sample(tasks, len(tasks))


def run_step_by_step(plan, holds):
    waiting, ends, starts, done, now = sorted(plan.runnable, key=lambda each: each.rank), {}, {}, set(), 0
    while waiting:
        ready = [each for each in waiting if done.issuperset(each.needs)]
        waits = admit([holds[e.id] for e in ready], [holds[name] for name in ends], plan.slots - len(ends))
        for each in ready:
            if each.id not in waits:
                starts[each.id], ends[each.id] = now, now + each.minutes
                waiting.remove(each)
        assert ends, "deadlock"
        now = min(ends.values())
        done |= {name for name, end in ends.items() if end == now}
        ends = {name: end for name, end in ends.items() if end > now}
    return starts


@pytest.mark.parametrize("seed", range(200))
def test_the_plan_is_safe_and_is_what_a_run_does(seed):
    random = Random(seed)
    tasks, slots = random_tasks(random), random.randint(1, 7)
    plan = plan_of(*tasks, slots=slots, parallel=random.choice(["auto", "always"]))
    inherited = inherited_paths(tasks)
    holds = {each.id: hold_for(each.id, each, Config(), inherited.get(each.id, ())) for each in tasks}
    planned = {each.id: each for each in plan.runnable}
    ends = {name: each.start_minutes + each.minutes for name, each in planned.items()}

    assert set(planned) == {each.id for each in tasks if not each.skipped}
    assert run_step_by_step(plan, holds) == {name: each.start_minutes for name, each in planned.items()}
    assert plan.minutes == max(ends.values(), default=0) <= plan.serial_minutes
    for each in planned.values():
        assert all(ends[need] <= each.start_minutes and planned[need].wave < each.wave for need in each.needs)
        assert sum(o.start_minutes <= each.start_minutes < ends[o.id] for o in planned.values()) <= slots
        assert each.waits or each.start_minutes == 0
    for one, other in combinations(planned.values(), 2):
        together = one.start_minutes < ends[other.id] and other.start_minutes < ends[one.id]
        if together or one.wave == other.wave:
            mine, theirs = holds[one.id].scope, holds[other.id].scope
            assert not mine.overlap(theirs)
            assert not any(mine.covers(path) and theirs.covers(path) for path in FILES)
            assert not holds[one.id].clash(holds[other.id])
    for conflict in plan.conflicts:
        first, second = conflict.tasks
        assert ends[first] <= planned[second].start_minutes and holds[first].clash(holds[second])


@pytest.mark.parametrize("seed", range(20))
def test_a_wide_claim_outlasts_an_endless_stream_of_narrow_ones(seed):
    random, patience, longest = Random(seed), 10, 5
    wide, narrow = Hold("wide", Scope(["src"])), []
    running = {Hold("first", Scope(["src/0.py"])): longest}
    for now in count():
        assert now <= patience + longest, "starved"
        running = {hold: end for hold, end in running.items() if end > now}
        narrow += [Hold(f"{now}.{n}", Scope([f"src/{random.randrange(9)}.py"])) for n in range(3)]
        waits = admit([replace(wide, starving=now >= patience), *narrow], list(running), 4 - len(running))
        if "wide" not in waits:
            break
        running |= {hold: now + random.randint(2, longest) for hold in narrow if hold.name not in waits}
        narrow = [hold for hold in narrow if hold.name in waits]


@pytest.mark.parametrize(
    "make_tasks", [benchmark.glob_tasks, benchmark.one_path_tasks, benchmark.tangled_tasks]
)
def test_scheduling_work_grows_in_line_with_the_backlog(make_tasks, monkeypatch):
    asked = []
    monkeypatch.setattr(simulate, "admit", lambda *given: asked.extend(given[0]) or admit(*given))
    plan_of(*make_tasks(1000))
    assert 1000 <= len(asked) <= 5000


@pytest.mark.parametrize("project", ["flask", "click"])
def test_real_backlogs_end_near_the_lower_bound(project):
    backlogs = benchmark.backlogs_in(shared(f"history/{project}.jsonl"))
    alone = benchmark.over_bound(benchmark.crew, backlogs)
    assert 1 <= alone <= 1.03
    assert benchmark.over_bound(benchmark.crew_with_shared_changelogs, backlogs) < alone
