import pytest

from bot.core.backlog.commands import Command, read_commands


@pytest.mark.parametrize(
    "body",
    [
        "/crew plan\r\nthanks",
        "/Crew Plan",
        "\ufeff  /crew\xa0 plan. ",
        "Looks odd.\n/crew plan",
        "/crew plan\n---",
        "> /crew go\n\n/crew plan",
        "`a\n/crew go\nb`\n/crew plan",
        "/crew plan <!-- /crew go -->",
        "- one\n- two\n/crew plan",
    ],
)
def test_a_command_starts_a_line(body):
    assert read_commands(body) == (Command("plan", ""),)


@pytest.mark.parametrize(
    "body",
    [
        None,
        "> /crew plan",
        "> quoted\n/crew plan",
        "<blockquote>\n\n/crew plan\n\n</blockquote>",
        "```\n/crew plan\n```",
        "    /crew plan",
        "`/crew plan`",
        "`a\n/crew plan\nb`",
        "<pre>\n/crew plan\n</pre>",
        "a <code>\n/crew plan\n</code>",
        "<!--\n/crew plan\n-->",
        "- /crew plan",
        "Try /crew plan",
        "/crews plan",
        "/crew/plan.py",
    ],
)
def test_a_mention_is_no_command(body):
    assert read_commands(body) == ()


def test_arguments_are_kept_as_typed():
    body = "/crew\n/crew allow a/__init__.py **/b\nthanks\n"
    body += "/crew FIX Use *this*:\n```\n/crew go\n```\n/crew dance"
    assert read_commands(body) == (
        Command("help", ""),
        Command("allow", "a/__init__.py **/b"),
        Command("fix", "Use *this*:\n```\n/crew go\n```"),
        Command("dance", ""),
    )
    assert read_commands("/crew answer\r\nYes,\r\n\r\nboth.") == (Command("answer", "Yes,\n\nboth."),)
