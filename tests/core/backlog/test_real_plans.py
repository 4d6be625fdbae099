"""Task lists from public projects, against their labels."""

import json

import pytest

from bot.core.backlog.lists import read_backlog
from bot.core.backlog.resolve import resolve_backlog
from tests.support.needs import shared

PLANS = [
    "kiro-git-mappings-default-all-view.md",
    "minion-sample-tasks.md",
    "minion-sample-workflow-tasks.md",
    "minion-test-team-aware-tasks.md",
    "minion-v2.3.0-tasks.md",
    "speckit-activity-size-retention.md",
    "speckit-mcpproxy-teams.md",
    "superpowers-document-review-system.md",
]


@pytest.mark.parametrize("name", PLANS)
def test_plan_is_read_as_labelled(name):
    labels = json.loads(shared("plans/expected.json").read_text())
    assert sorted(labels) == PLANS
    expected = [task for task in labels[name] if "Group heading" not in task.get("notes", "")]
    backlog = resolve_backlog(read_backlog(name, shared(f"plans/{name}").read_text()), None)

    assert backlog.root.problems == ()
    assert [task.id for task in backlog.listed] == [task["id"] for task in expected]
    for task, label in zip(backlog.listed, expected, strict=True):
        read = (task.id, bool(task.skipped), sorted(task.scope), task.problems)
        assert read == (label["id"], label["done"], sorted(label["paths"]), ())
        by_phase = any(words in label.get("notes", "") for words in ("closing section", "Phase Dependencies"))
        assert list(task.depends_on) in (label["depends_on"], *([[]] if by_phase else [])), task.id
