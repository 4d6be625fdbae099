from bot.core.scope import Scope
from bot.git.merge import merge
from bot.git.repository import Repository
from bot.git.trees import overlay, read_files
from tests.support.hub import commit_files, git, make_repository


def test_an_overlay_takes_changes_additions_and_deletions_for_the_named_paths_only(tmp_path):
    repository = Repository(make_repository(tmp_path, {"a": "1", "b": "1", "gone é": "1"}))
    base = git(tmp_path, "rev-parse", "HEAD")
    head = commit_files(tmp_path, {"a": "2", "b": "2", "gone é": None, "d/new\t*": "2"}, "Change")
    tree = overlay(repository, base, head, ["a", "gone é", "d/new\t*"])
    assert read_files(repository, tree, repository.files(tree)) == {"a": b"2", "b": b"1", "d/new\t*": b"2"}


def test_a_merge_uses_the_base_that_it_is_given(tmp_path):
    repository = Repository(make_repository(tmp_path, {"a": "1\n", "b": "1\n"}))
    start = git(tmp_path, "rev-parse", "HEAD")
    below = commit_files(tmp_path, {"a": "2\n"}, "Below")
    above = commit_files(tmp_path, {"b": "2\n"}, "Above")
    clash = commit_files(tmp_path, {"b": "3\n"}, "Clash")
    moved = merge(repository, below, start, above, Scope())
    assert read_files(repository, moved.tree, ["a", "b"]) == {"a": b"1\n", "b": b"2\n"}
    assert merge(repository, below, clash, above, Scope()).conflicts == ("b",)
