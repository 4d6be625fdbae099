"""What an adapter for a coding agent provides."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from pydantic import ValidationError

from bot.core.errors import CrewError
from bot.core.model import Value
from bot.core.protocol import MAX_RESULT_BYTES, AgentChoice, Answer, Ending
from bot.runner.agents.lenient import parse_answer
from bot.runner.agents.sign_in import is_refusal
from bot.runner.processes import Exit

MAX_ANSWER_BYTES = MAX_RESULT_BYTES // 4
_Event = TypeVar("_Event", bound=Value)


class AgentUnavailable(CrewError):
    """This runner can't start the agent that the order names."""


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    detail: str = ""
    answer: Answer = field(default_factory=Answer)
    resume_at: float | None = None  # when a usage limit resets, in epoch seconds
    refusal: str = ""  # the provider's words, if it refused the agent's key


@dataclass(frozen=True)
class Call:
    """One call of an agent. A job may make several."""

    choice: AgentChoice
    prompt: str
    folder: Path  # new and empty for each call, outside the checkout; the agent can write to it
    env: Mapping[str, str]  # what the job gives the agent, with its keys, HOME and TMPDIR
    phase: str = "implement"
    budget_usd: float | None = None  # what is left for this call

    @property
    def result_file(self) -> Path:
        return self.folder / "result.json"


@dataclass(frozen=True)
class Launch:
    """What to run in the checkout."""

    command: list[str]
    env: Mapping[str, str]  # the whole environment: the call's, CREW_RESULT, CREW_PHASE and the adapter's own
    stdin: str


class Agent(Protocol):
    @property
    def variables(self) -> tuple[str, ...]:
        """Patterns for the environment variables that hold its keys and settings."""

    def command(self, choice: AgentChoice) -> list[str]:
        """The program and arguments that every call shares. Raises AgentUnavailable: ask before set-up."""

    def launch(self, call: Call) -> Launch:
        """Writes the files that the call needs. Run the result, then pass `call.result_file` to `outcome`."""

    def outcome(self, ended: Exit, result_file: Path) -> Outcome:
        """Also called after a time-out, for whatever the agent had said by then."""


def events_in(output: str, kind: type[_Event]) -> list[_Event]:
    """The lines that are JSON of this shape. Programs print other lines among them."""
    found = []
    for line in output.split("\n"):
        with suppress(ValidationError):
            found.append(kind.model_validate_json(line))
    return found


def failure(ended: Exit) -> str:
    code = ended.code or 0
    how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
    last_words = ended.output.strip()[-2000:]
    return f"The agent {how}." + (f" Its output ended with:\n{last_words}" if last_words else "")


def api_error(agent: str, error: str, answer: Answer, status: int | None = None) -> Outcome:
    refusal = (error or f"status {status}") if is_refusal(error, status) else ""
    return Outcome(Ending.AGENT_FAILED, f"{agent} reported an error: {error}", answer, refusal=refusal)


def launch(call: Call, command: list[str], env: Mapping[str, str] | None = None) -> Launch:
    about_call = {"CREW_RESULT": str(call.result_file), "CREW_PHASE": call.phase}
    return Launch(command, {**call.env, **about_call, **(env or {})}, call.prompt)


def program(name: str, install_hint: str) -> str:
    """The program's absolute path. `install_hint` is the command that installs it."""
    found = shutil.which(name)
    if not found:
        raise AgentUnavailable(
            f"The {name} program is not on this runner's PATH. Install it with "
            f"`{install_hint.strip('`')}`, or start the runner with --agent-command."
        )
    return str(Path(found).absolute())


def read_answer(result_file: Path, reported: Answer | None = None) -> tuple[Answer, str]:
    """The answer in $CREW_RESULT, and why the file was ignored, if it was.

    `reported` is what the agent's own program said. Keys that the file sets override it.
    """
    reported = reported or Answer()
    try:
        written = parse_answer(result_text(result_file))
    except (OSError, ValueError) as error:
        return reported, ignored(error)
    return reported.model_copy(update={key: getattr(written, key) for key in written.model_fields_set}), ""


def result_text(file: Path) -> str:
    if not os.path.lexists(file):
        return "{}"
    if file.is_symlink() or not file.is_file():
        raise ValueError("it is not a regular file")
    if file.stat().st_size > MAX_ANSWER_BYTES:
        raise ValueError(f"it is over {MAX_ANSWER_BYTES // 1024} KB")
    return file.read_text(encoding="utf-8-sig").strip() or "{}"


def ignored(error: Exception) -> str:
    reason = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        reason = f"{where}: {first['msg']}" if where else first["msg"]
    return f"$CREW_RESULT was ignored: {reason}."
