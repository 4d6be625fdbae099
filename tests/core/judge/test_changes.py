from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff, FileChange, Hunk
from bot.core.judge.changes import check_changes

EDIT = Diff((FileChange("a.py", hunks=(Hunk(("x", "y"), ("z",)),)),))


def test_a_task_must_change_something():
    spec = TaskSpec(title="Fix")
    assert check_changes(spec, Diff()).result == "FAIL"
    check = check_changes(spec, EDIT)
    assert (check.result, check.evidence) == ("PASS", "1 file changed (+2 −1): a.py")


def test_a_review_must_change_nothing():
    spec = TaskSpec(title="Review", review_only=True)
    assert check_changes(spec, Diff()).result == "PASS"
    check = check_changes(spec, EDIT)
    assert (check.result, check.paths) == ("FAIL", ("a.py",))
