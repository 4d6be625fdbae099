"""The real `mini` program, against a scripted model."""

from pathlib import Path

import pytest

from bot.core.protocol import Ending
from tests.support.model import ApiError, Shell
from tests.support.model_chat import MockChat
from tests.support.needs import lacking, program

pytestmark = pytest.mark.slow
MINI = {"name": "mini", "model": "openai/o3", "effort": "low"}
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def start(server, model):
    server.runners.start("--slots=1", MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT="1", **model.env("mini"))


def test_mini_edits_files_and_ignores_the_repositorys_settings(server):
    commit = server.origin.add_commit({"mini.yaml": "agent: {step_limit: 1}\n"})
    prompt = "Fix it. {{ 1 + 1 }} 🐛\n" + "Some context.\n" * 15_000
    script = [
        Shell("""echo 'ONE = 2' > app.py; echo '{"files": ["app.py"]}' > $CREW_RESULT"""),
        Shell(f"{SUBMIT}; echo Changed ONE."),
    ]
    with MockChat({"Fix it.": script}) as model:
        start(server, model)
        result = server.do(commit=commit, prompt=prompt, agent=MINI)

    assert result.ending == Ending.FINISHED, result.detail
    assert (result.answer.summary, result.answer.files) == ("Changed ONE.", ("app.py",))
    assert server.changes(result) == {"app.py": "modified"}
    assert prompt.strip() in model.said_to("Fix it.")
    assert {(body["model"], body["reasoning_effort"]) for body in model.requests["Fix it."]} == {
        ("o3", "low")
    }
    assert model.strays == []


@pytest.mark.parametrize(("status", "ending"), [(400, Ending.AGENT_FAILED), (429, Ending.USAGE_LIMIT)])
def test_an_api_error_ends_the_job_and_an_unpriced_model_has_no_cost(server, status, ending):
    with MockChat({"Break.": [Shell("touch half.txt"), ApiError("the model is unwell", status)]}) as model:
        start(server, model)
        result = server.do(prompt="Break.", agent={"name": "mini", "model": "openai/home-made"})

    assert (result.ending, result.answer.cost_usd) == (ending, None)
    assert "the model is unwell" in result.detail
    assert server.changes(result) == {"half.txt": "added"}


def test_mini_reports_its_cost_and_stops_when_the_budget_is_spent(server):
    tool = Path(program("mini")).resolve().parents[1]
    if not any(tool.glob("lib/*/site-packages/litellm-1.81.*")):
        lacking("needs mini installed with litellm==1.81.10")
    with MockChat({"Spend.": [Shell("true"), Shell(SUBMIT)]}) as model:
        start(server, model)
        result = server.do(prompt="Spend.", agent=MINI, budget_usd=0.0001)

    assert result.ending == Ending.AGENT_FAILED and "budget" in result.detail
    assert len(model.requests["Spend."]) == 1
    assert result.answer.cost_usd == pytest.approx(0.0028)


def test_a_missing_model_gets_a_remedy(server):
    with MockChat({}) as model:
        start(server, model)
        result = server.do(agent={"name": "mini"})

    assert result.ending == Ending.SETUP_FAILED and "Set `model`" in result.detail
