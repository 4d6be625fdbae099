"""What a job does and returns. The agent is the shell, so each prompt is a script."""

import json

import pytest

from bot.core.protocol import MAX_LOG_CHARACTERS, Answer, Ending

KEY = "made-up-agent-key"


@pytest.fixture(scope="module")
def server(module_server):
    module_server.runners.start(
        MY_KEY=KEY,
        ANTHROPIC_API_KEY="made-up-model-key",
        UNLISTED="1",
        EXTRA="extra",
        PIP_INDEX_URL="http://user:index-password@127.0.0.1/simple",
        CREW_AGENT_ENV="MY_KEY",
        CREW_PASS_ENV="EXTRA, MY_KEY CREW_RUNNER_* openai_api_key GEMINI*",
        OPENAI_API_KEY="made-up-key-for-tests",
        GEMINI_API_KEY="made-up-gemini-key",
    )
    return module_server


def variables(log):
    return dict(line.split("=", 1) for line in log.splitlines() if "=" in line)


def test_committed_and_uncommitted_work_comes_back_as_one_commit(server):
    answer = {"summary": "Did it", "files": ["app.py"], "cost_usd": 0.4, "unknown": 1}
    result = server.do(
        prompt=f"""set -e
        echo 'TWO = 2' >> app.py; git commit -qam one; git rm -q old.txt; git commit -qm two
        mkdir -p new __pycache__; echo a > 'new/café -x.txt'; touch debug.log __pycache__/app.pyc
        echo '{json.dumps(answer)}' > "$CREW_RESULT"
        """
    )
    assert (result.ending, result.detail) == (Ending.FINISHED, "")
    assert result.answer == Answer(summary="Did it", files=("app.py",), cost_usd=0.4)
    assert server.changes(result) == {"app.py": "modified", "old.txt": "deleted", "new/café -x.txt": "added"}
    assert server.origin.run("rev-parse", f"{server.work(result)}^@") == server.head
    assert server.runners.job_folders() == []


def test_an_unchanged_tree_sends_no_bundle_even_with_a_long_prompt(server):
    result = server.do(prompt="touch app.py; git commit -q --allow-empty -m empty; exit\n" + "#" * 200_000)
    assert (result.ending, result.bundle_sha256) == (Ending.FINISHED, None)


def test_what_set_up_made_is_not_the_agents_work(server):
    setup = "mkdir gen; echo 1 > gen/made.txt; echo v2 > lock.txt; echo '# set up' >> app.py"
    prompt = "echo 2 > gen/made.txt; echo mine > gen/mine.txt; echo v2 > lock.txt; echo 'B = 2' >> app.py"
    result = server.do(commands={"setup": setup}, prompt=prompt)
    assert server.changes(result) == {"gen/mine.txt": "added", "app.py": "modified"}


def test_files_may_become_folders_and_links(server):
    commit = server.origin.add_commit({"pkg/a.py": "a\n", "kept.log": "tracked, though ignored\n"})
    result = server.do(
        commit=commit,
        prompt="""rm old.txt; mkdir old.txt; echo x > old.txt/in; rm -r pkg; ln -s /usr pkg
        chmod +x app.py; echo more >> kept.log; git init -q inner; touch inner/file""",
    )
    assert server.changes(result) == {
        "old.txt": "deleted",
        "old.txt/in": "added",
        "pkg/a.py": "deleted",
        "pkg": "added",
        "app.py": "modified",
        "kept.log": "modified",
    }
    assert result.detail == "Left out, as each is a git repository of its own: inner/"


def test_the_checkouts_git_settings_neither_run_nor_hide_anything(server, tmp_path):
    result = server.do(
        prompt=f"""set -e
        git update-index --assume-unchanged app.py; echo changed > app.py
        mkdir -p .git/info; echo hidden.txt > .git/info/exclude; echo a > hidden.txt
        echo '* filter=own' > .gitattributes
        git config filter.own.clean 'touch {tmp_path}/ran'; git config core.fsmonitor 'touch {tmp_path}/ran'
        """
    )
    assert server.changes(result) == {"app.py": "modified", "hidden.txt": "added", ".gitattributes": "added"}
    assert not (tmp_path / "ran").exists()


def test_a_failing_agent_keeps_its_work(server):
    result = server.do(
        prompt="git push -q origin HEAD:pushed && exit; rm -rf .git old.txt; echo oops; exit 3"
    )
    assert result.ending == Ending.AGENT_FAILED
    assert "exited with code 3" in result.detail and result.detail.endswith("oops")
    assert server.changes(result) == {"old.txt": "deleted"}


@pytest.mark.slow
def test_the_time_limit_kills_every_process_and_keeps_the_work(server, sleepers):
    job = server.offer(timeout_seconds=4, prompt=f"touch half; (setsid {sleepers.command} &); sleep 600")
    sleepers.wait_for(1)
    result = server.result(job)
    assert (result.ending, server.changes(result)) == (Ending.TIMED_OUT, {"half": "added"})
    sleepers.wait_for(0)


def test_a_service_from_set_up_lives_until_the_job_ends(server):
    service = "mkfifo ask reply; (read word < ask; echo $word back > reply) &"
    result = server.do("verify", commands={"setup": service, "test": "echo hello > ask; cat reply"})
    assert [step.log for step in result.steps] == ["", "hello back\n"]


def test_a_failed_set_up_is_not_the_agents_doing(server):
    result = server.do(commands={"setup": "echo no compiler; exit 4"}, prompt="touch ran")
    assert (result.ending, result.bundle_sha256) == (Ending.SETUP_FAILED, None)
    assert [(step.name, step.exit_code, step.log) for step in result.steps] == [("setup", 4, "no compiler\n")]


@pytest.mark.parametrize(
    ("write", "reason"),
    [
        ("echo '{' >", "Invalid JSON"),
        ("""echo '{"cost_usd": -1}' >""", "cost_usd: Input should be greater"),
        ("head -c 300000 /dev/zero >", "over 256 KB"),
        ("""echo '{"usage_limit_until": "soon"}' >""", "usage_limit_until: Input should be a valid number"),
        ("mkfifo", "not a regular file"),
    ],
)
def test_a_bad_result_file_is_reported_and_the_work_kept(server, write, reason):
    result = server.do(prompt=f'touch new; {write} "$CREW_RESULT"')
    assert result.ending == Ending.FINISHED
    assert reason in result.detail
    assert server.changes(result) == {"new": "added"}


@pytest.mark.slow
def test_work_over_the_size_limit_is_explained(server):
    result = server.do(prompt="head -c 53000000 /dev/urandom > big")
    assert (result.ending, result.bundle_sha256) == (Ending.AGENT_FAILED, None)
    assert result.too_large and result.detail.startswith("The work is over the limit of 50 MB")


def test_an_agent_command_that_is_not_found_gets_a_remedy(server):
    result = server.do(prompt="no-such-agent")
    assert result.ending == Ending.SETUP_FAILED
    assert "--agent-command" in result.detail and "no-such-agent" in result.detail


def test_a_key_that_is_spelled_out_reaches_the_tests_and_the_runner_names_what_it_withholds(server):
    (step,) = server.do("verify", commands={"test": "env"}).steps
    env = variables(step.log)
    assert env["OPENAI_API_KEY"] == "[redacted]"
    assert not {"GEMINI_API_KEY", "MY_KEY", "CREW_RUNNER_TOKEN"} & set(env)
    said = server.runners.started[0].log()
    assert "does not pass GEMINI_API_KEY to the project's commands: only a pattern matches" in said
    assert "does not pass MY_KEY to the project's commands: CREW_AGENT_ENV keeps it" in said
    assert "does not pass CREW_RUNNER_TOKEN to the project's commands: no job gets" in said


@pytest.mark.slow
def test_a_runner_that_is_told_to_pass_its_own_token_does_not_start(server):
    runner = server.runners.start(CREW_PASS_ENV="EXTRA,crew_runner_token")
    assert runner.wait(60) == 2
    assert "CREW_PASS_ENV names crew_runner_token, with which a job could act as this runner" in runner.log()


def test_the_origin_is_the_repositorys_address_and_can_be_fetched_but_not_pushed_to(server):
    commands = {
        "lint": "git remote get-url origin",
        "build": "git update-ref -d refs/remotes/origin/main; git fetch -q origin && git rev-parse origin/main",
        "test": "git push origin HEAD:pushed",
    }
    head = server.origin.add_commit({"newer.txt": ""})
    address, fetch, push = server.do("verify", commit=head, commands=commands).steps
    assert (address.log, fetch.log) == (f"{server.url}/git/origin\n", f"{head}\n")
    assert not push.green and "crew pushes your work for you" in push.log


def test_a_verify_job_says_which_tracked_files_each_step_changed(server, tmp_path):
    commands = {
        "setup": f"echo v2 > lock.txt; touch untracked; git config core.fsmonitor 'touch {tmp_path}/ran'",
        "lint": "echo v2 > lock.txt; touch app.py",
        "types": "rm old.txt; chmod +x app.py",
        "build": "echo v1 > lock.txt",
        "test": 'rm -rf "$PWD"',
    }
    steps = server.do("verify", commands=commands).steps
    assert [step.changed for step in steps] == [("lock.txt",), (), ("app.py", "old.txt"), ("lock.txt",), ()]
    assert [step.more_changed for step in steps] == [False] * 4 + [True]
    assert not (tmp_path / "ran").exists()


def test_the_agent_gets_an_allow_listed_environment_and_no_token(server):
    job = server.offer(
        task_id="T7", attempt=2, agent={"model": "big"}, prompt="env > seen; cat .git/config >> seen"
    )
    seen = server.origin.read(server.work(server.result(job)), "seen").decode()
    env = variables(seen)
    assert (env["CREW_TASK_ID"], env["CREW_JOB"], env["CREW_ATTEMPT"]) == ("T7", "build", "2")
    assert (env["CREW_MODEL"], env["CREW_EFFORT"], env["CREW_PHASE"]) == ("big", "", "implement")
    assert (env["MY_KEY"], env["EXTRA"]) == (KEY, "extra")
    assert not {"UNLISTED", "ANTHROPIC_API_KEY", "CREW_RUNNER_TOKEN"} & set(env)
    for name in ("HOME", "TMPDIR", "CREW_RESULT"):
        assert env[name].startswith(str(server.runners.home)) and not env[name].startswith(env["PWD"])
    assert server.lease_token not in seen and server.runner_token not in seen and "extraHeader" not in seen


def test_secrets_are_redacted_from_all_text(server):
    job = server.offer(
        prompt=f"""echo $MY_KEY $PIP_INDEX_URL {server.lease_token} {server.runner_token}
        printf '{{"summary": "%s", "files": ["%s"]}}' $MY_KEY $MY_KEY > $CREW_RESULT; exit 1"""
    )
    result = server.result(job)
    line = "[redacted] http://user:[redacted]@127.0.0.1/simple [redacted] [redacted]"
    assert server.logs[job] == f"{line}\n"
    assert result.detail.endswith(line)
    assert result.answer == Answer(summary="[redacted]", files=("[redacted]",))


def test_verify_runs_the_steps_in_order_without_keys_and_stops_at_the_first_red(server):
    flood = "yes | head -c 5000000; printf 'the \\377end'; exit 2"
    result = server.do(
        "verify", commands={"setup": "env", "lint": "", "types": "true", "build": flood, "test": "true"}
    )
    assert (result.ending, result.bundle_sha256) == (Ending.FINISHED, None)
    assert [(step.name, step.exit_code) for step in result.steps] == [
        ("setup", 0),
        ("types", 0),
        ("build", 2),
    ]
    env = variables(result.steps[0].log)
    assert "EXTRA" in env and not {"MY_KEY", "ANTHROPIC_API_KEY"} & set(env)
    assert MAX_LOG_CHARACTERS - 100 < len(result.steps[2].log) <= MAX_LOG_CHARACTERS
    assert result.steps[2].log.startswith("[earlier output left out]\n")
    assert result.steps[2].log.endswith("the \ufffdend")


def test_the_tests_own_limit_stops_them_and_does_not_count_the_steps_before(server):
    result = server.do("verify", test_seconds=0.2, commands={"lint": "sleep 0.5", "test": "sleep 600"})
    assert result.ending == Ending.FINISHED and [step.exit_code for step in result.steps] == [0, None]


def test_a_verify_step_that_times_out_has_no_exit_code(server):
    result = server.do("verify", timeout_seconds=1, commands={"lint": "sleep 600", "test": "true"})
    assert result.ending == Ending.FINISHED
    assert [(step.name, step.exit_code) for step in result.steps] == [("lint", None)]


def test_a_fork_head_is_fetched_once_and_a_bundle_builds_on_one(server, tmp_path):
    origin = server.origin
    origin.run("checkout", "--quiet", "--detach")
    first, second, unpushed = (origin.add_commit({"fork.txt": text}) for text in ("1", "2", "3"))
    origin.write_bundle(tmp_path / "input", unpushed, [second])
    origin.run("checkout", "--quiet", "main")
    show = {"test": "cat fork.txt"}

    assert server.do("verify", commit=first, commands=show).steps[0].log == "1"
    fetches = server.calls["git"]
    assert server.do("verify", commit=first, commands=show).steps[0].log == "1"
    assert server.calls["git"] == fetches

    result = server.do(commit=unpushed, bundle=(tmp_path / "input").read_bytes(), prompt="cp fork.txt copy")
    assert server.calls["bundle"] == 1
    assert origin.resolve(f"{server.work(result)}^") == unpushed
    assert origin.read(server.work(result), "copy") == b"3"


def test_a_failed_checkout_shows_gits_reason(server):
    result = server.do(commit="1" * 40)
    assert result.ending == Ending.SETUP_FAILED
    assert "not our ref" in result.detail


def test_the_runners_secrets_in_the_work_are_named(server):
    commit = server.origin.add_commit({"had.txt": f"{KEY}\n"})
    result = server.do(
        commit=commit,
        prompt="""echo "key = $MY_KEY" >> app.py; touch "named-$MY_KEY"; echo more >> had.txt; echo a > clean
        (head -c 1048570 /dev/zero; echo $MY_KEY) > large.bin; echo $PIP_INDEX_URL > pip.conf""",
    )
    assert set(result.leaks) == {"app.py", "named-[redacted]", "large.bin", "pip.conf"}


def test_each_job_has_a_home_and_caches_of_its_own(server):
    test = """find ~ $TMPDIR -mindepth 1; echo $HOME; mkdir -p ~/.cache/mod
    touch ~/.cache/mod/file $TMPDIR/file; chmod -R a-w ~/.cache"""
    homes = [server.do("verify", commands={"test": test}).steps[0] for _ in range(2)]
    assert [(step.exit_code, len(step.log.splitlines())) for step in homes] == [(0, 1), (0, 1)]
    assert homes[0].log != homes[1].log
    assert server.runners.job_folders() == []


def test_a_deleted_checkout_is_the_agents_failure(server):
    result = server.do(prompt='rm -rf "$PWD"')
    assert (result.ending, result.bundle_sha256) == (Ending.AGENT_FAILED, None)
    assert "checkout was deleted" in result.detail
