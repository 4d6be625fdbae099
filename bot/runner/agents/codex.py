"""OpenAI's Codex, through its `codex` program."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeAlias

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
from bot.runner.processes import Exit

_Setting: TypeAlias = "str | bool | tuple[str, ...] | Mapping[str, _Setting]"

_FEATURES_OFF = (
    *("hooks", "plugins", "apps", "skill_mcp_dependency_install"),
    *("daemon_auto_start", "daemon_updates", "unbounded_connection_retries"),
)
_FLAGS = (
    *("exec", "--json", "--ephemeral", "--color=never"),
    # The runner's sandbox is the fence. Codex's own would cut off the network and make .git read-only.
    "--sandbox=danger-full-access",
    # With no user settings no project is trusted, so the repository's .codex folder isn't read.
    *("--ignore-user-config", "--ignore-rules"),
)
_SETTINGS: dict[str, _Setting] = {
    "approval_policy": "never",
    "allow_login_shell": False,  # a login shell would replace the job's PATH
    "check_for_update_on_startup": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
    **{f"features.{name}": False for name in _FEATURES_OFF},
}
_LIMIT = re.compile(
    r"You.ve hit your (usage limit|spend cap)|Quota exceeded|Your workspace is out of credits"
    r"|exceeded retry limit, last status: 429"
)
_RESET = re.compile(r"[Tt]ry again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)")


class _Part(Value):
    type: str = ""
    text: str = ""
    message: str = ""


class _Event(Value):
    type: str
    item: _Part = _Part()
    error: _Part = _Part()


class Codex:
    variables = ("OPENAI_*", "CODEX_API_KEY", "CODEX_HOME", "CODEX_CA_CERTIFICATE")

    def command(self, choice: AgentChoice) -> list[str]:
        chosen: dict[str, _Setting | None] = {
            "model": choice.model,
            "model_reasoning_effort": choice.effort,
            "mcp_servers": {name: _server(server) for name, server in choice.mcp_servers.items()},
        }
        settings = _SETTINGS | {key: value for key, value in chosen.items() if value}
        return [program("codex", "npm install -g @openai/codex"), *_FLAGS, *_overrides(settings)]

    def launch(self, call: Call) -> Launch:
        key = call.env.get("CODEX_API_KEY") or call.env.get("OPENAI_API_KEY")
        provider = _provider(call.env.get("OPENAI_BASE_URL"), has_key=bool(key))
        command = [*self.command(call.choice), *_overrides(provider), "-"]
        return launch(call, command, {"CODEX_API_KEY": key} if key else None)

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        events = events_in(ended.output, _Event)
        end = next((event for event in events[::-1] if event.type in ("turn.completed", "turn.failed")), None)
        said = [event.item.text for event in events if event.item.type == "agent_message"]
        summary = said[-1][:MAX_LOG_CHARACTERS] if said and end and end.type == "turn.completed" else ""
        answer, problem = read_answer(result_file, Answer(summary=summary))
        if not end:
            return Outcome(Ending.AGENT_FAILED, f"codex gave no result. {failure(ended)}", answer)
        if end.type == "turn.completed":
            return Outcome(Ending.FINISHED, problem, answer)
        error = end.error.message[:MAX_LOG_CHARACTERS]
        if _LIMIT.match(error):
            detail = f"codex reached a usage limit: {error}"
            return Outcome(Ending.USAGE_LIMIT, detail, answer, reset_time(error, datetime.now().astimezone()))
        return api_error("codex", error, answer)


def reset_time(error: str, now: datetime) -> float | None:
    """Codex gives the local time, rounded down to the minute, and leaves out today's date."""
    if found := _RESET.search(error):
        day = f"{found[1]} {found[2]}" if found[1] else f"{now:%b %d %Y}"
        with suppress(ValueError):
            minute = datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").astimezone()
            return (minute + timedelta(minutes=1)).timestamp()
    return None


def _provider(url: str | None, has_key: bool) -> dict[str, _Setting]:
    if not url:
        return {}
    provider = {"name": "crew", "base_url": url} | ({"env_key": "CODEX_API_KEY"} if has_key else {})
    return {"model_provider": "crew", "model_providers.crew": provider}


def _server(server: McpServer) -> _Setting:
    return {"command": server.command, "args": server.args} if server.command else {"url": server.url or ""}


def _overrides(settings: Mapping[str, _Setting]) -> list[str]:
    return [f"--config={key}={_toml(value)}" for key, value in settings.items()]


def _toml(value: _Setting) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)  # TOML has no escapes for surrogate pairs
