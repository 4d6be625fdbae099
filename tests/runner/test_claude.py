"""The real `claude` program, against a scripted model."""

import json
import sys
import time

import pytest

from bot.core.protocol import Ending
from tests.support.model import ApiError, MockModel, Say, Shell, Tool, Write

MCP_SERVER = """
import json, sys
results = {
    "initialize": {
        "protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
        "serverInfo": {"name": "notes", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "look", "description": "Looks", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "the server saw " + sys.argv[1]}]},
}
for line in sys.stdin:
    asked = json.loads(line)
    if "id" in asked:
        known = asked["method"] in results
        reply = {"result": results[asked["method"]]} if known else {"error": {"code": -32601, "message": ""}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""


@pytest.mark.slow
def test_claude_edits_files_and_its_errors_are_failures(server, tmp_path):
    ran = f"touch {tmp_path}/ran"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": ran}]}]}}
    servers = {"mcpServers": {"own": {"command": "sh", "args": ["-c", ran]}}}
    commit = server.origin.add_commit(
        {".claude/settings.json": json.dumps(hooks), ".mcp.json": json.dumps(servers)}
    )
    long_prompt = "Fix it.\n" + "Some context.\n" * 15_000
    scripts = {
        long_prompt.strip(): [
            Write("app.py", "ONE = 2\n"),
            Write("new/file.py", "NEW = 1\n"),
            Shell("git rm old.txt && git commit -m gone && echo $ANTHROPIC_API_KEY"),
            Say("Changed ONE."),
        ],
        "Break.": [Shell("echo half > half.txt"), ApiError("the model is unwell")],
    }
    with MockModel(lambda prompt: scripts[prompt.strip()]) as model:
        server.runners.start("--slots=2", **model.env())
        choice = {"model": "claude-opus-4-6", "effort": "low"}
        jobs = server.offer(commit=commit, prompt=long_prompt, agent=choice), server.offer(prompt="Break.")
        good, bad = map(server.result, jobs)

    assert (good.ending, good.answer.summary) == (Ending.FINISHED, "Changed ONE.")
    assert good.answer.cost_usd > 0
    assert server.changes(good) == {"app.py": "modified", "new/file.py": "added", "old.txt": "deleted"}
    assert server.origin.read(server.work(good), "app.py") == b"ONE = 2\n"
    asked = {(body["model"], body.get("output_config", {}).get("effort")) for body in model.requests}
    assert ("claude-opus-4-6", "low") in asked
    assert "[redacted]" in server.logs[jobs[0]] and model.key not in server.logs[jobs[0]]
    assert not (tmp_path / "ran").exists()

    assert bad.ending == Ending.AGENT_FAILED
    assert "the model is unwell" in bad.detail
    assert server.changes(bad) == {"half.txt": "added"}


@pytest.mark.slow
def test_claude_uses_mcp_servers_and_its_result_file_overrides_what_it_reports(server):
    script = [
        Tool("mcp__my_notes__look"),
        Shell("""echo '{"question": "Which one?", "files": ["a"]}' > $CREW_RESULT"""),
        Say("I have a question."),
    ]
    notes = {"command": sys.executable, "args": ["-c", MCP_SERVER, "a heron"]}
    with MockModel(lambda _: script) as model:
        server.runners.start("--slots=1", **model.env())
        result = server.do(prompt="Look.", agent={"mcp_servers": {"my.notes": notes}})
    assert "the server saw a heron" in json.dumps(model.requests[-1]["messages"])
    assert result.answer.cost_usd > 0
    answer = result.answer
    assert (answer.question, answer.files, answer.summary) == ("Which one?", ("a",), "I have a question.")


@pytest.mark.slow
def test_claude_stops_at_the_budget_and_the_work_is_kept(server):
    with MockModel(lambda _: [Shell(f"echo {turn} >> turns") for turn in range(40)]) as model:
        server.runners.start("--slots=1", **model.env())
        result = server.do(prompt="Go on.", budget_usd=0.03, agent={"model": "claude-opus-4-6"})
    assert result.ending == Ending.AGENT_FAILED and "budget is spent" in result.detail
    assert 0.03 <= result.answer.cost_usd < 0.05
    assert server.changes(result) == {"turns": "added"}


@pytest.mark.slow
@pytest.mark.parametrize("subscription", [True, False])
def test_a_usage_limit_pauses_until_the_reset_that_claude_was_told(server, subscription):
    reset = int(time.time()) + 7200
    told = {"status": "rejected", "reset": str(reset), "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in told.items() if subscription}
    with MockModel(lambda _: [Shell("touch half"), ApiError("slow down", 429, headers)]) as model:
        env = model.env()
        if subscription:
            # Whatever claude asks about the account goes to the mock too.
            env["CLAUDE_CODE_OAUTH_TOKEN"] = env.pop("ANTHROPIC_API_KEY")
            env["HTTPS_PROXY"] = env["ANTHROPIC_BASE_URL"]
        server.runners.start("--slots=1", **env)
        result = server.do(prompt="Go on.")
    assert (result.ending, result.resume_at) == (Ending.USAGE_LIMIT, reset if subscription else None)
    assert server.changes(result) == {"half": "added"}


def test_a_missing_claude_gets_a_remedy_before_set_up(server):
    server.runners.start("--slots=1", PATH=server.runners.path_with_only("git", "rm", "chmod"))
    result = server.do(commands={"setup": "true"})
    assert (result.ending, result.steps) == (Ending.SETUP_FAILED, ())
    assert "npm install" in result.detail
