import pytest

from bot.core.backlog.lists import read_backlog
from bot.core.backlog.task import read_task
from bot.core.config import Config
from bot.core.config_file import ConfigError, read_config
from bot.core.errors import CrewError
from bot.core.judge.scope import Bounds
from bot.core.orders.library import Library
from bot.core.orders.pull_template import PullBriefing, pull_parts
from bot.core.orders.read_only import scout_order
from bot.core.orders.work_order import Briefing, build_order
from bot.core.protocol import Commands


def order(files, workflow="quick"):
    spec = read_task("Round refunds", "Scope: billing/\nExpected tests: half a cent")
    bounds = Bounds.of(spec, Config(), frozen=("api.yml",))
    return build_order(Briefing(spec, bounds, Commands(test="make test"), workflow), Library.of(files))


@pytest.mark.parametrize(
    ("title", "body", "overlays"),
    [
        ("Add an endpoint", "", ("backend",)),
        ("Show totals", "Scope: web/Total.tsx, db/migrations/2.sql", ("data", "frontend")),
        ("Shrink the image", "Scope: Dockerfile, docs", ("docs", "devops")),
        ("Build faster", "- [x] I read the docs and the guide\n\nSee https://x.example/docs/guide", ()),
        ("Build faster", "The server is slow.", ()),
    ],
)
def test_overlays_are_picked_by_keywords_and_paths(title, body, overlays):
    assert Library.of({}).overlays_for(read_task(title, body)) == overlays


def test_an_order_holds_the_scope_the_evidence_and_the_instructions_once():
    prompt = order(
        {"AGENTS.md": b"No tabs.", "CLAUDE.md": b"No tabs.\n", "CONTRIBUTING.md": b"x" * 99_999}
    ).prompt
    assert all(
        text in prompt for text in ("- billing/", "- api.yml", "`make test`", "half a cent", "- .github")
    )
    assert prompt.count("No tabs.") == 1 and len(prompt) < 12_000


def test_a_repository_overrides_and_adds():
    work = order(
        {
            ".github/crew/domains/money.md": b"\xef\xbb\xbf---\r\npaths: billing\r\n---\r\nUse cents.",
            ".github/crew/roles/builder.md": b"Go slowly.",
            ".github/crew/workflows/twice.yml": b"phases: [{name: a}, {name: b, role: reviewer}]",
        },
        "twice",
    )
    assert "Use cents." in work.prompt and [phase.name for phase in work.phases] == ["a", "b"]
    assert work.phases[0].brief == "Go slowly."


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("workflows/quick.yml", "phases: [{name: a, rol: b}]", "phases.0.rol"),
        ("workflows/quick.yml", "phases: [{name: a, role: poet}]", "no role named poet"),
        ("domains/a.md", "Just text", "between two --- lines"),
        ("domains/a.md", "---\nkeywords: [2030-02-30]\n---\nText", "a.md is not valid YAML"),
    ],
)
def test_a_bad_file_is_named(path, text, cause):
    with pytest.raises(CrewError, match=cause):
        order({f".github/crew/{path}": text.encode()})


def test_agent_settings():
    config = read_config(
        b"model: a/B-1\nescalate: {effort: high}\nmcp_servers:\n  db: {command: pg, args: [-r]}"
    )
    assert (config.model, config.escalate.effort, config.mcp_servers["db"].args) == ("a/B-1", "high", ("-r",))
    with pytest.raises(ConfigError, match=r"line 2.*either a command or a url"):
        read_config(b"mcp_servers:\n  db: {args: [a]}")


@pytest.mark.parametrize(
    "body",
    [
        "### Task 1: Add one\nScope: a\nKeep it small.\n\n### Task 2: Add two\nScope: b",
        "## Tasks\n\n- [ ] Add one\n\n  Keep it small.\n- [ ] Add two",
        "# Add one\n\nKeep it small.",
    ],
)
def test_the_title_is_given_once(body):
    prompt = scout_order("scope", read_backlog("Add one", body).tasks[0], "", (), Library.of({})).prompt
    assert prompt.count("Add one") == 1 and "Keep it small." in prompt


@pytest.mark.parametrize("heading", ["## {}\n", "{}\n--------\n"], ids=["Markdown", "reStructuredText"])
def test_only_the_parts_of_contributing_about_code_go_in_and_a_scout_gets_none(heading):
    sections = {
        "Getting started": "Fork it. " * 900 + "\n```sh\n# Code style\nFork again.\n```",
        "Code of Conduct": "Be kind.",
        "Tests": "Name them well.",
        "Code style": "No ternaries.",
        "Changelog": "Too long to fit. " * 200,
    }
    guide = "\n\n".join(f"{heading.format(name)}\n{text}" for name, text in sections.items())
    files = {"CONTRIBUTING.md": guide.encode(), "AGENTS.md": b"No tabs."}
    prompt = order(files).prompt
    assert "Name them well." in prompt and "No ternaries.\n\n(Read the rest in CONTRIBUTING.md.)" in prompt
    assert not any(text in prompt for text in ("Fork", "Be kind", "Too long"))
    scouts = scout_order("scope", read_task("Round", ""), "", (), Library.of(files)).prompt
    assert "No tabs." in scouts and "CONTRIBUTING" not in scouts


def test_a_scout_is_told_the_paths_that_are_only_mentioned():
    spec = read_task("Round refunds", "").but(mentioned=("billing/tax.py",))
    prompt = scout_order("scope", spec, "", (), Library.of({})).prompt
    assert "may not be the ones to change:\n- billing/tax.py" in prompt


def test_a_bots_subjects_are_no_model_for_the_title():
    subjects = [*["Bump rich from 1 to 2"] * 5, "Round half a cent up"]
    prompt = "".join(pull_parts(PullBriefing(subjects)))
    assert "Round half" in prompt and "Bump" not in prompt
