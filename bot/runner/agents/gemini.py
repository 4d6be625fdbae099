"""Google's Gemini CLI, through its `gemini` program."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from bot.core.model import Value
from bot.core.protocol import MAX_LOG_CHARACTERS, AgentChoice, Answer, Ending, McpServer
from bot.runner.agents.base import (
    AgentUnavailable,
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

# Tools need a trusted folder. The flag grants that only after the settings are read, so the repository's
# stay unread. A relaunched process would inherit the trust and read them.
_FLAGS = ("--output-format=stream-json", "--approval-mode=yolo", "--skip-trust")
_ENV = {"GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true", "NO_COLOR": "1"}
# A repository's .gemini/.env can only fill in variables that are unset.
_ADDRESSES = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL")
_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "hooksConfig": {"enabled": False},
    "advanced": {"ignoreLocalEnv": True},
}
_LOGIN = Path(".gemini/oauth_creds.json")
# The advice to wait is what gemini adds to every answer with status 429.
_LIMIT = re.compile(r"Please wait and try again later|exhausted your|RESOURCE_EXHAUSTED|spending cap")
_WAIT = re.compile(
    r"(?:retry in|retry after|reset after) (?=\d)(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d+)?)s)?\b(?!\d)"
)


class _Error(Value):
    message: str = ""


class _Event(Value):
    type: str
    role: str = ""
    content: str = ""
    status: str = ""
    message: str = ""
    error: _Error = _Error()


class Gemini:
    variables = (
        *("GEMINI_API_KEY", "GEMINI_CLI_HOME", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"),
        *("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_APPLICATION_CREDENTIALS", *_ADDRESSES),
    )

    def command(self, choice: AgentChoice) -> list[str]:
        model = [f"--model={choice.model}"] if choice.model else []
        return [program("gemini", "npm install -g @google/gemini-cli"), *_FLAGS, *model]

    def launch(self, call: Call) -> Launch:
        # Settings can only come from a home folder, and jobs must not share them.
        home = call.folder / "gemini"
        (home / ".gemini").mkdir(parents=True)
        (home / ".gemini/settings.json").write_text(json.dumps(_settings(call)))
        if login := call.env.get("GEMINI_CLI_HOME"):
            (home / _LOGIN).symlink_to(Path(login).resolve() / _LOGIN)
        addresses = {name: call.env.get(name, "") for name in _ADDRESSES}
        # The launch's own GEMINI_CLI_HOME still names the login, which tells the sandbox to show it.
        command = ["/usr/bin/env", f"GEMINI_CLI_HOME={home}", *self.command(call.choice)]
        return launch(replace(call, prompt=_as_text(call.prompt)), command, _ENV | addresses)

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        events = events_in(ended.output, _Event)
        result = next((event for event in events[::-1] if event.type == "result"), None)
        summary = _last_words(events) if result and result.status == "success" else ""
        answer, problem = read_answer(result_file, Answer(summary=summary))
        if not result:
            return Outcome(Ending.AGENT_FAILED, f"gemini gave no result. {failure(ended)}", answer)
        if result.status == "success":
            return Outcome(Ending.FINISHED, problem, answer)
        earlier = next((event.message for event in events[::-1] if event.type == "error"), "")
        error = (result.error.message or earlier)[:MAX_LOG_CHARACTERS]
        if _LIMIT.search(error):
            detail = f"gemini reached a usage limit: {error}"
            return Outcome(Ending.USAGE_LIMIT, detail, answer, reset_time(error, time.time()))
        return api_error("gemini", error, answer)


def reset_time(error: str, now: float) -> float | None:
    if not (found := _WAIT.search(error)):
        return None
    hours, minutes, seconds = map(float, found.groups("0"))
    return now + hours * 3600 + minutes * 60 + seconds


def _as_text(prompt: str) -> str:
    """Gemini takes @word for a file: it would rewrite the word and attach whichever file is most like it."""
    if "@" not in prompt:
        return prompt
    return prompt.replace("@", r"\@") + "\n\nA backslash was put before each at sign above. Leave it out."


def _settings(call: Call) -> dict[str, object]:
    settings: dict[str, object] = {
        **_SETTINGS,
        # Checking the sign-in would load the repository's .gemini/.env.
        "security": {"auth": {"selectedType": _sign_in(call.env), "useExternal": True}},
        "context": {"includeDirectories": [str(call.folder)]},  # so that its file tools reach $CREW_RESULT
        "mcpServers": {name: _server(server) for name, server in call.choice.mcp_servers.items()},
    }
    if effort := call.choice.effort:
        # Every model that takes a thinking level extends chat-base-3. The API refuses a level for others.
        level = {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": effort.upper()}}}
        override = {"match": {"model": "chat-base-3"}, "modelConfig": level}
        settings["modelConfigs"] = {"customOverrides": [override]}
    return settings


def _sign_in(env: Mapping[str, str]) -> str:
    if env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    if env.get("GEMINI_API_KEY"):
        return "gemini-api-key"
    if env.get("GEMINI_CLI_HOME"):
        return "oauth-personal"
    # Left to itself, gemini would go looking for the machine's own cloud credentials.
    raise AgentUnavailable(
        "gemini has no way to sign in. Start the runner with GEMINI_API_KEY, with "
        "GOOGLE_GENAI_USE_VERTEXAI=true, or with GEMINI_CLI_HOME set to a folder that holds a login."
    )


def _server(server: McpServer) -> dict[str, object]:
    return {"command": server.command, "args": server.args} if server.command else {"url": server.url}


def _last_words(events: list[_Event]) -> str:
    """The text that was streamed after the last use of a tool."""
    latest = takewhile(lambda event: event.type != "tool_result", events[::-1])
    return "".join([event.content for event in latest if event.role == "assistant"][::-1])[
        :MAX_LOG_CHARACTERS
    ]
