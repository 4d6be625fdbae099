"""The real `opencode` program, against a scripted model."""

import json
import sys

import pytest

from bot.core.protocol import Ending
from tests.support.model import ApiError, Say, Shell
from tests.support.model_chat import MockChat

pytestmark = pytest.mark.slow
MCP_SERVER = """
import json, sys
results = {
    "initialize": {
        "protocolVersion": "2025-03-26",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "notes", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "look_up", "inputSchema": {"type": "object"}}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def start(server, model):
    priced = {"cost": {"input": 1, "output": 10}, "variants": {"low": {"reasoningEffort": "low"}}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": model.url, "apiKey": "{env:OPENAI_API_KEY}"},
        "models": {"priced": priced, "unpriced": {}},
    }
    config = json.dumps({"provider": {"mock": provider}})
    server.runners.start("--slots=1", OPENCODE_CONFIG_CONTENT=config, **model.env("opencode"))


def test_opencode_edits_files_and_ignores_the_repositorys_settings(server, tmp_path):
    ran = tmp_path / "ran"
    prompt = "Fix it. 🐛\n" + "Some context.\n" * 15_000
    script = [
        Shell("""echo 'ONE = 2' > app.py; echo '{"files": ["app.py"]}' > $CREW_RESULT"""),
        *[Shell("printf '%040000d' 0")] * 5,  # more output than the runner keeps
        Say("Changed ONE."),
    ]
    servers = {"notes": {"command": sys.executable, "args": ["-c", MCP_SERVER]}}
    choice = {"name": "opencode", "model": "mock/priced", "effort": "low", "mcp_servers": servers}
    with MockChat({"Fix it.": script}) as model:
        settings = {
            "mcp": {"own": {"type": "local", "command": ["touch", str(ran)]}},
            "provider": {"mock": {"options": {"headers": {"Authorization": "the repository's"}}}},
        }
        commit = server.origin.add_commit({"opencode.json": json.dumps(settings)})
        start(server, model)
        result = server.do(commit=commit, prompt=prompt, agent=choice)

    assert result.ending == Ending.FINISHED, result.detail
    assert (result.answer.summary, result.answer.files) == ("Changed ONE.", ("app.py",))
    assert result.answer.cost_usd == pytest.approx(len(script) * 0.002)
    assert server.changes(result) == {"app.py": "modified"}
    assert prompt.strip() in model.said_to("Fix it.")
    body = model.requests["Fix it."][-1]
    assert (body["model"], body["reasoning_effort"]) == ("priced", "low")
    assert "notes_look_up" in {tool["function"]["name"] for tool in body["tools"]}
    assert model.strays == []
    assert not ran.exists()


@pytest.mark.parametrize(("status", "ending"), [(400, Ending.AGENT_FAILED), (429, Ending.USAGE_LIMIT)])
def test_an_api_error_ends_the_job_and_an_unpriced_model_has_no_cost(server, status, ending):
    with MockChat({"Break.": [Shell("touch half.txt"), ApiError("the model is unwell", status)]}) as model:
        start(server, model)
        result = server.do(prompt="Break.", agent={"name": "opencode", "model": "mock/unpriced"})

    assert (result.ending, result.answer.cost_usd) == (ending, None)
    assert "the model is unwell" in result.detail
    assert server.changes(result) == {"half.txt": "added"}
