"""What follows when a branch moves."""

from dataclasses import asdict

from bot.localhub import tracker
from bot.localhub.ci_inputs import Occasion
from bot.localhub.git import ZERO
from bot.localhub.model import Pull, Repository, User
from bot.localhub.world import World


def move(world: World, repo: Repository, actor: User, ref: str, sha: str | None) -> None:
    repo.git.run("update-ref", *((ref, sha) if sha else ("-d", ref)))
    notice(world, repo, actor)


def notice(world: World, repo: Repository, actor: User) -> None:
    """Compares the refs on disk with those last seen, and reacts to each difference."""
    before, repo.refs = repo.refs, repo.git.refs()
    moves = {ref: (before.get(ref, ZERO), repo.refs.get(ref, ZERO)) for ref in before | repo.refs}
    for ref, (old, new) in moves.items():
        if old != new and not ref.startswith("refs/pull/"):
            _pushed(world, repo, actor, ref, old, new)


def publish_head(pull: Pull, sha: str) -> None:
    ref = f"refs/pull/{pull.number}/head"
    import_commit(pull.repo, pull.head_repo, sha)
    pull.repo.git.run("update-ref", ref, sha)
    pull.head_sha = pull.repo.refs[ref] = sha
    pull.base_sha = pull.repo.tip(pull.base) or pull.base_sha


def import_commit(repo: Repository, source: Repository, sha: str) -> None:
    if source is not repo:
        repo.git.run("fetch", "--no-tags", str(source.path), sha)


def start_workflows(world: World, pull: Pull) -> None:
    """Starts what a push to its head would start."""
    world.occur(Occasion(pull.repo, "pull_request", "synchronize", pull.user, pull.head_sha, pull=pull))


def mark_merged(world: World, pull: Pull, actor: User, sha: str) -> None:
    pull.merged_by, pull.merge_commit = actor, sha
    tracker.record(pull, actor, "merged", commit_id=sha)
    tracker.close(world, pull, actor)
    if pull.base == pull.repo.default_branch:
        tracker.close_mentioned(world, pull.repo, actor, pull.body or "")


def _pushed(world: World, repo: Repository, actor: User, ref: str, old: str, new: str) -> None:
    repo.touch()
    branch = ref.removeprefix("refs/heads/")
    updated = ZERO not in (old, new)
    commits = repo.git.commits(f"{old}..{new}") if updated else []
    listed = [{"id": each.sha, "message": each.message, "author": asdict(each.author)} for each in commits]
    world.emit(
        repo,
        "push",
        actor,
        ref=ref,
        before=old,
        after=new,
        created=old == ZERO,
        deleted=new == ZERO,
        forced=updated and not repo.git.contains(new, old),
        commits=listed,
        head_commit=listed[-1] if listed else None,
        pusher={"name": actor.login},
    )
    if new != ZERO and ref.startswith("refs/heads/"):
        world.occur(Occasion(repo, "push", "", actor, new, branch, before=old))
    for pull in repo.pulls() + (repo.parent.pulls() if repo.parent else []):
        is_head = pull.head_repo is repo and pull.head == branch
        is_base = pull.repo is repo and pull.base == branch
        if new == ZERO and (is_head or is_base):
            tracker.close(world, pull, actor)
        elif is_head:
            publish_head(pull, new)
            tracker.announce(world, pull, actor, "synchronize", before=old, after=new)
        elif is_base and any(each.sha == pull.head_sha for each in commits):
            mark_merged(world, pull, actor, new)
    if branch == repo.default_branch:
        for commit in commits:
            tracker.close_mentioned(world, repo, actor, commit.message)
