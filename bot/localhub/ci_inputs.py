"""What localhub hands to its CI: an occasion to start workflows, and a job to run. Neither is kept."""

from dataclasses import dataclass

from bot.localhub.git import GitFailed
from bot.localhub.model import CheckRun, Pull, Repository, User, WorkflowRun


@dataclass(frozen=True)
class Occasion:
    """Something that may start workflows."""

    repo: Repository
    name: str  # push, pull_request or merge_group
    action: str
    actor: User
    sha: str  # the commit that gets the results
    branch: str = ""  # the one that was pushed, or a merge group's own
    before: str = ""  # where a pushed branch was
    base: str = ""  # a merge group's
    pull: Pull | None = None
    label: str = ""
    changed: tuple[str, ...] = ()  # by an edit: base, title or body


@dataclass(frozen=True)
class StartedJob:
    """What a repository's `job_script` is asked about."""

    repo: Repository
    check_run: CheckRun
    id: str  # its key under `jobs`
    run: WorkflowRun
    action: str
    sha: str  # the commit that is tested

    @property
    def name(self) -> str:
        return self.check_run.name

    @property
    def workflow(self) -> str:
        return self.run.name

    @property
    def event(self) -> str:
        return self.run.event

    @property
    def head_sha(self) -> str:
        return self.run.sha

    def read(self, path: str) -> str | None:
        """The file's text in the commit that is tested."""
        try:
            return self.repo.git.raw("cat-file", "blob", f"{self.sha}:{path}").decode(errors="replace")
        except GitFailed:
            return None
