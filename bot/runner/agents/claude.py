"""Claude Code, through its `claude` program."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from bot.core.model import Value
from bot.core.protocol import MAX_LOG_CHARACTERS, AgentChoice, Answer, Ending
from bot.runner.agents.base import AgentUnavailable, Call, Launch, Outcome, failure, launch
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


class Claude:
    variables = (
        *("ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_MAX_RETRIES"),
        *("CLAUDE_CODE_DISABLE_*", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"),
    )

    def command(self, choice: AgentChoice) -> list[str]:
        program = shutil.which("claude")
        if not program:
            raise AgentUnavailable(
                "The claude program is not on this runner's PATH. Install it with "
                "`npm install -g @anthropic-ai/claude-code`, or start the runner with --agent-command."
            )
        chosen = {"model": choice.model, "effort": choice.effort}
        flags = (f"--{flag}={value}" for flag, value in chosen.items() if value)
        return [str(Path(program).absolute()), *_FLAGS, *flags]

    def launch(self, call: Call) -> Launch:
        return launch(call, self.command(call.choice))

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        result = _last_result(ended.output)
        if not result:
            return Outcome(Ending.AGENT_FAILED, f"claude gave no result. {failure(ended)}")
        text = result.result[:MAX_LOG_CHARACTERS]
        if result.is_error:
            detail = f"claude reported an error: {text or result.subtype}"
            return Outcome(Ending.AGENT_FAILED, detail, Answer(cost_usd=result.total_cost_usd))
        return Outcome(Ending.FINISHED, answer=Answer(summary=text, cost_usd=result.total_cost_usd))


def _last_result(output: str) -> _Result | None:
    for line in reversed(output.split("\n")):
        with suppress(ValidationError):
            return _Result.model_validate_json(line)
    return None
