"""Is every task in, and what did each leave unverified?"""

from collections.abc import Iterator, Mapping, Sequence

from bot.core.judge.verdict import Check, Outcome, Verdict

CARRIED = ("proof", "review")  # no check of the whole covers these


def check_tasks(
    merged: Mapping[str, Verdict], failed: Sequence[str], missing: Sequence[str]
) -> Iterator[Check]:
    """`missing` are all the tasks that are not in, the failed ones too."""
    if missing:
        summary = f"{len(merged)} of {len(merged) + len(missing)} tasks are in"
        yield Check(name="tasks", result=Outcome.FAIL if failed else Outcome.NOT_VERIFIED, summary=summary)
    else:
        yield Check(name="tasks", result=Outcome.PASS, summary="Every task is in")
    for name in CARRIED:
        found = {
            id: check for id, verdict in merged.items() for check in verdict.checks if check.name == name
        }
        shown = {id: check for id, check in found.items() if check.result is not Outcome.PASS} or found
        if first := next(iter(shown.values()), None):
            result = Outcome.PASS if first.result is Outcome.PASS else Outcome.NOT_VERIFIED
            ids = ", ".join(list(shown)[:10]) + ", …" * (len(shown) > 10)
            yield first.but(result=result, summary=f"Task{'s' * (len(shown) > 1)} {ids}: {first.summary}")
