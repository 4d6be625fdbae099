import pytest

from bot.core.actions_fleet import issuer_for, why_lost


@pytest.mark.parametrize(
    ("api", "issuer"),
    [
        ("https://api.github.com/", "https://token.actions.githubusercontent.com"),
        ("https://api.team.ghe.com", "https://token.actions.team.ghe.com"),
        ("https://git.example.com/api/v3", "https://git.example.com/_services/token"),
    ],
)
def test_the_issuer_follows_the_api(api, issuer):
    assert issuer_for(api) == issuer


def test_a_run_is_lost_once_it_has_ended_or_is_overdue():
    running = {"status": "in_progress", "conclusion": None, "html_url": "link"}
    assert why_lost(running, overdue=False) is None and why_lost(None, overdue=False) is None
    assert "never reached the server" in why_lost(running, overdue=True)
    assert "(failure) with no result" in why_lost(
        running | {"status": "completed", "conclusion": "failure"}, False
    )
