"""`python -m tests.simulation.branches COUNT` runs histories, and prints the lifecycle's branches as JSON.

Each way out of an `if` or a loop gets a probe as its module is imported. That costs next to nothing, whereas
a tracer such as coverage.py makes a history take over three times as long.
"""

import ast
import builtins
import gc
import json
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

LIFECYCLE = Path(__file__).parents[2] / "bot/core/lifecycle"
LEFT_OUT = "format_1.py"  # no history stores that format


def probed(path):
    """The module's code, and the names of its branches."""
    tree, names = ast.parse(path.read_bytes()), []
    for node in list(ast.walk(tree)):
        for way, block in _ways_out(node).items():
            names.append(name := f"{path.relative_to(LIFECYCLE)}:{node.lineno} {way}")
            probe = ast.parse(f"__reach__({name!r})").body[0]
            block.insert(0, ast.increment_lineno(probe, node.lineno - 1))
    return compile(tree, path, "exec", dont_inherit=True), names


def _ways_out(node):
    if isinstance(node, ast.Match):
        return {f"case {number}": case.body for number, case in enumerate(node.cases, 1)}
    if not isinstance(node, ast.If | ast.For | ast.While):
        return {}
    never_runs = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    return {} if never_runs else {"in": node.body, "past": node.orelse}


def main(count):
    modules = {str(path): probed(path) for path in LIFECYCLE.rglob("*.py") if path.name != LEFT_OUT}
    reached, usual = set(), SourceFileLoader.get_code
    builtins.__reach__ = reached.add
    # Not `source_to_code`, whose result would be cached on disk for other processes.
    SourceFileLoader.get_code = lambda loader, name: (
        modules[loader.path][0] if loader.path in modules else usual(loader, name)
    )
    from tests.simulation.history import live

    gc.freeze()  # the imported modules are not worth scanning
    if failure := next(filter(None, map(live, range(count))), None):
        sys.exit(str(failure))
    every = {name for _, names in modules.values() for name in names}
    print(json.dumps({"reached": sorted(reached), "missed": sorted(every - reached)}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
