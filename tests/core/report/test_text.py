import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.core.backlog.closing import closes
from bot.core.judge.verdict import Check
from bot.core.report.markdown import issue_comment
from bot.core.report.model import Report
from bot.core.report.naming import branch_name, subject
from bot.core.report.text import block, code, prose, safe

PIECES = [
    "@everyone",
    "Closes #9",
    "fixes: a/b#9",
    "resolved https://x.test/a/b/issues/9",
    "fix GH-9",
    "`",
    "```",
]
PIECES += [
    "\n",
    " ",
    "<!-- crew:report -->",
    "</details>",
    "[x](y)",
    "![x](y)",
    "**",
    "\\",
    "|",
    "&#64;",
    "[skip ci]",
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(" ".join)


@given(hostile)
def test_untrusted_text_stays_text(text):
    parser = MarkdownIt()
    assert {token.type for token in parser.parseInline(prose(text))[0].children} <= {"text"}
    assert [token.type for token in parser.parseInline(code(text))[0].children] == ["code_inline"]
    assert [token.type for token in parser.parse(block(text))] == ["fence"]
    assert not re.search(r"@\w|#\d|://", parser.render(prose(text)) + subject(text))
    for posted in (prose(text), code(text), block(text), subject(text)):
        as_a_commit_message = posted.replace("`", "")
        assert not closes(as_a_commit_message, "a/b")
        assert "<!--" not in posted and "[skip ci]" not in posted


@pytest.mark.parametrize(
    "secret", ["ghs_1_" + "a.b-C" * 100, "sk-ant-" + "x" * 40, "https://me:hunter22@x.test"]
)
def test_a_credential_is_redacted_even_where_the_text_is_cut(secret):
    assert "[redacted]" in block(f"token {secret} end")
    assert secret[-16:-8] not in safe(f"token {secret}", "block", 20)


def test_paths_keep_their_real_names():
    assert code("app/[id]/@types/résumé_a_.md") == "`app/[id]/@types/résumé_a_.md`"


@pytest.mark.parametrize("title", ["検索を直す 🎉", "🎉", "--force ../x.lock", "a" * 300])
def test_any_title_makes_a_plain_branch_name(title):
    assert re.fullmatch(r"crew/42-[a-z0-9]+(-[a-z0-9]+)*", branch_name(42, title))


def test_a_report_too_long_for_github_keeps_its_verdict_and_says_what_is_missing():
    checks = tuple(Check(name="ci", result="FAIL", summary="red", log="x" * 9000) for _ in range(60))
    words = {
        "headline": "FAIL",
        "pull_headline": "",
        "next_action": "",
        "title": "",
        "state": "",
        "branch": "",
    }
    comment = issue_comment(Report(issue=1, commit="a" * 40, checks=checks, **words))
    assert len(comment) < 65_500 and comment.startswith("FAIL") and "characters were left out" in comment


def test_a_template_example_closes_nothing():
    assert closes(
        "<!-- Fixes #1 -->\n`Fixes #2`\n\n**Fixes** #3, closes other/repo#4, Resolves A/B#5", "a/b"
    ) == {3, 5}
