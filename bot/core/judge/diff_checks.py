"""The checks that need nothing but the diff."""

from collections.abc import Sequence

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff
from bot.core.judge.changes import check_changes
from bot.core.judge.claims import check_claims
from bot.core.judge.credentials import credentials
from bot.core.judge.hygiene import check_hygiene
from bot.core.judge.scope import Bounds, check_scope, protected_paths
from bot.core.judge.shared import check_shared
from bot.core.judge.tests import check_tests
from bot.core.judge.verdict import Check
from bot.core.protocol import Commands


def check_diff(
    spec: TaskSpec,
    bounds: Bounds,
    diff: Diff,
    *,
    commands: Commands,
    claimed: Sequence[str] = (),
    leaks: Sequence[str] = (),
) -> tuple[Check, ...]:
    """A check that doesn't apply is left out."""
    checks = (
        check_changes(spec, diff),
        check_scope(bounds, diff),
        check_shared(bounds, diff),
        check_claims(claimed, diff),
        check_hygiene(diff, leaks),
        check_tests(spec, bounds, diff, commands),
    )
    return tuple(filter(None, checks))


def stops_push(bounds: Bounds, diff: Diff, leaks: Sequence[str]) -> bool:
    return bool(leaks or protected_paths(bounds, diff) or credentials(diff))
