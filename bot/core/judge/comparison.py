"""Which tests a change added, and which it stopped. One that was renamed or moved is neither."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from functools import partial

from bot.core.diff import Diff
from bot.core.judge.table_rows import case_among, moved_values, rewritten_rows
from bot.core.results.model import SEPARATOR, Status, place_of

_NAMES = re.compile(r"""\w+|(?<=["'`])[^"'`]+(?=["'`])""")
LINE_READ = 500


@dataclass(frozen=True)
class Comparison:
    added: tuple[str, ...]  # whatever their result
    renamed: tuple[str, ...]  # by their new ids
    skipped: tuple[str, ...]  # they passed on the base
    missing: tuple[str, ...]  # likewise
    not_run: frozenset[str] = frozenset()  # those of the added that were skipped


def compare(base: Mapping[str, Status], head: Mapping[str, Status], diff: Diff) -> Comparison:
    gone = [id for id, status in base.items() if status is Status.PASSED and id not in head]
    new = [id for id in head if id not in base]
    running = [id for id in new if head[id] is not Status.SKIPPED]
    unpaired = running
    for key in (_without_place, _at_any_position, _with_any_values, bare_name):
        gone, unpaired = _pair_off(gone, unpaired, key, key)
    if gone and unpaired:
        old_names, new_names = _rewritten(diff)
        gone, unpaired = _pair_off(
            gone, unpaired, lambda id: old_names.get(bare_name(id)), lambda id: new_names.get(bare_name(id))
        )
    if gone and unpaired:
        old_rows, new_rows = rewritten_rows(diff)
        gone, unpaired = _pair_off(gone, unpaired, old_rows.table_of, new_rows.table_of)
    if gone and unpaired:
        case = partial(case_among, moved_values(diff))
        gone, unpaired = _pair_off(gone, unpaired, case, case)
    if gone and unpaired:
        removed = {name for file in diff.files for name in names_in(file.removed)}
        deleted = removed - {name for file in diff.files for name in names_in(file.added)}
        gone, unpaired = _pair_off(
            gone, unpaired, lambda id: None if bare_name(id) in deleted else id, _without_case_number
        )
        numbered = partial(_group_if_numbered, removed)
        gone, unpaired = _pair_off(gone, unpaired, numbered, numbered)
    was_skipped = [id for id, status in base.items() if status is Status.SKIPPED and id not in head]
    skipped = [id for id in new if head[id] is Status.SKIPPED]
    _, not_run = _pair_off(was_skipped, skipped, bare_name, bare_name)
    renamed = set(new) - {*unpaired, *not_run}
    return Comparison(
        added=tuple(id for id in new if id not in renamed),
        renamed=tuple(id for id in new if id in renamed),
        skipped=tuple(id for id in head if head[id] is Status.SKIPPED and base.get(id) is Status.PASSED),
        missing=tuple(gone),
        not_run=frozenset(not_run),
    )


def less_random_names(compared: Comparison, base_again: Container[str], diff: Diff) -> Comparison:
    """Less the tests that take a new name on every run, as a fuzzer's do, so long as as many still run.

    A second run of the base tells which those are, so the change has no say in it.
    """
    written = {name for file in diff.files for name in names_in(file.added)}
    missing, added = _pair_off(
        list(compared.missing),
        list(compared.added),
        lambda id: None if id in base_again else _group(id),
        lambda id: None if bare_name(id) in written or id in compared.not_run else _group(id),
    )
    return replace(compared, missing=tuple(missing), added=tuple(added))


def bare_name(id: str) -> str:
    """A test's own name, as its source has it: without its place, groups and parameters."""
    return _without_parameters(id).rpartition(SEPARATOR)[2]


def names_in(lines: tuple[str, ...]) -> set[str]:
    """The words and quoted strings that could name a test."""
    found = ((*_NAMES.findall(cut), *re.findall(r"""["'`](.+)["'`]""", cut)) for cut in _cut(lines))
    return {name for names in found for name in names}


def _cut(lines: tuple[str, ...]) -> list[str]:
    return [line[:LINE_READ] for line in lines]


def _group(id: str) -> str:
    """A value in brackets may itself hold the separator."""
    return id.partition("[")[0].rpartition(SEPARATOR)[0]


def _group_if_numbered(removed: set[str], id: str) -> str | None:
    """Tests that are made from a file of examples are numbered, so a new example renames those after it."""
    return _group(id) if re.search(r"[_ ]\d+$", id) and bare_name(id) not in removed else None


def _without_case_number(id: str) -> str:
    """A test that gains a table of cases may run once for each, with a number after its name."""
    return re.sub(r"_\d+(?:_\w*)?$", "", id)


def _without_place(id: str) -> str:
    return id.removeprefix(place_of(id))


def _without_parameters(id: str) -> str:
    return id.partition("[")[0] if id.endswith("]") else id


def _at_any_position(id: str) -> str:
    """pytest numbers the cases that it can't name, so one case more or less renames those after it."""
    name, _, case = id.partition("[")
    return name + "[" + re.sub(r"(?<=[A-Za-z_])\d+", "", case)


def _with_any_values(id: str) -> str:
    """Ids hold parameters, addresses and line numbers, which change while the test stays."""
    return re.sub(r"\b0x[0-9a-f]+|\b\d+", "", _without_parameters(id))


def _rewritten(diff: Diff) -> tuple[dict[str, str], dict[str, str]]:
    """The names that the diff took out and brought in, each with the file where its lines are now."""
    old, new = dict[str, str](), dict[str, str]()
    homes = {line.strip(): file.path for file in diff.files for line in file.added}
    for file in diff.files:
        added = names_in(file.added)
        new |= dict.fromkeys(added, file.path)
        for hunk in file.hunks:
            lines = [text for line in hunk.removed if (text := line.strip())]
            home, found = (Counter(filter(None, map(homes.get, lines))).most_common(1) or [("", 0)])[0]
            if (moved := 2 * found > len(lines)) or hunk.added:
                old |= dict.fromkeys(names_in(hunk.removed) - added, home if moved else file.path)
    return old, new


def _pair_off(
    gone: list[str],
    new: list[str],
    old_key: Callable[[str], str | None],
    new_key: Callable[[str], str | None],
) -> tuple[list[str], list[str]]:
    """What is left of each, once every test that is gone has taken one new test of the same key."""
    if not gone or not new:
        return gone, new
    waiting = defaultdict[str | None, list[str]](list)
    for id in reversed(new):
        waiting[new_key(id)].append(id)
    left, taken = [], set()
    for id in gone:
        if (key := old_key(id)) and waiting[key]:
            taken.add(waiting[key].pop())
        else:
            left.append(id)
    return left, [id for id in new if id not in taken]
