"""The words for something that an agent noticed and did not fix."""

from bot.core.protocol import Noticed
from bot.core.report.text import codes, prose, safe


def marker(digest: str) -> str:
    return f"<!-- crew:noticed:{digest} -->"


def triage_issue(item: Noticed, digest: str, issue: int) -> tuple[str, str]:
    parts = (
        f"An agent noticed this while working on #{issue}. crew has not checked it, and won't "
        "start on it unless a maintainer adds `crew:ready`.",
        f"**Where:** {codes(item.files, 20) or 'not given'}",
        f"**What, approach and rough cost:** {prose(item.detail, 3000) or 'not given'}",
        marker(digest),
    )
    return safe(item.title, "plain", 120), "\n\n".join(parts)


def line(item: Noticed, issue: int | None) -> str:
    return f"{prose(item.title, 120)}{f' (#{issue})' if issue else ''}"
