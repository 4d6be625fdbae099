import pytest

from bot.core.backlog.lists import read_backlog
from bot.core.backlog.resolve import resolve_backlog

FILES = ["README.md", "docs/README.md", "src/app.py", "src/a/util.py", "src/b/util.py", "bin/run"]


def resolved(body, files=FILES):
    return resolve_backlog(read_backlog("Title", body), files).root


@pytest.mark.parametrize(
    ("body", "scope"),
    [
        ("Fix app.py:12 and README.md.", "src/app.py README.md"),
        ("Fix `a/util.py`; util.py is slow.", "src/a/util.py"),
        ("Create hello.py and `lib/new.py`", "hello.py lib/new.py"),
        ("Speed up `bin/run` and `src/a/`", '"bin/run" src/a/'),
        ("Fix src/app.py. Don't touch README.md or bin/run.", "src/app.py"),
        ("Fix src/app.py, like src/a/util.py does. README.md must not change.", "src/app.py"),
        ("See README.md. The bug is in src/app.py", "src/app.py"),
        ("See the crash in src/app.py", "src/app.py"),
        ("Fix src/app.py\n\nDo not touch:\n- README.md\n\n## Out of scope\nbin/run", "src/app.py"),
        ("Shared: README.md\n\nFix src/app.py", "src/app.py"),
        ("Add support for Node.js, Vue.js/Next.js and/or `GET /api/a.json` at https://x.org/a/b.py", ""),
        ("`response.json` and `os.path` fail when I run `python src/app.py`", ""),
        ("When I run python src/app.py it hangs", ""),
        ('Traceback:\n  File "util.py", line 3\n    at f (util.py:3:1)\n\n```\nutil.py:3\n```', ""),
        ("It says\nutil.py:3: in parse\nutil.py:9: AssertionError", ""),
    ],
)
def test_scope_from_prose(body, scope):
    task = resolved(body)
    assert ([path.rstrip("/") for path in task.scope], task.problems) == (
        [p.rstrip("/") for p in scope.split()],
        (),
    )
    assert task.scope_source == ("inferred" if scope else "none")


def test_an_ambiguous_name_is_asked_about():
    assert "could be src/a/util.py or src/b/util.py" in resolved("Fix util.py").problems[0]
    assert resolved("Fix util.py", None).scope == ("util.py",)


def test_a_declared_scope_is_not_widened():
    task = resolved("Fix util.py\n\nScope: .../app.py")
    assert (task.scope, task.scope_source, task.problems) == (("src/app.py",), "declared", ())
