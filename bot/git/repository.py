"""Running git in one repository."""

import base64
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from bot.core.errors import CrewError
from bot.core.protocol import BUNDLE_REF

TIMEOUT_SECONDS = 900
SUBJECTS_READ = 50
SIGN_OFF = "Signed-off-by: "
# The machine's own git settings (hooks, signing, URL rewrites) must not change what crew does.
_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
}
_SETTINGS = (
    *("-c", "gc.auto=0", "-c", "maintenance.auto=false"),
    *("-c", f"core.hooksPath={os.devnull}", "-c", f"core.attributesFile={os.devnull}"),
)
_OF_GIT = re.compile("GIT_(?!SSL_)")
_BUNDLE_SIGNATURES = (b"# v2 git bundle\n", b"# v3 git bundle\n")


class GitError(CrewError):
    """git refused; the message is its own reason."""


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(repr=False)

    def environment(self) -> dict[str, str]:
        """Carries the token where neither a process list nor a config file shows it."""
        credentials = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        origin = "/".join(self.url.split("/")[:3])
        return {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{origin}/.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {credentials}",
        }


@dataclass(frozen=True)
class Author:
    name: str
    email: str

    def sign_off(self, message: str) -> str:
        """The line gets a paragraph of its own: git reads no trailer in one that has other text."""
        return f"{message.rstrip()}\n\n{SIGN_OFF}{self.name} <{self.email}>\n"


@dataclass(frozen=True)
class Repository:
    path: Path

    @classmethod
    def bare(cls, path: Path) -> Self:
        """The bare repository at this path, made if it isn't there."""
        if not (path / "HEAD").exists():
            path.mkdir(parents=True, exist_ok=True)
            cls(path).run("init", "--quiet", "--bare", "--template=")
        return cls(path)

    def command(self, *arguments: str) -> list[str]:
        return ["git", *_SETTINGS, "-C", str(self.path), *arguments]

    @staticmethod
    def environment() -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if not _OF_GIT.match(name)} | _ENVIRONMENT

    def call(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """For commands whose exit code is an answer."""
        try:
            return subprocess.run(
                self.command(*arguments),
                input=stdin,
                capture_output=True,
                env=self.environment() | dict(env or {}),
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise GitError(f"git {arguments[0]} did not finish in {TIMEOUT_SECONDS} seconds") from error

    def output(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.call(*arguments, stdin=stdin, env=env)
        if done.returncode:
            raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.output(*arguments, stdin=stdin, env=env).decode(errors="replace").removesuffix("\n")

    def resolve(self, name: str, kind: str = "commit") -> str | None:
        found = self.call("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{{kind}}}")
        return found.stdout.decode().strip() or None

    def merge_base(self, one: str, other: str) -> str:
        return self.run("merge-base", "--end-of-options", one, other)

    def shared_ancestor(self, one: str, other: str) -> str | None:
        """Their merge base; None if they have none, or if one of them is not here."""
        found = self.call("merge-base", "--end-of-options", one, other)
        if found.returncode in (0, 1) or not (self.resolve(one) and self.resolve(other)):
            return found.stdout.decode().strip() or None
        raise GitError(f"git merge-base failed: {found.stderr.decode(errors='replace').strip()}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.call("merge-base", "--is-ancestor", "--end-of-options", older, newer).returncode == 0

    def files(self, commit: str) -> tuple[str, ...]:
        listing = self.output("ls-tree", "-r", "-z", "--name-only", commit)
        return tuple(listing.decode(errors="backslashreplace").split("\0")[:-1])

    def blobs(self, commit: str) -> dict[str, str]:
        """The object of each file, by path."""
        listing = self.output("ls-tree", "-r", "-z", commit).decode(errors="backslashreplace")
        entries = (entry.partition("\t") for entry in listing.split("\0")[:-1])
        return {path: facts.rpartition(" ")[2] for facts, _, path in entries}

    def read(self, commit: str, path: str) -> bytes | None:
        found = self.call("cat-file", "blob", f"{commit}:{path}")
        return None if found.returncode else found.stdout

    def subjects(self, commit: str) -> tuple[str, ...]:
        """Of the latest commits by people, newest first. Bots word theirs alike in every repository."""
        flags = ("--no-merges", "--ignore-missing", f"--max-count={10 * SUBJECTS_READ}", "--format=%an%x00%s")
        log = self.run("log", *flags, "--end-of-options", commit, "--")
        entries = (line.partition("\0") for line in log.split("\n"))
        by_people = [subject[:200] for name, _, subject in entries if subject and not name.endswith("[bot]")]
        return tuple(by_people[:SUBJECTS_READ])

    def commit(self, tree: str, parents: Sequence[str], message: str, author: Author, when: float) -> str:
        """The same arguments give the same SHA, so a lost commit can be written again."""
        identity = {"NAME": author.name, "EMAIL": author.email, "DATE": f"@{int(when)} +0000"}
        env = {
            f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in identity.items()
        }
        flags = [flag for parent in parents for flag in ("-p", parent)]
        return self.run("commit-tree", tree, *flags, stdin=message.encode(), env=env)

    def fetch(self, remote: Remote, *refspecs: str) -> None:
        flags = ("--quiet", "--no-tags", "--prune", "--no-write-fetch-head")
        self.run("fetch", *flags, "--", remote.url, *refspecs, env=remote.environment())

    def write_bundle(self, file: Path, commit: str, known: Sequence[str]) -> None:
        """Bundles the commit for a reader who has the known ones."""
        self.run("update-ref", BUNDLE_REF, commit)
        self.run("bundle", "create", "--quiet", str(file), BUNDLE_REF, *(f"^{sha}" for sha in known))

    def read_bundle(self, file: Path, ref: str) -> str:
        """Only a fetch proves a bundle whole: `git bundle verify` accepts a truncated one."""
        with file.open("rb") as content:
            # git would follow a file that says `gitdir: PATH` into another repository on this machine.
            if content.readline(100) not in _BUNDLE_SIGNATURES:
                raise GitError("the file is not a git bundle")
        self.run("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", str(file), f"+{BUNDLE_REF}:{ref}")
        return self.run("rev-parse", "--verify", f"{ref}^{{commit}}")
