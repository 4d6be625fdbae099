import pytest

from bot.core.backlog.resolve import resolve_scope
from bot.core.backlog.spec import TaskSpec

FILES = [
    "app/x/Y.kt",
    "app/ax/Y.kt",
    "app/ui/Z.kt",
    "lib/chart.js/index.js",
    "bin/run",
    "Makefile",
    "[id]*.js",
]


def resolved(pattern):
    return resolve_scope(TaskSpec(title="Title", scope=(pattern,), rewrites=(pattern,)), FILES)


@pytest.mark.parametrize(
    ("pattern", "settled"),
    [
        (".../x/Y.kt", "app/x/Y.kt"),
        ("app/.../Z.kt", "app/ui/Z.kt"),
        (".../ui/*.kt", "app/ui/*.kt"),
        (".../ui/", "app/ui"),
        ("lib/chart.js", "lib/chart.js/"),
        ("bin/run", '"bin/run"'),
        ("Makefile", "Makefile"),
        ("app", "app"),
        ("pages/[...slug]/new.js", "pages/[...slug]/new.js"),
    ],
)
def test_patterns_are_settled(pattern, settled):
    spec = resolved(pattern)
    assert (spec.scope, spec.rewrites, spec.problems) == ((settled,), (settled,), ())
    assert resolve_scope(spec, FILES) == spec


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (".../Y.kt", "could be app/ax/Y.kt or app/x/Y.kt"),
        (".../x/Z.kt", "Did you mean app/ui/Z.kt?"),
        (".../New.kt", "matches nothing"),
        (".../*.kt", "Write **"),
    ],
)
def test_crew_asks_rather_than_guesses(pattern, cause):
    [problem] = resolved(pattern).problems
    assert cause in problem
