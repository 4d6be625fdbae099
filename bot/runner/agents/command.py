"""Any program as an agent: `--agent-command`."""

import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from bot.core.protocol import MAX_RESULT_BYTES, AgentChoice, Answer, Ending
from bot.runner.agents.base import Call, Launch, Outcome, failure, launch
from bot.runner.processes import Exit, shell

MAX_ANSWER_BYTES = MAX_RESULT_BYTES // 4
_SHELL_COULD_NOT_RUN = (126, 127)


@dataclass(frozen=True)
class CommandAgent:
    line: str
    variables: tuple[str, ...] = ()

    def command(self, choice: AgentChoice) -> list[str]:
        return shell(self.line)

    def launch(self, call: Call) -> Launch:
        return launch(call, self.command(call.choice))

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        try:
            answer, problem = _read(result_file), ""
        except (OSError, ValueError) as error:
            answer, problem = Answer(), f"$CREW_RESULT was ignored: {_reason(error)}."
        if not ended.code:
            return Outcome(Ending.FINISHED, problem, answer)
        if ended.code in _SHELL_COULD_NOT_RUN:
            remedy = "Check that --agent-command names a program on the runner's PATH, or a full path."
            return Outcome(Ending.SETUP_FAILED, f"{remedy} {failure(ended)}", answer)
        return Outcome(Ending.AGENT_FAILED, f"{problem} {failure(ended)}".strip(), answer)


def _read(file: Path) -> Answer:
    if not os.path.lexists(file):
        return Answer()
    if file.is_symlink() or not file.is_file():
        raise ValueError("it is not a regular file")
    if file.stat().st_size > MAX_ANSWER_BYTES:
        raise ValueError(f"it is over {MAX_ANSWER_BYTES // 1024} KB")
    return Answer.model_validate_json(file.read_text(encoding="utf-8-sig").strip() or "{}")


def _reason(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    return f"{where}: {first['msg']}" if where else first["msg"]
