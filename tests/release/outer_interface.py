"""What crew shows outside Python, as lines of text: commands, routes, config, settings and JSON keys."""

import inspect
import json
import re
import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import click
from click.testing import CliRunner

from bot.cli.main import main
from bot.cli.output import print_reports
from bot.core import protocol
from bot.core.board.posts import Posting
from bot.core.config import Config
from bot.core.judge.verdict import Check
from bot.core.report.model import Report, TaskRow
from bot.localhub.web import flask_app
from bot.runner.settings import Settings as RunnerSettings
from bot.server.settings import Settings as ServerSettings
from bot.server.store.database import connect, migrate
from bot.server.web import setup
from bot.server.web.app import create_app
from tests.support.hub import make_repository

TASKS = "# Two\n\n### Task 1: One\nScope: a.py\n\n### Task 2: Two\nScope: a.py\n"


def commands(command=main, path="crew"):
    yield path
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        spellings = (
            [f"<{arguments.index(each) + 1}>"] if each in arguments else each.opts + each.secondary_opts
        )
        for spelling in spellings:
            yield f"{path} {spelling}" + ("" if each in arguments or each.is_flag else " VALUE")
            yield from (f"{path} {spelling} {choice}" for choice in getattr(each.type, "choices", ()))
            if not each.required:
                yield f"{path} [{spelling}]"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def server_routes():
    settings = ServerSettings(webhook_secret="made-up", client_id="made-up", client_secret="made-up")
    configured = create_app(mock.Mock(settings=settings))
    yield from _routes(configured)
    if configured.test_client().post("/webhook").status_code == 401:  # it goes round Flask's routing
        yield "POST /webhook"
    unconfigured = create_app(None, setup.routes(settings, mock.Mock(), mock.Mock()))
    yield from (f"{route} (with no App)" for route in _routes(unconfigured))


def settings_variables():
    for process, settings in (("server", ServerSettings), ("runner", RunnerSettings)):
        prefix = settings.model_config["env_prefix"]
        yield from (f"{process} {(prefix + name).upper()}" for name in settings.model_fields)


def runner_protocol():
    models = (each for each in vars(protocol).values() if inspect.isclass(each) and each.__name__ != "Value")
    for model in (Posting, *(each for each in models if hasattr(each, "model_json_schema"))):
        yield from (f"{model.__name__}{key}" for key in _model_keys(model))


def command_json():
    """`plan` and `judge` really run. `run` and `status` print a made-up report, as a real one takes long."""
    checks = (Check(name="scope", result="PASS", summary="In scope"),)
    task = TaskRow(
        id="1",
        title="One",
        state="passed",
        outcome="PASS",
        attempts=1,
        branch="b",
        checks=checks,
        next_action="",
    )
    words = {"headline": "PASS", "pull_headline": "PASS", "next_action": ""}
    report = Report(issue=1, title="One", state="passed", branch="b", checks=checks, tasks=(task,), **words)
    with redirect_stdout(StringIO()) as printed:
        print_reports([report], as_json=True)
    yield from _json_keys(json.loads(printed.getvalue()), "run ")
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        make_repository(repo, {"a.py": "", "tasks.md": TASKS, "task.md": "# One\n\nScope: a.py\n"})
        yield from _printed_keys("plan", repo / "tasks.md", "--repo", repo)
        yield from _printed_keys(
            "judge", "--task", repo / "task.md", "--repo", repo, "--base=HEAD", "--head=HEAD"
        )
        database = f"sqlite:///{folder}/crew.db"
        migrate(connect(database))
        with (
            mock.patch("bot.server.store.repositories.names", return_value={1: "local/project"}),
            mock.patch("bot.server.store.runs.recent", return_value=[SimpleNamespace(report=report)]),
        ):
            yield from _printed_keys("status", DATABASE_URL=database, CREW_HOME=folder)


def _printed_keys(command, *arguments, **env):
    done = CliRunner().invoke(
        main, [command, *map(str, arguments), "--json"], env=env, catch_exceptions=False
    )
    assert done.stdout, done.stderr
    return _json_keys(json.loads(done.stdout), f"{command} ")


def _json_keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from _json_keys(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _json_keys(item, f"{path}.{key}")


def _model_keys(model):
    """Every key at every depth, and each fixed value that a key may have."""
    whole = model.model_json_schema()

    def keys(schema, path):
        if "$ref" in schema:
            schema = whole["$defs"][schema["$ref"].rpartition("/")[2]]
        yield from (f"{path} = {value}" for value in schema.get("enum", ()))
        for key, inner in schema.get("properties", {}).items():
            yield f"{path}.{key}"
            yield from keys(inner, f"{path}.{key}")
        for option in schema.get("anyOf", ()):
            yield from keys(option, path)
        for kind, mark in (("items", "[]"), ("additionalProperties", ".*")):
            if isinstance(schema.get(kind), dict):
                yield from keys(schema[kind], path + mark)

    return keys(whole, "")


def _routes(app):
    for rule in app.url_map.iter_rules():
        path = re.sub("<[^>]*>", "*", rule.rule)
        yield from (f"{method} {path}" for method in rule.methods - {"HEAD", "OPTIONS"})


SECTIONS = {
    "commands": commands,
    "server routes": server_routes,
    "localhub routes": lambda: _routes(flask_app()),
    "config keys": lambda: (key.removeprefix(".") for key in _model_keys(Config)),
    "settings": settings_variables,
    "command JSON": command_json,
    "runner protocol": runner_protocol,
}
