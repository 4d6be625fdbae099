"""Where each agent finds its model, by the variables that the runner gives it.

A configured address takes the place of the provider's own.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from bot.core.network.hosts import checked_host, hosts_in
from bot.core.protocol import AgentChoice

Variables = Mapping[str, str]
_ON = ("1", "true", "yes", "on")
_GOOGLE_TOKENS = ("oauth2.googleapis.com", "sts.googleapis.com", "iamcredentials.googleapis.com")


@dataclass(frozen=True)
class Provider:
    key: str
    addresses: tuple[str, ...]  # the variables that name another address
    host: str

    def hosts(self, env: Variables) -> list[str]:
        return _configured(env, self.addresses, self.host)


_GOOGLE = Provider("GEMINI_API_KEY", ("GOOGLE_GEMINI_BASE_URL",), "generativelanguage.googleapis.com")
# By the start of a model's name, as in openai/gpt-5.
PROVIDERS = {
    "anthropic": Provider("ANTHROPIC_API_KEY", ("ANTHROPIC_BASE_URL",), "api.anthropic.com"),
    "openai": Provider("OPENAI_API_KEY", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "api.openai.com"),
    "gemini": _GOOGLE,
    "google": _GOOGLE,
    "openrouter": Provider("OPENROUTER_API_KEY", (), "openrouter.ai"),
    "deepseek": Provider("DEEPSEEK_API_KEY", (), "api.deepseek.com"),
    "opencode": Provider("OPENCODE_API_KEY", (), "opencode.ai"),
    **dict.fromkeys(("ollama", "ollama_chat"), Provider("", ("OLLAMA_API_BASE",), "localhost:11434")),
}


def provider_hosts(choice: AgentChoice, env: Variables, built_in: bool = True) -> tuple[str, ...]:
    """With the MCP servers that the config names."""
    own = {"claude": _claude, "codex": _codex, "gemini": _gemini}.get(choice.name)
    found = _by_variables(env) if not built_in else own(env) if own else _by_model(choice.model or "", env)
    servers = (host for server in choice.mcp_servers.values() for host in hosts_in(server.url or ""))
    return tuple(sorted({*_valid([*found]), *servers}))


def _claude(env: Variables) -> Iterator[str]:
    if _is_on(env, "CLAUDE_CODE_USE_BEDROCK"):
        yield from _bedrock(env)
    elif _is_on(env, "CLAUDE_CODE_USE_VERTEX"):
        regions = [value for name, value in env.items() if name.startswith("VERTEX_REGION_")]
        yield from _vertex(env, "ANTHROPIC_VERTEX_BASE_URL", env.get("CLOUD_ML_REGION", "us-east5"), *regions)
        for host in re.findall(r"[^\s,]+", env.get("CLAUDE_CODE_GOOGLE_CREDENTIAL_HOSTS", "")):
            yield from hosts_in(f"https://{host}")
    else:
        yield from PROVIDERS["anthropic"].hosts(env)
        if env.get("CLAUDE_CONFIG_DIR"):  # it renews its login there
            yield from ("platform.claude.com", "console.anthropic.com")


def _bedrock(env: Variables) -> Iterator[str]:
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or "us-east-1"
    for service, addresses in {
        "bedrock-runtime": ("ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
        "bedrock": ("AWS_ENDPOINT_URL_BEDROCK",),
        "sts": ("AWS_ENDPOINT_URL_STS",),
    }.items():
        yield from _configured(env, (*addresses, "AWS_ENDPOINT_URL"), f"{service}.{region}.amazonaws.com")


def _vertex(env: Variables, address: str, *regions: str) -> Iterator[str]:
    yield from _configured(env, (address,), *map(_vertex_host, regions))
    if env.get("GOOGLE_APPLICATION_CREDENTIALS"):
        yield from _GOOGLE_TOKENS


def _vertex_host(region: str) -> str:
    if region in ("us", "eu"):  # each spans several regions
        return f"aiplatform.{region}.rep.googleapis.com"
    return f"{region}-aiplatform.googleapis.com".removeprefix("global-")


def _codex(env: Variables) -> Iterator[str]:
    yield from _configured(env, ("OPENAI_BASE_URL",), PROVIDERS["openai"].host)
    if env.get("CODEX_HOME"):
        yield from ("chatgpt.com", "auth.openai.com")


def _gemini(env: Variables) -> Iterator[str]:
    if _is_on(env, "GOOGLE_GENAI_USE_VERTEXAI"):
        yield from _vertex(env, "GOOGLE_VERTEX_BASE_URL", env.get("GOOGLE_CLOUD_LOCATION", "global"))
    else:
        yield from _GOOGLE.hosts(env)
    if env.get("GEMINI_CLI_HOME"):
        yield from ("cloudcode-pa.googleapis.com", "oauth2.googleapis.com")


def _by_model(model: str, env: Variables) -> Iterator[str]:
    name = model.partition("/")[0]
    with suppress(ValueError, LookupError, TypeError):
        address = json.loads(env["OPENCODE_CONFIG_CONTENT"])["provider"][name]["options"]["baseURL"]
        return hosts_in(str(address))
    return iter(PROVIDERS[name].hosts(env)) if name in PROVIDERS else _by_variables(env)


def _by_variables(env: Variables) -> Iterator[str]:
    """For an agent that doesn't say: each provider whose key it has, and each base URL."""
    for provider in PROVIDERS.values():
        if env.get(provider.key):
            yield from provider.hosts(env)
    for name, value in env.items():
        if name.endswith(("_BASE_URL", "_API_BASE")):
            yield from hosts_in(value)


def _configured(env: Variables, addresses: tuple[str, ...], *usual: str) -> list[str]:
    given = " ".join(env.get(name, "") for name in addresses)
    return [*hosts_in(given)] if given.strip() else [*usual]


def _is_on(env: Variables, name: str) -> bool:
    return env.get(name, "").strip().lower() in _ON


def _valid(hosts: list[str]) -> Iterator[str]:
    """A mistyped region makes a name that is no host's."""
    for host in hosts:
        with suppress(ValueError):
            yield checked_host(host)
