import pytest

from bot.core.diff import SYMLINK_MODE, FileChange, Hunk
from bot.git import diff as diff_module
from bot.git.diff import DiffTooLarge, read_diff
from bot.git.repository import GitError

LINES = b"".join(b"line %d\n" % number for number in range(20))


@pytest.fixture
def changes(repository, commit):
    return lambda old, new: {
        file.path: file for file in read_diff(repository, commit(old), commit(new)).files
    }


def test_equal_trees_have_no_changes(changes):
    assert changes({"a": b"1\n"}, {"a": b"1\n"}) == {}


def test_odd_names_come_back_as_they_are(changes):
    names = ["café.txt", "a b", "-rf", 'q"\\', "tab\there", "x\ndiff --git a/y b/y\n@@", ":(top)*", "検索/🎉"]
    found = changes({}, {name: b"%d\n" % number for number, name in enumerate(names)})
    assert found == {
        name: FileChange(name, "added", hunks=(Hunk((str(n),)),)) for n, name in enumerate(names)
    }


def test_names_that_are_not_utf8_stay_distinct(changes, repository, commit):
    files = {b"a\xe9": b"1\n", b"a\xe8": b"2\n"}
    assert set(changes({}, files)) == set(repository.files(commit(files))) == {"a\\xe9", "a\\xe8"}


def test_a_rename_has_both_names_and_only_its_changed_lines(changes):
    found = changes({"a": LINES, "same": b"x\n"}, {"b": LINES + b"more\n", "moved": b"x\n", "z": b"z\n"})
    assert found == {
        "b": FileChange("b", "renamed", "a", hunks=(Hunk(("more",)),)),
        "moved": FileChange("moved", "renamed", "same"),
        "z": FileChange("z", "added", hunks=(Hunk(("z",)),)),
    }


def test_changes_of_type_and_mode_keep_later_files_in_step(changes):
    old = {"a": b"text\n", "b": b"run\n", "c": b"file\n", "d": b"was a file\n", "e": b""}
    new = {
        "a": (SYMLINK_MODE, b"/etc"),
        "b": ("100755", b"run\n"),
        "c": ("160000", "1" * 40),
        "d/in": b"now a folder\n",
    }
    assert changes(old, new) == {
        "a": FileChange("a", hunks=(Hunk(removed=("text",)), Hunk(("/etc",))), mode=SYMLINK_MODE),
        "b": FileChange("b", mode="100755"),
        "c": FileChange(
            "c", hunks=(Hunk(removed=("file",)), Hunk((f"Subproject commit {'1' * 40}",))), mode="160000"
        ),
        "d": FileChange("d", "deleted", hunks=(Hunk(removed=("was a file",)),), mode="000000"),
        "d/in": FileChange("d/in", "added", hunks=(Hunk(("now a folder",)),)),
        "e": FileChange("e", "deleted", mode="000000"),
    }


def test_binary_content_and_attributes_hide_no_lines(changes):
    found = changes({}, {".gitattributes": b"* -diff\n", "blob": b"\0\0\xff\nsecret\n", "z": b"last"})
    assert found["blob"].added == ("\0\0\\xff", "secret")
    assert found["z"].added == ("last",)


def test_content_cannot_pose_as_a_header(changes):
    lines = ("diff --git a/x b/x", "++ b/x", "@@ -1 +1 @@", "cr\rdiff --git a/y b/y\r")
    found = changes({"a": b"-- a/x\n"}, {"a": "\n".join(lines).encode(), "b": b"b\n"})
    assert (found["a"].added, found["a"].removed, found["b"].added) == (lines, ("-- a/x",), ("b",))


def test_a_diff_over_the_limit_is_refused(changes, monkeypatch):
    monkeypatch.setattr(diff_module, "MAX_PATCH_BYTES", 1000)
    with pytest.raises(DiffTooLarge):
        changes({}, {"a": LINES * 10_000})


def test_an_unknown_commit_is_an_error_not_an_empty_diff(repository, commit):
    with pytest.raises(GitError):
        read_diff(repository, commit({}), "1" * 40)


def test_a_diff_of_too_many_lines_is_refused(changes):
    with pytest.raises(DiffTooLarge, match="5,000,000 lines"):
        changes({}, {"a": b"\n" * diff_module.MAX_PATCH_LINES})


def test_a_missing_last_newline_is_no_line_and_no_line_poses_as_one(changes):
    found = changes({"a": b"+x\n\\ y\n-z"}, {"a": b"-x\n\n\\ w\n+z"})["a"]
    assert (found.removed, found.added) == (("+x", "\\ y", "-z"), ("-x", "", "\\ w", "+z"))


@pytest.mark.parametrize("sides", [({}, {"a": LINES * 100}), ({"a": LINES * 100}, {"a": b""})])
def test_a_file_that_is_too_large_to_judge_is_refused_unread(changes, monkeypatch, sides):
    monkeypatch.setattr(diff_module, "MAX_PATCH_BYTES", 1000)
    monkeypatch.delattr(diff_module, "_patch")
    with pytest.raises(DiffTooLarge):
        changes(*sides)


def test_a_large_file_may_be_moved_and_edited(changes, monkeypatch):
    monkeypatch.setattr(diff_module, "MAX_PATCH_BYTES", 1000)
    assert changes({"a": LINES * 100}, {"b": LINES * 100 + b"more\n"})["b"].added == ("more",)
