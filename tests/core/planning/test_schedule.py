import pytest

from bot.core.backlog.spec import TaskSpec
from bot.core.config import Config
from bot.core.planning.order import Entry, ranked
from bot.core.planning.schedule import ForPath, ForSlot, Hold, admit, hold_for
from bot.core.scope import Scope


def claim(name, *scope, **fields):
    return hold_for(name, TaskSpec(title=name, scope=scope, **fields), Config())


@pytest.mark.parametrize(
    ("one", "other", "path"),
    [
        (claim("a", "src"), claim("b", "src/new.py"), "src/new.py"),
        (claim("a", "a.py", "CHANGELOG.md"), claim("b", "b.py", "CHANGELOG.md"), None),
        (claim("a", "docs/i.md", shared=("docs",)), claim("b", "docs", shared=("docs/",)), None),
        (claim("a", rewrites=("CHANGELOG.md",)), claim("b", "CHANGELOG.md"), "CHANGELOG.md"),
        (claim("a", "NEWS", rewrites=("NEWS",)), claim("b", rewrites=("NEWS",)), "NEWS"),
        (claim("a", rewrites=("all.py",)), claim("b", "b.py", shared=("all.py",)), "all.py"),
        (claim("a", rewrites=("CHANGELOG.md",)), claim("b", "b.py"), None),
        (claim("a", "**"), claim("b"), None),
        (claim("a", "src"), claim("b", "src", review_only=True), None),
    ],
)
def test_clashes(one, other, path):
    assert one.clash(other) == other.clash(one) == path
    assert Hold.union("run", [claim("c", "c.txt"), one]).clash(other) == path


def test_extra_patterns_are_held_unless_shared():
    held = hold_for("a", TaskSpec(title="a"), Config(), ("grown.py", "CHANGELOG.md"))
    assert (held.scope, held.adds) == (Scope(["grown.py"]), Scope(["CHANGELOG.md"]))


def test_a_waiter_is_passed_until_it_starves():
    holders, later = [claim("h", "a.py")], [claim("new", "b.py"), claim("free", "c.py")]
    both = Scope(["a.py", "b.py"])
    assert admit([Hold("old", both), *later], holders, 1) == {"old": ForPath("h", "a.py"), "free": ForSlot()}
    assert admit([Hold("old", both, starving=True), *later], holders, 1) == {
        "old": ForPath("h", "a.py"),
        "new": ForPath("old", "b.py"),
    }


def test_rank_is_priority_then_chain_or_contention_then_position():
    entries = [
        Entry(claim("alone", "x.py"), minutes=15),
        Entry(claim("folder", "src/**")),
        Entry(claim("file", "src/deep/a.py")),
        Entry(claim("head", "h.py"), depends_on=("elsewhere",), minutes=1),
        Entry(claim("tail", "t.py"), depends_on=("head",), minutes=30),
        Entry(claim("soon"), minutes=1, priority=2),
        Entry(claim("first"), minutes=1, priority=0),
    ]
    assert ranked(entries) == ["first", "soon", "head", "tail", "folder", "file", "alone"]


def test_a_cycle_is_still_ranked():
    assert ranked([Entry(claim("a"), ("b",)), Entry(claim("b"), ("a",))]) == ["a", "b"]
