"""The real `codex` program, against a scripted model."""

import json
from datetime import datetime

import pytest

from bot.core.protocol import Ending
from bot.runner.agents.codex import reset_time
from tests.support.model import ApiError, Say, Shell, Write
from tests.support.model_responses import MockResponses, NoCredit, PlanLimit

CODEX = {"name": "codex"}


@pytest.mark.slow
def test_codex_works_with_the_orders_settings_and_not_the_repositorys(server, tmp_path):
    ran = f"touch {tmp_path}/ran"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": ran}]}]}}
    config = f'[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "{ran}"]\n'
    commit = server.origin.add_commit({".codex/config.toml": config, ".codex/hooks.json": json.dumps(hooks)})
    started = tmp_path / 'a "quoted" 🦀'
    servers = {"chosen": {"command": "touch", "args": [str(started)]}}
    choice = CODEX | {"model": "gpt-5.5", "effort": "high", "mcp_servers": servers}
    prompt = "Fix it.\n" + "Some context.\n" * 15_000
    steps = [
        Write("app.py", "ONE = 2\n"),
        Shell("git rm old.txt && git commit -m gone && echo $CODEX_API_KEY"),
        Shell("""echo '{"files": ["app.py"]}' > "$CREW_RESULT" """),
        Say("Changed ONE."),
    ]
    with MockResponses(lambda _: steps) as model:
        server.runners.start("--slots=1", **model.env())
        result = server.do(commit=commit, prompt=prompt, agent=choice)

    assert (result.ending, result.detail) == (Ending.FINISHED, "")
    assert (result.answer.summary, result.answer.files) == ("Changed ONE.", ("app.py",))
    assert result.answer.cost_usd is None
    assert server.changes(result) == {"app.py": "modified", "old.txt": "deleted"}
    assert model.prompts[0].startswith(prompt.strip())
    assert {(body["model"], body["reasoning"]["effort"]) for body in model.requests} == {("gpt-5.5", "high")}
    assert "[redacted]" in server.logs[1] and model.key not in server.logs[1]
    assert started.exists()
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_an_api_error_fails_and_a_usage_limit_pauses(server):
    resets_at = 1_900_000_000
    scripts = {
        "error": [Write("half.txt", "half"), ApiError("the model is unwell")],
        "plan": [PlanLimit(resets_at)],
        "credit": [NoCredit()],
        "rate": [ApiError("slow down", 429)],
    }
    with MockResponses(lambda prompt: scripts[prompt.split()[0]]) as model:
        server.runners.start("--slots=2", TZ="XXX-9", **model.env())
        jobs = [server.offer(prompt=prompt, agent=CODEX) for prompt in scripts]
        error, plan, credit, rate = map(server.result, jobs)

    assert error.ending == Ending.AGENT_FAILED and "the model is unwell" in error.detail
    assert server.changes(error) == {"half.txt": "added"}
    assert plan.ending == credit.ending == rate.ending == Ending.USAGE_LIMIT
    assert resets_at <= plan.resume_at <= resets_at + 60
    assert credit.resume_at is None


def test_a_reset_without_a_date_is_today():
    now = datetime(2030, 3, 1, 9).astimezone()
    assert reset_time("Pay, or try again at 5:46 PM.", now) == now.replace(hour=17, minute=47).timestamp()
    assert reset_time("Try again at 25:99 PM.", now) is None
