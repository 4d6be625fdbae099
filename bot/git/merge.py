"""Three-way merges in a bare repository, on a base that the caller names."""

from bot.core.lifecycle.questions import Merged
from bot.git.repository import Author, GitError, Repository

_NOBODY = Author("crew", "crew@localhost")


def merge(repository: Repository, base: str, ours: str, theirs: str) -> Merged:
    # Before git 2.40, merge-tree finds its own base, so both sides are put on a stand-in for ours.
    root = repository.commit(f"{base}^{{tree}}", (), "base", _NOBODY, 0)
    sides = [repository.commit(f"{side}^{{tree}}", (root,), "side", _NOBODY, 0) for side in (ours, theirs)]
    done = repository.call("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides)
    # It exits with 1 for a conflict and for an error alike; only the former prints a tree.
    tree, *conflicts = done.stdout.decode(errors="backslashreplace").split("\0")
    if not tree:
        raise GitError(f"git merge-tree failed: {done.stderr.decode(errors='replace').strip()}")
    return Merged(tree, tuple(filter(None, conflicts)))
