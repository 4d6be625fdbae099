"""`crew board`: an agent's side of the board. Agents call it often, so it imports little."""

import json
import os
import re
import socket
import subprocess
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import click

from bot.core.errors import CrewError

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
_TAG = re.compile(r"(to|re)=(\S+)")
_PATH = re.compile(r"(?!\w+://)\S*(/|\*|\.\w)\S*")


@click.group("board")
def command() -> None:
    """Talk to the other tasks of a run. For agents, inside a build job."""


@command.command()
@click.argument("kind", metavar="TYPE")
@click.argument("words", nargs=-1, metavar="[to=TASK] [re=N] [PATH]... [TEXT]")
@click.option("--to", help="A task's id, or maintainer. The same as to=TASK.")
@click.option("--re", "about", metavar="N", help="The post that this answers. The same as re=N.")
@click.option("--path", "paths", multiple=True, help="A path that could be taken for text.")
@json_option
def post(
    kind: str, words: Sequence[str], to: str | None, about: str | None, paths: Sequence[str], as_json: bool
) -> None:
    """Add a post. Put its text in quotes.

    \b
    NEED PATH "what and why"   get a change from the path's owner
    ASK [PATH] "question"      ask the path's owner, or the maintainer
    ANSWER re=N "text"         reply to post N
    CONTRACT [re=N] "text"     have your change to a contract merged now
    CLAIM PATH...              take paths that nobody holds
    RELEASE PATH...            give claimed paths back
    BLOCKED "why"              say that you can't go on, then stop
    STATUS, DONE, NOTE "text"  tell the others
    """
    tags = {tag[1]: tag[2] for word in words if (tag := _TAG.fullmatch(word))}
    leading, text = split_words(kind.upper(), [word for word in words if not _TAG.fullmatch(word)])
    number = (about or tags.get("re", "")).removeprefix("#") or None
    fields = {"type": kind.upper(), "to": to or tags.get("to"), "re": number, "paths": [*paths, *leading]}
    _show(_ask("post", text=text, **fields), as_json)


def split_words(kind: str, words: Sequence[str]) -> tuple[list[str], str]:
    """The leading paths, and the text."""
    about_paths = kind in ("NEED", "ASK", "CONTRACT")
    before_quoted_text = about_paths and len(words) == 2 and " " in words[1]
    paths: list[str] = []
    for word in words if kind in ("CLAIM", "RELEASE", "CONTRACT") else words[:-1]:
        is_path = kind in ("CLAIM", "RELEASE") or before_quoted_text or _PATH.fullmatch(word)
        if len(word.split()) != 1 or not is_path:
            break
        paths.append(word)
    return paths, " ".join(words[len(paths) :])


@command.command()
@json_option
def new(as_json: bool) -> None:
    """Show what others have posted since you last looked."""
    _show(_ask("new"), as_json)


@command.command()
@click.option("-n", "count", type=click.IntRange(min=1), default=20, show_default=True, help="How many.")
@json_option
def tail(count: int, as_json: bool) -> None:
    """Show the latest posts."""
    _show(_ask("tail", count=count), as_json)


@command.command()
@json_option
def claims(as_json: bool) -> None:
    """Show which task holds which paths."""
    _show(_ask("claims"), as_json)


@command.command()
@click.argument("path")
@json_option
def owner(path: str, as_json: bool) -> None:
    """Show who would get a NEED for PATH."""
    _show(_ask("owner", path=path), as_json)


@command.command("open")
@json_option
def open_requests(as_json: bool) -> None:
    """Show each ASK and NEED that has no answer yet."""
    _show(_ask("open"), as_json)


@command.command()
@json_option
def sync(as_json: bool) -> None:
    """Merge the latest INTEGRATED work into your checkout.

    Your own changes stay. Conflicts are left as markers and listed, and the exit code is then 1.
    """
    merge = _ask("sync")
    commit, conflicts = merge["commit"], merge["conflicts"]
    text = "Nothing has been integrated yet."
    if commit:
        # The files are written here, inside the sandbox, where a link in the checkout can lead nowhere.
        patch = merge["patch"].encode("latin-1")
        if patch and (applied := _git("apply", "--whitespace=nowarn", stdin=patch)).returncode:
            cause = applied.stderr.decode(errors="replace").strip()
            raise CrewError(f"Nothing was merged. Restore or remove these files, and sync again:\n{cause}")
        _ask("synced")
        _move_head(commit)
        text = f"Merged {commit[:7]}." if patch else f"Already up to date with {commit[:7]}."
    if conflicts:
        text += " Resolve the conflicts in:\n" + "\n".join(conflicts)
    _show({"text": text, "json": {"commit": commit, "conflicts": conflicts}}, as_json)
    if conflicts:
        raise SystemExit(1)


def _move_head(commit: str) -> None:
    """So that `git diff` goes on showing the agent's own changes alone. The work doesn't depend on it."""
    if not _git("merge-base", "--is-ancestor", commit, "HEAD").returncode:
        return
    tree = _git("merge-tree", "--write-tree", "HEAD", commit).stdout.partition(b"\n")[0].decode()
    merged = _git("commit-tree", tree, "-p", "HEAD", "-p", commit, "-m", "Merge the run's branch")
    if not merged.returncode:
        _git("reset", "--quiet", merged.stdout.decode().strip(), "--")


def _git(*arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    checkout = _address().parent.with_name("work")
    return subprocess.run(["git", "-C", checkout, *arguments], input=stdin, capture_output=True)


def _address() -> Path:
    if not (address := os.environ.get("CREW_BOARD")):
        raise CrewError("There is no board here. `crew board` is for an agent in one of crew's build jobs.")
    return Path(address)


def _ask(verb: str, **fields: object) -> dict[str, Any]:
    address = _address()
    try:
        with socket.socket(socket.AF_UNIX) as runner:
            with chdir(address.parent):  # the whole path may be too long for a socket's address
                runner.connect(address.name)
            runner.sendall(json.dumps({"verb": verb, **fields}).encode() + b"\n")
            reply: dict[str, Any] = json.load(runner.makefile("rb"))
    except (OSError, ValueError) as error:
        raise CrewError(f"The job's runner did not answer ({error}). Go on without the board.") from None
    if "error" in reply:
        raise CrewError(reply["error"])
    return reply


def _show(reply: dict[str, Any], as_json: bool) -> None:
    click.echo(json.dumps(reply["json"], indent=2) if as_json else reply["text"])
