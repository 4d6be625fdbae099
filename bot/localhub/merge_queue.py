"""The merge queue. With CI on, each entry is tested on top of those ahead of it, on a branch of its own."""

from bot.localhub import branches, checks, merging, tracker
from bot.localhub.ci_inputs import Occasion
from bot.localhub.model import MergeGroup, Pull, QueueRemoval, Repository, User
from bot.localhub.refusals import Refusal
from bot.localhub.world import World

# As the timeline gives a reason, and as the webhook does.
REASONS = {
    "merged": "MERGE",
    "failed_checks": "CI_FAILURE",
    "merge_conflict": "MERGE_CONFLICT",
    "manual": "MANUAL",
}


def holds(pull: Pull) -> bool:
    """An entry ends when its pull request closes or moves."""
    return pull.state == "open" and any(
        each is pull and sha == pull.head_sha for each, _, _, sha in pull.repo.queue
    )


def enqueue(world: World, pull: Pull, actor: User, method: str) -> None:
    _drop_lapsed(world, pull.repo)
    pull.repo.queue.append((pull, actor, method, pull.head_sha))
    tracker.announce(world, pull, actor, "enqueued")
    _regroup(world, pull.repo)


def run(world: World, repo: Repository) -> None:
    """Lands or ejects entries from the front, until one has to wait."""
    _drop_lapsed(world, repo)
    _regroup(world, repo)
    while repo.queue and _decide_first(world, repo):
        _regroup(world, repo)


def _decide_first(world: World, repo: Repository) -> bool:
    pull, actor, method, _ = repo.queue[0]
    group = repo.merge_groups.get(pull.number)
    tested = group.sha if group else pull.head_sha
    results = checks.results(repo, tested)
    required = {results.get(name) for name in repo.required_checks + repo.classic_required_checks}
    if False in required:
        _remove(world, pull, "failed_checks")
    elif None in required:
        return False
    elif sha := group.sha if group else _merged(pull, actor, method, merging.base_tip(pull)):
        _remove(world, pull, "merged")
        merging.finish(world, pull, actor, sha)
    else:
        _remove(world, pull, "merge_conflict")
    return True


def _drop_lapsed(world: World, repo: Repository) -> None:
    for pull, *_ in list(repo.queue):
        if not holds(pull):
            _remove(world, pull, "manual")


def _regroup(world: World, repo: Repository) -> None:
    """Gives a new group to each entry whose group no longer follows the one ahead."""
    if not (world.automation and world.automation.covers(repo)):
        return
    tip = None
    for pull, actor, method, _ in list(repo.queue):
        tip = tip or merging.base_tip(pull)
        group = repo.merge_groups.get(pull.number)
        if not group or group.parent != tip:
            _disband(world, pull)
            if not (sha := _merged(pull, actor, method, tip)):
                _remove(world, pull, "merge_conflict")
                continue
            branch = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{tip}"
            group = repo.merge_groups[pull.number] = MergeGroup(branch, sha, tip)
            branches.move(world, repo, world.queue_bot, f"refs/heads/{branch}", sha)
            world.occur(
                Occasion(
                    repo, "merge_group", "checks_requested", world.queue_bot, sha, branch, base=pull.base
                )
            )
        tip = group.sha


def _merged(pull: Pull, actor: User, method: str, tip: str) -> str | None:
    try:
        return merging.commit_onto(tip, pull, actor, method)
    except Refusal:
        return None


def _remove(world: World, pull: Pull, reason: str) -> None:
    pull.repo.queue[:] = [entry for entry in pull.repo.queue if entry[0] is not pull]
    group = _disband(world, pull)
    pull.queue_removals.append(QueueRemoval(reason, group.sha if group else None))
    tracker.announce(world, pull, world.queue_bot, "dequeued", reason=REASONS[reason])


def _disband(world: World, pull: Pull) -> MergeGroup | None:
    if group := pull.repo.merge_groups.pop(pull.number, None):
        branches.move(world, pull.repo, world.queue_bot, f"refs/heads/{group.branch}", None)
    return group
