"""crew's own check run: a verdict on its PRs and a skip on all others, so that requiring it blocks nobody."""

from collections.abc import Iterator
from dataclasses import asdict
from hashlib import sha256
from heapq import nlargest

from bot.core.diff import Diff
from bot.core.judge.ci_facts import OWN_CHECK
from bot.core.judge.verdict import Outcome
from bot.core.lifecycle.actions import Actions, PostCheck, Save
from bot.core.lifecycle.questions import (
    Branches,
    Changes,
    Consumed,
    Files,
    OpenPulls,
    Permissions,
    RequiredChecks,
)
from bot.core.lifecycle.records.run import Run, ShownVerdict
from bot.core.lifecycle.records.task import Task
from bot.core.lifecycle.scene import Scene
from bot.core.lifecycle.snapshot import Snapshot
from bot.core.report import check_run
from bot.core.report.model import Report

LATEST_PULLS = 100
_QUEUE = "gh-readonly-queue/"


def show_verdict(scene: Scene, report: Report) -> tuple[Actions, ShownVerdict | None]:
    """The write, if one is needed, and what GitHub shows after it."""
    root, shown = scene.run.root, scene.run.shown_verdict
    head, base = root.work.head, root.work.base
    in_doubt = scene.run.syncing or scene.run.refresh  # GitHub may show another than the recorded one
    if not (head and base and root.pull) or root.ended or not _is_permitted(scene.snapshot):
        return (), shown
    passes = shown.passes if shown else ()
    if report.outcome and report.commit == head:
        diff = scene.ask(Changes(base, head)) if scene.merge_base(base, head) else ""
        check = check_run.check_run(
            report, diff if isinstance(diff, Diff) else Diff(), set(scene.ask(Files(head)))
        )
    elif head in passes or (in_doubt and _was_judged(root, head)):
        check = check_run.REOPENED
    else:
        return (), shown
    digest = sha256(f"{check.title}{check.summary}{[*map(asdict, check.annotations)]}".encode()).hexdigest()[
        :16
    ]
    wanted = ShownVerdict(
        commit=head,
        passed=check.conclusion == "success",
        digest=digest,
        earlier_passes=tuple(commit for commit in passes if commit != head),
    )
    return (PostCheck(head, check),) * (wanted != shown or in_doubt), wanted


def shows_old_pass(run: Run, report: Report) -> bool:
    """A check stays with its commit, so moving a branch back can turn it green while the report stays."""
    head = run.root.work.head
    is_green = run.shown_verdict is not None and head in run.shown_verdict.passes
    return is_green and (report.outcome, report.commit) != (Outcome.PASS, head)


def _was_judged(root: Task, head: str) -> bool:
    return bool(root.verdict and root.verdict.commit == head)


def skip_others(snapshot: Snapshot) -> Actions:
    if not _is_permitted(snapshot):
        return ()
    for commit, check in _others(snapshot):
        if not snapshot.ask(Consumed(event := f"skipped:{commit}")):
            return PostCheck(commit, check), Save(consume=event)
    return ()


def _others(snapshot: Snapshot) -> Iterator[tuple[str, check_run.CheckRun]]:
    pulls = nlargest(LATEST_PULLS, snapshot.ask(OpenPulls()), key=lambda pull: pull.updated_at)
    targets = {pull.target for pull in pulls if not pull.target.startswith("crew/")}
    if not (guarded := {name for name in sorted(targets) if OWN_CHECK in snapshot.ask(RequiredChecks(name))}):
        return
    branches = snapshot.ask(Branches())
    # A check belongs to a commit, so a skip for anyone's copy of crew's branch would pass crew's PR too.
    own = {commit for name, commit in branches.items() if name.startswith("crew/")}
    yield from ((x.head, check_run.NOT_CREWS) for x in pulls if x.target in guarded and x.head not in own)
    queued = (commit for name, commit in branches.items() if name.startswith(_QUEUE) and commit not in own)
    yield from ((commit, check_run.IN_QUEUE) for commit in queued)


def _is_permitted(snapshot: Snapshot) -> bool:
    return snapshot.ask(Permissions()).get("checks") == "write"
