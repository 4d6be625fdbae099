"""The coding agents that a runner can drive."""

from collections.abc import Mapping

from bot.runner.agents.aider import Aider
from bot.runner.agents.base import Agent, AgentUnavailable
from bot.runner.agents.claude import Claude
from bot.runner.agents.codex import Codex
from bot.runner.agents.command import CommandAgent
from bot.runner.agents.gemini import Gemini
from bot.runner.agents.mini import Mini
from bot.runner.agents.opencode import Opencode

ADAPTERS: dict[str, Agent] = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "opencode": Opencode(),
    "aider": Aider(),
    "mini": Mini(),
}


def choose(name: str, agent_command: str | None, defined: Mapping[str, str]) -> Agent:
    """`defined` is the runner's CREW_AGENTS, which may also replace a built-in agent."""
    if line := agent_command or defined.get(name):
        return CommandAgent(line)
    if name not in ADAPTERS:
        raise AgentUnavailable(
            f"This runner has no agent named {name!r}. Set `agent` in .github/crew.yml to one of: "
            f"{', '.join(dict.fromkeys([*ADAPTERS, *defined]))}. Or define it in the runner's CREW_AGENTS."
        )
    return ADAPTERS[name]
