"""`python -m tests.simulation COUNT [FIRST]` runs that many histories, and tells one story for each kind of failure."""

import gc
import sys
from collections import defaultdict
from multiprocessing import Pool

from tests.simulation.history import live, shortened


def outcome(seed):
    failure = live(seed)
    return failure and (failure.violation.kind, len(failure.story), seed)


def story(seed):
    return str(shortened(live(seed)))


def main(count, first=0):
    found = defaultdict(list)
    gc.freeze()  # the imported modules are not worth scanning
    gc.set_threshold(50_000)
    with Pool() as pool:
        for kind, *case in filter(None, pool.imap_unordered(outcome, range(first, first + count), 10)):
            found[kind].append(case)
        for cases, text in zip(
            found.values(), pool.imap(story, [min(cases)[1] for cases in found.values()]), strict=True
        ):
            print(f"{len(cases)} like this. {text}", flush=True)
    print(f"{count:,} histories, {sum(map(len, found.values())):,} failed")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
