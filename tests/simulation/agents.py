"""Runners and their agents: every way in which a job can end, through the real queue and the real board."""

import re
from dataclasses import dataclass

from sqlalchemy import insert, select

from bot.core.board import rules
from bot.core.board.posts import Posting, open_requests
from bot.core.errors import CrewError
from bot.core.protocol import (
    Answer,
    Ending,
    HunkResults,
    JobKind,
    JobResult,
    LeaseRequest,
    Noticed,
    ProposedTask,
    Requirement,
    Step,
    ThreadReply,
)
from bot.core.results.model import Status
from bot.server.store import jobs, posts, runners, runs, tables
from bot.server.store.tokens import Credential
from tests.simulation.ci import is_red
from tests.simulation.git import MARKERS
from tests.simulation.projects import steps_of
from tests.simulation.server import REPOSITORY
from tests.simulation.suite import (
    OLD_PATH,
    OTHER,
    RED,
    SPARE_LINE,
    TEST_SECONDS,
    hanging,
    name_of,
    packed,
    results_on,
)

PAUSE_SECONDS = 300
_ANY = ("setup_failed", "runner_failed", "lost", "timed_out")
_AGENT = (*_ANY, "agent_failed", "usage_limit", "question", "costly")
ENDINGS = {
    JobKind.VERIFY: (*_ANY, "flaky", "lucky", "red_set_up"),
    JobKind.SCOUT: (*_AGENT, "nothing", "split"),
    JobKind.REVIEW: (*_AGENT, "nothing", "rejects", "untested"),
    JobKind.BUILD: (
        *_AGENT,
        *(
            "nothing",
            "broken",
            "broken",
            "broken",
            "stray",
            "port",
            "changelog",
            "leak",
            "huge",
            "damaged",
            "notices",
        ),
        *("needs", "gives_up", "claims", "claims_at_work", "tested", "broken_contract", "contract", "syncs"),
        *("tested", "tested", "two_hunks", "wrong", "wrong", "idle", "skips", "disputes", "insists"),
        *("signed_out", "too_large", "unbuilt", "fragment", "answers"),
        *("endless", "cures", "mutes", "deletes_test"),
    ),
}


def scope_in(prompt):
    listed = re.search(r"## Scope\n\n.*\n((?:- .*\n)+)", prompt)
    return [line[2:] for line in listed[1].splitlines()] if listed else []


def unbuilt(files):
    """The files that the project's commands rewrite."""
    return tuple(path for path, lines in files.items() if any(x.startswith("UNBUILT") for x in lines))


def _with_results(step, statuses, order, how):
    """In a `lucky` run the old red test passes. That never happens twice in a row."""
    if how == "lucky" and RED in statuses and "second run" not in order.purpose.note:
        statuses = statuses | {RED: Status.PASSED}
    if hung := hanging(statuses):
        ended = packed({id: status for id, status in statuses.items() if id not in hung})
        return step.but(exit_code=None, seconds=order.test_seconds or order.timeout_seconds, tests=ended)
    return step.but(
        exit_code=int(Status.FAILED in statuses.values()), seconds=TEST_SECONDS, tests=packed(statuses)
    )


@dataclass
class Lease:
    job: jobs.Leased
    run: object  # as it was then
    task: str


def _authenticate(db, lease):
    if not jobs.was_leased_with(db, lease.job.id, Credential("any"), lease.job.leased_at):
        raise jobs.LeaseLost


class Agents:
    def __init__(self, world):
        self.world, self.git, self.clock, self.engine = world, world.git, world.clock, world.server.engine
        self.leases, self.orders = [], []

    def connect(self, labels=(), can_seal=True):
        """One runner stands for all of them, and waits for work until it hangs up."""
        self.asked_at, self.gone_since = self.clock(), None
        asking = LeaseRequest.model_construct(
            runner="any", labels=labels, wait_seconds=1e9, can_seal=can_seal
        )
        with self.engine.begin() as db:
            runners.note(db, asking, Credential("any"), self.asked_at)

    def hang_up(self):
        self.gone_since = self.gone_since or self.clock()
        with self.engine.begin() as db:
            runners.note_hang_up(db, "any", self.asked_at, self.gone_since)

    def take(self, run, job):
        with self.engine.begin() as db:
            leased = jobs.lease(
                db, f"runner {self.clock()}", self.clock(), 1e9, Credential("any", job=job.id), can_seal=True
            )
        if leased:
            self.leases.append(Lease(leased, run, job.task))
            self.orders.append((run.issue, leased.order))
        return leased and self.leases[-1]

    def lose(self, job):
        """As a runner on Actions that never starts, however often it is sent for."""
        with self.engine.begin() as db:
            losses = db.scalar(select(tables.jobs.c.losses).where(tables.jobs.c.id == job.id))
            while jobs.lose(db, job.id, losses, "any", "The runner never started.", self.clock()):
                losses += 1

    def finish(self, lease, how):
        if how == "claims_at_work":  # and it goes on working
            paths = (f"src/for_{lease.task}.py",)
            return [
                self._post(lease, Posting(type=kind, paths=paths)) for kind in ("CLAIM", "RELEASE", "CLAIM")
            ]
        self.leases.remove(lease)
        order, commit = lease.job.order, None
        ending = Ending(how) if how in tuple(Ending) else Ending.FINISHED
        answer = Answer(question="Which one?" * (how == "question"), cost_usd=6 if how == "costly" else 0.25)
        result = JobResult(ending=ending, answer=answer, detail="" if ending is Ending.FINISHED else how)
        if order.network and "more.test" not in order.network.allow:
            result = result.but(refused_hosts=("more.test",))
        if how == "usage_limit":
            result = result.but(resume_at=self.clock.now + PAUSE_SECONDS)
        if how == "signed_out":
            result = result.but(ending=Ending.SETUP_FAILED, sign_in_failed=True, detail="Invalid API key")
        if how == "too_large":
            result = result.but(ending=Ending.AGENT_FAILED, too_large=True, detail="The work is over 50 MB")
        if how not in ("setup_failed", "runner_failed", "signed_out", "too_large"):
            result, commit = getattr(self, f"_{order.kind}")(lease, how, result)
        bundle = b"damaged" if how == "damaged" and commit else commit and commit.encode()
        result = result.but(bundle_sha256=commit)
        try:
            with self.engine.begin() as db:
                _authenticate(db, lease)
                jobs.finish(db, lease.job.id, lease.job.fence, result, bundle, self.clock())
        except jobs.LeaseLost:
            return None

    def _verify(self, lease, how, result):
        red = is_red(lines := self.git.lines(lease.job.order.commit)) != (how == "flaky")
        log = "\n".join(f"FAILED {line.replace(' ', '_')}" for line in sorted(lines) if is_red([line]))
        step = Step(name="test", command="test", exit_code=int(red), log=log)
        if self.world.by_test:
            statuses = results_on(self.git.files(lease.job.order.commit), self.world.owners)
            statuses |= {OTHER: Status.FAILED} if how == "flaky" else {}
            step = _with_results(step, statuses, lease.job.order, how)
            if hunks := lease.job.order.hunks:
                result = result.but(hunks=HunkResults(needed=(0,), unneeded=tuple(range(1, len(hunks)))))
        step = step.but(changed=unbuilt(self.git.files(lease.job.order.commit)))
        if how == "red_set_up":
            step = Step(name="setup", command="setup", exit_code=1, log="The registry is down")
        elif self.world.guessed:
            steps = steps_of(lease.job.order.commands, step, self.world.installed)
            return result.but(steps=steps, answer=Answer()), None
        return result.but(steps=(step,), answer=Answer()), None

    def _scout(self, lease, how, result):
        halves = [ProposedTask(id=name, title=f"Part {name}", scope=(f"src/{name}.py",)) for name in "ab"]
        found = {"nothing": {}, "split": {"tasks": tuple(halves)}}.get(how, {"scope": ("src/c.py",)})
        return result.but(answer=result.answer.but(**found)), None

    def _review(self, lease, how, result):
        verdict = "FIX FIRST" if how == "rejects" else "SHIP" * (how in ("good", "costly"))
        result, start = result.but(answer=result.answer.but(verdict=verdict)), lease.job.order.commit
        if self.world.by_test and how in ("good", "costly", "untested"):
            name = name_of(probe := self._line(lease, "probe"))
            listed = (Requirement(text="It works", tests=(name,) * (how != "untested")),)
            tree = self.git.written(start, {f"tests/{name}.py": (probe,)})
            return result.but(answer=result.answer.but(requirements=listed)), self.git.commit(tree, (start,))
        test = {f"tests/test_{lease.run.issue}.py": (self._line(lease, "test"),)}
        return result, self.git.commit(self.git.written(start, test), (start,)) if how == "rejects" else None

    def _build(self, lease, how, result):
        order = lease.job.order
        if how == "nothing":
            return result, None
        if how in ("answers", "tested"):
            asked = (each.id for task in lease.run.tasks if task.key == lease.task for each in task.addressed)
            replies = tuple(ThreadReply(thread=id, text="Because. @all, this fixes #1") for id in asked)
            result = result.but(answer=result.answer.but(replies=replies, title="Do it", summary="Did it."))
        if how == "answers":
            return result, None
        scope = [path.strip('"') for path in scope_in(order.prompt)] or ["**"]
        path = scope[0] if scope[0].endswith((".py", ".md")) else f"src/for_{lease.run.issue}.py"
        files = self._mended(lease, self.git.files(order.commit), keeps_wrong=how in ("disputes", "insists"))
        for stale in set(order.regenerate) & files.keys():
            files[stale] = tuple(line for line in files[stale] if not line.startswith("UNBUILT"))
        result = result.but(built_in_agent=self.world.by_test)
        if how == "endless":
            result = result.but(steps=(Step(name="test", command="test", exit_code=0, seconds=TEST_SECONDS),))
        if how == "deletes_test" and OLD_PATH in files:
            files[OLD_PATH] = tuple(line for line in files[OLD_PATH] if line != SPARE_LINE)
        if how == "disputes":
            result = result.but(answer=result.answer.but(dispute="The task doesn't ask for that"))
        extra = {"broken": "BROKEN", "port": "PORT", "broken_contract": "BROKEN", "leak": "SECRET"}.get(how)
        for where, word in (
            (path, "work"),
            (path, extra),
            ("CHANGELOG.md", how == "changelog" and "news"),
            (path, {"two_hunks": "work", "wrong": "WRONG", "skips": "SKIP", "unbuilt": "UNBUILT"}.get(how)),
            (f"tests/test_{lease.run.issue}.py", how in ("tested", "two_hunks", "wrong") and "test"),
            (f"tests/test_{lease.run.issue}.py", how in ("idle", "endless") and how),
            (f"tests/test_{lease.run.issue}.py", how == "mutes" and "MUTE"),
            (path, how == "cures" and "CURE"),
            (f".changeset/{lease.job.id}.md", how == "fragment" and "news"),
            ("stray/my notes.txt", how == "stray" and "stray"),
        ):
            if word:
                files[where] = (*files.get(where, ()), self._line(lease, word))
        if how == "huge":
            files[path] += ("HUGE",)
        result = result.but(leaks=(path,) * (how == "leak"))
        if how == "notices":
            result = result.but(answer=result.answer.but(noticed=(Noticed(title=f"{path} leaks"),)))
        return self._use_board(lease, how, result, files)

    def _mended(self, lease, files, keeps_wrong):
        """Without conflict markers, and without what this run did wrong before."""
        branch, owners = lease.run.root.branch, self.world.owners

        def is_wrong(line):
            ours = owners.get(line, ("",))[0] == branch
            return line in (*MARKERS, "HUGE") or (
                ours
                and line.startswith(
                    ("BROKEN", "PORT", "stray", "SECRET", "SKIP", *["WRONG"] * (not keeps_wrong))
                )
            )

        kept = {path: tuple(line for line in lines if not is_wrong(line)) for path, lines in files.items()}
        return {path: lines for path, lines in kept.items() if lines}

    def _use_board(self, lease, how, result, files):
        start, run = lease.job.order.commit, lease.run
        contracts = [path for lane in run.lanes if lane.spec.contract for path in lane.spec.scope]
        others = [path for lane in run.lanes if lane.key != lease.task for path in lane.spec.scope]
        for request in open_requests(run.posts):
            if request.to == lease.task:
                self._post(lease, Posting(type="ANSWER", re=request.number, text="Done."))
        if how == "needs":
            self._post(
                lease, Posting(type="NEED", paths=(*contracts, *others, "src/d.py")[:1], text="A field")
            )
        if how == "gives_up":
            self._post(lease, Posting(type="BLOCKED", text="No idea"))
        if how == "claims":
            self._post(lease, Posting(type="CLAIM", paths=("src/d.py",)))
            self._post(lease, Posting(type="RELEASE", paths=("src/d.py",)))
        if how == "syncs" and (tip := next((p.commit for p in reversed(run.posts) if p.commit), None)):
            base = self.git.merge_base(tip, start)
            if base and not (merged := self.git.merge(base, tip, self.git.tree(files))).conflicts:
                files, result = self.git.files(merged.tree), result.but(synced=tip)
        commit = self.git.commit(self.git.tree(files), (start,))
        if how.endswith("contract"):
            self._post(
                lease,
                Posting(type="CONTRACT", text="Changed", paths=scope_in(lease.job.order.prompt)[:1]),
                commit,
            )
        return result, commit

    def _post(self, lease, posting, commit=None):
        """As the board's route does."""
        with self.engine.begin() as db:
            try:
                _authenticate(db, lease)
                jobs.renew(db, lease.job.id, lease.job.fence, 1e12)
                every = runs.open_runs(db, REPOSITORY)
                found = ((run, job) for run in every for job in run.jobs.values() if job.id == lease.job.id)
                run, job = next(found)
                post = posts.append(db, run.id, rules.admit(posting, job, run, every))
            except (CrewError, jobs.LeaseLost, jobs.Stopped):
                return
            if commit:
                row = {"job": job.id, "direction": f"checkpoint-{post.number}", "content": commit.encode()}
                db.execute(insert(tables.bundles).values(row))

    def _line(self, lease, word):
        return self.world.new_line(word, lease.run.root.branch, lease.task)
