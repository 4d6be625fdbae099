"""A Python module that an editable install reads for the package's version and summary.

A library of one module keeps those beside all its code, so every change would build it again.
"""

import ast
import re

from bot.core.judge.python_source import parse_whole

_VERSION = re.compile(r"_*version_*", re.IGNORECASE)


def tells_the_same(old: bytes | None, new: bytes | None) -> bool:
    """Whether it has a version, and differs only in its imports, functions and classes."""
    before, after = parse_whole(old or b""), parse_whole(new or b"")
    if not before or not after or not any(map(_sets_version, before.body)):
        return False
    return _statements(before) == _statements(after)


def _sets_version(node: ast.stmt) -> bool:
    """To a literal, since a computed one may come from any of its functions."""
    if not isinstance(node, ast.Assign | ast.AnnAssign) or not isinstance(node.value, ast.Constant):
        return False
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return any(_VERSION.fullmatch(ast.unparse(target)) for target in targets)


def _statements(tree: ast.Module) -> list[str]:
    code = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    return [ast.dump(node) for node in tree.body if not isinstance(node, code)]
