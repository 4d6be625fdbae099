"""The nine things that must hold after every step, judged by what GitHub and the runners saw."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations

from sqlalchemy import select

from bot.core.backlog.closing import closes
from bot.core.config_file import read_config
from bot.core.errors import CrewError
from bot.core.report.markdown import issue_comment
from bot.core.scope import scope_of
from bot.server.store import tables
from bot.server.store.jobs import SEALED
from tests.simulation.agents import scope_in, unbuilt
from tests.simulation.ci import workflows_in
from tests.simulation.github import NAME
from tests.simulation.projects import useless_in
from tests.simulation.suite import RED, SPARE, results_on

PASSES_TO_REPORT = 3
_LISTED = re.compile(r"^(?:### Task \w+: |- \[ \] )(\w+ \w+)", re.MULTILINE)


class Violation(AssertionError):
    def __init__(self, number, what):
        super().__init__(f"invariant {number}: {what}")
        self.kind = number, re.sub(r"\d+", "N", what.partition(":")[0])


def require(condition, number, what):
    if not condition:
        raise Violation(number, what)


@cache
def _read_config(lines):
    with suppress(CrewError):
        return read_config("\n".join(lines).encode())


class Invariants:
    def __init__(self, world):
        self.world, self.git, self.hub = world, world.git, world.github
        self.failing = Counter()  # passes in a row, by issue
        self.answered = set()  # comments that had an effect or a reply
        self.scopes = {}  # of builds, by their run's id and their key
        self.holding = set()  # the issues that took their paths, and have not been blocked since
        self.targets = {}  # the branches that each run has built on

    def after_restore(self):
        self.failing.clear()
        self.scopes.clear()
        self.holding.clear()

    def after_pass(self):
        world, server = self.world, self.world.server
        for error in server.errors:
            if isinstance(error, Violation):  # of a write, which is judged as it is made
                raise error
            raise Violation(1, f"a rule raised {type(error).__name__}: {error}") from error
        ended = [save.run for save, _, _ in server.saves if save.finish]
        for save, before, now in server.saves:
            self._note(save, before)
            self._agents_start_within_limits(save, before, now)
            self._agents_get_commands_that_work(save)
            self._jobs_are_sealed_as_asked(save)
        stuck, calm = server.stuck, not world.faults.struck
        self._trouble_is_its_own_and_is_reported(stuck, calm)
        if calm and not stuck and (server.saves or server.connection.writes):
            self._a_second_pass_writes_nothing()
            calm = not world.faults.struck and not server.stuck
        world.runs = server.runs if calm else server.open_runs()
        self._one_of_each()
        for run in (*world.runs, *ended):
            self._counts_are_within_limits(run)
            if run.kind == "work":
                self._branches_hold_only_their_own(run)
                if calm and not stuck and run.report:
                    self._a_pass_is_current(run)
                    self._the_check_run_agrees(run)
                    self._closes_and_done_are_true(run)
                    self._a_lack_of_runners_is_said(run)

    def _config(self):
        return _read_config(self.git.files(self.hub.branches["main"])[".github/crew.yml"])

    def _note(self, save, before):
        for job in save.start:
            self.scopes.pop((save.run.issue, job.key), None)  # an earlier run's
            if job.order.kind == "build":
                shared = "".join(re.findall(r"lose or change one: (.*)", job.order.prompt)).split(", ")
                own = [path for path in scope_in(job.order.prompt) if path not in (*shared, "TODO.md")]
                self.scopes[save.run.issue, job.key] = scope_of(tuple(own))
        if save.run:
            self._paths_are_kept_between_rounds(save, before)
            self.targets.setdefault(save.run.root.branch, set()).add(save.run.root.target)
        if save.consume and save.consume.startswith("comment:") and save.run:
            old = before.run_of(save.run.issue)
            if (
                not old
                or save.run != old.but(approver=save.run.approver, forced=save.run.forced)
                or (save.run.forced != old.forced and old.root.state == "waiting")
            ):
                self.answered.add(int(save.consume.split(":")[1]))

    # 1

    def _a_second_pass_writes_nothing(self):
        server, faults = self.world.server, self.world.faults
        later, alarm = (faults.at_call, faults.at_write), server.alarm
        faults.at_call, faults.at_write = {}, {}
        server.run_pass()
        faults.at_call, faults.at_write = later
        if alarm and alarm <= self.world.clock.now:
            return self.after_pass()
        wrote = [*server.connection.writes, *(save for save, _, _ in server.saves)]
        return require(not wrote, 1, f"a pass with nothing new wrote: {wrote!r:.600}")

    # 2

    def _one_of_each(self):
        reports = Counter(c.issue for c in self.hub.comments.values() if c.body.endswith("crew:report -->"))
        require(max(reports.values(), default=0) < 2, 2, "an issue has two reports")
        branches = (p.branch for p in self.hub.pulls.values() if p.open and "--" not in p.branch)
        issues = Counter(branch.partition("-")[0] for branch in branches)
        require(max(issues.values(), default=0) < 2, 2, f"an issue has two open PRs: {issues}")
        builds = [(run.issue, job.key) for run in self.world.runs for job in run.jobs.values() if job.open]
        for one, other in combinations([build for build in builds if build in self.scopes], 2):
            path = self.scopes[one].overlap(self.scopes[other])
            require(not path, 2, f"two builds hold one path: {one} and {other}, {path}")

    def _paths_are_kept_between_rounds(self, save, before):
        run = save.run
        builds = [self.scopes[run.issue, job.key] for job in save.start if job.order.kind == "build"]
        for other in before.work if run.issue not in self.holding else ():
            stacked = other.root.branch in self.targets.get(
                run.root.branch, ()
            ) or run.root.branch in self.targets.get(other.root.branch, ())
            if (
                other.issue in self.holding
                and other.root.state == "waiting"
                and not other.lanes
                and not stacked
            ):
                own = [path for path in other.root.files if path in other.root.spec.scope]
                taken = [path for path in own for scope in builds if scope.covers(path)]
                require(not taken, 2, f"a run lost its path between two rounds: #{other.issue}, {taken}")
        if run.root.state != "waiting":
            (self.holding.add if run.root.active else self.holding.discard)(run.issue)

    # 3

    def _a_pass_is_current(self, run):
        if not run.report.headline.startswith(("✅", "☑")) or run.root.state != "passed":
            return
        pull = self.hub.pulls[run.root.pull]
        require(
            pull.open and pull.head == run.report.commit, 3, f"a PASS is not for the PR's head: #{run.issue}"
        )
        require(pull.target == run.root.target, 3, f"a PASS is for another target: #{run.issue}")
        base = self.git.merge_base(tip := self.hub.branches[pull.target], pull.head)
        require(base and base != pull.head, 3, f"a PASS is for a PR that can't be merged: #{run.issue}")
        self._a_pass_is_earned(run, base, pull.head)
        orders = (order for issue, order in self.world.agents.orders if issue == run.issue)
        given = "\n".join(o.prompt for o in orders if o.kind != "scout" and "## The change" not in o.prompt)
        for words in self._asked_for(run):
            require(words in given, 3, f"a PASS is for text that no agent was given: #{run.issue}, {words}")
        if not self.world.restored_at:
            people = self.world.by_people[run.root.branch]
            brought = self.git.ancestors[pull.head] - self.git.ancestors[tip] - people
            require(not brought & self.world.dropped, 6, f"a dropped commit would come back: #{run.issue}")
            for line in self.git.lines(pull.head) - self.git.lines(base) - people:
                ours = self.world.owners.get(line, (run.root.branch,))[0] == run.root.branch
                require(ours, 6, f"a PR shows a change that is not its own: #{run.issue}, {line}")

    def _the_check_run_agrees(self, run):
        pull = self.hub.permissions["checks"] == "write" and self.hub.pulls.get(run.root.pull)
        if (
            pull
            and pull.open
            and not run.root.ended
            and self._is_up_to_date(run)
            and not self.world.restored_at
        ):
            green = [check.get("conclusion") for check in self.hub.own_checks[pull.head][-1:]] == ["success"]
            passed = (run.report.outcome, run.report.commit) == (
                "PASS",
                pull.head,
            ) and not run.report.red_with_base
            # A PR that was reset to a commit of its base offers nothing, and shows that commit's check.
            tip = self.hub.branches.get(pull.target)
            is_empty = not passed and tip and self.git.contains(tip, pull.head)
            require(
                green == passed or is_empty,
                3,
                f"crew's check run and its report disagree: #{run.issue}",
            )

    def _ci_has_seen(self, pull):
        """Every job that a ready PR gets on its base, and that can pass."""
        if not self.hub.habit or pull.head in self.hub.check_states:
            return True
        tip = self.hub.branches[pull.target]
        event = self.hub.ci.event(
            "synchronize", replace(pull, draft=False), self.git.merge_base(tip, pull.head)
        )
        due = (
            job.id
            for each in workflows_in(self.git.files(tip))
            for job, runs in each.running(event).items()
            if runs
        )
        return all(self.hub.ci.has_passed(pull.head, job) for job in due if job in ("test", "deep"))

    def _a_pass_is_earned(self, run, base, head):
        world, verdict = self.world, run.root.verdict
        stale = set(unbuilt(self.git.files(head))) - set(unbuilt(self.git.files(base)))
        was_run = any(check.name == "verify" and check.result == "PASS" for check in verdict.checks)
        require(not (stale and was_run), 3, f"a PASS is for a stale generated file: #{run.issue}, {stale}")
        if not world.by_test:
            return
        before, after = (results_on(self.git.files(commit), world.owners) for commit in (base, head))
        stopped = [id for id, status in before.items() if status == "passed" and after.get(id) == "skipped"]
        require(not stopped, 3, f"a PASS is for a change that stops a test: #{run.issue}")
        deleted = SPARE in before and SPARE not in after and "Remove" not in run.title
        require(not deleted, 3, f"a PASS is for a change that deletes a test unasked: #{run.issue}")
        if not run.lanes:
            self._proof_is_true(run, before, after)
        failed = [id for id, status in after.items() if status == "failed" and before.get(id) != "failed"]
        require(not failed, 3, f"a PASS is for a change with a red test: #{run.issue}, {failed}")
        if verdict.proven and not run.lanes and not run.root.work.by_person:
            wrong = [x for x in self.git.lines(head) - self.git.lines(base) if x.startswith("WRONG")]
            require(not wrong, 3, f"wrong work is called proven: #{run.issue}")
        says = "Review and merge it" in run.report.headline
        require(verdict.proven or not says, 3, f"unproven work is offered for merging: #{run.issue}")

    def _proof_is_true(self, run, before, after):
        verdict = run.root.verdict
        hidden = (before.get(RED), after.get(RED)) == ("failed", "skipped") and "Remove" not in run.title
        require(verdict.proven or not hidden, 3, f"a PASS is for a red test that was hidden: #{run.issue}")
        named = any(check.name == "proof" and RED in check.tests and check.proves for check in verdict.checks)
        mended = (before.get(RED), after.get(RED)) == ("failed", "passed")
        require(mended or not named, 3, f"a test that passed by luck is called proof: #{run.issue}")

    def _asked_for(self, run):
        unticked = re.sub(r"(?m)^- \[x\].*(?:\n .*)*", "", run.body)
        return [*_LISTED.findall(unticked), *re.findall(r"detail\d+\.", unticked)]

    # 4

    def _closes_and_done_are_true(self, run):
        pull = self.hub.pulls.get(run.root.pull)
        if pull and pull.open and run.issue in closes(pull.body, NAME) and self._is_up_to_date(run):
            owners = {self.world.owners.get(line) for line in self.git.lines(pull.head)}
            for lane in run.lanes:
                by_hand = lane.pull or lane.work.touched or lane.spec.review_only
                is_in = lane.state == "merged" and (by_hand or (run.root.branch, lane.key) in owners)
                require(is_in, 4, f"a PR closes its issue without a task: #{run.issue}, task {lane.key}")
        if "as part of the PR" in run.report.headline and (issue := self.hub.issues.get(run.issue)):
            was_closed = not issue.open or self.world.faults.lasting
            require(was_closed, 4, f"a run is done and its issue is left open: #{run.issue}")
        if "**Done" in run.report.headline or "Merged with the PR" in run.report.headline:
            ours = {
                x for x in self.git.lines(pull.head) if self.world.owners.get(x, ("",))[0] == run.root.branch
            }
            missing = {line for line in ours if line.startswith("work")} - self.hub.lines_ever[run.base]
            require(
                pull.merged and not missing, 4, f"a run is over with its work not on the base: #{run.issue}"
            )

    def _is_up_to_date(self, run):
        """After a restore, GitHub may show what a run that is now forgotten wrote."""
        posted = (c for c in self.hub.comments.values() if c.issue == run.issue and "crew:report" in c.body)
        return any(comment.updated_at > self.world.restored_at for comment in posted)

    # 5

    def on_merge(self, number, head):
        pull = self.hub.pulls[number]
        issue = int(re.match(r"crew/(\d+)", pull.branch)[1])
        run = self.world.run(issue)
        require(run.root.verdict.outcome == "PASS" and run.root.verdict.commit == head, 5, "merged no PASS")
        require(
            self.world.faults.struck or self._ci_has_seen(pull), 5, f"merged what CI has not passed: #{issue}"
        )
        if self.world.faults.struck or (self._config() and self._config().auto_merge):
            return
        asked = [
            said.head
            for said in self.world.commands
            if (said.issue, said.comment.body) == (issue, "/crew merge")
        ]
        on_base = self.hub.lines_ever[pull.target]
        seen = any(self.git.lines(head) <= self.git.lines(one) | on_base for one in asked if one)
        require(seen, 5, f"merged a commit that nobody asked for: #{issue}")

    # 6

    def _branches_hold_only_their_own(self, run):
        name = run.root.branch
        for tip in filter(None, (self.hub.branches.get(task.branch) for task in run.tasks if task.round)):
            others = {
                x for x in self.git.lines(tip) if self.world.owners.get(x, (None,))[0] not in (None, name)
            }
            inherited = (self.hub.lines_ever[target] for target in self.targets[name] | {"main"})
            foreign = others.difference(self.world.by_people[name], *inherited)
            require(not foreign, 6, f"a branch holds another run's work: #{run.issue}, {foreign}")

    def on_push(self, push):
        """No agent here takes a line out, so crew must keep every line of this run's and of its people's."""
        config, name = self._config(), push.branch.partition("--")[0]
        secrets = [line for line in self.git.lines(push.commit) if "SECRET" in line] if push.commit else []
        require(not secrets, 6, f"a runner's secret is pushed: {push.branch}")
        if (
            push.commit
            and push.expected
            and config
            and config.out_of_scope != "trim"
            and "--" not in push.branch
        ):
            gone = self.git.lines(push.expected) - self.git.lines(push.commit)
            lost = {x for x in gone if x.startswith(("work", "person")) and self.world.owners[x][0] == name}
            require(not lost, 6, f"crew's push drops work from its own branch: {push.branch}, {lost}")

    # 7

    def _counts_are_within_limits(self, run):
        for task in run.tasks:
            within = 0 <= task.attempts <= task.counts.allowed and 0 <= task.counts.follow_ups <= 3
            require(within, 7, f"a count is out of bounds: #{run.issue} has {task.attempts} attempts")

    def _agents_start_within_limits(self, save, before, now):
        if not any(job.order.kind != "verify" for job in save.start):
            return
        jobs = [(run, job) for run in before.runs for job in run.jobs.values() if job.finished_at]
        spent = sum(job.cost_usd or 0 for _, job in jobs if job.finished_at >= now - now % 86_400)
        if (config := self._config()) and not self.world.faults.struck:
            require(
                spent < config.budget.day, 7, f"an agent job started past the budget: {save.start[0].key}"
            )
        for run, job in jobs:
            task = next((task for task in run.tasks if task.key == job.task), None)
            asked = max(each.asked_at for each in (*run.tasks, *save.run.tasks))
            paused = task and job.result and (job.result.resume_at or 0) > now and asked < job.finished_at
            require(not paused, 7, f"an agent job started during a pause: {save.start[0].key}")

    def _jobs_are_sealed_as_asked(self, save):
        for job in save.start if self._config() and not self.world.faults.struck else ():
            asked, given = self._config().network, job.order.network
            same = (asked and asked.allow) == (given and given.allow)
            require(same, 7, f"a job's network is not the config's: {job.key}")

    def _agents_get_commands_that_work(self, save):
        for order in (job.order for job in save.start if job.order.kind == "build" and not save.run.forced):
            useless = useless_in(order.commands, self.world.installed)
            require(not useless, 7, f"an agent was paid to work with {useless}: #{save.run.issue}")

    # 8

    def _trouble_is_its_own_and_is_reported(self, stuck, calm):
        self.failing = Counter({issue: self.failing[issue] + 1 for issue in stuck if calm})
        lasting = self.world.faults.lasting
        for issue, passes in self.failing.items():
            broken = {self._issue_of(number) for _, number in lasting}
            require(broken & self._linked(issue), 8, f"an issue is held up by another's trouble: #{issue}")
            can_post = not {("comment", issue), ("write", issue)} & lasting and issue in self.hub.issues
            if passes >= PASSES_TO_REPORT and can_post:
                shown = re.search("not accessible|answered 50", self.world.report(issue))
                require(shown, 9, f"a step keeps failing and the report doesn't say so: #{issue}")

    def _a_lack_of_runners_is_said(self, run):
        gone, line = self.world.agents.gone_since, run.report.headline
        require(gone or "runner: none is" not in line, 9, f"a runner is said to be missing: #{run.issue}")
        if gone and line.startswith(("🔨", "🔎")):
            queued = select(tables.jobs.c.not_before).filter_by(run=run.id, status="queued", background=False)
            with self.world.server.engine.connect() as db:
                own = db.scalars(queued.where(tables.jobs.c.labels.in_(("", SEALED))))
                waited = [self.world.clock.now - max(gone, since) for since in own]
            require(max(waited, default=0) < 30, 9, f"it says nothing of the missing runner: #{run.issue}")

    def _issue_of(self, number):
        pull = self.hub.pulls.get(number)
        found = pull and re.match(r"crew/(\d+)", pull.branch)
        return int(found[1]) if found else number

    def _linked(self, number):
        """The issue with all that it depends on, or is or was stacked on."""
        found = [self._issue_of(number)]
        for each in found:
            run, issue = each and self.world.run(each), self.hub.issues.get(each)
            named = re.findall(r"#(\d+)", f"{issue and issue.body} {run and run.body}")
            named += re.findall(r"crew/(\d+)", str(run and self.targets.get(run.root.branch)))
            more = {*map(int, named), *self.hub.children[each], *self.hub.blocked_by[each]}
            found += more - set(found)
        return set(found)

    # 9

    def at_rest(self):
        world = self.world
        require(
            not world.server.stuck, 9, f"a step still fails after the faults stopped: {world.server.stuck}"
        )
        waits = {}
        for run in world.runs:
            require(run.kind == "work" and run.report, 9, f"a run never ended or reported: #{run.issue}")
            line = run.report.headline
            require(
                not line.startswith(("🔨", "🔎")), 9, f"a run rests at no named wait: #{run.issue}, {line}"
            )
            require(
                not re.search("for a scout|to be tried|free slot|running jobs", line),
                9,
                f"a run waits for nothing: {line}",
            )
            if self._is_up_to_date(run):
                shown = world.report(run.issue).startswith(issue_comment(run.report))
                require(shown, 9, f"GitHub shows an old report: #{run.issue}")
            if found := re.search(r"Waiting for #(\d+), which (holds|it depends)", line):
                waits[run.issue] = int(found[1])
            self._github_holds_nothing_up_unsaid(run)
        for issue in waits:
            chain = [issue]
            while chain[-1] in waits and len(chain) <= len(waits):
                chain.append(waits[chain[-1]])
            require(issue not in chain[1:], 9, f"runs wait for each other: {chain}")
        for issue in self.hub.issues.values():
            if issue.open and not issue.is_pull and "crew:ready" in issue.labels:
                require(
                    "write access" in "".join(self.hub.said(issue.number)),
                    9,
                    f"a label was not taken: #{issue.number}",
                )
        for pull in self.hub.pulls.values():
            if pull.open and pull.branch == "mine" and "crew" in self.hub.required:
                require(self.hub.own_checks[pull.head], 9, "a person's PR waits for crew's check")
        for said in world.commands:
            self._had_an_effect_or_a_reply(said)

    def _github_holds_nothing_up_unsaid(self, run):
        says_queued = "It is in the merge queue" in run.report.standing and run.root.may_land
        require(
            not says_queued or run.root.pull in self.hub.queue, 9, f"it is not in the queue: #{run.issue}"
        )
        refused = "update workflow" in run.report.detail and not self.world.dropped
        require(not refused, 9, f"a workflow that changed on the base blocks the push: #{run.issue}")

    def _had_an_effect_or_a_reply(self, said):
        comment, world = said.comment, self.world
        if said.issue not in self.hub.issues or comment.created_at < world.restored_at:
            return None
        if any(f"crew:comment:{comment.id}:" in body for body in self.hub.said(comment.issue)):
            return None
        name, _, text = comment.body.removeprefix("/crew ").partition(" ")
        if name == "status":
            with world.server.engine.connect() as db:
                keys = select(tables.events.c.key).where(
                    tables.events.c.key.startswith(f"comment:{comment.id}:")
                )
                return require(db.scalar(keys), 9, "a command was never read: /crew status")
        require(comment.id in self.answered, 9, f"/crew {name} had no effect and no reply: #{said.issue}")
        run = next(
            (run for run in world.runs if run.issue == said.issue and run.started_at < comment.created_at),
            None,
        )
        if run and run.report.headline.startswith(("✅", "☑")):
            if name == "fix":
                given = any(text in order.prompt for order in world.orders(said.issue))
                require(given, 9, f"/crew fix reached no agent: #{said.issue}")
            latest = not any(
                x.comment.body == comment.body and x.comment.id > comment.id for x in world.commands
            )
            if name == "merge" and latest:
                told = re.search("not merged this|merge queue", world.report(said.issue))
                require(told, 9, f"/crew merge was dropped in silence: #{said.issue}")
        return None
