"""Claude Code, through its `claude` program."""

import json
import re
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from pydantic import Field

from bot.core.model import Value
from bot.core.protocol import MAX_LOG_CHARACTERS, AgentChoice, Answer, Ending, McpServer
from bot.runner.agents.base import (
    Call,
    Launch,
    Outcome,
    api_error,
    events_in,
    failure,
    launch,
    program,
    read_answer,
)
from bot.runner.clouds import CLOUDS
from bot.runner.processes import Exit

_FLAGS = (
    *("--print", "--output-format=stream-json", "--verbose", "--no-session-persistence"),
    *("--permission-mode=dontAsk", "--allowedTools=Bash,Edit,Write,Read,Glob,Grep,NotebookEdit"),
    # A repository's own settings could run hooks and servers, or send the key to another address.
    *('--settings={"disableAllHooks":true}', "--strict-mcp-config", "--setting-sources=user"),
)


class _Result(Value):
    type: Literal["result"]
    is_error: bool  # can be true while `subtype` says success
    subtype: str = ""
    result: str = ""
    total_cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    api_error_status: int | None = None


class _Limit(Value):
    status: str
    resets_at: float | None = Field(default=None, alias="resetsAt", allow_inf_nan=False)


class _LimitEvent(Value):
    type: Literal["rate_limit_event"]
    rate_limit_info: _Limit


class Claude:
    variables = (
        *("ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_MAX_RETRIES"),
        *("CLAUDE_CODE_DISABLE_*", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"),
        *("DISABLE_PROMPT_CACHING*", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", *(cloud.switch for cloud in CLOUDS)),
    )

    def command(self, choice: AgentChoice) -> list[str]:
        chosen = {"model": choice.model, "effort": choice.effort}
        flags = (f"--{flag}={value}" for flag, value in chosen.items() if value)
        return [program("claude", "npm install -g @anthropic-ai/claude-code"), *_FLAGS, *flags]

    def launch(self, call: Call) -> Launch:
        command = self.command(call.choice)
        if call.budget_usd is not None:
            command.append(f"--max-budget-usd={call.budget_usd:f}")
        if call.choice.mcp_servers:
            # Named as claude names their tools, so that allowing a server reaches them.
            servers = {
                re.sub(r"[^A-Za-z0-9_-]", "_", name): _mcp_entry(server)
                for name, server in call.choice.mcp_servers.items()
            }
            file = call.folder / "mcp.json"
            file.write_text(json.dumps({"mcpServers": servers}))
            command += [f"--mcp-config={file}", *(f"--allowedTools=mcp__{name}" for name in servers)]
        return launch(call, command)

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        result = next(reversed(events_in(ended.output, _Result)), None)
        if not result:
            answer, _ = read_answer(result_file)
            return Outcome(Ending.AGENT_FAILED, f"claude gave no result. {failure(ended)}", answer)
        text = result.result[:MAX_LOG_CHARACTERS]
        reported = Answer(summary="" if result.is_error else text, cost_usd=result.total_cost_usd)
        answer, problem = read_answer(result_file, reported)
        if result.subtype == "error_max_budget_usd":
            return Outcome(Ending.AGENT_FAILED, "claude stopped because the job's budget is spent.", answer)
        if not result.is_error:
            return Outcome(Ending.FINISHED, problem, answer)
        event = next(reversed(events_in(ended.output, _LimitEvent)), None)
        refusal = event.rate_limit_info if event and event.rate_limit_info.status == "rejected" else None
        status = result.api_error_status
        if status == HTTPStatus.TOO_MANY_REQUESTS or (refusal and status is None):
            detail = f"claude reached a usage limit: {text}"
            return Outcome(Ending.USAGE_LIMIT, detail, answer, refusal.resets_at if refusal else None)
        return api_error("claude", text or result.subtype, answer, status)


def _mcp_entry(server: McpServer) -> dict[str, object]:
    if server.url:
        return {"type": "http", "url": server.url}
    return {"command": server.command, "args": server.args}
