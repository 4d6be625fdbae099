"""Makes up a history from one seed, a step at a time, by what the world has come to."""

import re
from dataclasses import dataclass, field
from random import Random

from tests.simulation.agents import ENDINGS
from tests.simulation.ci import HABITS
from tests.simulation.faults import LASTING
from tests.simulation.projects import LAYOUTS
from tests.simulation.suite import OLD_PATH, OLD_TESTS
from tests.simulation.texts import FILES, PATHS, Texts

MOST_ISSUES = 4
SETTINGS = (
    *("stack: 0", "max_parallel: 1", "auto_merge: true", "lane_prs: true", "out_of_scope: trim"),
    *("budget: {day: 1}", "review: {paths: src/a.py}", "require_proof: true"),
    *("checks: {ignore: preview}", "base: release", "sign_off: true", "network: {allow: [a.test]}"),
)


@dataclass
class Call:
    name: str
    arguments: tuple = ()
    options: dict = field(default_factory=dict)

    def __str__(self):
        given = [*map(repr, self.arguments), *(f"{name}={value!r}" for name, value in self.options.items())]
        return f"{self.name}({', '.join(given)})"

    def on(self, target):
        return getattr(target, self.name)(*self.arguments, **self.options)


def call(name, *arguments, **options):
    return Call(name, arguments, {option: value for option, value in options.items() if value})


class Dice(Random):
    def chance(self, share):
        return self.random() < share

    def pick(self, *choices):
        return self.choice(choices)


class Author:
    """Each history uses only some kinds of step, so that rare ones meet each other."""

    def __init__(self, seed):
        dice = self.dice = Dice(seed)
        self.chance, self.pick, self.texts, self.issues = dice.chance, dice.pick, Texts(dice), 0
        self.config = "\n".join(setting for setting in SETTINGS if self.chance(0.12))
        options = {"ci": self.chance(0.8), "by_test": self.chance(0.5), "slow_base": self.chance(0.2)}
        self.guessed = self.pick(*LAYOUTS) if Dice(f"guessed {seed}").chance(0.25) else ""
        options |= {"guessed": self.guessed} if self.guessed else {}
        habits = Dice(f"habit {seed}")
        self.habit = habits.pick(*HABITS) if habits.chance(0.35) else ""
        options |= {"habit": self.habit} if self.habit else {}
        old_tests = OLD_TESTS if options["by_test"] and Dice(f"old tests {seed}").chance(0.4) else {}
        if old_tests and "review" not in self.config:  # a reviewer's test would prove every change
            self.config += "\nreview: {when: risky}"
        self.start = Call("World", (self.config,), options | {"files": FILES | old_tests})
        self.opening, *favoured = self.pick(
            (self.issue, self.issue, self.command, self.issue_event, self.unseen_edit, self.plan),
            (self.passed, self.landing, self.protection, self.base, self.pull_event),
            (self.passed, self.review_command, self.conversation, self.command, self.person, self.rewrite),
            (self.passed, self.dependant, self.dependant, self.merge, self.lasting_fault),
            (self.stack, self.merge, self.merges_unheard, self.landing),
            (self.lanes_at_work, self.board, self.board, self.board),
            (self.lanes, self.relabel, self.relabel, self.merge_and_label, self.rewrite),
            (self.lanes, self.lanes_together, self.person, self.merge),
        )
        some = (
            *(self.command, self.landing, self.protection, self.relabel, self.issue_event, self.review),
            *(
                self.person,
                self.rewrite,
                self.pull_event,
                self.merge,
                self.base,
                self.base_rewrite,
                self.checks,
            ),
            *(self.conversation, self.own_pull),
            *(self.plan, self.review_command, self.dependant, self.merge_and_label),
            *(self.timing, self.fault, self.lasting_fault, self.backup, self.settings, self.time),
        )
        self.kinds = [self.issue, *[self.progress, self.ending, self.follow_report] * 4, *favoured * 3]
        self.kinds += [kind for kind in some if self.chance(0.25)] * 2
        self.kinds += [self.runners] * Dice(f"runners {seed}").chance(0.2)
        self.kinds += [self.old_test] * 8 * bool(old_tests)
        self.kinds += [self.set_up] * 2 * bool(self.guessed)
        self.kinds += [self.landing, self.red_base, self.new_workflow] * bool(self.habit)

    def steps(self, world):
        self.world = world
        if self.chance(0.3):
            yield call("push_to_main", self.pick(*PATHS))
        yield from self.opening()
        for _ in range(self.dice.randint(5, 12)):
            # Mostly a run that is open, and often one of its lanes.
            runs = [run for run in world.runs if run.kind == "work"]
            self.run = self.pick(*runs) if runs and self.chance(0.9) else None
            self.number = self.run.issue if self.run else self.dice.randint(1, self.issues)
            self.lane = self.pick(None, *(lane.key for lane in self.run.lanes)) if self.run else None
            yield from self.pick(*self.kinds)()
        yield call("settle")

    def open(self, body, **options):
        self.issues += 1
        return call("open_issue", self.issues, self.pick("Raise it", "Raise it", "Fix it"), body, **options)

    def body(self):
        text = self.texts.listed() if self.chance(0.25) else self.texts.lone()
        return f"{self.texts.field(self.issues)}\n\n{text}" if self.chance(0.35) else text

    def set_up(self):
        yield self.pick(call("change_set_up", self.pick(*LAYOUTS)), call("install_on_runners"))

    def old_test(self):
        """Work that mends, hides or deletes an old test, or in whose runs a red one happens to pass."""
        if self.issues < MOST_ISSUES:
            self.issues += 1
            title = self.pick("Raise it", "Fix it", "Remove the spare test")
            yield call("open_issue", self.issues, title, f"Scope: {self.pick(*PATHS)}, {OLD_PATH}")
            how = self.pick("lucky", "endless", "cures", "mutes", "deletes_test")
            # A job that can't end in that way ends well, so these are its build and then its first run.
            yield from (call("work", self.issues, how), call("work", self.issues, how))
            yield call("finish", self.issues)

    # Openings.

    def issue(self):
        if self.issues == MOST_ISSUES:
            return
        earlier = tuple(range(1, self.issues + 1))
        rare = self.pick({"children": earlier}, {"blocked_by": earlier[-1:]}, {"assignee": "colleague"})
        opening = self.open(self.body(), outsider=self.chance(0.2), **(rare if self.chance(0.2) else {}))
        if self.chance(0.2):
            opening.options["label"] = False
            yield from (opening, call("say", self.issues, "/crew plan"))
            yield call(
                "work", self.issues, self.pick("good", "split", "split", "question", "nothing", "timed_out")
            )
        yield call("label", self.issues) if "label" in opening.options else opening
        if self.chance(0.4):
            yield call("finish", self.issues)

    def passed(self):
        yield call(
            "open_issue",
            1,
            "Raise it",
            self.texts.lone(self.pick(*PATHS[:2])) + "\nReview: yes" * self.chance(0.3),
        )
        self.issues = 1
        if self.chance(0.3):  # its build, its verify job, and then its review if it has one
            yield from (call("work", 1), call("work", 1), call("work", 1, self.pick("rejects", "nothing")))
        yield call("finish", 1, self.pick("good", "good", "changelog", "port", "notices", "tested"))

    def stack(self):
        for number in range(1, self.pick(2, 2, 3) + 1):
            by_dependency = number > 1 and self.chance(0.4)
            text = self.texts.lone(PATHS[number - 1] if by_dependency else "src/a.py")
            self.issues = number
            yield call(
                "open_issue", number, "Raise it", text + f"\nDepends on: #{number - 1}" * by_dependency
            )
            yield call("finish", number)

    def lanes(self):
        yield self.open(self.texts.listed())
        builds = (self.pick("good", "good", "broken", "stray", "port", "contract", "needs") for _ in range(3))
        yield self.pick(
            call("finish", 1, *builds), call("finish", 1, "good", "broken", "broken"), call("wait", 0)
        )

    def lanes_at_work(self):
        yield self.open(self.pick(self.texts.contract, self.texts.checkboxes)())
        yield from [call("work", 1)] * self.pick(0, 2, 2)

    def dependant(self):
        if self.issues < MOST_ISSUES:
            pull = self.world.pull(self.number)
            on = self.pick(self.number, self.number, pull.number if pull else 99)
            yield from [call("break_for_good", "read", on)] * self.chance(0.2)
            yield self.open(f"Depends on: #{on}\n\n{self.texts.lone()}")

    # Runners.

    def progress(self):
        yield self.pick(
            *[call("finish", self.number)] * 3, call("work", self.number), call("take_job", self.number)
        )

    def _open_jobs(self):
        return [(run, job) for run in self.world.runs for job in run.jobs.values() if job.open]

    def ending(self):
        if not self._open_jobs() and self.run and self.run.root.pull:
            yield call("say", self.number, f"/crew fix {self.texts.detail()}", on_pull=True)
        if jobs := self._open_jobs():
            run, job = self.pick(*jobs)
            how = self.pick(*ENDINGS[job.kind])
            if job.kind == "build" and self.chance(0.4):
                yield call("finish", run.issue, *self.pick([how], [how] * 2, [how] * 4, [how, "nothing"]))
            else:
                yield call("work", run.issue, how, task=job.task.strip("."))

    def board(self):
        for run, job in self._open_jobs()[:2]:
            how = self.pick(
                "needs",
                "gives_up",
                "claims",
                "claims_at_work",
                "contract",
                "broken_contract",
                "syncs",
                "good",
            )
            yield call("work", run.issue, how, task=job.task.strip("."))

    def lanes_together(self):
        how = self.pick("good", "port", "port", "changelog")
        for _ in range(2):  # their builds, then their verify jobs
            jobs = self._open_jobs()[:3]
            yield call("miss_webhooks", max(0, len(jobs) - 1))
            yield from (call("work", run.issue, how, task=job.task.strip(".")) for run, job in jobs)

    # People.

    def follow_report(self):
        """Does as the report says."""
        report = self.world.report(self.number)
        if suggested := re.findall(r"`(/crew (?:allow|answer|retry|go)[^`]*)`", report):
            yield call("say", self.number, self.pick(*suggested).replace("…", self.texts.detail()))
        elif "crew:ready" in report:
            yield from (call("reopen_issue", self.number), call("label", self.number))
        elif "Not verified" in report.partition("\n")[0]:
            yield call("say", self.number, "/crew retry")
        else:
            yield from self.progress()

    def command(self):
        text = self.pick(
            *(
                "go",
                "plan",
                "status",
                "help",
                "stop",
                "stop",
                "retry",
                "retry",
                "retry 1",
                "review",
                "review",
                "dance",
            ),
            *(f"fix {self.texts.detail()}", "fix", "answer The first", "answer", "merge"),
            *("allow src/b.py", "allow src/d.py", "allow src/", "allow ../x", "allow"),
        )
        on_pull = self.chance(0.85 if text.startswith(("fix", "review")) else 0.2)
        task = on_pull and self.chance(0.3) and self.lane
        say = call(
            "say", self.number, f"/crew {text}", on_pull=on_pull, task=task, outsider=self.chance(0.05)
        )
        yield from [say] * self.pick(1, 1, 1, 2)

    def plan(self):
        if self.chance(0.2):
            yield self.pick(call("configure", "nonsense: true"), call("edit", self.number, self.body()))
        yield from [call("say", self.number, "/crew plan", on_pull=self.chance(0.1))] * self.pick(1, 2)

    def review_command(self):
        yield from [call("say", self.number, "/crew review", on_pull=True)] * self.pick(1, 1, 2)
        if self.chance(0.3):
            yield self.pick(call("close_pull", self.number), call("configure", "nonsense: true"))

    def landing(self):
        yield call("say", self.number, "/crew merge", on_pull=True)

    def relabel(self):
        if self.run and self.run.source:
            yield call("write_on_main", "TODO.md", self.texts.edited(FILES["TODO.md"] + "\n"))
        elif (issue := self.world.github.issues.get(self.number)) and self.chance(0.8):
            yield call(
                "edit", self.number, self.texts.edited(issue.body) if self.chance(0.8) else self.body()
            )
        yield from [call("say", self.number, "/crew stop")] * self.chance(0.4)
        yield self.pick(
            call("label", self.number, outsider=self.chance(0.1)), call("say", self.number, "/crew retry")
        )

    def issue_event(self):
        yield self.pick(
            call("unlabel", self.number, outsider=self.chance(0.2)),
            call("edit", self.number, self.body()),
            call("close_issue", self.number, dropped=self.chance(0.3)),
            call("delete_issue" if self.chance(0.4) else "label", self.number),
        )

    def unseen_edit(self):
        """The label's webhook is lost, and the text changes before crew looks."""
        if self.issues < MOST_ISSUES:
            yield call("miss_webhooks", 1)
            yield self.open(self.body(), outsider=self.chance(0.8))
            yield call("edit", self.issues, self.body())

    def conversation(self):
        for _ in range(self.pick(0, 1, 2)):
            text = self.pick(self.texts.detail(), "Why?")
            yield call(
                "comment_on_line",
                self.number,
                text,
                outsider=self.chance(0.3),
                in_last_thread=self.chance(0.3),
            )
        yield from [call("resolve_thread", self.number)] * self.chance(0.2)
        text = self.pick(
            "/crew fix As above", "@crew why is this so?", "@crew status", "/crew dance", "/crew review"
        )
        yield self.pick(
            call("comment_on_line", self.number, text, task=self.lane),
            call("say_in_review", self.number, text),
            call("edit_pull", self.number),
        )

    def own_pull(self):
        yield call("open_own_pull")
        yield call(
            "say_on_own_pull", self.pick(*["/crew fix Raise `src/b.py`"] * 3, "/crew fix", "/crew review")
        )
        yield call(
            "say_on_own_pull", self.pick("/crew merge", "/crew review", "/crew retry", "/crew fix More")
        )

    def review(self):
        yield call(
            "request_changes", self.number, self.texts.detail(), task=self.lane, outsider=self.chance(0.1)
        )

    def person(self):
        if self.chance(0.3):  # in the middle of a round
            yield call("say", self.number, f"/crew fix {self.texts.detail()}", on_pull=True)
        push = call(
            "push", self.number, self.pick(*PATHS), self.pick("person", "person", "BROKEN"), task=self.lane
        )
        yield self.pick(push, push, call("update_branch", self.number))

    def rewrite(self):
        yield from [call("request_changes", self.number, self.texts.detail())] * self.chance(0.2)
        reset = call("reset_branch", self.number, self.pick(1, 1, 2, 9), task=self.lane)
        yield self.pick(reset, reset, call("delete_branch", self.number, task=self.lane))
        yield from [call("undo_reset", self.number)] * self.chance(0.2)

    def pull_event(self):
        yield self.pick(
            call("retarget", self.number, self.pick("main", "release", "release")),
            call("close_pull", self.number, task=self.lane),
            call("set_draft", self.number, self.chance(0.7)),
        )
        yield from self.pick(self.landing, self.merge, self.progress)()

    def _merging(self, number, lane=None):
        method = self.pick("merge", "squash", "rebase")
        return call("merge", number, method, task=lane, delete_branch=self.chance(0.3))

    def merge(self):
        with_pulls = [lane.key for lane in self.run.lanes if lane.pull and not lane.ended] if self.run else []
        yield self._merging(self.number, self.pick(None, *with_pulls, *with_pulls))
        yield from [call("say", self.number, self.pick("/crew status", "/crew stop"))] * self.chance(0.2)

    def merge_and_label(self):
        yield from (self._merging(self.number), call("reopen_issue", self.number), call("label", self.number))

    def merges_unheard(self):
        """Several PRs end before crew hears of the first."""
        first, *others = self.dice.sample(
            range(1, self.issues + 1), self.dice.randint(min(2, self.issues), self.issues)
        )
        yield call("miss_webhooks", len(others))
        yield self.pick(self._merging(first), self._merging(first), call("close_pull", first))
        yield from map(self._merging, others)

    def base(self):
        yield call(
            "push_to_main", self.pick(*PATHS, "CHANGELOG.md"), self.pick(*["main"] * 4, "BROKEN", "PORT")
        )
        if self.run and self.run.root.files and self.chance(0.15):
            for _ in range(4):
                yield from (call("finish", self.number), call("push_to_main", self.run.root.files[-1]))
            yield call("check", self.number, "failure")

    def red_base(self):
        """While an agent works."""
        yield call("say", self.number, f"/crew fix {self.texts.detail()}", on_pull=True)
        yield from (call("push_to_main", "src/d.py", "BROKEN"), call("finish", self.number))
        yield from [call("mend_main"), call("wait", 0)] * self.chance(0.7)

    def new_workflow(self):
        yield from self.issue()
        yield call("push_to_main", ".github/workflows/other.yml")
        yield from [call("push_to_main", self.pick(*PATHS))] * self.chance(0.4)

    def base_rewrite(self):
        yield call(self.pick("drop_from_main", "drop_from_main", "replace_main"))

    def checks(self):
        state = self.pick("success", "failure", "queued", "cancelled", "absent")
        yield call("check", self.number, state, task=self.lane)

    def settings(self):
        yield call("configure", self.pick(self.config, self.config, "nonsense: true", self.pick(*SETTINGS)))

    def protection(self):
        state = self.pick("clean", "blocked", "behind", "unknown")
        queue = {self.pick("merge_queue", "classic_queue"): self.chance(0.5)}
        yield call("protect", state, signed=self.chance(0.3), **queue)
        yield from [call("require_crews_check"), call("open_own_pull")] * self.chance(0.2)
        yield from [call("push_to_main", "src/d.py")] * (state == "behind")
        if self.chance(0.6):
            yield from (*self.landing(), call("finish", self.number))
        if self.chance(0.5):
            yield self.pick(
                call("run_merge_queue", fails=self.chance(0.6)), call("drop_from_queue", self.number)
            )
            yield from [call("queue_by_hand", self.number)] * self.chance(0.3)

    # Time, and faults.

    def time(self):
        yield call("wait", self.pick(20, 100, 2000, 86_400))
        yield call("prune", 0.01)

    def runners(self):
        yield from self.pick([call("start_runners")], *[[call("stop_runners"), call("wait", 20)]] * 2)

    def timing(self):
        yield self.pick(call("miss_webhooks", self.pick(1, 2, 3)), call("race", self.dice.randint(0, 15)))

    def fault(self):
        yield call(self.pick("fail_call", "lose_reply", "crash", "crash"), self.dice.randint(0, 10))

    def lasting_fault(self):
        if self.world.faults.lasting:
            yield from (call("wait", 0), call("wait", 0), call("mend"))
        elif (kind := self.pick("read", *LASTING)) in ("CommentsSince", "sign"):
            yield call("break_for_good", kind)
        else:
            number = self.dice.randint(1, min(self.issues + 1, MOST_ISSUES))
            yield call("break_for_good", kind, number, on_pull=kind == "merge" or self.chance(0.3))
            yield from self.issue() if number > self.issues else ()

    def backup(self):
        yield call("restore" if self.world.backup and self.chance(0.7) else "back_up")
