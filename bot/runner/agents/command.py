"""Any program as an agent: `--agent-command`."""

from dataclasses import dataclass
from pathlib import Path

from bot.core.protocol import AgentChoice, Ending
from bot.runner.agents.base import Call, Launch, Outcome, failure, launch, read_answer
from bot.runner.processes import Exit, shell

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
        answer, problem = read_answer(result_file)
        if not ended.code:
            return Outcome(Ending.FINISHED, problem, answer)
        if ended.code in _SHELL_COULD_NOT_RUN:
            remedy = "Check that --agent-command names a program on the runner's PATH, or a full path."
            return Outcome(Ending.SETUP_FAILED, f"{remedy} {failure(ended)}", answer)
        return Outcome(Ending.AGENT_FAILED, f"{problem} {failure(ended)}".strip(), answer)
