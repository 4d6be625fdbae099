"""Placeholders for work that was not done."""

import ast
import re
from collections.abc import Iterator

from bot.core.judge.lexing import Source

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_PLACEHOLDER = re.compile(
    r"\b(?:todo|unimplemented)!\(|(?<!context\.)\bTODO\(|thrownewNotImplemented\w*\("
    r"|(?:throw(?:new)?\w*\(|panic!?\(|fatalError\(|errors\.New\(|raise)[\"'`]"
    r"(?i:todo|stub|unimplemented|not(?:yet)?implemented(?:yet)?)\W"
)
_ABSTRACT = re.compile(r"ABC|Protocol|Abstract|Base|Mixin|Interface")
_ON_PURPOSE = re.compile(r"support|subclass|overrid|abstract|must|should|cannot|can't", re.IGNORECASE)
_UNFINISHED = re.compile(r"#\s*(?:TODO|FIXME|XXX|stub|placeholder|implement)", re.IGNORECASE)


def count_placeholders(source: Source) -> int:
    """Comments are gone from `source`, so a remark about one doesn't count."""
    return len(_PLACEHOLDER.findall(" ".join(source.between()).replace(" ", "")))


def python_stubs(tree: ast.Module, text: str) -> set[str]:
    """The functions that only say that they are not written. `tree` is from `python_source.parse`."""
    rows = text.split("\n")
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    parents = {ast.unparse(base) for each in classes for base in each.bases}
    found = {node.name for node in _functions(tree) if _is_stub(node, rows, may_be_empty=False)}
    for each in classes:
        marks = " ".join(map(ast.unparse, (*each.bases, *each.keywords)))
        if not (each.name in parents or _ABSTRACT.search(each.name) or re.search("ABC|Protocol", marks)):
            stubs = (node for node in _functions(each) if _is_stub(node, rows, may_be_empty=True))
            found |= {f"{each.name}.{node.name}" for node in stubs}
    return found


def _functions(parent: ast.Module | ast.ClassDef) -> Iterator[_Function]:
    return (node for node in parent.body if isinstance(node, _Function))


def _is_stub(function: _Function, rows: list[str], may_be_empty: bool) -> bool:
    """An empty method is often a hook, and an empty decorated function a group of commands."""
    if re.search("abstract|overload|dispatch", " ".join(map(ast.unparse, function.decorator_list))):
        return False
    match function.body:
        case [ast.Raise() as only, *_]:
            said = ast.unparse(only)
            return said.startswith("raise NotImplemented") and not _ON_PURPOSE.search(said)
        case [] | [ast.Return(value=None | ast.Constant())]:
            if any(map(_UNFINISHED.search, rows[function.lineno - 1 : function.end_lineno])):
                return True
            is_idle = function.decorator_list or re.search("^_|no_?op|nothing|ignore|dummy", function.name)
            return not (function.body or may_be_empty or is_idle)
    return False
