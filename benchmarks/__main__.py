"""Runs each benchmark that needs no argument, and says why it skips one."""

import shutil
import subprocess
import sys

from tests.support.needs import PROJECT

PROBOT = PROJECT / ".tools" / "probot"
# The programs that each needs, and the data outside the project.
NEEDS = {
    "overhead": ((), ()),
    "webhooks": (("wrk", "node", "npm"), ("github/webhooks",)),
    "scale": ((), ()),
    "history": ((), ()),
    "disk": ((), ()),
    "limits": ((), ()),
    "server_limits": ((), ()),
    "sittings": ((), ("history/click.jsonl",)),
    "planning": ((), ("history",)),
}


def lacks(programs, data):
    yield from (f"the {name} program" for name in programs if not shutil.which(name))
    yield from (f"../shared/{path}" for path in data if not (PROJECT.parent / "shared" / path).exists())


if __name__ == "__main__":
    print("| What | Measured |\n|---|---|", flush=True)
    for name in sys.argv[1:] or NEEDS:
        if missing := list(lacks(*NEEDS[name])):
            print(f"| {name} | Skipped: it needs {' and '.join(missing)} |", flush=True)
            continue
        if name == "webhooks" and not PROBOT.exists():
            quietly = ("--no-audit", "--no-fund", "--loglevel=error")
            subprocess.run(["npm", "install", "--prefix", PROBOT, *quietly, "probot@14"], check=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
