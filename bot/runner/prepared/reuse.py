"""A job's set-up, from a prepared environment where that is safe. docs/environments.md gives the rules."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bot.core.environments import sources
from bot.core.environments.plan import Afresh, Plan, plan_for
from bot.core.environments.sources import Tree
from bot.core.environments.version_module import tells_the_same
from bot.core.errors import CrewError
from bot.core.judge.logs import ending
from bot.core.protocol import MAX_LOG_CHARACTERS, Order, Step
from bot.git.repository import Repository
from bot.runner.folders import remove, scratch
from bot.runner.plain_files import read_plain
from bot.runner.prepared.capture import capture
from bot.runner.prepared.key import key_of
from bot.runner.prepared.placing import dependencies_of, in_the_way, place
from bot.runner.prepared.record import Record
from bot.runner.prepared.store import Entry, Store
from bot.runner.prepared.watching import Seen, Watch
from bot.runner.workspace import Workspace

KEPT_SECONDS = 7 * 24 * 3600  # so that dependencies with no lock file don't fall far behind
FAILURE_KEPT_SECONDS = 3600


class _Afresh(CrewError):
    """Why the job runs the whole command itself."""


@dataclass(frozen=True)
class Reuse:
    """A `Workspace.reuse`."""

    store: Store
    repository: str  # environments are never shared between two of these
    objects: Repository  # out of the job's reach
    check_out: Callable[[Workspace, str], object]  # fills a workspace with a commit, submodules included
    fetch: Callable[[str], object] = lambda commit: None

    def __call__(self, order: Order, workspace: Workspace) -> Step:
        return _SetUp(self, order, workspace).run()


class _SetUp:
    def __init__(self, reuse: Reuse, order: Order, workspace: Workspace) -> None:
        self._reuse, self._order, self._workspace = reuse, order, workspace
        self._command, self._base = order.commands.setup or "", order.environment.prepare_from or ""
        self._said: list[str] = []
        self._prepared = False

    def run(self) -> Step:
        started, reused = time.monotonic(), False
        try:
            step = self._from_copy()
            reused = not self._prepared
        except (CrewError, OSError, ValueError) as error:
            self._say(f"Set-up is not reused: {error}.")
            step = self._workspace.step("setup", self._command)
        said = ending("\n".join(self._said), MAX_LOG_CHARACTERS // 2)
        log = "\n".join(filter(None, (said, ending(step.log, MAX_LOG_CHARACTERS - len(said) - 1))))
        return step.but(command=self._command, seconds=time.monotonic() - started, log=log, reused=reused)

    def _from_copy(self) -> Step:
        if not self._reuse.store.limit:
            raise _Afresh("CREW_PREPARED_SIZE is 0")
        self._reuse.fetch(self._base)
        base, tree = self._tree(self._base), self._tree(self._order.commit)
        plan = self._plan(base)
        deciding = sources.deciding(base, plan.named)
        if changed := sources.differing(deciding, sources.deciding(tree, plan.named)):
            raise _Afresh(f"the job differs from the base in {_some(changed)}")
        # An install may go on without a host that was refused.
        network = self._order.network.model_dump_json() if self._order.network else ""
        entry = self._reuse.store.entry(
            key_of(self._reuse.repository + network, plan, deciding, self._workspace)
        )
        try:
            with entry.locked(self._check_time):
                record = entry.record()
                if not record or self._is_behind(record, plan, base):
                    made = self._prepare(entry, plan, base, deciding)
                    if isinstance(made, Step):
                        return made
                    record = made
                left = self._copy(entry, record, plan, tree)
        finally:
            self._reuse.store.tidy_after(entry)
        if left:
            return self._workspace.step("setup", left)
        return Step(name="setup", command=self._command, exit_code=0)

    def _plan(self, base: Tree) -> Plan:
        packages = []
        for path in (path for path in base if Path(path).name == "package.json"):
            with suppress(OSError):  # the job's own: if it differs from the base's, nothing is reused
                packages.append(read_plain(self._workspace.checkout, path))
        plan = plan_for(
            self._command,
            sandboxed=bool(self._workspace.sandbox),
            vouched=self._order.environment.always_reuse,
            package_files=packages,
        )
        if isinstance(plan, Afresh):
            raise _Afresh(f"{plan.reason}. If it only makes files in the job, set `reuse_setup: true`")
        return plan

    def _is_behind(self, record: Record, plan: Plan, base: Tree) -> bool:
        """The base has moved on, so this job would install all again. Later ones may as well gain by it."""
        return self._is_base and not plan.keeps_node_modules and bool(sources.outdated(record.sources, base))

    def _prepare(self, entry: Entry, plan: Plan, base: Tree, deciding: Tree) -> Record | Step:
        """Returns the red step, if the job's own would be the same."""
        self._say(f"Preparing an environment from the base, {self._base[:12]}.")
        self._prepared = True
        record = Record(commit=self._base, expires=time.time() + KEPT_SECONDS)
        with self._beside() as workspace, entry.draft() as draft:
            self._reuse.check_out(workspace, self._base)
            watch = Watch(workspace.checkout)
            step = workspace.step("setup", plan.prepare)
            running = workspace.processes.stop_services()
            seen = watch.seen()
            if step.exit_code is None or (not step.green and plan.fails_alike and self._is_base):
                return step
            soon = time.time() + FAILURE_KEPT_SECONDS
            if not step.green:
                record = record.but(refusal="it failed on the base within the last hour", expires=soon)
            elif running:
                record = record.but(refusal=f"it leaves {_some(running)} running")
            elif seen.lost:
                record = record.but(refusal=f"it removes {_some(seen.lost)}")
            else:
                self._said.append(step.log.rstrip())
                try:
                    secrets = workspace.processes.redact.secrets
                    record = capture(workspace.folder, seen, deciding, secrets, record, draft / "files")
                    record = self._examined(record, draft / "files", plan, seen, base)
                except OSError as error:  # or every job would set up twice
                    record = record.but(refusal=f"its files could not be kept ({error})", expires=soon)
            if record.refusal:
                remove(draft / "files")
            entry.publish(draft, record.but(size=0) if record.refusal else record)
        return record

    @property
    def _is_base(self) -> bool:
        return self._order.commit == self._base

    def _examined(self, record: Record, files: Path, plan: Plan, seen: Seen, base: Tree) -> Record:
        if not record.outputs:
            return record.but(refusal=record.refusal or "it leaves nothing in the job's folders")
        if "python3" in plan.runtimes and not plan.vouched and not _has_python(record, files):
            return record.but(refusal="it installs no Python packages in the job's folders")
        if record.size > self._reuse.store.limit:  # this job still gets its copy
            self._say(f"At {record.size / 1e6:,.0f} MB it is over CREW_PREPARED_SIZE, so it is not kept.")
        return record.but(sources=sources.looked_at(plan, base, seen.read, record.editable))

    def _copy(self, entry: Entry, record: Record, plan: Plan, tree: Tree) -> str:
        """Returns the command that is left for the job to run."""
        job = self._workspace.folder
        if record.refusal:
            raise _Afresh(record.refusal)
        outdated = [
            x for x in sources.outdated(record.sources, tree) if not self._only_gave_version(record, x)
        ]
        if changed := list(filter(sources.names_dependencies, outdated)):
            raise _Afresh(f"the job differs from the base in {_some(changed)}")
        if path := in_the_way(job, record):
            raise _Afresh(f"the job's commit leaves no place for {path.removeprefix('work/')}")
        outputs = dependencies_of(record, plan.keeps_node_modules) if outdated else record.outputs
        keeps_nothing = plan.runtimes == {"node"} and not any(path.startswith("work/") for path in outputs)
        if outdated and (plan.vouched or keeps_nothing):
            raise _Afresh(f"it reads {_some(outdated)}, in which the job differs")
        with scratch(job.parent) as folder:
            try:
                entry.copy_to(folder / "copy")
                place(folder / "copy", job, record, outputs, record.own_packages if outdated else ())
            except OSError:
                entry.discard()
                raise
        self._say(f"Copied the environment that was prepared from {record.commit[:12]}.")
        if outdated:
            self._say(f"Building the project again, as the job differs in {_some(outdated)}.")
        if plan.rest:
            self._say(f"Every job runs the command from `{plan.rest}` on, which is not a plain install.")
        return plan.redo if outdated else plan.finish

    def _only_gave_version(self, record: Record, path: str) -> bool:
        if not (path.endswith(".py") and path in record.sources.read and _built_nothing(record)):
            return False
        old, new = (self._reuse.objects.read(commit, path) for commit in (record.commit, self._order.commit))
        return tells_the_same(old, new)

    @contextmanager
    def _beside(self) -> Iterator[Workspace]:
        """A workspace whose path is as long as the job's, and from which the job can't be seen."""
        job, sandbox = self._workspace.folder, self._workspace.sandbox
        with scratch(job.parents[1]) as parent:
            folder = parent / job.name
            if len(bytes(folder)) != len(bytes(job)):
                raise _Afresh("the job's folder is not one of a runner's")
            sandbox = sandbox and replace(sandbox, writable=sandbox.writable - {job} | {folder})
            if sandbox and sandbox.seal:
                sandbox = replace(sandbox, seal=replace(sandbox.seal, temporary=parent))
            workspace = replace(self._workspace, folder=folder, sandbox=sandbox)
            workspace.provided.write(folder)
            yield workspace

    def _tree(self, commit: str) -> dict[str, str]:
        rows = self._reuse.objects.output("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]
        return {path: entry for entry, path in (os.fsdecode(row).split("\t", 1) for row in rows)}

    def _check_time(self) -> None:
        if self._workspace.processes.seconds_left() <= 0:
            raise _Afresh("the time ran out while another job prepared it")

    def _say(self, sentence: str) -> None:
        self._said.append(f"crew: {sentence}".encode(errors="replace").decode())
        self._workspace.processes.say(f"{self._said[-1]}\n")


def _built_nothing(record: Record) -> bool:
    """All that it made of the project's files is links to them, and the package's metadata."""
    built = set(record.outputs) - set(dependencies_of(record, node_modules=False))
    return record.sources.only_links and all(path.endswith(".egg-info") for path in built)


def _has_python(record: Record, files: Path) -> bool:
    """If not, settings sent the install to an environment of the machine's, which no copy would bring."""
    return bool(record.venvs) or any(files.glob("home/.local/lib/*/site-packages"))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
