"""The work order for a build."""

from collections.abc import Sequence

from bot.core.backlog.spec import TaskSpec
from bot.core.judge.scope import Bounds
from bot.core.judge.verdict import Check
from bot.core.protocol import Commands


def build_prompt(spec: TaskSpec, bounds: Bounds, commands: Commands, failures: Sequence[Check]) -> str:
    parts = [
        f"# {spec.title}",
        spec.text,
        "## Scope\nChange only these paths. You may also add new test files.",
        "\n".join(f"- {pattern}" for pattern in bounds.scope.patterns),
        "## Evidence\nYour work is judged from its diff and checks, never from what you say. Leave it in the "
        "checkout; do not push. End with a summary of two sentences.",
        "\n".join(f"- `{command}` must succeed" for command in commands.model_dump().values() if command),
    ]
    if failures:
        parts.append("## The last attempt failed\nIts work is in the checkout. Put these right:")
        parts += [f"### {check.name}\n{check.evidence[:6000]}" for check in failures]
    return "\n\n".join(filter(None, parts)) + "\n"
