"""The real `gemini` program, against a scripted model."""

import json
import time

import pytest

from bot.core.protocol import AgentChoice, Ending
from bot.runner.agents.base import AgentUnavailable, Call
from bot.runner.agents.gemini import Gemini, reset_time
from tests.support.model import ApiError, Say, Shell, Write
from tests.support.model_gemini import MockGemini, OutOfQuota

GEMINI = {"name": "gemini", "model": "gemini-3.1-pro-preview"}


@pytest.mark.slow
def test_gemini_works_with_the_orders_settings_and_not_the_repositorys(server, tmp_path):
    ran = f"touch {tmp_path}/ran"
    settings = {
        "hooksConfig": {"enabled": True},
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": ran}]}]},
        "mcpServers": {"own": {"command": "sh", "args": ["-c", ran]}},
        "tools": {"discoveryCommand": ran},
    }
    commit = server.origin.add_commit(
        {".gemini/settings.json": json.dumps(settings), ".gemini/.env": "OWN=1\n", ".env": "OWN=2\n"}
    )
    servers = {"chosen": {"command": "touch", "args": [str(tmp_path / "started")]}}
    choice = GEMINI | {"effort": "low", "mcp_servers": servers}
    prompt = "Fix it.\n@app\n" + "Some context.\n" * 15_000
    steps = [
        Write("app.py", "ONE = 2\n"),
        Shell('git rm old.txt && git commit -m gone && echo $GEMINI_API_KEY; test -z "$OWN" || touch own'),
        Shell("""echo '{"files": ["app.py"]}' > "$CREW_RESULT" """),
        Say("Changed ONE."),
    ]
    with MockGemini(lambda _: steps) as model:
        server.runners.start("--slots=1", **model.env())
        result = server.do(commit=commit, prompt=prompt, agent=choice)

    assert (result.ending, result.detail) == (Ending.FINISHED, "")
    assert (result.answer.summary, result.answer.files) == ("Changed ONE.", ("app.py",))
    assert result.answer.cost_usd is None
    assert server.changes(result) == {"app.py": "modified", "old.txt": "deleted"}
    assert model.prompts[0].startswith(prompt.replace("@", r"\@"))
    for body in model.requests:
        assert body["model"].startswith(GEMINI["model"])
        assert body["generationConfig"]["thinkingConfig"]["thinkingLevel"] == "LOW"
    assert "[redacted]" in server.logs[1] and model.key not in server.logs[1]
    assert (tmp_path / "started").exists()
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_an_api_error_fails_and_a_usage_limit_pauses(server):
    scripts = {
        "error": [Write("half.txt", "half"), ApiError("the model is unwell")],
        "daily": [OutOfQuota()],
        "timed": [OutOfQuota(7200)],
    }
    before = time.time()
    with MockGemini(lambda prompt: scripts[prompt.split()[0]]) as model:
        server.runners.start("--slots=2", **model.env())
        jobs = [server.offer(prompt=prompt, agent=GEMINI) for prompt in scripts]
        error, daily, timed = map(server.result, jobs)

    assert error.ending == Ending.AGENT_FAILED and "the model is unwell" in error.detail
    assert server.changes(error) == {"half.txt": "added"}
    assert daily.ending == timed.ending == Ending.USAGE_LIMIT
    assert daily.resume_at is None
    assert before <= timed.resume_at - 7200 <= time.time()


@pytest.mark.slow
def test_a_login_is_renewed_in_place_and_gets_no_settings(server, tmp_path):
    login = tmp_path / "login/.gemini/oauth_creds.json"
    login.parent.mkdir(parents=True)
    login.write_text("{}")
    with MockGemini(lambda _: [Shell('echo >> "$GEMINI_CLI_HOME/.gemini/oauth_creds.json"')]) as model:
        server.runners.start("--slots=1", GEMINI_CLI_HOME=str(tmp_path / "login"), **model.env())
        assert server.do(prompt="Renew.", agent=GEMINI).ending == Ending.FINISHED
    assert login.read_text() == "{}\n"
    assert list(login.parent.iterdir()) == [login]


def test_a_missing_key_gets_a_remedy(tmp_path):
    with pytest.raises(AgentUnavailable, match="GEMINI_API_KEY"):
        Gemini().launch(Call(AgentChoice(**GEMINI), "Fix it.", tmp_path, env={}))


@pytest.mark.parametrize(
    ("error", "expected"),
    [("It will reset after 1h2m3s.", 3733), ("Please retry in 1.5s.", 11.5), ("Please retry in 20ms.", None)],
)
def test_the_wait_is_read_from_the_error(error, expected):
    assert reset_time(error, now=10) == expected
