"""Which workflows an occasion starts, on which commit, and what their expressions can read."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.core.projects.folder import Table
from bot.core.triggers.workflows import FOLDER, PULL_EVENTS, Event, Workflow, read_documents, workflow_of
from bot.localhub import merging
from bot.localhub.ci_inputs import Occasion
from bot.localhub.git import ZERO, Git
from bot.localhub.model import Pull

STAND_IN: Table = {"name": "ci", "on": ["pull_request", "merge_group"], "jobs": {"ci": {}}}
_SKIP = re.compile(r"\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]", re.IGNORECASE)


@dataclass(frozen=True)
class Start:
    occasion: Occasion
    event: Event
    sha: str  # what is tested; results go to the occasion's commit
    workflow: Workflow
    document: Table

    @property
    def branch(self) -> str:
        return self.occasion.pull.head if self.occasion.pull else self.occasion.branch

    def context(self, run_id: int) -> Table:
        """More than the event alone can tell. What GitHub leaves null is empty."""
        occasion, github = self.occasion, dict(self.event.context["github"])
        pull = occasion.pull
        about = _describe(pull, github["event"]["pull_request"]) if pull else _NO_PULL
        if self.event.name == "pull_request":
            ref = f"refs/pull/{about['number']}/merge"
        else:
            ref = f"refs/heads/{occasion.repo.default_branch if pull else occasion.branch}"
        github["event"] = {
            "action": occasion.action,
            "number": about["number"],
            "pull_request": about,
            "label": {"name": occasion.label},
            "changes": {
                name: "true" if name in occasion.changed else "" for name in ("base", "title", "body")
            },
        }
        github |= {"ref": ref, "ref_name": ref.split("/", 2)[2], "sha": self.sha, "run_id": str(run_id)}
        return {"github": github | {"workflow": self.workflow.name, "repository": occasion.repo.full_name}}


_NO_PULL: Table = {"draft": "false", "number": "", "title": "", "head": {"ref": "", "sha": ""}}


def starts(occasion: Occasion) -> Iterator[Start]:
    git = occasion.repo.git
    for name, sha in _tested_commits(occasion):
        documents = _documents(git, sha)
        listening = [(w, document) for w, document in documents if name in w.triggers and w.jobs]
        if not listening:
            continue
        if name in ("push", "pull_request") and _SKIP.search(git.commit(occasion.sha).message):
            continue
        event = _event(occasion, name)
        yield from (
            Start(occasion, event, sha, w, document) for w, document in listening if w.starts_on(event)
        )


def _tested_commits(occasion: Occasion) -> Iterator[tuple[str, str]]:
    """By event. Its workflow files are read from that commit too."""
    repo, pull = occasion.repo, occasion.pull
    if not pull:
        yield occasion.name, occasion.sha
    elif pull.state == "open" or occasion.action == "closed":
        if merged := pull.merge_commit or _test_merge(repo.git, merging.base_tip(pull), pull.head_sha):
            yield "pull_request", merged
        if tip := repo.tip(repo.default_branch):
            yield "pull_request_target", tip


@functools.lru_cache(maxsize=256)
def _test_merge(git: Git, base: str, head: str) -> str | None:
    """None on a conflict."""
    if not (tree := git.merged_tree(base, head)):
        return None
    github = merging.github_identity()
    return git.write_commit(tree, [base, head], f"Merge {head} into {base}\n", github, github)


@functools.lru_cache(maxsize=256)
def _documents(git: Git, sha: str) -> list[tuple[Workflow, Table]]:
    paths = git.run("ls-tree", "-z", "--name-only", sha, "--", f"{FOLDER}/").split("\0")
    files = {path: git.raw("cat-file", "blob", f"{sha}:{path}", check=False) for path in paths if path}
    found = [(workflow_of(path, document), document) for path, document in read_documents(files).items()]
    if not any(name in workflow.triggers for workflow, _ in found for name in ("push", *PULL_EVENTS)):
        found.append((workflow_of(f"{FOLDER}/ci.yml", STAND_IN), STAND_IN))
    return found


def _event(occasion: Occasion, name: str) -> Event:
    repo, pull, action, actor = occasion.repo, occasion.pull, occasion.action, occasion.actor.login
    if pull:
        paths = _changed(repo.git, f"{pull.base_sha}...{pull.head_sha}")
        home = repo.full_name if pull.head_repo is repo else ""
        return Event(name, action, pull.base, pull.head, paths, pull.draft, home, actor)
    if name == "merge_group":
        return Event(name, action, occasion.base, repository=repo.full_name, actor=actor)
    span = f"{repo.tip(repo.default_branch)}..." if occasion.before == ZERO else f"{occasion.before}.."
    paths = _changed(repo.git, span + occasion.sha)
    return Event(name, action, occasion.branch, paths=paths, repository=repo.full_name, actor=actor)


def _changed(git: Git, span: str) -> tuple[str, ...] | None:
    listing = git.attempt("diff", "--name-only", "--no-renames", "-z", span)
    return None if listing is None else tuple(filter(None, listing.split("\0")))


def _describe(pull: Pull, known: Table) -> Table:
    home = {"full_name": pull.head_repo.full_name, "fork": str(pull.head_repo.parent is not None).lower()}
    return {
        **known,
        "number": str(pull.number),
        "state": pull.state,
        "merged": str(pull.merged_by is not None).lower(),
        "title": pull.title,
        "body": pull.body or "",
        "user": {"login": pull.user.login},
        "head": {"ref": pull.head, "sha": pull.head_sha, "repo": home},
        "labels": {"*": {"name": "\n".join(label.name for label in pull.labels)}},
    }
