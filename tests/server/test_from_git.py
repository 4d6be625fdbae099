"""Large things in the mirror are read once, or only in part."""

from types import SimpleNamespace

import pytest

from bot.core.config import CONFIG_PATH
from bot.core.config_file import MAX_CONFIG_BYTES
from bot.core.lifecycle import questions as q
from bot.git.repository import Repository
from bot.server.reconcile.observe import from_git, observe
from tests.support.hub import commit_files, make_repository


@pytest.fixture
def world(tmp_path):
    git = Repository(make_repository(tmp_path, {"a.py": "A = 1\n"}))
    return SimpleNamespace(mirror=SimpleNamespace(git=git, identity=tmp_path))


def test_a_diff_that_the_pass_holds_is_sorted_without_being_read_again(world, tmp_path, monkeypatch):
    sides = world.mirror.git.resolve("HEAD"), commit_files(tmp_path, {"a.py": "A = 2\n"}, "Raise A")
    held = observe(q.Changes(*sides), world)
    monkeypatch.delattr(from_git, "read_diff")
    assert observe(q.SortedChanges(*sides), world).code == held.paths == ("a.py",)


@pytest.mark.parametrize("size", [0, MAX_CONFIG_BYTES, 20 * MAX_CONFIG_BYTES])
def test_a_config_is_read_only_as_far_as_it_takes_to_refuse_it(world, tmp_path, size):
    assert observe(q.Content("HEAD", CONFIG_PATH), world) is None
    commit = commit_files(tmp_path, {CONFIG_PATH: "#" * size}, "Configure")
    assert observe(q.Content(commit, CONFIG_PATH), world) == b"#" * min(size, MAX_CONFIG_BYTES + 1)


def test_any_other_file_is_read_up_to_a_limit(world, tmp_path):
    commit = commit_files(tmp_path, {"todo.md": "#" * 2 * q.Content.MOST_BYTES}, "List")
    assert len(observe(q.Content(commit, "todo.md"), world)) == q.Content.MOST_BYTES + 1
