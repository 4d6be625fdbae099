"""What a server and a runner say to each other.

Every request carries `Authorization: Bearer <runner token>`. A refusal is `{"error": "<cause>"}`.

    POST /runner/lease                          LeaseRequest -> Lease, or 204 after the wait
    POST /runner/jobs/<id>/heartbeat?fence=N    Heartbeat -> 204
    GET  /runner/jobs/<id>/bundle?fence=N       the commits of the job that GitHub doesn't have
    GET  /runner/jobs/<id>/images/<name>?fence=N  one of the order's images
    POST /runner/jobs/<id>/result?fence=N       multipart files `result` (JobResult) and `bundle` -> 204
    GET  /runner/jobs/<id>/board?fence=N        Board; add `&path=P` to learn its owner
    POST /runner/jobs/<id>/board?fence=N        files `post` (Posting) and `bundle` -> BoardPost, or 422

A job route answers 409 once the lease is lost, and 410 once a build is to stop and send what it has.
Sending a result twice is harmless.

A server serves every protocol from `OLDEST_PROTOCOL` up to its own. A runner ignores keys that it doesn't
know, so an order that depends on a new key or value must raise its `min_protocol`. An order with a `network`
goes only to a runner that says `can_seal`, since that depends on its machine as well as on its version.
"""

from collections.abc import Mapping
from enum import StrEnum

from pydantic import ConfigDict, Field

from bot.core.board.posts import BoardPost
from bot.core.model import Value
from bot.core.results.model import Results

PROTOCOL_VERSION = 1
OLDEST_PROTOCOL = 1
BUNDLE_REF = "refs/crew/work"
MAX_BUNDLE_BYTES = 50 * 2**20
MAX_RESULT_BYTES = 2**20
MAX_LOG_CHARACTERS = 16_000


class JobKind(StrEnum):
    SCOUT = "scout"
    BUILD = "build"
    VERIFY = "verify"
    REVIEW = "review"


class Commands(Value):
    """A project's shell commands. None is unknown; an empty string turns the step off."""

    setup: str | None = None
    lint: str | None = None
    types: str | None = None
    build: str | None = None
    test: str | None = None


class Toolchain(Value):
    """A program that a project names, with the versions that will do."""

    name: str  # such as python, node, pnpm or uv
    versions: tuple[str, ...] = ()  # any one of them: "3.12", "24" or a range as its ecosystem writes it
    source: str = ""  # the file that names it


class Environment(Value):
    """How a job comes by what its commands need. The commands also work on a runner that ignores this."""

    toolchains: tuple[Toolchain, ...] = ()
    programs: tuple[str, ...] = ()  # folders that lead the agent's PATH: "~/…" in HOME, else in the checkout
    # A commit of the base branch, from which set-up may be done once for many jobs. None is never.
    prepare_from: str | None = Field(default=None, pattern=r"^[0-9a-f]{40}$")
    always_reuse: bool = False  # the config vouches that set-up depends only on manifests


class McpServer(Value):
    """A program to start, or an address to call."""

    command: str | None = None
    args: tuple[str, ...] = ()
    url: str | None = None


class AgentChoice(Value):
    name: str = "claude"
    model: str | None = None
    effort: str | None = None
    mcp_servers: Mapping[str, McpServer] = {}


class Phase(Value):
    """One call of the agent. It reads the order's prompt, then this brief, then the earlier phases' notes."""

    name: str
    brief: str = ""
    read_only: bool = False  # whatever it changes is undone


class CodeHunk(Value):
    """Lines of a file, and the base's lines that they replace. Both count from 0, and leave out their end."""

    path: str
    start: int
    end: int
    old_start: int = 0
    old_end: int = 0
    old_path: str | None = None  # if it was renamed


class Image(Value):
    name: str = Field(pattern=r"^[0-9a-f]{16}\.[a-z]{3,4}$")
    address: str  # as the prompt has it


class Tested(StrEnum):
    """What a verify job's checkout holds."""

    CHANGE = "change"
    BASE = "base"
    COMMANDS = "commands"  # the base, to try commands that crew guessed
    WITHOUT_CHANGE = "without_change"  # the base with the change's tests
    OLD_TESTS = "old_tests"  # the change with the base's tests
    REVIEWERS_TESTS = "reviewers_tests"  # the change with those
    LANES = "lanes"  # merged into their run's branch
    MERGE_ORDER = "merge_order"  # the base with passed PRs merged in
    HUNKS = "hunks"  # the change, less each hunk in turn


class Purpose(Value):
    """For people. A runner makes no use of it."""

    tested: str = ""  # one of `Tested`, as a string so that a new one never stops an older runner
    note: str = ""  # such as which tasks, or that it is a second run


class Network(Value):
    """What a sealed job may reach. The runner adds its own mirrors and the agent's provider."""

    allow: tuple[str, ...] = ()  # from the config
    registries: tuple[str, ...] = ()


class Order(Value):
    kind: JobKind
    task_id: str
    attempt: int = 1
    commit: str = Field(pattern=r"^[0-9a-f]{40}$")
    commands: Commands = Commands()
    timeout_seconds: float
    agent: AgentChoice = AgentChoice()
    prompt: str = ""
    phases: tuple[Phase, ...] = (Phase(name="implement"),)
    fix_brief: str = ""  # for the lint fix and the test fix; the red command's output follows it
    stall_seconds: float | None = None
    budget_usd: float | None = None
    labels: tuple[str, ...] = ()  # a runner must have them all
    min_protocol: int = OLDEST_PROTOCOL  # the lowest that a runner may speak to be given this
    network: Network | None = None  # None is open
    # A runner that ignores the rest gives less evidence, and none that is wrong.
    environment: Environment = Environment()
    reports: tuple[str, ...] = ()  # patterns of the JUnit XML files that the test command writes
    only: tuple[str, ...] = ()  # the test files that matter; others may run too
    test_seconds: float | None = None  # a verify job's tests are stopped after this, as at the time limit
    base: str | None = Field(default=None, pattern=r"^[0-9a-f]{40}$")  # what the work builds on
    red_on_base: tuple[str, ...] | None = None  # tests, and places that don't load; None is not known yet
    regenerate: tuple[str, ...] = ()  # tracked files that are a build's work even if a command wrote them
    hunks: tuple[CodeHunk, ...] = ()  # a verify job takes each out in turn, and runs the tests
    proving: tuple[str, ...] = ()  # the tests that must miss a hunk; with none, the exit code tells
    images: tuple[Image, ...] = ()  # the runner fetches them, and tells the agent where they are
    purpose: Purpose = Purpose()


class LeaseRequest(Value):
    protocol: int = PROTOCOL_VERSION
    runner: str = Field(min_length=1, max_length=100)
    labels: tuple[str, ...] = Field(default=(), max_length=50)
    wait_seconds: float = Field(default=20, ge=0, le=30)
    can_seal: bool = False


class Lease(Value):
    job_id: int
    fence: int
    seconds: float
    repository_id: int
    repository: str
    clone_url: str
    token: str = Field(repr=False)
    has_bundle: bool = False
    order: Order
    leased_at: float | None = None  # sent back as `&leased_at=` on the job's routes


class Heartbeat(Value):
    log: str = Field(default="", max_length=MAX_LOG_CHARACTERS)  # output since the last one


class Holding(Value):
    task: str
    paths: tuple[str, ...]
    frozen: bool = False  # a contract, which the task owns


class Board(Value):
    task: str  # the reader's
    posts: tuple[BoardPost, ...]
    holdings: tuple[Holding, ...]
    owner: str | None = None


class Ending(StrEnum):
    FINISHED = "finished"  # for a verify job, also when a step was red
    AGENT_FAILED = "agent_failed"
    TIMED_OUT = "timed_out"
    STALLED = "stalled"  # no output and no file change
    USAGE_LIMIT = "usage_limit"
    SETUP_FAILED = "setup_failed"  # the checkout or the project's set-up command: not the agent's doing
    RUNNER_FAILED = "runner_failed"  # this machine's fault, such as a full disk: another try may work


class Step(Value):
    """One project command that ran. A time-out has no exit code."""

    name: str
    command: str
    exit_code: int | None
    seconds: float = 0
    log: str = ""
    tests: Results | None = None  # of the test command, from a runner that gathers them
    changed: tuple[str, ...] = ()  # the tracked files that it changed, in a verify job
    more_changed: bool = False  # that list is cut, or could not be made
    reused: bool = False  # set-up was copied from a prepared environment

    @property
    def green(self) -> bool:
        return self.exit_code == 0


class ProposedTask(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    title: str
    detail: str = ""
    scope: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    contract: str | None = None  # as in the Contract field
    acceptance: tuple[str, ...] = ()


class Noticed(Value):
    """A problem outside the agent's scope."""

    title: str
    detail: str = ""
    files: tuple[str, ...] = ()


class Requirement(Value):
    text: str
    tests: tuple[str, ...] = ()  # each a test's id, or its unique end


class ThreadReply(Value):
    thread: int  # as the work order numbers it
    text: str = ""


class Answer(Value):
    """What the agent says. It is shown as a claim and never counted as evidence."""

    summary: str = ""
    files: tuple[str, ...] = ()
    cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    question: str = ""
    scope: tuple[str, ...] = ()
    tasks: tuple[ProposedTask, ...] = ()
    noticed: tuple[Noticed, ...] = ()
    verdict: str = ""
    findings: tuple[str, ...] = ()
    requirements: tuple[Requirement, ...] = ()  # a reviewer's
    unwanted: tuple[str, ...] = ()  # a reviewer's: old tests that now fail, though the task didn't want that
    dispute: str = ""  # a builder's: why a reviewer's test is wrong
    title: str = ""  # a builder's, for the whole change so far
    description: str = ""  # likewise, in Markdown
    replies: tuple[ThreadReply, ...] = ()  # a builder's


class HunkResults(Value):
    """By their places in the order's list. A hunk in neither was not tried."""

    needed: tuple[int, ...] = ()
    unneeded: tuple[int, ...] = ()
    problem: str = ""  # why some were not tried


class JobResult(Value):
    ending: Ending
    detail: str = ""
    answer: Answer = Answer()
    steps: tuple[Step, ...] = ()
    seconds: float = 0
    resume_at: float | None = None  # when a usage limit resets, if the agent said
    leaks: tuple[str, ...] = ()  # files of the work that hold one of the runner's own secrets
    synced: str | None = None  # the latest commit of the run's branch that `crew board sync` merged in
    bundle_sha256: str | None = None  # None when the checkout was left as it was found
    built_in_agent: bool = False  # and not a command, which may not know how to review
    sign_in_failed: bool = False  # the cause of SETUP_FAILED: the agent's provider refused its key
    too_large: bool = False  # the cause of AGENT_FAILED: the work is over MAX_BUNDLE_BYTES
    hunks: HunkResults | None = None
    missing: tuple[str, ...] = ()  # a sentence for each toolchain that the runner could not provide
    had_images: bool = False  # the order has images, and the agent got them all
    refused_hosts: tuple[str, ...] = ()  # the first that a sealed job asked for in vain, as it wrote them
