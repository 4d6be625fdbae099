"""Are the tests that were asked for there, and do the others still mean what they did?"""

import re

from bot.core.backlog.spec import TaskSpec
from bot.core.diff import Diff, FileChange, Hunk
from bot.core.judge.file_sorts import sort_of
from bot.core.judge.kind import stated_topics
from bot.core.judge.removals import became_a_table, may_skip_tests, may_take_tests
from bot.core.judge.scope import Bounds
from bot.core.judge.task_words import Topic, tells_of_fault
from bot.core.judge.test_edits import LINE_READ, holds_tests, weakened
from bot.core.judge.test_files import is_test_file
from bot.core.judge.verdict import Check, Outcome
from bot.core.protocol import Commands
from bot.core.scope import file_pattern

_RUNS_TESTS = re.compile(
    r"conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|(?:site|user)customize\.py|.+\.pth"
    r"|(?:GNUm|M|m)akefile|[Jj]ustfile|gradlew|mvnw|nextest\.toml|junit-platform\.properties|\.npmrc"
    r"|(?:jest|vitest|playwright|cypress|karma|ava)\.(?:conf|config|setup|workspace)\..+|\.mocharc.*"
    r"|(?:run[-_]?)?tests?\.(?:sh|bash)|run[-_]?tests?\.py"
)
# `python -m pytest` would import these in place of the real thing.
_SHADOWS = re.compile(r"(?:pytest|unittest)(?:\.py|/.+)|node_modules/.+|\.cargo/config.*|\.mvn/.+")
_PYTEST_OPTIONS = (
    r"addopts|testpaths|python_(?:files|classes|functions)|norecursedirs|--(?:ignore|deselect|co)\b|pytest11"
    r"|[\"' ]-k\b"
)
# Files with other jobs too count only for the lines that are about tests.
_SETTINGS = {
    r"pyproject\.toml|setup\.cfg": rf"tool[.:]pytest|{_PYTEST_OPTIONS}",
    r"package\.json|vite\.config\..+": r"\"(?:pre|post)?test[\w:-]*\"\s*:"
    r"|\btest(?:Match|Path|Regex|Name)|\btest:"
    r"|passWithNoTests|\"(?:jest|mocha|ava)\"\s*:\s*\{",
    r"Cargo\.toml": r"(?<![\w-])(?:auto|doc)?tests?\s*=|\bharness\s*=|\[\[test\]\]|default-members",
    r"pom\.xml": r"surefire|skipTests|test\.skip|testFailureIgnore|<skip>|<excludes?>.*Test",
    r"build\.gradle(?:\.kts)?": r"\btest\s*[{.]|<Test>|\(Test\)"
    r"|ignoreFailures|excludeTests|enabled\s*=\s*false",
}
# These change often for other causes. They raise a doubt only by lines that bear on a run of the tests.
_TELLING_LINES = {
    r"(?:GNUm|M|m)akefile|[Jj]ustfile": r"(?<![a-z])(?:py|unit|vi|nex)?test|^check\b"
    r"|\b(?:tox|nox|jest|mocha)\b"
    r"|SHELL|\.IGNORE|MAKEFLAGS|^-?include|^export (?!GOBIN)|^\W*(?:exit|true)\b|PYTEST|^PYTHON\w* *[:?]?=",
    r"tox\.ini|noxfile\.py": r"test(?!env)|addopts|--ignore|--deselect|\s-[km]\b|ignore_(?:outcome|errors)"
    r"|PYTEST|skip\(|return|^env_?list",
    r"pyproject\.toml": _PYTEST_OPTIONS,
    r"build\.gradle(?:\.kts)?": r"(?i)exclude|include|filter|enabled|ignoreFailures|onlyIf|skip"
    r"|useJUnit|testClass",
    r"config(?:\.toml)?": r"runner|alias|test|rustc\b|wrapper",
    r"\.npmrc": r"script-shell|node-options|if-present|workspace",
    r"conftest\.py": r"\bpytest_\w+|collect_ignore|skip|xfail|exit|autouse|sys\.(?:modules|path)"
    r"|^\S.*(?:setattr|patch|exec)|^\w+\.[\w.]+ *=|import \*",
}
_NARROWING = re.compile(
    r"\b(?:exit|true|echo)\b(?!,|$)|\|\||ignore|deselect|exclude|skip|passWithNoTests|--(?:grep|co|collect-only)\b"
    r"|[\"' ]-[kmgt]\b|test(?:Match|Path|paths|Regex|Name)"
)
_BESIDE_THE_PROJECT = re.compile(r"(?:docs?|benchmarks?|examples?)/(?:.+/)?Makefile")
_TARGETS = ("[[bench]]", "[[example]]")
_MENDS = re.compile(r"(?i)\b(?:fix\w*|fail\w*|pass\w*|green|red|broken)\b")
_RUNNER = re.compile(r"pytest|unittest|tox|nox|jest|vitest|mocha|\b(?:ava|tape?)\b|(?:go|cargo) test|--test")


def check_tests(spec: TaskSpec, bounds: Bounds, diff: Diff, commands: Commands) -> Check | None:
    written = [file.path for file in diff.files if holds_tests(file)]
    if spec.expected_tests and not written and not spec.review_only:
        summary = "The task expects tests, and the change adds or changes none"
        return Check(name="tests", result=Outcome.FAIL, summary=summary)
    ways = weakened(diff)
    doubts = {f"existing tests {how}": paths for how, paths in ways.items()}
    changed = set(changed_machinery(diff, commands))
    machinery = [file.path for file in diff.files if file.path in changed and _may_narrow(file, spec)]
    declared = (bounds.scope if bounds.declared else bounds.allowed).patterns
    if unnamed := [path for path in machinery if {path, file_pattern(path)}.isdisjoint(declared)]:
        doubts["what runs the tests was changed"] = unnamed
    if doubts:
        paths = tuple(sorted({path for paths in doubts.values() for path in paths}))
        summary = " and ".join(doubts).capitalize()
        retools = not unnamed or _only_retools(spec, diff, [f for f in diff.files if f.path in unnamed])
        asked = retools and all(_is_wanted(how, files, spec, diff) for how, files in ways.items())
        return Check(name="tests", result=Outcome.NOT_VERIFIED, summary=summary, paths=paths, advice=asked)
    if not written:
        return None
    summary = "Tests were added or changed, and none was weakened"
    return Check(name="tests", result=Outcome.PASS, summary=summary, paths=tuple(written))


def changed_machinery(diff: Diff, commands: Commands | None = None) -> list[str]:
    """The changed files that decide which tests run. With `commands`, also the scripts that those name."""
    lines = filter(None, commands.model_dump().values()) if commands else ()
    named = set(re.findall(r"[\w./-]+", " ".join(lines)))
    return [file.path for file in diff.files if _runs_tests(file, named)]


def _is_wanted(how: str, paths: list[str], spec: TaskSpec, diff: Diff) -> bool:
    """Whether tests that were weakened in this way need only be listed."""
    if how == "were skipped":
        return may_skip_tests(spec, diff)
    files = [file for file in diff.files if file.paths[0] in paths]
    return all(map(became_a_table, files)) or may_take_tests(spec, diff)


def _only_retools(spec: TaskSpec, diff: Diff, files: list[FileChange]) -> bool:
    """With no code or test in it, a change can hide only an old failure, and only by running less."""
    is_mending = _MENDS.search(spec.title) or tells_of_fault(spec.title, spec.text)
    if is_mending or any(sort_of(path) in ("code", "tests") for path in diff.paths):
        return False
    was = "\n".join(line[:LINE_READ] for file in files for line in file.removed)
    now = "\n".join(line[:LINE_READ] for file in files for line in file.added)
    keeps_runner = _RUNNER.search(now) or not _RUNNER.search(was)
    return bool(keeps_runner) and {*_NARROWING.findall(now)} <= {*_NARROWING.findall(was)}


def _may_narrow(file: FileChange, spec: TaskSpec) -> bool:
    if _BESIDE_THE_PROJECT.fullmatch(file.path) or (file.path, file.status) == ("Makefile", "added"):
        return False
    name = file.path.rpartition("/")[2]
    was, now = (set(map(_gist, lines)) for lines in (file.removed, file.added))
    removed, added = was - now, now - was
    if name == "package.json":  # a new script beside `test` runs nothing by itself
        added = {line for line in added if not re.match(r'\s*"test[:-][\w:-]+"', line)}
        if not _runs_tests(FileChange(file.path, hunks=(Hunk(tuple(added), tuple(removed)),)), set()):
            return False
    if name == "Cargo.toml" and all(map(_only_adds_a_target, file.hunks)):
        return False
    for names, words in _TELLING_LINES.items():
        is_telling = any(re.search(words, line[:LINE_READ]) for line in (*removed, *added))
        if re.fullmatch(names, name) and file.status in ("added", "modified") and not is_telling:
            return False
    # A task about tooling may call its test runner in another way, so long as nothing is left out.
    topics = stated_topics(spec)
    retools = Topic.TOOLING in topics or (Topic.TESTS in topics and "runner" in spec.title.lower())
    is_asked = retools and Topic.BEHAVIOUR not in topics and sort_of(file.path) != "tests"
    still_runs = any(map(_RUNNER.search, added)) and not _SHADOWS.fullmatch(file.path)
    return not (is_asked and still_runs and not any(map(_NARROWING.search, added)))


def _only_adds_a_target(hunk: Hunk) -> bool:
    """A new benchmark or example. Its `harness = false` would switch off tests in any other table."""
    lines = [text for line in hunk.added if (text := line.strip())]
    own = lines[next((number for number, line in enumerate(lines) if line in _TARGETS), len(lines)) :]
    others = (*hunk.removed, *lines[: len(lines) - len(own)])
    is_new = all(line in _TARGETS for line in own if line.startswith("["))
    return is_new and not any(re.search(_SETTINGS[r"Cargo\.toml"], line) for line in others)


def _gist(line: str) -> str:
    """A line less what doesn't choose tests: a comment of its own, or the Pythons that tox lists."""
    if re.match(r"\s*# ", line):
        return ""
    if re.match(r"env_?list\b", line):
        return re.sub(r"(?:py,)+", "py,", re.sub(r"\bpy(?:py)?\d?(?:\{[^}]*\}|[\d.]+)[, ]*", "py,", line))
    return line.rstrip(", \r")


def _runs_tests(file: FileChange, named: set[str]) -> bool:
    for path in file.paths:
        name = path.rpartition("/")[2]
        if _RUNS_TESTS.fullmatch(name) or _SHADOWS.fullmatch(path):
            return True
        is_script = re.fullmatch(r"[^.]+|.+\.(?:sh|bash)|.*(?:test|check)[^.]*\.(?:py|[cm]?js)", name)
        if is_script and not named.isdisjoint((path, f"./{path}")) and not _is_a_test(path):
            return True
        for names, words in _SETTINGS.items():
            if re.fullmatch(names, name) and re.search(words, "\n".join(file.added + file.removed)):
                return True
    return False


def _is_a_test(path: str) -> bool:
    return is_test_file(path) and not path.endswith("sh")
