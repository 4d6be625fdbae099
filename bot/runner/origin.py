"""The `origin` of a job's checkout: the repository's address to a tool that asks, and the cache to git."""

import os
import re
import shlex
from pathlib import Path

from bot.git.repository import Repository

NO_PUSH = "crew-pushes-your-work-for-you"
_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?:(?P<user>[^/]*)@)?(?P<rest>[^?#]*).*", re.I | re.S)


def without_credentials(address: str) -> str:
    """An SSH address keeps its user, such as `git`. Over HTTP the user may itself be a token."""
    if not (url := _URL.fullmatch(address)):
        return address  # a folder, or git@host:path
    user = (url["user"] or "").partition(":")[0] if "ssh" in url["scheme"].lower() else ""
    return f"{url['scheme']}://{user}{'@' * bool(user)}{url['rest']}"


def origin_of(checkout: Repository) -> str:
    """The address of a person's own checkout, or nothing if it has no origin."""
    found = checkout.call("remote", "get-url", "origin")
    return without_credentials(found.stdout.decode(errors="replace").strip())


def name_origin(checkout: Repository, address: str, cache: Path) -> None:
    """A job has no token, so a remote helper serves `git fetch origin` from the cache. It refuses a push."""
    upload = "git upload-pack " + re.sub("[% ]", r"%\g<0>", str(cache))
    refuse = "echo 'crew pushes your work for you.' >&2; exit 1"
    helper = f'if [ "$2" = {NO_PUSH} ]; then {refuse}; fi; git remote-ext "$1" {shlex.quote(upload)}'
    # Written in one go, as each `git config` is a process, in every job.
    settings = f"""[alias]
remote-crew = {_quoted(f"!serve() {{ {helper}; }}; serve")}
[remote "origin"]
vcs = crew
pushurl = {NO_PUSH}
url = {_quoted(without_credentials(address))}
"""
    config = checkout.path / ".git/config"
    config.write_bytes(re.sub(rb"(?m)^\turl = .*\n", b"", config.read_bytes()) + os.fsencode(settings))


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
