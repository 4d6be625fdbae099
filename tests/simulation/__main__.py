"""`python -m tests.simulation COUNT [FIRST_SEED]` runs histories, and tells a story for each kind of failure."""

import gc
import sys
from collections import Counter
from multiprocessing import Pool

from tests.simulation.history import live, shortened


def outcome(seed):
    failure = live(seed)
    return seed, failure and failure.violation.kind


def main(count, first=0):
    gc.freeze()  # the imported modules are not worth scanning
    gc.set_threshold(50_000)
    seeds = Counter()
    with Pool() as pool:
        for done, (seed, kind) in enumerate(pool.imap_unordered(outcome, range(first, first + count), 10), 1):
            if kind:
                seeds[kind] += 1
                print(
                    shortened(live(seed)) if seeds[kind] == 1 else f"Seed {seed} likewise: {kind[1]}",
                    flush=True,
                )
            if done % 1000 == 0 or done == count:
                print(f"{done:,} histories, {seeds.total():,} failed", flush=True)
    return bool(seeds)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
