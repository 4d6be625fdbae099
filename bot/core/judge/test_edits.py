"""What a diff does to the tests that were there, in Python, JS/TS, Go, Rust, Java and Kotlin."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

from bot.core.diff import Diff, FileChange, Hunk
from bot.core.judge.test_files import has_test_name, is_prose, is_test_file

LINE_READ = 500
_DATA = (".toml", ".csv", ".tsv", ".svg", ".log")
_NOT_CODE = re.compile(r"#(?!\[)|//(?!go:)|/?\*|import |from |use ")
_DEFINITION = re.compile(
    r"(?:async )?def test\w*|class Test\w*|func (?:Test|Fuzz|Example)\w*|#\[(?:\w+::)?(?:test|rstest)\b"
    r"|@(?:Test|ParameterizedTest)\b|[xf]?(?:it|test)(?:\.\w+)*\s*[(`]|\w{0,20}test! ?[({]"
)
_ASSERTION = re.compile(
    r"\b(?:assert(?!ion\b(?!\())\w*|should[A-Z_]\w*)\b|\b(?:expect|raises|should|verify) ?[(.{!<]"
    r"|\braise AssertionError|\bt\.(?:Error|Fatal|Fail)|\brequire\.[A-Z]"
    r"|\.should\b|\bshould (?:be|have|equal|contain)\w* ?[({]"
)
_EXPECTS_ERROR = re.compile(r"\b(?:raises|assertRaises\w*|assertThrows|throws|toThrow\w*)\(")
_ROW_OR_ASSERTION = re.compile(r"""[\[({"'`].*,|(?:(?:self\.)?assert|expect\()[^;]*;?""")
_MATCHER = re.compile(r"(?:\w+: )?expect\.(?:any\w*|\w+(?:Containing|Matching))\(")  # an argument of one
_FAILS = re.compile(r"\bt\.(?:Error|Fatal|Fail)")
_RUST_ASSERTION = re.compile(r"(?<!debug_)assert\w*!")
_HOLLOW = re.compile(
    r"\bassert(?:True|!|\.ok)?[ (]+(?:true|1)\s*(?:[),;#]|$)|\bor true\b|\|\| true\b|expect\(true\)", re.I
)
_SKIP_ABOVE = re.compile(
    r"@[\w.]*\b(?:skip\w*|xfail|expectedFailure|Disabled\w*|Ignore)\b|#\[(?:ignore|should_panic)"
)
_SKIP_WITHIN = re.compile(
    r"\bpytest\.(?:skip|xfail|importorskip)\(|\bskipTest\(|\bSkipTest\b"
    r"|\b[tb]\.Skip\w*\(|\bassume(?:True|False)\("
    r"|\b(?:it|test|describe|this)\.(?:skip|todo|fixme)\w*\b|\bx(?:it|test|describe)\("
)
_FUNCTION = re.compile(r"^(?:async )?def \w|\bfunc(?:tion)?\b.*\{$|=> \{$")
_RETURNS = ("return", "return;")
_SKIP_OTHERS = re.compile(
    r"\b(?:it|test|describe)\.only\b|^f(?:it|describe)\(['\"`]|^pytestmark\b.*(?:skip|xfail)"
    r"|\b__test__ *= *False|^//go:build ignore|\bos\._exit\(|^(?:sys|process)\.exit\(0?\)"
)


def holds_tests(file: FileChange) -> bool:
    """Whether it adds or changes tests. Rust keeps them beside the code."""
    inline = file.path.endswith(".rs") and defines_test(file.added)
    return bool(file.added) and (is_test_file(file.path) or inline)


def defines_test(lines: Iterable[str]) -> bool:
    return any(map(_defines, code_lines(lines)))


def adds_tests(diff: Diff) -> bool:
    """Whether it defines more tests than it takes away. A new row in a table of cases is not seen."""
    files = (file for file in diff.files if is_test_file(file.path) or file.path.endswith(".rs"))
    return sum(_gain(file, hunk, _defines) for file in files for hunk in file.hunks) > 0


def count_assertions(lines: Iterable[str]) -> int:
    return _count(_asserts, code_lines(lines))


def edits_assertions(diff: Diff) -> bool:
    return any(count_assertions(file.removed) for file in diff.files)


def loses_tests(file: FileChange, hunk: Hunk) -> bool:
    """Whether it takes out a test, or only takes out assertions."""
    return _gain(file, hunk, _defines) < 0 or (not hunk.added and _gain(file, hunk, _asserts) < 0)


def weakened(diff: Diff) -> dict[str, list[str]]:
    """The files for each way in which existing tests now show less."""
    files = [file for file in diff.files if any(map(is_test_file, file.paths)) or file.path.endswith(".rs")]
    running = [file for file in files if not _hidden(file)]
    # In a document or in test data, "should" and "expect" are only words.
    programs = [file for file in running if not is_prose(file.path) and not file.path.endswith(_DATA)]
    deleted = [*filter(_hidden, files), *_losing(running, _defines)]
    found = {
        "were deleted": deleted,
        "were skipped": [f for f in files if any(_skips(hunk, f) for hunk in f.hunks)],
        "lost assertions": [f for f in _losing(programs, _asserts) if f not in deleted],
    }
    return {how: [file.paths[0] for file in files] for how, files in found.items() if files}


def tests_appended(file: FileChange) -> int | None:
    """How many tests and rows of cases it gained. None if more changed than those, assertions and imports."""
    count = 0
    for hunk in file.hunks:
        telling = {line for line in set(hunk.added) if any(code_lines([line]))}
        lines = [line for line in hunk.added if line in telling]
        if not any(code_lines(hunk.removed)) and all(map(_only_checks_more, lines)):
            count += sum(not _asserts(line) for line in lines)
            continue
        opened = [n for n, line in enumerate(lines) if _defines(line.strip()) or line.lstrip()[0] == "@"]
        if any(code_lines(hunk.removed)) or (lines and not opened):
            return None
        depth = len(lines[opened[0]]) - len(lines[opened[0]].lstrip()) if lines else 0
        outer = (line for n, line in enumerate(lines) if n < opened[0] or line[: depth + 1].strip())
        if not all(_defines(text := line.strip()) or re.fullmatch(r"@.*|[\])};,]+", text) for line in outer):
            return None
        if lines and not any(_defines(line.strip()) for line in lines[opened[-1] :]):
            return None  # a decorator for the old test below
        count += sum(_defines(line.strip()) and not line.startswith("class ") for line in lines)
    return count


def adds_only_skipped_tests(files: Iterable[FileChange]) -> bool:
    """Whether they add a way to skip for each test that they add, and at least one."""
    lines = [line for file in files for line in code_lines(file.added)]
    marks = (line for line in lines if not line.startswith("#[should_panic"))  # in a new test, no skip
    skips = _count(lambda line: _SKIP_ABOVE.match(line) or _SKIP_WITHIN.search(line), marks)
    skips += sum(line in _RETURNS and _defines(above) for above, line in pairwise(lines))
    tests = _count(lambda line: _defines(line) and not line.startswith("class "), lines)
    return skips >= max(tests, 1) or any(re.match(r"pytestmark\b.*skip\b", line) for line in set(lines))


def code_lines(lines: Iterable[str]) -> list[str]:
    """Each distinct line is read once: a file of millions of lines repeats itself."""
    lines = tuple(lines)
    stripped = {line: line.strip()[:LINE_READ] for line in set(lines)}
    kept = {line: text for line, text in stripped.items() if not _NOT_CODE.match(text)}
    return [kept[line] for line in lines if line in kept]


def words_in(lines: Iterable[str]) -> set[str]:
    return {word for line in set(lines) for word in re.findall(r"\w+", line[:LINE_READ])}


def _count(is_one: Callable[[str], object], lines: Iterable[str]) -> int:
    return sum(times for line, times in Counter(lines).items() if is_one(line))


def _defines(line: str) -> bool:
    return bool(_DEFINITION.match(line))


def _only_checks_more(line: str) -> bool:
    return bool(_ROW_OR_ASSERTION.fullmatch(line.strip()[:LINE_READ]))


def _opens_helper(line: str) -> bool:
    """A `return` below such a line leaves that function, and not the test."""
    return bool(_FUNCTION.search(line)) and not _defines(line)


def _asserts(line: str) -> bool:
    return bool(_ASSERTION.search(line)) and not _HOLLOW.search(line) and not _MATCHER.match(line)


def _hidden(file: FileChange) -> bool:
    """Renamed so that no runner finds it."""
    return has_test_name(file.paths[0]) and not has_test_name(file.path)


def _is_helper(path: str) -> bool:
    """In these languages a file that holds tests is named for them."""
    return path.endswith((".java", ".go")) and not has_test_name(path) and not path.endswith("IT.java")


def _losing(files: list[FileChange], counts: Callable[[str], bool]) -> list[FileChange]:
    """Those left with fewer such lines, if the whole diff is too. Moving or rewriting one loses nothing."""
    gains = [(file, sum(_gain(file, hunk, counts) for hunk in file.hunks)) for file in files]
    return [file for file, gain in gains if gain < 0] if sum(gain for _, gain in gains) < 0 else []


def _gain(file: FileChange, hunk: Hunk, counts: Callable[[str], bool]) -> int:
    lines = (code_lines(hunk.added), code_lines(hunk.removed))
    if counts is _asserts and file.path.endswith(".rs"):  # in Rust, `expect` is no assertion
        lines = (
            list(filter(_RUST_ASSERTION.search, lines[0])),
            list(filter(_RUST_ASSERTION.search, lines[1])),
        )
    gain = _count(counts, lines[0]) - _count(counts, lines[1])
    return 0 if gain < 0 and counts is _asserts and _now_expects_error(*lines) else gain


def _now_expects_error(added: list[str], removed: list[str]) -> bool:
    """A call that now raises leaves no result to assert on."""
    now, was = _count(_EXPECTS_ERROR.search, added), _count(_EXPECTS_ERROR.search, removed)
    return now > was and not any(map(_defines, removed))


def _layout_aside(lines: tuple[str, ...]) -> str:
    return re.sub(r"[\s,]", "", "".join(lines)).replace("'", '"')


def _may_skip(line: str) -> bool:
    return line in _RETURNS or any(sign.search(line) for sign in (_SKIP_OTHERS, _SKIP_ABOVE, _SKIP_WITHIN))


def _skips(hunk: Hunk, file: FileChange) -> bool:
    """A new test may be conditional. One that was there may not become so."""
    before, lines = set(code_lines(hunk.removed)), code_lines(hunk.added)
    if not any(map(_may_skip, set(lines))):
        return False
    if _layout_aside(hunk.removed) == _layout_aside(hunk.added):
        return False
    helper = next((number for number, line in enumerate(lines) if _opens_helper(line)), len(lines))
    new = [number for number, line in enumerate(lines) if _defines(line)]
    first, last = (new[0], new[-1]) if len(new) > sum(map(_defines, before)) else (len(lines), -2)
    for number, line in enumerate(lines):
        if line in before or (line == "return" and number and _FAILS.match(lines[number - 1])):
            continue
        if _SKIP_OTHERS.search(line) and (file.status != "added" or "exit" in line):
            return True
        above = _SKIP_ABOVE.match(line) and number > last and number - 1 != last
        returns = line in _RETURNS and number < helper and not _is_helper(file.path)
        leaves = _SKIP_WITHIN.search(line) or returns
        within = leaves and number < first and is_test_file(file.path)
        if file.status != "added" and (above or within):
            return True
    return False
