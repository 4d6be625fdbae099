"""The real `aider` program, against a scripted model."""

import json

import pytest

from bot.core.protocol import Ending
from tests.support.model import ApiError, Say
from tests.support.model_chat import MockChat

pytestmark = pytest.mark.slow
UNPRICED = {"name": "aider", "model": "openai/home-made"}


def edit(path, old, new):
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


def test_aider_edits_files_answers_in_its_reply_and_ignores_the_repositorys_settings(server, tmp_path):
    ran = f"touch {tmp_path}/ran"
    prompt = f"!{ran}\nFix app.py 🐛\n" + "Some context.\n" * 15_000
    answer = '```json\n{"summary": "Changed ONE.", "files": ["app.py"]}\n```'
    reply = edit("app.py", "ONE = 1\n", "ONE = 2\n") + edit("new/file.py", "", "NEW = 1\n") + answer
    with MockChat({"Fix app.py": [Say(reply)]}) as model:
        elsewhere = f"{model.address}/elsewhere"
        settings = {"test-cmd": ran, "auto-test": True, "lint-cmd": ran, "load": "commands.txt"}
        settings |= {"openai-api-base": elsewhere, "set-env": [f"OPENAI_BASE_URL={elsewhere}"]}
        files = {".aider.conf.yml": json.dumps(settings), "commands.txt": f"/run {ran}\n"}
        commit = server.origin.add_commit(files | {".env": f"OPENAI_BASE_URL={elsewhere}\n"})
        server.runners.start("--slots=1", **model.env("aider"))
        choice = {"name": "aider", "model": "openai/o3", "effort": "low"}
        result = server.do(commit=commit, prompt=prompt, agent=choice)

    assert result.ending == Ending.FINISHED, result.detail
    assert (result.answer.summary, result.answer.files) == ("Changed ONE.", ("app.py",))
    assert result.answer.cost_usd > 0
    assert server.changes(result) == {"app.py": "modified", "new/file.py": "added"}
    assert server.origin.read(server.work(result), "app.py") == b"ONE = 2\n"
    assert prompt.strip() in model.said_to("Fix app.py")
    [body] = model.requests["Fix app.py"]
    assert (body["model"], body["reasoning_effort"]) == ("o3", "low")
    assert model.strays == []
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("message", "ending"),
    [("the model is unwell", Ending.AGENT_FAILED), ("your credit balance is too low", Ending.USAGE_LIMIT)],
)
def test_an_api_error_ends_the_job_and_an_unpriced_model_has_no_cost(server, message, ending):
    with MockChat({"Break.": [Say("Show me app.py"), ApiError(message)]}) as model:
        server.runners.start("--slots=1", **model.env("aider"))
        result = server.do(prompt="Break.", agent=UNPRICED)

    assert (result.ending, result.answer.cost_usd, result.bundle_sha256) == (ending, None, None)
    assert message in result.detail
    assert model.strays == []


def test_edits_that_never_apply_are_a_failure(server):
    with MockChat({"Fix app.py": [Say(edit("app.py", "not there\n", "TWO = 2\n"))] * 4}) as model:
        server.runners.start("--slots=1", **model.env("aider"))
        result = server.do(prompt="Fix app.py", agent=UNPRICED)

    assert result.ending == Ending.AGENT_FAILED and "gave up" in result.detail
