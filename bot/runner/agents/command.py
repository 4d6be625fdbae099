"""Any program as an agent: `--agent-command`, or an entry of CREW_AGENTS."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from bot.core.model import Value
from bot.core.protocol import AgentChoice, Ending
from bot.runner.agents.base import Call, Launch, Outcome, failure, ignored, launch, read_answer, result_text
from bot.runner.processes import Exit, shell

_SHELL_COULD_NOT_RUN = (126, 127)
_NOT_FOUND_REMEDY = (
    "Check that --agent-command, or the entry of CREW_AGENTS, "
    "names a program on the runner's PATH, or a full path."
)


class _Limit(Value):
    usage_limit_until: float | None = Field(default=None, ge=0, allow_inf_nan=False)


@dataclass(frozen=True)
class CommandAgent:
    line: str
    variables: tuple[str, ...] = ()

    def command(self, choice: AgentChoice) -> list[str]:
        return shell(self.line)

    def launch(self, call: Call) -> Launch:
        chosen = {"CREW_MODEL": call.choice.model or "", "CREW_EFFORT": call.choice.effort or ""}
        return launch(call, self.command(call.choice), chosen)

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        answer, problem = read_answer(result_file)
        try:
            until = _Limit.model_validate_json(result_text(result_file)).usage_limit_until
        except (OSError, ValueError) as error:
            return _by_exit_code(ended, Outcome(Ending.FINISHED, ignored(error)))
        if until is not None:
            return Outcome(Ending.USAGE_LIMIT, "The agent reached its usage limit.", answer, until)
        return _by_exit_code(ended, Outcome(Ending.FINISHED, problem, answer))


def _by_exit_code(ended: Exit, said: Outcome) -> Outcome:
    if not ended.code:
        return said
    if ended.code in _SHELL_COULD_NOT_RUN:
        return Outcome(Ending.SETUP_FAILED, f"{_NOT_FOUND_REMEDY} {failure(ended)}", said.answer)
    return Outcome(Ending.AGENT_FAILED, f"{said.detail} {failure(ended)}".strip(), said.answer)
