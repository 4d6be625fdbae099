"""One bare copy of each repository, from which jobs borrow their objects. Nothing prunes it."""

from itertools import takewhile
from pathlib import Path

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from bot.core.protocol import Lease
from bot.git.repository import GitError, Remote, Repository
from bot.runner.folders import locked

BRANCH = "crew"


def check_out(home: Path, lease: Lease, bundle: Path | None, target: Path) -> Repository:
    """Makes a checkout of the order's commit, and returns the cache that it borrows from."""
    remote, commit = Remote(lease.clone_url, lease.token), lease.order.commit
    path = home / "cache" / f"{lease.repository_id}.git"
    with locked(path.with_suffix(".lock")):
        cache = Repository.bare(path)
        if bundle:
            for prerequisite in _prerequisites(bundle):
                _obtain(cache, remote, prerequisite)
            cache.read_bundle(bundle, "refs/crew/input")
        _obtain(cache, remote, commit)
        # An agent's `git push` must not land in the cache that other jobs read.
        no_push = "--config=remote.origin.pushurl=crew-pushes-your-work-for-you"
        cache.run("clone", "--quiet", "--shared", "--no-checkout", "--template=", no_push, ".", str(target))
    Repository(target).run("checkout", "--quiet", "-B", BRANCH, commit)
    return cache


@retry(
    retry=retry_if_exception_type(GitError),
    stop=stop_after_attempt(3),
    wait=wait_exponential(0.25),
    reraise=True,
)
def _obtain(cache: Repository, remote: Remote, commit: str) -> None:
    if not _is_whole(cache, commit):
        cache.fetch(remote, "+refs/heads/*:refs/heads/*")
    if not _is_whole(cache, commit):  # the head of a fork's pull request is on no branch
        cache.fetch(remote, f"+{commit}:refs/crew/fetched")


def _is_whole(cache: Repository, commit: str) -> bool:
    """A fetch that was cut short can leave a commit without its files."""
    return cache.call("rev-list", "--quiet", "--objects", commit, "--not", "--all").returncode == 0


def _prerequisites(bundle: Path) -> list[str]:
    with bundle.open("rb") as file:
        return [line[1:41].decode() for line in takewhile(bytes.strip, file) if line.startswith(b"-")]
