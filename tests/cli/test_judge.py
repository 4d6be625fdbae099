import json

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from tests.support.hub import commit_files, git, make_repository

GREEN = {"check_runs": [{"name": "unit", "status": "completed", "conclusion": "success"}], "statuses": []}


@pytest.fixture
def judge(tmp_path):
    repo = make_repository(tmp_path / "repo", {"docs/a.md": "a\n", "src/x.cpp": "x\n"})

    def judge(task, files, checks=GREEN, head="work"):
        git(repo, "checkout", "-B", "work", "main")
        commit_files(repo, files, "Work")
        git(repo, "checkout", "main")
        commit_files(repo, {"later.txt": git(repo, "rev-parse", "HEAD")}, "The base moves on")
        (tmp_path / "task.md").write_text(f"# A task\n\n{task}")
        (tmp_path / "checks.json").write_text(json.dumps(checks))
        flags = f"--task {tmp_path}/task.md --checks {tmp_path}/checks.json --repo {repo} --base main --json"
        done = CliRunner().invoke(main, ["judge", *flags.split(), "--head", head])
        if done.exit_code == 2:
            return 2, done.stderr
        return done.exit_code, {
            check["name"]: check["evidence"] for check in json.loads(done.stdout)["checks"]
        }

    return judge


def test_only_changes_since_the_merge_base_count_and_names_are_exact(judge):
    code, checks = judge("Scope: docs/**, *.cpp", {"docs/résumé.md": "x", "src/x.cpp": "y"})
    assert (code, list(checks)) == (0, ["changes", "scope", "hygiene", "ci"])
    assert checks["changes"].endswith("docs/résumé.md, src/x.cpp")
    code, checks = judge("Scope: docs/**", {"src/数据.py": "x", 'a"b\\c': "x"})
    assert code == 1 and checks["scope"].endswith('a"b\\c, src/数据.py')


def test_all_of_3200_files_are_judged(judge):
    code, checks = judge("Scope: docs", {f"docs/{n}.md": str(n) for n in range(3199)} | {"zz.py": "x"})
    assert code == 1 and checks["changes"].startswith("3200 files") and checks["scope"].endswith("zz.py")


def test_missing_checks_are_not_verified_and_bad_input_is_named(judge):
    assert judge("", {"a": "1"}, {"check_runs": []})[0] == 3
    code, checks = judge("", {"a": "2"}, GREEN | {"required": ["e2e"]})
    assert code == 3 and "e2e" in checks["ci"]
    assert "check_runs[0]" in judge("", {"a": "3"}, {"check_runs": [1]})[1]
    assert "--head nope is not a commit" in judge("", {"a": "4"}, head="nope")[1]


def test_a_comment_is_no_fix_unless_the_task_is_of_another_kind(judge):
    code, checks = judge("", {"src/x.cpp": "x // note\n"})
    assert code == 1 and "only comments, layout or prose changed: src/x.cpp" in checks["substance"]
    assert judge("Kind: docs", {"src/x.cpp": "x // another note\n"})[0] == 0


def test_a_verdict_is_printed_where_the_output_takes_only_ascii(judge, tmp_path):
    judge("", {"src/x.cpp": "y\n"})
    flags = f"judge --task {tmp_path}/task.md --repo {tmp_path}/repo --base main --head work"
    done = CliRunner(charset="ascii").invoke(main, flags.split())
    assert done.exit_code == 3 and "No checks ran" in done.stdout
