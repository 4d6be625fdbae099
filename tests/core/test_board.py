"""What the board admits, and where it sends it."""

import pytest

from bot.core.backlog.spec import ScopeSource, TaskSpec
from bot.core.board.posts import MAINTAINER, MAX_POSTS_PER_JOB, BoardPost, Posting
from bot.core.board.rules import MAX_CHECKPOINTS_PER_JOB, admit
from bot.core.errors import CrewError
from bot.core.lifecycle.records import ROOT, Job, Run, State, Task


def task(key, *scope, state=State.WORKING, grown=(), source=ScopeSource.INFERRED, **spec):
    spec = TaskSpec(id=key, title=key, scope=scope, scope_source=source, **spec)
    parent = None if key == ROOT else ROOT
    return Task(
        key=key, parent=parent, spec=spec, branch=key, target="main", since=0, state=state, grown=grown
    )


def run_of(issue, *tasks):
    return Run(issue=issue, title="", body="", approver="", base="main", started_at=0, tasks=tasks)


RUN = run_of(
    1,
    task(ROOT),
    task("types", "api/types.py", state=State.MERGED, contract="api"),
    task("old", "web/", "legacy/", state=State.MERGED),
    task("api", "api/", grown=("db.py",), shared=("NEWS",)),
    task("web", "web/", "NEWS", source=ScopeSource.DECLARED, shared=("NEWS",)),
    task("docs", "docs/"),
)
OTHERS = [
    RUN,
    run_of(2, task(ROOT, "cli/")),
    run_of(3, task(ROOT, "blocked/", state=State.BLOCKED)),
    run_of(4, task(ROOT, "done/", state=State.PASSED).but(files=("done/a.py",))),
]


def post(author, kind, *paths, earlier=(), text="why", **fields):
    job = Job(id=7, key="build", task=author, kind="build", status="leased", commit="")
    run = RUN.but(posts=tuple(each.but(number=number) for number, each in enumerate(earlier, 1)))
    return admit(Posting(type=kind, paths=paths, text=text, **fields), job, run, OTHERS)


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("api/types.py", "api"),
        ("./db.py", "api"),
        ("web/a.js", "web"),
        ("legacy/a", "old"),
        ("x.py", MAINTAINER),
    ],
)
def test_a_need_goes_to_the_paths_owner(path, owner):
    assert post("docs", "NEED", path).to == owner


def test_an_answer_goes_back_unless_it_is_addressed():
    asked = [BoardPost(type="ASK", author="web")]
    assert post("api", "ANSWER", re=1, earlier=asked).to == "web"
    assert post("api", "ANSWER", re=1, to="maintainer", earlier=asked).to == MAINTAINER


@pytest.mark.parametrize(
    ("author", "kind", "paths", "fields", "cause"),
    [
        ("docs", "INTEGRATED", [], {}, "Only crew"),
        ("docs", "NOTE", [], {"to": "@crew"}, "types, old, api, web, maintainer"),
        ("docs", "ANSWER", [], {"re": 1}, "no post #1"),
        ("docs", "NEED", ["db.py"], {"text": " "}, "no text"),
        ("docs", "NEED", ["docs/a.md"], {}, "is yours"),
        ("docs", "CLAIM", [], {}, "needs a path"),
        ("docs", "CLAIM", ["../a"], {}, "outside the repository"),
        ("docs", "CLAIM", ["web/*.js"], {}, "held by task web"),
        ("docs", "CLAIM", ["free.py", "db.py"], {}, "db.py is held by task api"),
        ("docs", "CLAIM", ["cli/a.py"], {}, "issue #2"),
        ("docs", "CLAIM", ["done/"], {}, "done/a.py is held by issue #4"),
        ("web", "CLAIM", ["free.py"], {}, "declared scope"),
    ],
)
def test_a_refusal_names_its_cause(author, kind, paths, fields, cause):
    with pytest.raises(CrewError, match=cause):
        post(author, kind, *paths, **fields)


@pytest.mark.parametrize("path", ["legacy/a.py", "blocked/a.py", "done/b.py", "NEWS"])
def test_a_path_that_nobody_holds_can_be_claimed(path):
    assert post("docs", "CLAIM", f"./{path}").paths == (path,)


def test_a_contract_is_frozen_for_all_but_its_owner():
    run = RUN.with_tasks(task("api", "api/", state=State.MERGED))
    job = Job(id=7, key="build", task="docs", kind="build", status="leased", commit="")
    with pytest.raises(CrewError, match="frozen contract, owned by task api"):
        admit(Posting(type="CLAIM", paths=["api/types.py"]), job, run, [])
    assert post("api", "CLAIM", "api/types.py").author == "api"


@pytest.mark.parametrize(
    "end", [BoardPost(type="RELEASE", author="api", paths=["x.py"]), BoardPost(type="NOTE", re=1)]
)
def test_a_claim_holds_until_it_is_released_or_crew_refuses_it(end):
    claim = post("api", "CLAIM", "x.py")
    with pytest.raises(CrewError, match="held by task api"):
        post("docs", "CLAIM", "x.py", earlier=[claim])
    assert post("docs", "CLAIM", "x.py", earlier=[claim, end]).paths == ("x.py",)


@pytest.mark.parametrize(
    ("kind", "most"), [("NOTE", MAX_POSTS_PER_JOB), ("CONTRACT", MAX_CHECKPOINTS_PER_JOB)]
)
def test_a_job_has_a_limit(kind, most):
    earlier = [post("api", kind)] * (most - 1)
    last = post("api", kind, earlier=earlier)
    with pytest.raises(CrewError, match=f"{most} times"):
        post("api", kind, earlier=[*earlier, last])
