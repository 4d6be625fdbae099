"""Histories drawn from one seed, and the short story that tells a failure."""

from dataclasses import dataclass, field
from random import Random

from tests.simulation.agents import ENDINGS
from tests.simulation.faults import LASTING
from tests.simulation.invariants import Violation
from tests.simulation.world import World

MOST_ISSUES = 4
PATHS = ("src/a.py", "src/b.py", "src/c.py", "src/d.py")
SETTINGS = (
    *("stack: 0", "max_parallel: 1", "auto_merge: true", "lane_prs: true", "out_of_scope: trim"),
    *("budget: {day: 1}", "review: {paths: src/a.py}"),
)
TODO = "## Tasks\n\n- [ ] Add one to `src/a.py`\n- [ ] Add two to `src/b.py`"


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


class Author:
    """Makes up the next step. Each history uses only some kinds, so that rare ones meet each other."""

    def __init__(self, seed):
        self.random, self.issues, self.details = Random(seed), 0, 0
        self.config = "\n".join(setting for setting in SETTINGS if self.chance(0.15))
        self.start = Call("World", (self.config,), {"ci": self.chance(0.8), "files": {"TODO.md": TODO}})
        self.lists = self.random.choice((0, 0.3, 0.9))
        always = {self.issue: 3, self.progress: 10, self.ending: 6}
        some = (
            *(self.command, self.command, self.merge_command, self.relabel, self.issue_event, self.review),
            *(
                self.person,
                self.rewrite,
                self.pull_event,
                self.merge,
                self.base,
                self.base_rewrite,
                self.checks,
            ),
            *(self.timing, self.fault, self.lasting_fault, self.backup, self.settings, self.time),
        )
        self.kinds = [*(kind for kind, weight in always.items() for _ in range(weight))]
        self.kinds += [kind for kind in some if self.chance(0.35) for _ in range(2)]

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *choices):
        return self.random.choice(choices)

    def steps(self, world):
        self.world = world
        yield from self.issue()
        for _ in range(self.random.randint(8, 22)):
            self.number = self.random.randint(1, self.issues)
            run = next((run for run in world.runs if run.issue == self.number), None)
            self.lane = self.pick(None, *(lane.key for lane in run.lanes)) if run else None
            yield from self.pick(*self.kinds)()
        yield call("settle")

    def detail(self):
        self.details += 1
        return f"detail{self.details}."

    def body(self):
        others = [f"Depends on: #{number}" for number in range(1, self.issues + 2)]
        extra = self.pick(
            *others, "Review: yes", "Base: release", "Mode: review-only", "Depends on: far/away#2"
        )
        extra = f"\n{extra}" * self.chance(0.25)
        if self.chance(self.lists):
            return (
                self.pick(self.headings, self.headings, self.checkboxes, lambda: "Tasks: TODO.md")() + extra
            )
        scope = self.pick(*PATHS[:2], *PATHS[:2], "src/b.py, src/a.py", "src/", None, "../outside")
        return f"{self.detail()}\n\nScope: {scope}{extra}" if scope else self.detail() + extra

    def names(self):
        return self.random.sample(("one", "two", "three", "four"), self.pick(2, 2, 3))

    def headings(self):
        entries = ["Parallel: always"] * self.chance(0.6)
        for number, name in enumerate(self.names(), 1):
            fields = (
                "Depends on: 1",
                "Contract: yes",
                "Review: yes",
                "Mode: review-only",
                "Depends on: 9",
                self.detail(),
            )
            scope = f"Scope: {self.pick(*PATHS)}\n" * self.chance(0.9)
            entries.append(f"### Task {number}: Add {name}\n{scope}{self.pick(*fields) * self.chance(0.4)}")
        return "\n\n".join(entries)

    def checkboxes(self):
        boxes = (f"- [{self.pick(*' ' * 7, 'x')}] Add {name} to `src/{name}.py`" for name in self.names())
        return "## Tasks\n\n" + "\n".join(boxes) + "\n"

    def issue(self):
        if self.issues == MOST_ISSUES:
            return
        self.issues += 1
        earlier = tuple(range(1, self.issues))
        rare = self.pick({"children": earlier}, {"blocked_by": earlier[-1:]}, {"assignee": "colleague"})
        options = {"outsider": self.chance(0.2)} | (rare if self.chance(0.15) else {})
        opening = call(
            "open_issue", self.issues, self.pick("Raise it", "Raise it", "Fix it"), self.body(), **options
        )
        if previewed := self.chance(0.1):
            opening.options["label"] = False
        yield opening
        if previewed:
            yield from (
                call("say", self.issues, "/crew plan"),
                call("work", self.issues, self.pick("good", "split")),
            )
            yield call("label", self.issues)
        if self.chance(0.5):
            yield call("finish", self.issues)

    def progress(self):
        yield self.pick(call("finish", self.number), call("work", self.number), call("take_job", self.number))

    def ending(self):
        if queued := [(run, job) for run in self.world.runs for job in run.jobs.values() if job.open]:
            run, job = self.pick(*queued)
            if job.kind == "build" and self.chance(0.3):
                yield call("finish", run.issue, *[self.pick(*ENDINGS[job.kind])] * self.pick(1, 2, 4))
            else:
                yield call("work", run.issue, self.pick(*ENDINGS[job.kind]), task=job.task.strip("."))

    def command(self):
        text = self.pick(
            *("go", "plan", "status", "help", "stop", "stop", "retry", "retry", "retry 1", "review", "dance"),
            *(
                f"fix {self.detail()}",
                f"fix {self.detail()}",
                "fix",
                "answer The first",
                "answer The first",
                "answer",
            ),
            *("allow src/b.py", 'allow "stray/my notes.txt"', "allow ../x", "allow", "merge"),
        )
        on_pull = self.chance(0.9 if text.startswith(("fix", "review")) else 0.2)
        task = on_pull and self.chance(0.3) and self.lane
        yield call(
            "say", self.number, f"/crew {text}", on_pull=on_pull, task=task, outsider=self.chance(0.05)
        )

    def merge_command(self):
        yield call("say", self.number, "/crew merge", on_pull=True)

    def relabel(self):
        if self.chance(0.7):
            yield call("edit", self.number, self.body())
        yield self.pick(
            call("label", self.number, outsider=self.chance(0.1)), call("say", self.number, "/crew retry")
        )

    def issue_event(self):
        yield self.pick(
            call("unlabel", self.number, outsider=self.chance(0.2)),
            call("edit", self.number, self.body()),
            call("close_issue", self.number, dropped=self.chance(0.3)),
            call("delete_issue" if self.chance(0.3) else "label", self.number),
        )
        if self.chance(0.4):
            yield from (call("reopen_issue", self.number), call("label", self.number))

    def review(self):
        yield call("request_changes", self.number, self.detail(), task=self.lane, outsider=self.chance(0.1))

    def person(self):
        word = self.pick("person", "person", "BROKEN")
        yield self.pick(
            call("push", self.number, self.pick(*PATHS), word, task=self.lane),
            call("update_branch", self.number),
        )

    def rewrite(self):
        reset = call("reset_branch", self.number, self.pick(1, 1, 2, 9), task=self.lane)
        yield self.pick(reset, reset, call("delete_branch", self.number, task=self.lane))

    def pull_event(self):
        yield self.pick(
            call("retarget", self.number, self.pick("main", "release")),
            call("close_pull", self.number, task=self.lane),
            call("set_draft", self.number, self.chance(0.5)),
        )

    def merge(self):
        method, lane = self.pick("merge", "squash", "rebase"), self.chance(0.3) and self.lane
        yield call("merge", self.number, method, task=lane, delete_branch=self.chance(0.3))

    def base(self):
        yield call(
            "push_to_main", self.pick(*PATHS, "CHANGELOG.md"), self.pick(*["main"] * 6, "BROKEN", "PORT")
        )
        if self.chance(0.2):
            path = self.pick(*PATHS[:2])
            for _ in range(4):
                yield from (call("finish", self.number), call("push_to_main", path))

    def base_rewrite(self):
        yield from [call("push_to_main", self.pick(*PATHS))] * self.chance(0.3)
        yield call(self.pick("drop_from_main", "drop_from_main", "replace_main"))

    def checks(self):
        yield call(
            "check",
            self.number,
            self.pick("success", "failure", "queued", "cancelled", "absent"),
            task=self.lane,
        )

    def timing(self):
        yield self.pick(call("miss_webhooks", self.pick(1, 2, 3)), call("race", self.random.randint(0, 15)))

    def fault(self):
        yield call(self.pick("fail_call", "lose_reply", "crash", "crash"), self.random.randint(0, 12))

    def lasting_fault(self):
        if self.world.faults.lasting:
            yield from (call("wait", 0), call("wait", 0), call("mend"))
        elif (kind := self.pick(*LASTING)) in ("CommentsSince", "sign"):
            yield call("break_for_good", kind)
        else:
            yield call("break_for_good", kind, self.number, on_pull=kind == "merge" or self.chance(0.3))

    def backup(self):
        yield call("restore" if self.world.backup and self.chance(0.7) else "back_up")

    def settings(self):
        yield self.pick(
            call("configure", self.pick(self.config, self.config, "nonsense: true", self.pick(*SETTINGS))),
            call("protect", self.pick("clean", "blocked", "behind", "unknown")),
            call("protect", signed=self.chance(0.5), merge_queue=self.chance(0.5)),
            call("run_merge_queue"),
        )

    def time(self):
        yield call("wait", self.pick(20, 100, 2000, 86_400))


@dataclass
class Failure:
    seed: int
    violation: Violation
    story: list

    def __str__(self):
        lines = [f"world = {self.story[0]}", *(f"world.{step}" for step in self.story[1:])]
        body = "".join(f"    {line}\n" for line in lines)
        return f"Seed {self.seed} breaks {self.violation}\n\ndef test_seed_{self.seed}():\n{body}"


def live(seed):
    """The seed's history. None if every invariant held."""
    author = Author(seed)
    story, world = [author.start], World(*author.start.arguments, **author.start.options)
    try:
        for step in author.steps(world):
            story.append(step)
            step.on(world)
    except Violation as violation:
        return Failure(seed, violation, story)
    return None


def shortened(failure):
    """Without every step and option that the same kind of failure can do without."""
    while shorter := next(filter(None, (_retold(failure, story) for story in _simpler(failure.story))), None):
        failure = shorter
    return failure


def _simpler(story):
    for size in (8, 3, 1):
        for end in range(len(story), size, -size):
            yield story[: end - size] + story[end:]
    for index, step in enumerate(story):
        for option in step.options:
            options = {name: value for name, value in step.options.items() if name != option}
            yield [*story[:index], Call(step.name, step.arguments, options), *story[index + 1 :]]
    if story[0].arguments:
        yield [Call("World", (), story[0].options), *story[1:]]


def _retold(failure, story):
    world = World(*story[0].arguments, **story[0].options)
    try:
        for step in story[1:]:
            step.on(world)
    except Violation as violation:
        return Failure(failure.seed, violation, story) if violation.kind == failure.violation.kind else None
    return None
