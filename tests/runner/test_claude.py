"""The real `claude` program, against a scripted model."""

import json
import shutil

from bot.core.protocol import Ending
from tests.support.model import ApiError, MockModel, Say, Shell, Write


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


def test_a_missing_or_unknown_agent_gets_a_remedy(server, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("git", "rm", "chmod"):
        (programs / name).symlink_to(shutil.which(name))
    server.runners.start("--slots=1", PATH=str(programs))
    missing, unknown = server.do(), server.do(agent={"name": "clod"})
    assert missing.ending == unknown.ending == Ending.SETUP_FAILED
    assert "npm install" in missing.detail
    assert "'clod'" in unknown.detail and "one of: claude" in unknown.detail
