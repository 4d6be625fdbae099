"""mini-swe-agent, through its `mini` program."""

from contextlib import suppress
from pathlib import Path

import yaml
from pydantic import Field, ValidationError

from bot.core.model import Value
from bot.core.protocol import MAX_LOG_CHARACTERS, AgentChoice, Answer, Ending
from bot.runner.agents.base import (
    Call,
    Launch,
    Outcome,
    failure,
    launch,
    program,
    read_answer,
)
from bot.runner.agents.providers import (
    LITELLM_ENV,
    PROVIDER_VARIABLES,
    read_record,
    reported_error,
    required_model,
)
from bot.runner.processes import Exit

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
