"""What an adapter for a coding agent provides."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from bot.core.errors import CrewError
from bot.core.protocol import AgentChoice, Answer, Ending
from bot.runner.processes import Exit


class AgentUnavailable(CrewError):
    """This runner can't start the agent that the order names."""


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    detail: str = ""
    answer: Answer = field(default_factory=Answer)


class Agent(Protocol):
    @property
    def variables(self) -> tuple[str, ...]:
        """Patterns for the environment variables that hold its keys and settings."""

    def command(self, choice: AgentChoice) -> list[str]:
        """Runs in the checkout, with the work order on standard input."""

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        """Also called after a time-out, for whatever the agent had said by then."""


def failure(ended: Exit) -> str:
    code = ended.code or 0
    how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
    last_words = ended.output.strip()[-2000:]
    return f"The agent {how}." + (f" Its output ended with:\n{last_words}" if last_words else "")
