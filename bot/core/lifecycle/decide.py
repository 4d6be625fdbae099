"""The whole of crew's behaviour: from a snapshot to what happens next."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.core.lifecycle import intake
from bot.core.lifecycle.actions import Actions, Fault, Look, Save, WakeAt
from bot.core.lifecycle.advance import advance
from bot.core.lifecycle.lineup import Lineup
from bot.core.lifecycle.present import present
from bot.core.lifecycle.records import Run, State
from bot.core.lifecycle.snapshot import Snapshot, Unanswered
from bot.core.lifecycle.standing import Standing
from bot.core.lifecycle.start import start
from bot.core.lifecycle.triage import file_noticed
from bot.core.protocol import Ending

Rule = tuple[int | None, Callable[[], Actions]]


@dataclass(frozen=True)
class Step:
    """Actions to carry out in order, for one issue or (None) the repository. A failure stops only these."""

    issue: int | None
    actions: Actions


@dataclass(frozen=True)
class Decision:
    steps: tuple[Step, ...]
    wake_at: float | None = None


def decide(snapshot: Snapshot, now: float) -> Decision:
    """The steps of the first stage that has any. Called again after each, until there are none."""
    alarms: list[float] = []
    for stage in _stages(snapshot, now):
        steps = []
        for issue, rule in stage:
            actions = _follow(snapshot, rule) if issue not in snapshot.stuck else ()
            alarms += [action.time for action in actions if isinstance(action, WakeAt)]
            if work := tuple(action for action in actions if not isinstance(action, WakeAt)):
                steps.append(Step(issue, work))
            if any(isinstance(action, Save) and action.reserves for action in work):
                break
        if steps:
            return Decision(tuple(steps))
    return Decision((), min(alarms, default=None))


def _stages(snapshot: Snapshot, now: float) -> Iterator[Iterable[Rule]]:
    """What people asked for comes first, and words last, so that no agent waits for a comment."""
    yield [(None, partial(intake.listen, snapshot))]
    yield [(issue, partial(intake.answer, snapshot, issue, now)) for issue in intake.issues(snapshot)]
    standing = Standing(snapshot, now)
    # A slot that a lane has freed is filled before that lane's work is published.
    yield [(run.issue, partial(start, standing, run)) for run in snapshot.work if _has_freed_a_slot(run)]
    yield [(run.issue, partial(advance, snapshot, run, now)) for run in snapshot.runs]
    yield [(run.issue, partial(start, standing, run)) for run in snapshot.work]
    yield [(run.issue, partial(file_noticed, standing.scene(run))) for run in snapshot.work]
    lineup = Lineup(snapshot, now)
    yield [(run.issue, partial(lineup.next_job, run)) for run in snapshot.work]
    yield [(run.issue, partial(present, standing, lineup, run)) for run in snapshot.work]
    yield [(None, partial(intake.move_cursor, snapshot))]


def _has_freed_a_slot(run: Run) -> bool:
    built = (run.jobs[lane.build_key].result for lane in run.lanes if lane.state is State.WORKING)
    return run.conducting and any(result and result.ending is Ending.FINISHED for result in built)


def _follow(snapshot: Snapshot, rule: Callable[[], Actions]) -> Actions:
    try:
        actions = rule()
    except Unanswered as missing:
        return (Look(missing.question),)
    except Exception as error:
        return (Fault(error),)
    # A refused courtesy, such as a reaction on a locked issue, must not hold up what follows it.
    return tuple(action for action in actions if not snapshot.was_refused(action))
