"""What `/crew plan` says besides the plan itself."""

from collections.abc import Sequence

from bot.core.backlog.spec import TaskSpec
from bot.core.report.text import block, codes, prose
from bot.core.report.waits import Wait

SCOUTING = "🔭 A read-only scout is working out tasks and paths for this. Its plan will replace this one."
NO_WORKFLOWS_PERMISSION = (
    "The scope covers `.github/workflows/`, but the App lacks the `workflows` permission, "
    "so GitHub will refuse that push. Grant it in the App's settings."
)


def unreadable(cause: str) -> str:
    return (
        f"🛑 **crew can't plan this yet.** Fix the cause below, then comment `/crew plan`.\n\n{block(cause)}"
    )


def no_proposal(cause: str) -> str:
    advice = "Add a Scope or a list of tasks, or label the issue to run it as one task."
    return f"⚠️ **The scout gave no plan that crew can use.** {advice}\n\n{block(cause)}"


def question(text: str) -> str:
    advice = "Reply with `/crew answer …`, and it plans again."
    return f"❓ **The scout has a question.** {advice}\n\n{block(text)}"


def proposed(specs: Sequence[TaskSpec], evidence: str) -> str:
    """All that the agents will be told is shown, since the label approves it."""
    parts = [
        "🔭 A scout proposed this plan. While the issue's text is unchanged, the label runs exactly this."
    ]
    told = [f"- **{prose(spec.id)}**: {prose(spec.text, len(spec.text))}" for spec in specs if spec.text]
    parts += ["\n".join(told)] if told else []
    parts += [f"> **The scout's evidence:** {prose(evidence, 1000)}"] if evidence else []
    return "\n\n".join(parts)


def would_wait(wait: Wait) -> str:
    return f"It would wait {wait.reason}. {wait.next_action if wait.needs_person else ''}".strip()


def open_pull(number: int, paths: tuple[str, ...]) -> str:
    return f"#{number} is open and also changes {codes(paths, 3)}."
