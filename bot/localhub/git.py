"""The git program, apart from `bot.git` so that localhub checks crew's use of git independently."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bot.core.errors import CrewError

ZERO = "0" * 40
NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
SETTINGS = """
[gc]
auto = 0
[receive]
autogc = false
hideRefs = refs/pull
shallowUpdate = true
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
"""


class GitFailed(CrewError):
    pass


@dataclass(frozen=True)
class Identity:
    name: str
    email: str
    date: str


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: list[str]
    author: Identity
    committer: Identity
    message: str


@dataclass(frozen=True)
class Change:
    letter: str
    path: str
    previous: str | None
    blob: str
    patch: str

    def count(self, sign: str) -> int:
        return self.patch.count(f"\n{sign}")  # the first line is a header


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


class Git:
    def __init__(self, path: Path, config: dict[str, str] = NO_USER_CONFIG) -> None:
        self.path = path
        self.config = config
        self._changes: dict[tuple[str, str], list[Change]] = {}

    def raw(
        self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None, check: bool = True
    ) -> bytes:
        done = subprocess.run(
            ["git", "-C", str(self.path), *args],
            input=stdin,
            capture_output=True,
            env=environment() | self.config | (env or {}),
        )
        if check and done.returncode:
            raise GitFailed(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def run(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
        return self.raw(*args, stdin=stdin, env=env).decode(errors="replace").removesuffix("\n")

    def attempt(self, *args: str) -> str | None:
        try:
            return self.run(*args)
        except GitFailed:
            return None

    def resolve(self, name: str, kind: str = "commit") -> str | None:
        return self.attempt("rev-parse", "--verify", "--end-of-options", f"{name}^{{{kind}}}")

    def refs(self) -> dict[str, str]:
        lines = self.run("for-each-ref", "--format=%(objectname) %(refname)").split("\n")
        return {line[41:]: line[:40] for line in lines if line}

    def contains(self, tip: str, commit: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", commit, tip) is not None

    def commits(self, *revisions: str) -> list[Commit]:
        """Oldest first."""
        layout = "--format=%H%n%T%n%P%n%an%n%ae%n%ad%n%cn%n%ce%n%cd%n%B"
        dates = "--date=format-local:%Y-%m-%dT%H:%M:%SZ"
        log = self.run(
            "log", "-z", "--reverse", "--topo-order", layout, dates, *revisions, "--", env={"TZ": "UTC"}
        )
        records = [record.split("\n", 9) for record in log.split("\0") if record]
        return [
            Commit(r[0], r[1], r[2].split(), Identity(*r[3:6]), Identity(*r[6:9]), r[9].rstrip("\n"))
            for r in records
        ]

    def commit(self, sha: str) -> Commit:
        return self.commits("-1", sha)[0]

    def changes(self, base: str, head: str) -> list[Change]:
        """From the merge base of two SHAs to the second."""
        if (base, head) not in self._changes:
            self._changes[base, head] = self._diff(f"{base}...{head}")
        return self._changes[base, head]

    def _diff(self, span: str) -> list[Change]:
        listing, _, text = self.run("diff", "-M", "--raw", "-p", "-z", "--no-abbrev", span).partition("\0\0")
        fields = iter(listing.split("\0") if listing else [])
        patches = iter(text.split("\ndiff --git "))
        changes = []
        for entry in fields:
            _, _, old, new, status = entry.split()
            previous = next(fields) if status[0] == "R" else None
            if status == "T":  # git prints a change of type as a removal and an addition
                next(patches)
            _, mark, hunks = next(patches).partition("\n@@")
            changes.append(
                Change(status[0], next(fields), previous, old if new == ZERO else new, mark[1:] + hunks)
            )
        return changes

    def merged_tree(self, ours: str, theirs: str) -> str | None:
        """None on a conflict."""
        return self.attempt("merge-tree", "--write-tree", ours, theirs)

    def write_commit(
        self, tree: str, parents: list[str], message: str, author: Identity, committer: Identity
    ) -> str:
        env = {
            f"GIT_{role}_{key.upper()}": value
            for role, identity in (("AUTHOR", author), ("COMMITTER", committer))
            for key, value in vars(identity).items()
        }
        flags = [word for parent in parents for word in ("-p", parent)]
        return self.run("commit-tree", tree, *flags, stdin=message.encode(), env=env)


def copy_branches(source: Path, target: Path) -> str:
    """Makes `target` a bare copy of the source's branches, and returns the default one."""
    # The user's own config applies here: it may be what declares the source a safe directory.
    original, copy = Git(source, config={}), Git(target, config={})
    try:
        folder = original.run("rev-parse", "--absolute-git-dir")
    except GitFailed as error:
        raise CrewError(f"{source} is not a git repository. Name a checkout. ({error})") from None
    if not original.resolve("HEAD"):
        raise CrewError(f"{source} has no commit on its current branch. Commit something first.")
    branch = (original.attempt("symbolic-ref", "HEAD") or "main").removeprefix("refs/heads/")
    copy.run("init", "--bare", "--template=", f"--initial-branch={branch}")
    with (target / "config").open("a") as config:
        config.write(SETTINGS)
    for refspec in ("+refs/heads/*:refs/heads/*", f"+HEAD:refs/heads/{branch}"):
        copy.run("fetch", "--no-tags", "--update-shallow", "--no-auto-gc", folder, refspec)
    return branch
