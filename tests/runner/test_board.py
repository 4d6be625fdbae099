"""`crew board` against a real socket and checkout. The story tests add the server."""

import json
import subprocess
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from bot.cli.board import split_words
from bot.cli.main import main
from bot.core.board.posts import BoardPost
from bot.core.protocol import Board
from bot.git.repository import Repository
from bot.git.trees import with_contents
from bot.runner.board import JobBoard
from bot.runner.board_socket import serve_board
from bot.runner.output import Redactor
from bot.runner.snapshot import AUTHOR, Work


@pytest.fixture
def job(tmp_path):
    cache, checkout, posts = Repository.bare(tmp_path / "cache"), tmp_path / "work", []
    files = {"a": b"1\n", "b": b"1\n", ".gitignore": b"*.bin\n"}
    start = cache.commit(with_contents(cache, cache.run("mktree"), files), [], "start", AUTHOR, 0)
    cache.run("clone", "--shared", ".", str(checkout))
    Repository(checkout).run("checkout", "-B", "crew", start)
    work = Work(checkout, tmp_path / "store", cache, start)
    server = SimpleNamespace(board=lambda *_: Board(task="1", posts=posts, holdings=()))

    def integrate(files):
        tip = posts[-1].commit if posts else start
        commit = cache.commit(with_contents(cache, tip, files), [tip], "theirs", AUTHOR, 0)
        posts.append(BoardPost(type="INTEGRATED", commit=commit))
        return commit

    def crew(*arguments):
        return subprocess.run([tmp_path / "bin/crew", "board", *arguments], capture_output=True, text=True)

    with serve_board(tmp_path / "bin", JobBoard(server, None, work, Redactor([]), lambda _: None).answer):
        yield SimpleNamespace(work=work, checkout=checkout, cache=cache, integrate=integrate, crew=crew)


def test_sync_marks_conflicts_once_and_keeps_all_work(job, tmp_path):
    with job.work.keeping():
        assert "Nothing has been integrated" in job.crew("sync").stdout
        for name in ("a", "new"):
            (job.checkout / name).write_text("mine\n")
        first = job.integrate({"a": b"theirs\n", "ignored.bin": b"\0\xff"})
        clash = job.crew("sync", "--json")
        assert (clash.returncode, json.loads(clash.stdout)) == (1, {"commit": first, "conflicts": ["a"]})
        assert {"mine", "=======", "theirs"} < set((job.checkout / "a").read_text().split())
        (job.checkout / "a").write_text("both\n")
        second = job.integrate({"b": b"2\n"})
        assert job.crew("sync").returncode == 0

    (tmp_path / "bundle").write_bytes(job.work.bundle())
    result = job.cache.read_bundle(tmp_path / "bundle", "refs/result")
    contents = [job.cache.read(result, name) for name in ("a", "b", "new", "ignored.bin")]
    assert (job.work.synced, contents) == (second, [b"both\n", b"2\n", b"mine\n", b"\0\xff"])


def test_a_sync_that_cannot_be_applied_counts_for_nothing(job):
    job.integrate({"b": b"2\n", "in-the-way.bin": b"theirs"})
    with job.work.keeping():
        (job.checkout / "in-the-way.bin").write_text("mine")
        assert "in-the-way.bin" in job.crew("sync").stderr
    assert (job.work.synced, job.work.changed) == (None, False)


def test_a_read_only_phase_neither_syncs_nor_offers_a_contract(job):
    job.integrate({"b": b"2\n"})
    with job.work.undoing():
        assert "read-only" in job.crew("sync").stderr
        assert "read-only" in job.crew("post", "CONTRACT").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["SHOUT"], "'NOTE'"), (["NOTE", "x" * 2001], "at most 2000"), (["ANSWER", "re=N", "so"], "Bad re")],
)
def test_a_bad_post_says_why(job, words, cause):
    done = job.crew("post", *words)
    assert done.returncode == 2 and cause in done.stderr


def test_outside_a_job_there_is_no_board():
    done = CliRunner().invoke(main, ["board", "new"], env={"CREW_BOARD": None})
    assert done.exit_code == 2 and "no board here" in done.output


@pytest.mark.parametrize(
    ("kind", "words", "paths", "text"),
    [
        ("NEED", ["src/a.py", "email"], ["src/a.py"], "email"),
        ("NEED", ["Makefile", "a lint target"], ["Makefile"], "a lint target"),
        ("ASK", ["is", "a.py", "done?"], [], "is a.py done?"),
        ("ANSWER", ["v1.2"], [], "v1.2"),
        ("CLAIM", ["docs", "a.py", "for the guide"], ["docs", "a.py"], "for the guide"),
    ],
)
def test_leading_paths_are_told_from_text(kind, words, paths, text):
    assert split_words(kind, words) == (paths, text)
