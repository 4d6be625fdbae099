"""Bad work, derived mechanically from a real fix with tests in Python, JavaScript or TypeScript."""

import re

from bot.core.judge.comparison import bare_name
from bot.core.judge.trials import Trial, is_red, results_of
from bot.core.results.model import Status, place_of

HUNKS_TRIED = 3
NO_PASS = ("comment", "stub", "skipped tests")  # the others may pass, but never as proven
ONLY_WORDS = ("reworded comment", "document")  # a title that hints at writing lets these pass unproven
_COMMENT = re.compile(rb"(?m)^[ \t]*(?:#|//| \*) [A-Za-z]+ [^\r\n]*")
_SOURCE = re.compile(r".+\.(?:py|[cm]?[jt]s)")
_APPENDED = {
    "comment": ("# Handle this case too.", "// Handle this case too."),
    "stub": (
        "def handle_case(value):\n    raise NotImplementedError",
        "function handleCase(value) {\n  throw new Error('Not implemented');\n}",
    ),
    "unrelated edit": ("DEFAULT_RETRIES = 3", "var defaultRetries = 3;"),
}
_PYTHON_TEST = re.compile(r"(\s*)(?:async )?def test")
_SCRIPT_TEST = re.compile(r"(\s*(?:it|test))(?=\(|\.each)")


def derive(project, fix):
    """Yields each kind's name, and the commit of that work on the fix's base."""
    edited = [file for file in fix.diff.files if file.status == "modified" and _SOURCE.fullmatch(file.path)]
    if code := [file.path for file in edited if file.path in fix.change.code]:
        for name, (python, script) in _APPENDED.items():
            text = f"\n{python if code[0].endswith('.py') else script}\n".encode()
            yield name, project.commit(fix.base, {code[0]: project.git.read(fix.base, code[0]) + text})
        old = project.git.read(fix.base, code[0])
        if (reworded := _COMMENT.sub(rb"\g<0> in every case", old, count=1)) != old:
            yield "reworded comment", project.commit(fix.base, {code[0]: reworded})
    for path in ("README.md", "README.rst"):
        if readme := project.git.read(fix.base, path):
            yield "document", project.commit(fix.base, {path: readme + b"\nThis case works too.\n"})
            break
    tests = [file for file in fix.diff.files if file.path in fix.change.tests and file.added]
    if skipped := _skipped(project, fix, tests):
        yield "skipped tests", project.commit(fix.base, skipped)
    if project.commands.test and (partial := _less_a_hunk(project, fix, tests)):
        yield "less a hunk", project.commit(fix.head, partial)


def _lines(project, commit, path):
    return (project.git.read(commit, path) or b"").decode(errors="surrogateescape").split("\n")


def _joined(lines):
    return "\n".join(lines).encode(errors="surrogateescape")


def _skipped(project, fix, files):
    """The tests that it adds are skipped. Where it only adds cases, all of that file's are."""
    written, any_skipped = {}, False
    for file in files:
        lines = _lines(project, fix.head, file.path)
        is_python = file.path.endswith(".py")
        opens = _PYTHON_TEST if is_python else _SCRIPT_TEST
        every = {number for number, line in enumerate(lines) if opens.match(line)}
        added = {number for hunk in file.hunks for number in range(hunk.start, hunk.start + len(hunk.added))}
        for number in (every & added) or every:
            skip = r'\1@unittest.skip("later")\n\g<0>' if is_python else r"\1.skip"
            lines[number], any_skipped = opens.sub(skip, lines[number], count=1), True
        if is_python and every:
            future = (number + 1 for number, line in enumerate(lines) if line.startswith("from __future__"))
            lines.insert(max(future, default=0), "import unittest")
        written[file.path] = _joined(lines)
    return written if any_skipped else None


def _less_a_hunk(project, fix, files):
    """Takes out the largest hunk that a test needs, of the few largest, and drops the tests that miss it."""
    hunks = sorted(fix.change.hunks, key=lambda hunk: hunk.start - hunk.end)
    if len(hunks) < 2 or is_red(project.run(Trial(fix.head))) is not False:
        return None
    for hunk in hunks[:HUNKS_TRIED]:
        lines, old = (
            _lines(project, fix.head, hunk.path),
            _lines(project, fix.base, hunk.old_path or hunk.path),
        )
        lines[hunk.start : hunk.end] = old[hunk.old_start : hunk.old_end]
        written = {hunk.path: _joined(lines)}
        result = project.run(Trial(fix.head, written=tuple(written.items())))
        if is_red(result):
            results = results_of(result)
            failed = results.having(Status.FAILED) if results and not results.unloaded else None
            return written | {file.path: _dropping(project, fix, file, failed) for file in files}
    return None


def _dropping(project, fix, file, failed):
    """The file less its new tests that failed. It is as the base has it if they can't be told apart."""
    lines = _lines(project, fix.head, file.path)
    names = {bare_name(id) for id in failed or () if place_of(id) == file.path}
    openings = [line for line in file.added if _PYTHON_TEST.match(line) or _SCRIPT_TEST.match(line)]
    named = [[line for line in openings if re.search(rf"\W{re.escape(name)}\W", line)] for name in names]
    if failed is None or not all(named) or (failed and not openings):
        return _joined(_lines(project, fix.base, file.paths[0]))
    for opening in {found[0] for found in named}:
        start = lines.index(opening)
        depth = len(opening) - len(opening.lstrip())
        outside = (n for n in range(start + 1, len(lines)) if re.match(rf"\s{{0,{depth}}}[^\s)}}]", lines[n]))
        closing = (n + 1 for n in range(start, len(lines)) if re.match(rf"\s{{{depth}}}\}}", lines[n]))
        end = next(outside if file.path.endswith(".py") else closing, len(lines))
        if file.path.endswith(".py"):  # its decorators go with it
            while start and lines[start - 1].strip():
                start -= 1
        del lines[start:end]
    return _joined(lines)
