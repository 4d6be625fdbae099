"""What a Python file does, apart from its comments, its layout and its annotations."""

import ast
import io
import tokenize
import warnings
from collections.abc import Callable
from typing import TypeGuard

from bot.core.judge.lexing import Source

_NAME = "judged-source"
_TYPING = ("typing", "typing_extensions", "collections.abc", "_typeshed", "__future__")
warnings.filterwarnings("ignore", module=_NAME)  # another project's bad escapes are not crew's to report


def parse(text: str) -> ast.Module | None:
    """The tree without docstrings. None if this Python can't read it."""
    return _parse(text, _WithoutRemarks().visit)


def parse_whole(content: bytes) -> ast.Module | None:
    return _parse(content, lambda tree: tree)


def _parse(text: str | bytes, change: Callable[[ast.Module], ast.Module]) -> ast.Module | None:
    try:
        tree = change(ast.parse(text, _NAME))
        ast.dump(tree)  # fails here, and not later, if it is nested too deeply
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree


def without_types(text: str) -> str | None:
    """Equal for two files that differ only in annotations."""
    try:
        return ast.dump(_WithoutTypes().visit(tree)) if (tree := parse(text)) else None
    except RecursionError:
        return None


def lines_of(text: str) -> Source:
    """For a text that `parse` reads."""
    rows = text.split("\n")
    for node in ast.walk(ast.parse(text, _NAME)):
        if _is_remark(node) and not rows[node.lineno - 1][: node.col_offset].strip():
            span = range(node.lineno - 1, min(node.end_lineno or 0, len(rows)))
            rows[span.start : span.stop] = [""] * len(span)
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            rows[row - 1] = rows[row - 1][:column]
    return Source(tuple((row.rstrip(),) if row.strip() else () for row in rows))


def _is_remark(node: ast.AST) -> TypeGuard[ast.Expr]:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


class _WithoutRemarks(ast.NodeTransformer):
    """Also drops `pass` and `...`, which do as little as a docstring."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if _is_remark(node) else node

    def visit_Pass(self, node: ast.Pass) -> None:
        return None


class _WithoutTypes(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST | None:
        node.returns = None
        return None if "overload" in map(_last_name, node.decorator_list) else self.generic_visit(node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if node.decorator_list or node.bases:  # here a bare annotation may make a field
            for each in node.body:
                if isinstance(each, ast.AnnAssign) and not each.value:
                    each.value = ast.Name("a field")
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return self.visit_Assign(ast.Assign([node.target], node.value)) if node.value else None

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        declares = isinstance(node.value, ast.Call) and _last_name(node.value.func) in (
            "TypeVar",
            "ParamSpec",
        )
        return None if declares else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_cast = ast.unparse(node.func) in ("cast", "typing.cast", "t.cast") and len(node.args) == 2
        return node.args[1] if is_cast else node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.orelse if _last_name(node.test) == "TYPE_CHECKING" else node

    def visit_Import(self, node: ast.Import) -> ast.AST | None:
        return None if all(each.name in _TYPING for each in node.names) else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module in _TYPING else node
