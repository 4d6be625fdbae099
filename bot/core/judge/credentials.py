"""Credentials in added lines, by the rules of detect-secrets that name a provider."""

import re
from collections.abc import Iterator
from functools import cache

from bot.core.diff import Diff

WINDOW, OVERLAP = 4096, 600  # some rules are quadratic, so each sees a bounded piece
_NEWER_RULES = {
    "GitHub Token": r"ghs_[A-Za-z0-9._-]{36,}|github_pat_\w{60,}",
    "Anthropic API Key": r"sk-ant-[a-z]+\d\d-[\w-]{80,}",
    "Google API Key": r"AIza(?<![A-Za-z0-9+/]{28})[\w-]{35}(?![\w+=-])",  # and not in the midst of base64
    # The scanner's own rule also fires on code that merely names the header.
    "Private Key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.{0,200}?)[A-Za-z0-9+/]{40}",
}
_PLACEHOLDER = re.compile(r"EXAMPLE|(.)\1{11}|[-_](?:your|token-here)")
_DIGEST = re.compile("[0-9A-F]+")  # one kind of AWS key starts with ACCA


def credentials(diff: Diff) -> dict[str, str]:
    """The kind found in each file. One that the diff only moves was already public to the same readers."""
    found: dict[str, str] = {}
    removed = "\n".join(line for file in diff.files for line in file.removed)
    for file in diff.files:
        new = (kind for kind, secret in _scan("\n".join(file.added)) if secret not in removed)
        if kind := next(new, None):
            found[file.path] = kind
    return found


def _scan(text: str) -> Iterator[tuple[str, str]]:
    for start in range(0, len(text), WINDOW - OVERLAP):
        for kind, rule in _rules():
            for match in rule.finditer(text, start, start + WINDOW):
                if kind == "Private Key" or not (
                    _PLACEHOLDER.search(match[0]) or _DIGEST.fullmatch(match[0])
                ):
                    yield kind, match[0]


@cache
def _rules() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.plugins import (
        aws,
        azure_storage_key,
        github_token,
        gitlab_token,
        npm,
        openai,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        stripe,
    )

    detectors = (
        *(aws.AWSKeyDetector(), azure_storage_key.AzureStorageKeyDetector(), openai.OpenAIDetector()),
        *(github_token.GitHubTokenDetector(), gitlab_token.GitLabTokenDetector(), npm.NpmDetector()),
        *(pypi_token.PypiTokenDetector(), sendgrid.SendGridDetector(), slack.SlackDetector()),
        *(square_oauth.SquareOAuthDetector(), stripe.StripeDetector()),
    )
    rules = [(detector.secret_type, rule) for detector in detectors for rule in detector.denylist]
    return rules + [(kind, re.compile(rule)) for kind, rule in _NEWER_RULES.items()]
