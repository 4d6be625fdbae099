"""The `network` key, the hosts that follow from it, and what a report says of the others."""

import pytest

from bot.core.config import NetworkSettings
from bot.core.config_file import ConfigError, read_config
from bot.core.network.hosts import hosts_in
from bot.core.network.providers import provider_hosts
from bot.core.network.registries import registries_for
from bot.core.protocol import AgentChoice, Commands
from bot.core.report.refused_hosts import refused_hosts


@pytest.mark.parametrize(
    ("text", "allow"),
    [
        *((text, None) for text in ("", "network:", "network: open", "Network: 'Open'")),
        *((text, ()) for text in ("network: {}", "network: {allow: []}", "network:\n  allow:")),
        ("network: {allow: A.Test.}", ("a.test",)),
        ("network:\n  Allow:\n  - '*.a.test'\n  - b.test\n  - B.test", ("*.a.test", "b.test")),
        ("network: {allow: [localhost:5432, '127.0.0.1:5432']}", ("localhost:5432",)),
    ],
)
def test_the_key_as_people_type_it(text, allow):
    network = read_config(text.encode()).network
    assert (network and network.allow) == allow


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        *((f"network: {x}", 2, "should be open") for x in ("off", "sealed", "[a.test]", "a.test", "''")),
        ("network: {alow: []}", 2, "Did you mean 'allow'"),
        ("network:\nallow: [a.test]", 3, "indent it under 'network'"),
        ("network:\n  allow:\n  - a.test\n  - https://b.test/x", 5, "no scheme or path"),
        ("network: {allow: [a.test:443]}", 2, "Leave out the port"),
        *((f"network: {{allow: '{x}'}}", 2, "localhost:5432") for x in ("localhost", "localhost:80")),
        *((f"network: {{allow: '{x}'}}", 2, "a list of hosts") for x in ("*", "*.com", "a, b", "a.*", "é")),
        ("network: {allow: [*.a.test]}", 2, "quote values that hold *"),
        (f"network: {{allow: [{', '.join(f'n{n}.test' for n in range(101))}]}}", 2, "at most 100"),
    ],
)
def test_a_mistake_is_refused_with_its_line(text, line, words):
    with pytest.raises(ConfigError) as refusal:
        read_config(f"agent: codex\n{text}".encode())
    assert refusal.value.line == line and words in str(refusal.value)


def test_hosts_are_read_from_settings():
    text = "https://me:pw@A.test:8443/x,direct|http://127.0.0.1:8081 file:///x http://localhost/ http://*.b.test http://["
    assert [*hosts_in(text)] == ["a.test", "localhost:8081"]


def test_registries_go_by_files_and_commands():
    assert registries_for(("README.md", "src/go.py"), Commands(test="make cargo-free")) == ()
    found = registries_for(("api/go.mod",), Commands(setup=".venv/bin/pip install six"))
    assert found == ("files.pythonhosted.org", "proxy.golang.org", "pypi.org", "sum.golang.org")


BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}
VERTEX = {"CLAUDE_CODE_USE_VERTEX": "true", "CLOUD_ML_REGION": "global"}
KEYS = {"OPENAI_API_KEY": "k", "DEEPSEEK_API_KEY": "k"}


@pytest.mark.parametrize(
    ("choice", "env", "hosts"),
    [
        ({}, {}, "api.anthropic.com"),
        ({}, {"ANTHROPIC_BASE_URL": "https://gate.test/v1"}, "gate.test"),
        ({"mcp_servers": {"a": {"url": "https://mcp.test/x"}}}, {}, "api.anthropic.com mcp.test"),
        (
            {},
            BEDROCK,
            "bedrock-runtime.eu-west-1.amazonaws.com bedrock.eu-west-1.amazonaws.com sts.eu-west-1.amazonaws.com",
        ),
        ({}, BEDROCK | {"AWS_REGION": "eu west"}, ""),
        (
            {},
            VERTEX | {"VERTEX_REGION_X": "us-east5"},
            "aiplatform.googleapis.com us-east5-aiplatform.googleapis.com",
        ),
        ({}, VERTEX | {"CLOUD_ML_REGION": "eu"}, "aiplatform.eu.rep.googleapis.com"),
        (
            {"name": "gemini"},
            {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_CLOUD_LOCATION": "us"},
            "aiplatform.us.rep.googleapis.com",
        ),
        ({"name": "codex"}, {}, "api.openai.com"),
        ({"name": "gemini"}, {}, "generativelanguage.googleapis.com"),
        ({"name": "aider", "model": "deepseek/chat"}, KEYS, "api.deepseek.com"),
        ({"name": "mini", "model": "o3"}, KEYS, "api.deepseek.com api.openai.com"),
        ({"name": "opencode", "model": "openai/o3"}, {"OPENCODE_CONFIG_CONTENT": "[]"}, "api.openai.com"),
    ],
)
def test_an_agent_gets_only_its_own_provider(choice, env, hosts):
    assert provider_hosts(AgentChoice(**choice), env) == tuple(hosts.split())


def test_the_line_in_a_report_is_a_config_that_allows_what_it_names_and_no_more():
    network = NetworkSettings(allow=("*.a.test", "localhost:5432"))
    odd = ("*.wide.test", "`@all <b>fixes #1", "127.0.0.1", "x.test], agent: [y", "[redacted].test")
    said = refused_hosts(["x.a.test", "b.test", *odd, "b.test", "-c.test"], network)
    prose, _, line = said.removesuffix("\n```").partition("```yaml\n")
    assert read_config(line.encode()).network.allow == (*network.allow, "b.test", "-c.test")
    assert "x.a.test" not in said and "`` `@all <b>fi\u2060xes #1 ``" in prose


def test_the_list_in_a_report_is_bounded():
    said = refused_hosts([f"n{n}.test" for n in range(500)], NetworkSettings())
    assert said.count(".test") == 20 and "and more" in said
    assert refused_hosts(["a.test"], None) == ""
