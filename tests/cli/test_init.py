import json
import subprocess

import pytest
import yaml
from click.testing import CliRunner
from jsonschema import Draft7Validator

from bot.cli.main import main
from bot.core.backlog.task import read_task
from bot.core.config_file import ConfigError, read_config
from bot.core.config_schema import config_schema
from tests.support.hub import make_repository
from tests.support.needs import program

SOURCE = "https://git.example.com/team/crew.git@v1"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CREW_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def project(tmp_path):
    return make_repository(tmp_path / "project", {"Makefile": "test:\n\ttrue\nlint:\n\ttrue\n"})


def init(project, *arguments):
    return CliRunner().invoke(main, ["init", "--repo", str(project), *arguments])


@pytest.mark.parametrize(("arguments", "runs_on"), [((), ()), (("--actions",), ("actions",))])
def test_the_config_has_the_detected_commands_and_fits_its_schema(project, arguments, runs_on):
    assert init(project, *arguments).exit_code == 0
    text = (project / ".github/crew.yml").read_text()
    config = read_config(text.encode())
    assert (config.commands.test, config.commands.lint, config.runs_on) == ("make test", "make lint", runs_on)
    assert config.require_proof
    schema = json.loads((project / ".github" / text.splitlines()[0].partition("$schema=")[2]).read_text())
    Draft7Validator.check_schema(schema)
    Draft7Validator(schema).validate(yaml.safe_load(text))


def written(project):
    return read_config((project / ".github/crew.yml").read_bytes())


def test_each_command_is_shown_with_its_source_and_only_what_works_is_written(tmp_path):
    project = make_repository(tmp_path, {"Makefile": "test:\n\ttouch ran\nlint:\n\tno-such-linter\n"})
    said = init(project).output
    assert "Trying test: make test" in said and "test   make test\n       from Makefile: green" in said
    assert "no-such-linter" in said and "It was dropped" in said
    assert (written(project).commands.test, written(project).commands.lint) == ("make test", None)
    assert not (project / "ran").exists()


def test_sealing_is_offered_as_a_line_to_uncomment(project):
    assert "uncomment `network: {allow: []}`" in init(project, "--no-try").output
    text = (project / ".github/crew.yml").read_text()
    assert written(project).network is None
    assert read_config(text.replace("# network", "network").encode()).network.allow == ()
    assert "needs the line `network: {allow: []}`" in init(project, "--seal").output


def test_with_seal_the_commands_are_tried_sealed(tmp_path, sealing):
    project = make_repository(tmp_path, {"Makefile": "test:\n\tcurl -s http://nowhere.invalid\n"})
    assert "The sealed network refused nowhere.invalid." in init(project, "--seal").output
    assert written(project).network.allow == ()


def test_tests_that_cannot_run_are_left_out_with_the_remedy(tmp_path):
    project = make_repository(tmp_path, {"Makefile": "test:\n\tno-such-runner\n"})
    said = init(project).output
    assert "no-such-runner" in said and "set commands.setup and commands.test" in said
    assert written(project).commands.test is None


def test_nothing_runs_with_no_try_or_when_the_config_is_kept(project):
    said = init(project, "--no-try").output
    assert "not tried" in said and written(project).commands.test == "make test"
    assert "Trying" not in said + init(project).output


def test_a_project_with_no_known_commands_is_told(tmp_path):
    project = make_repository(tmp_path, {"notes.txt": ""})
    assert "No test command was found" in init(project).output
    assert read_config((project / ".github/crew.yml").read_bytes()).commands.test is None


def test_a_file_is_replaced_only_by_force(project):
    init(project)
    config = project / ".github/crew.yml"
    config.write_text("agent: codex\n")
    assert "needs the line `runs_on: actions`" in init(project, "--actions").output
    assert config.read_text() == "agent: codex\n"
    init(project, "--force")
    assert "make test" in config.read_text()


def test_nothing_is_written_outside_the_checkout(project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (project / ".github").symlink_to(outside)
    assert init(project, "--force").exit_code == 2 and not list(outside.iterdir())


@pytest.mark.parametrize(
    "source", ["crew", "https://me:secret@example.com/crew", "https://example.com/a' }}"]
)
def test_the_source_is_a_plain_git_url(project, source):
    result = init(project, "--source", source)
    assert result.exit_code == 2 and "git URL" in result.output and not (project / ".github").exists()


@pytest.mark.parametrize("arguments", [(), ("--source", SOURCE)])
def test_the_workflow_passes_actionlint_and_keeps_expressions_out_of_the_shell(project, arguments):
    init(project, *arguments)
    path = project / ".github/workflows/crew-runner.yml"
    linted = subprocess.run([program("actionlint"), path], cwd=project, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout
    steps = yaml.safe_load(path.read_text())["jobs"]["crew-runner"]["steps"]
    assert not [step for step in steps if "${{" in step.get("run", "")]
    assert (SOURCE in path.read_text()) == bool(arguments)


def test_the_form_is_read_as_it_was_filled_in(project):
    init(project)
    form = yaml.safe_load((project / ".github/ISSUE_TEMPLATE/crew-task.yml").read_text())
    assert "labels" not in form

    def submit(**answers):
        parts = (
            (item["attributes"]["label"], answers.get(item["id"], "_No response_")) for item in form["body"]
        )
        return read_task("Raise A", "\n\n".join(f"### {label}\n\n{answer}" for label, answer in parts))

    full = submit(goal="A is too low.", scope="src/a.py\ndocs/**", expected="A is 2.", depends="#12, #15")
    assert full.scope == ("src/a.py", "docs/**") and [each.number for each in full.blockers] == [12, 15]
    assert "A is too low." in full.text and "A is 2." in full.text and not full.problems
    bare = submit(goal="A is too low.")
    assert (bare.scope, bare.blockers, bare.problems) == ((), (), ())


ACCEPTED = [
    *("", "commands:", "timeout: 30m", "stall: 1h 30 min", "budget: {task: $2.50, day: 40}", "model: 4"),
    *("runs_on: actions", "shared: [a, b]", "Max-Parallel: '3'", "out_of_scope: Trim", "auto_merge: 'yes'"),
    *("commands: {test: true, lint: ''}", "mcp_servers: {docs: {command: serve, args: [--port, 80]}}"),
    *("review: {words: money}", "escalate: {model: opus}", "assignee:", "lane_prs: true"),
    *("network: Open", "network:", "network: {allow: a.test}", "network: {allow: [a.test]}"),
]
REFUSED = [
    *("timout: 30m", "timeout: 30", "timeout: soon", "max_parallel: 0", "out_of_scope: keep", "- a"),
    *("budget: {task: -1}", "commands: {tests: x}", "commands: make", "agent: [a]", "auto_merge: maybe"),
    *("network: sealed", "network: [a.test]", "network: {deny: []}"),
]


@pytest.mark.parametrize("text", ACCEPTED)
def test_the_schema_accepts_what_the_reader_accepts(text):
    read_config(text.encode())
    Draft7Validator(config_schema()).validate(yaml.safe_load(text))


@pytest.mark.parametrize("text", REFUSED)
def test_the_schema_refuses_common_mistakes_as_the_reader_does(text):
    with pytest.raises(ConfigError):
        read_config(text.encode())
    assert not Draft7Validator(config_schema()).is_valid(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    ["Budget: {Task: %s}", "Network: {Allow: [%s]}", "Projects: {web: {Commands: {Test: %s}}}"],
)
def test_the_schema_checks_a_key_in_any_spelling(text):
    validator = Draft7Validator(config_schema())
    assert validator.is_valid(yaml.safe_load(text % "5"))
    assert not validator.is_valid(yaml.safe_load(text % "{a: b}"))
