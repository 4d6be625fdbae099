from markdown_it import MarkdownIt

from bot.core.backlog.spec import Blocker
from bot.core.config import Budget, Config
from bot.core.planning.plan import History
from bot.core.report.plan import plan_comment
from tests.core.planning.backlogs import plan_of, task

GITHUB = MarkdownIt().enable("table")


def test_the_comment_says_what_would_happen_and_why_each_waits():
    plan = plan_of(
        task(1, "a.py", minutes=20),
        task(2, "a.py"),
        task(3, after="1", blockers=(Blocker(number=7),)),
        task(4, skipped="done"),
        history=History(minutes=5, cost_usd=6, jobs=12),
    )
    comment = plan_comment(
        plan, Config(budget=Budget(day=10)), {"1": ("backend",)}, ["#9 is open."], "A note."
    )
    assert comment.splitlines()[0] == (
        "**crew would run 3 tasks in parallel, in about 25m (30m with one worker).** Add the `crew:ready` label to start."
    )
    for words in (
        "| `1` Task 1 | `a.py` | 1 | 0m | 20m | claude with backend |  |",
        "| `2` Task 2 | `a.py` | 2 | 20m | 5m | claude | `1` (holds `a.py`) |",
        "unknown; planned by its dependencies alone",
        "`#7` (not counted in the times); `1` (dependency)",
        "Left alone: done",
        't0 -.->|"a.py"| t1',
        "t0 --> t2",
        "$18.00 is over the day's budget of $10.00",
        "$6.00 is over its budget of $5.00",
        "- #9 is open.",
        "A note.",
        "the Estimate fields, else the median of this repository's last 12 builds",
    ):
        assert words in comment


def test_held_tasks_change_what_the_reader_is_asked_to_do():
    comment = plan_comment(plan_of(task(1, after="9"), task(2, after="1")), Config(), {})
    assert comment.startswith("**No task can start yet.** Settle what holds them")
    assert "**Held.** Task 1 depends on 9" in comment and "It needs `1`, which can't start." in comment
    assert "budget" not in comment


def test_untrusted_text_stays_text():
    title = '"]\n```\n<img src=x> @all | fixes #7 %%{init}'
    tasks = (task(name, "a|b\\|`c.py", title=title, agent="<b>") for name in ("1|`", "2"))
    tokens = GITHUB.parse(plan_comment(plan_of(*tasks), Config(), {}))
    inline = [child for token in tokens for child in token.children or ()]
    assert not [token for token in (*tokens, *inline) if token.type.startswith("html")]
    assert not [token for token in inline if "@all" in token.content or "#7" in token.content]
    cells = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "td_open"]
    assert (len(cells), cells[2], cells[9]) == (14, "1", "2")
    (graph,) = (token.content for token in tokens if token.type == "fence")
    assert [line.count('"') for line in graph.splitlines()] == [0, 2, 2, 2]
    assert not set(graph) & set("<@#%`{")


def test_the_largest_plan_fits_a_comment_and_says_what_is_left_out():
    tasks = (task(number, f"src/{'x' * 150}{number % 7}.py", title="*" * 200) for number in range(2000))
    comment = plan_comment(plan_of(*tasks), Config(), {}, ["w" * 500] * 100, "words\n\n" * 9000)
    assert len(comment) <= 65_000
    rows = comment.count("\n| `")
    assert rows and f"Left out for length: {2000 - rows:,} more tasks" in comment
    assert "first 40 of 2,000 tasks" in comment and "more warnings" in comment
    assert "These are estimates" in comment.splitlines()[-1]
