"""The work order for a build. Each part is bounded, and none grows with the task's history."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bot.core.backlog.spec import TaskSpec
from bot.core.config import CHANGELOGS
from bot.core.discussion.model import Discussion
from bot.core.following.lock_files import is_lock_file
from bot.core.judge.kind import Kind, kind_of
from bot.core.judge.scope import Bounds
from bot.core.judge.verdict import Check
from bot.core.orders.contributing import excerpt, is_guide
from bot.core.orders.discussion import discussion_parts
from bot.core.orders.library import MAX_CHARACTERS, Library
from bot.core.orders.pull_template import PullBriefing, pull_parts
from bot.core.protocol import Commands, Phase
from bot.core.report.text import quoted

EVIDENCE_CHARACTERS = 6000
FINDINGS_CHARACTERS = 2000
LISTED = 200
_ENTRY_MARK = re.compile(r"^#+ +(?:(?:task|step|phase) +[\w.-]+ *[:.–—-] +)?", re.IGNORECASE)


@dataclass(frozen=True)
class WorkSoFar:
    base: str
    paths: Sequence[str]
    summary: str = ""  # the last builder's


@dataclass(frozen=True)
class Briefing:
    spec: TaskSpec
    bounds: Bounds
    commands: Commands
    workflow: str = "quick"
    failures: Sequence[Check] = ()
    answers: Sequence[tuple[str, str]] = ()
    instruction: str = ""
    context: str = ""  # the issue that a lane is part of
    notes: Sequence[tuple[str, str]] = ()  # what each dependency's agent said, by title
    conflicts: Sequence[str] = ()
    board: Sequence[str] | None = None  # for a lane, the posts that concern it
    red_on_base: Sequence[str] = ()
    pull: PullBriefing = field(default_factory=PullBriefing)
    threads: str = ""  # with its own headings and limits
    discussion: Discussion | None = None
    findings: str = ""  # a scout's
    files: Sequence[str] | None = None  # of the base
    so_far: WorkSoFar | None = None


@dataclass(frozen=True)
class WorkOrder:
    prompt: str
    phases: tuple[Phase, ...]
    fix_brief: str = ""


def build_order(briefing: Briefing, library: Library) -> WorkOrder:
    spec = briefing.spec
    overlays = (
        f"## {name.title()} work\n\n{library.domains[name].text}" for name in library.overlays_for(spec)
    )
    parts = (
        *task_parts(spec, briefing.context, briefing.answers, briefing.discussion),
        _findings(briefing.findings),
        *_scope(briefing.bounds, briefing.files),
        _news(briefing.bounds),
        *_evidence(briefing),
        *overlays,
        *instructions(library, spec),
        library.texts["rules"],
        *pull_parts(briefing.pull),
        *_board(briefing, library),
        *_so_far(briefing.so_far),
        *_feedback(briefing),
    )
    phases = tuple(
        Phase(
            name=phase.name, brief=joined([library.role(phase.role), phase.brief]), read_only=phase.read_only
        )
        for phase in library.workflow(briefing.workflow).phases
    )
    return WorkOrder(joined(parts), phases, library.texts["fix"])


def joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def task_parts(
    spec: TaskSpec, context: str, answers: Sequence[tuple[str, str]], discussion: Discussion | None = None
) -> Iterator[str]:
    yield from (f"# {spec.title}", without_title(spec.text, spec.title))
    if context:
        yield "## The larger job\n\nYour task is one part of this. Others do the rest."
        yield context[:MAX_CHARACTERS]
    yield from discussion_parts(discussion) if discussion else ()
    for question, answer in answers:
        yield f"## You asked\n\n{question[:2000]}\n\nA maintainer answered:\n\n{answer[:EVIDENCE_CHARACTERS]}"


def without_title(text: str, title: str) -> str:
    """A list's entry starts with its title, or is nothing else."""
    first, _, rest = text.partition("\n")
    repeats = _ENTRY_MARK.sub("", first).casefold().split() == title.casefold().split()
    return "" if text.split() == title.split() else rest.strip("\n") if repeats else text


def instructions(library: Library, spec: TaskSpec | None = None, guide: bool = True) -> Iterator[str]:
    """`guide` is for a job that writes or judges code, which needs part of CONTRIBUTING."""
    for text, path in {text.strip(): path for path, text in library.instructions.items()}.items():
        if guide or not is_guide(path):
            given = excerpt(text) if is_guide(path) else text[:MAX_CHARACTERS]
            rest = f"(Read {'the rest' if given else 'it'} in {path}.)" * (given != text)
            yield joined((f"## The repository's {path}", given, rest))
    yield from library.instructions_for(spec) if spec else ()


def bullets(title: str, items: Sequence[str]) -> str:
    lines = [f"- {item}" for item in items[:LISTED]] + [f"- and {len(items) - LISTED} more"] * (
        len(items) > LISTED
    )
    return "\n".join([title, *lines]) if items else ""


def _findings(text: str) -> str:
    intro = "## A scout's findings\n\nAnother agent read the code first. Start here, and check what it says:"
    return f"{intro}\n{quoted(text[:FINDINGS_CHARACTERS])}" if text.strip() else ""


def _so_far(work: WorkSoFar | None) -> Iterator[str]:
    if work:
        yield "## The work so far"
        yield bullets(
            f"It is in the checkout: build on it. `git diff {work.base} HEAD` shows these:", work.paths
        )
        yield f"The last round's agent said:\n{quoted(work.summary[:1000])}" * bool(work.summary)


def _shared(bounds: Bounds, files: Sequence[str] | None) -> list[str]:
    """The config's default names every usual changelog, and a repository has one at most."""
    absent = () if files is None else set(CHANGELOGS).difference(files, bounds.only_adds.patterns)
    return [pattern for pattern in bounds.shared.patterns if pattern not in absent]


def _scope(bounds: Bounds, files: Sequence[str] | None) -> Iterator[str]:
    yield "## Scope"
    leeway = (
        "Change only these paths" if bounds.declared else "Keep to these paths unless the task needs others"
    )
    yield bullets(f"{leeway}. You may also add new test files.", bounds.scope.patterns)
    yield (
        "If you change a manifest's dependencies, update its lock file with the project's package manager. "
        "Your tests may add snapshots. Leave generated files that are outside the scope as they are."
    )
    if shared := ", ".join(_shared(bounds, files)):
        yield f"Shared files outside the scope may gain lines but never lose or change one: {shared}"
    yield bullets("Frozen. Build on them, and don't change them:", bounds.frozen.patterns)
    protected = [pattern for pattern in bounds.protected.patterns if not pattern.endswith("/")]
    yield bullets("Off limits, unless the scope names them:", protected)


def _news(bounds: Bounds) -> str:
    return bullets(
        "This project asks for a news fragment with each change that its users would notice. Add one as a "
        "new file, named and written like the others, and leave those as they are. It goes in:",
        [f"{folder.path}/" + f" ({folder.tool})" * bool(folder.tool) for folder in bounds.news],
    )


def _evidence(briefing: Briefing) -> Iterator[str]:
    spec = briefing.spec
    owed = [f"`{command}` succeeds." for command in briefing.commands.model_dump().values() if command]
    owed += [f"Tests: {spec.expected_tests}"] * bool(spec.expected_tests)
    owed += ["A test that fails without your change."] * bool(
        spec.expected_tests or kind_of(spec) is Kind.BEHAVIOUR
    )
    yield bullets("## Evidence owed\n", owed)
    yield bullets(
        "These tests were red before your work. Leave them, unless the task is about them:",
        briefing.red_on_base,
    )


def _board(briefing: Briefing, library: Library) -> Iterator[str]:
    if briefing.board is not None:
        yield library.texts["board"]
        yield bullets("Posts for you so far. Deal with each ASK and NEED:", briefing.board[-10:])


def _feedback(briefing: Briefing) -> Iterator[str]:
    notes = [f"{title}: {note[:500]}" for title, note in briefing.notes[-10:]]
    yield bullets("## Notes from the tasks before yours\n", notes)
    yield bullets(
        "## Conflicts\n\nOther work was merged in. Resolve these, keeping both sides' intent:",
        briefing.conflicts,
    )
    if any(map(is_lock_file, briefing.conflicts)):
        yield "Don't merge a lock file by hand: take one side, and let the package manager update it."
    if briefing.instruction:
        yield f"## A maintainer asks for changes\n\n{briefing.instruction[-4 * EVIDENCE_CHARACTERS :]}"
    yield briefing.threads
    if briefing.failures:
        yield "## The last attempt failed\n\nIts work is in the checkout. Put these right:"
    for check in briefing.failures:
        over = len(check.evidence) - EVIDENCE_CHARACTERS
        cut = f"\n[{over:,} more characters are left out]" * (over > 0)
        yield f"### {check.name}\n\n{check.evidence[:EVIDENCE_CHARACTERS]}{cut}"
        if check.name == "generated":
            yield "Run the project's commands, check what they write to those files, and leave it there."
        if check.name == "requirements":
            yield (
                "Those tests are now in the checkout, and crew runs them as they were written. If one asks "
                "for what the task does not, take it out and say why in `dispute`, in `$CREW_RESULT`."
            )
