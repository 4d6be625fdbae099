"""The coding agents that a runner can drive."""

from bot.runner.agents.base import Agent, AgentUnavailable
from bot.runner.agents.claude import Claude
from bot.runner.agents.command import CommandAgent

ADAPTERS: dict[str, Agent] = {"claude": Claude()}


def choose(name: str, agent_command: str | None) -> Agent:
    if agent_command:
        return CommandAgent(agent_command)
    if name not in ADAPTERS:
        raise AgentUnavailable(
            f"This runner has no agent named {name!r}. Set `agent` in .github/crew.yml to one of: "
            f"{', '.join(ADAPTERS)}. Or start the runner with --agent-command."
        )
    return ADAPTERS[name]
