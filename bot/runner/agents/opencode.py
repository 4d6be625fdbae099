"""OpenCode, through its `opencode` program."""

import json
from pathlib import Path

from pydantic import Field

from bot.core.model import Value
from bot.core.protocol import MAX_LOG_CHARACTERS, AgentChoice, Answer, Ending, McpServer
from bot.runner.agents.base import Call, Launch, Outcome, events_in, failure, launch, program, read_answer
from bot.runner.agents.providers import PROVIDER_VARIABLES, read_record, reported_error, required_model
from bot.runner.processes import Exit

_EVENTS = "events.jsonl"
_FLAGS = ("run", "--format=json", "--auto", "--pure", "--title=crew")  # a title saves a call of the model
# No switch stops opencode from importing a repository's .opencode/plugins, not even --pure.
_TURNED_OFF = ("PROJECT_CONFIG", "EXTERNAL_SKILLS", "AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")
_CONFIG = {
    "share": "disabled",
    "snapshot": False,
    "formatter": False,
    "lsp": False,
    # What a subagent spends is missing from the events.
    "permission": dict.fromkeys(("task", "question", "webfetch", "websearch"), "deny"),
}


class _Part(Value):
    text: str = ""
    reason: str = ""
    cost: float = Field(default=0, ge=0, allow_inf_nan=False)


class _ErrorData(Value):
    message: str = ""
    status: int | None = Field(default=None, alias="statusCode")


class _Error(Value):
    name: str = ""
    data: _ErrorData = _ErrorData()


class _Event(Value):
    type: str
    part: _Part = _Part()
    error: _Error | None = None


class Opencode:
    variables = (
        *PROVIDER_VARIABLES,
        *("GOOGLE_GENERATIVE_AI_API_KEY", "OPENCODE_API_KEY", "OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT"),
    )

    def command(self, choice: AgentChoice) -> list[str]:
        opencode = program("opencode", "npm install -g opencode-ai")
        effort = [f"--variant={choice.effort}"] if choice.effort else []
        return [opencode, *_FLAGS, f"--model={required_model(choice)}", *effort]

    def launch(self, call: Call) -> Launch:
        settings = call.folder / "config" / "opencode"
        # opencode downloads its plugin kit into this folder unless it seems to be there.
        (settings / "node_modules").mkdir(parents=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (settings / "package-lock.json").write_text(json.dumps(lock))
        servers = {name: _server(server) for name, server in call.choice.mcp_servers.items()}
        (settings / "opencode.json").write_text(json.dumps({**_CONFIG, "mcp": servers}))
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in _TURNED_OFF}
        # The cost is spread over all the events, and the runner keeps only the end of the output.
        keeping_events = ("/bin/sh", "-c", '"$@" | tee "$0"', str(call.folder / _EVENTS))
        command = [*keeping_events, *self.command(call.choice)]
        return launch(call, command, env | {"XDG_CONFIG_HOME": str(settings.parent)})

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        events = events_in(read_record(result_file.with_name(_EVENTS)), _Event)
        steps = [event.part for event in events if event.type == "step_finish"]
        texts = [event.part.text for event in events if event.type == "text"]
        summary = texts[-1].strip()[:MAX_LOG_CHARACTERS] if texts else ""
        reported = Answer(summary=summary, cost_usd=sum(step.cost for step in steps) or None)
        answer, problem = read_answer(result_file, reported)
        # It recovers from some errors, such as a full context, so only how it ended counts.
        if events and events[-1].part.reason == "stop":
            return Outcome(Ending.FINISHED, problem, answer)
        if errors := [event.error for event in events if event.error]:
            last = errors[-1]
            return reported_error("opencode", last.data.message or last.name, answer, last.data.status)
        return Outcome(Ending.AGENT_FAILED, f"opencode gave no result. {failure(ended)}", answer)


def _server(server: McpServer) -> dict[str, object]:
    if server.url:
        return {"type": "remote", "url": server.url}
    return {"type": "local", "command": [server.command, *server.args]}
