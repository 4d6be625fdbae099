"""mini-swe-agent, through its `mini` program."""

import re
from contextlib import suppress
from pathlib import Path

import yaml
from pydantic import Field, ValidationError

from bot.core.model import Value
from bot.core.protocol import MAX_LOG_CHARACTERS, AgentChoice, Answer, Ending
from bot.runner.agents.base import (
    AgentUnavailable,
    Call,
    Launch,
    Outcome,
    failure,
    launch,
    program,
    read_answer,
)
from bot.runner.processes import Exit

# The names without an underscore also serve aider and opencode, which work with any provider too.
PROVIDER_VARIABLES = (
    *("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    *("GEMINI_API_KEY", "OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "OLLAMA_API_BASE"),
)
LITELLM_ENV = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MODE": "PRODUCTION"}  # no download, no .env
_LIMIT = re.compile(r"rate.?limit|usage.?limit|quota|credit balance|insufficient (credits|balance)", re.I)
_MAX_RECORD_BYTES = 2**26

_TRAJECTORY = "trajectory.json"
# mini looks in the checkout first, so a plain "mini.yaml" could be the repository's.
_BUILT_IN_CONFIG = "../../minisweagent/config/mini.yaml"
_COMMAND_SECONDS = 1800  # mini's own 30 is too short for most test suites
_ENV = {"MSWEA_CONFIGURED": "true", "MSWEA_SILENT_STARTUP": "1", **LITELLM_ENV}
# With litellm 1.114, mini can't work out any cost, and so keeps to no budget.
_INSTALL = "uv tool install mini-swe-agent --with litellm==1.81.10"
# mini's own ten tries wait for minutes, even on a request that can never succeed.
_DEFAULTS = {"MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "5"}


class _Stats(Value):
    instance_cost: float = Field(default=0, ge=0, allow_inf_nan=False)


class _Info(Value):
    model_stats: _Stats = _Stats()
    exit_status: str = ""
    submission: str = ""


class _Message(Value):
    role: str = ""
    content: object = None


class _Trajectory(Value):
    info: _Info = _Info()
    messages: tuple[_Message, ...] = ()

    def last(self, role: str) -> str:
        contents = (message.content for message in reversed(self.messages) if message.role == role)
        return next((text for text in contents if text and isinstance(text, str)), "")


class Mini:
    variables = (*PROVIDER_VARIABLES, "MSWEA_*", "LITELLM_MODEL_REGISTRY_PATH")

    def command(self, choice: AgentChoice) -> list[str]:
        mini = program("mini", _INSTALL)
        flags = ("--yolo", "--exit-immediately", f"--config={_BUILT_IN_CONFIG}")
        return [mini, *flags, f"--model={required_model(choice)}"]

    def launch(self, call: Call) -> Launch:
        effort = {"reasoning_effort": call.choice.effort} if call.choice.effort else {}
        config = {
            "run": {"task": call.prompt},
            "agent": {"cost_limit": call.budget_usd or 0},  # 0 lifts mini's own limit
            "environment": {"timeout": _COMMAND_SECONDS},
            "model": {"cost_tracking": "ignore_errors", "model_kwargs": effort},
        }
        file = call.folder / "mini.yaml"
        file.write_text(yaml.safe_dump(config))
        files = (f"--config={file}", f"--output={call.folder / _TRAJECTORY}")
        return launch(call, [*self.command(call.choice), *files], {**_DEFAULTS, **call.env, **_ENV})

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        trajectory = _Trajectory()
        with suppress(ValidationError):
            trajectory = _Trajectory.model_validate_json(read_record(result_file.with_name(_TRAJECTORY)))
        info = trajectory.info
        summary = (info.submission.strip() or trajectory.last("assistant"))[:MAX_LOG_CHARACTERS]
        reported = Answer(summary=summary, cost_usd=info.model_stats.instance_cost or None)
        answer, problem = read_answer(result_file, reported)
        match info.exit_status:
            case "Submitted":
                return Outcome(Ending.FINISHED, problem, answer)
            case "LimitsExceeded":
                return Outcome(Ending.AGENT_FAILED, "mini stopped because the budget is spent.", answer)
            case "":
                return Outcome(Ending.AGENT_FAILED, f"mini gave no result. {failure(ended)}", answer)
        return reported_error("mini", trajectory.last("exit") or info.exit_status, answer)


def required_model(choice: AgentChoice) -> str:
    """Left to choose, these programs ask a question or send the code to a provider that nobody picked."""
    if not choice.model:
        raise AgentUnavailable(
            f"{choice.name} needs a model. Set `model` in .github/crew.yml to provider/model, "
            "such as openai/gpt-5."
        )
    return choice.model


def reported_error(agent: str, message: str, answer: Answer, status: int | None = None) -> Outcome:
    ending = Ending.USAGE_LIMIT if status in (402, 429) or _LIMIT.search(message) else Ending.AGENT_FAILED
    return Outcome(ending, f"{agent} reported an error: {message[:MAX_LOG_CHARACTERS]}", answer)


def read_record(file: Path) -> str:
    """The end of a file that the agent's program keeps, or nothing if it isn't a regular file."""
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as record:
                record.seek(max(0, file.stat().st_size - _MAX_RECORD_BYTES))
                return record.read(_MAX_RECORD_BYTES).decode(errors="replace")
    return ""
