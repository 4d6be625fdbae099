"""A module's public interface as lines of text, and whether such a line still holds.

LIMIT                      a name
find(path, depth=...)      a function, or a class with its constructor
Task.key                   a field, property or other attribute
Task.move(self, to)        a method
State.DONE = 'done'        an enum's member
Task requires key spec     the fields that a model can't be made without
"""

import ast
import dataclasses
import inspect
import logging
from enum import Enum
from importlib import import_module
from inspect import Parameter
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

import bot

PACKAGE = Path(bot.__file__).parent
SCRIPTS = ("bot.__main__", "bot.cli.sample.", "bot.server.store.migrations.")  # run, never imported
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
BY_KEYWORD = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def module_names():
    paths = (file.relative_to(PACKAGE.parent).with_suffix("") for file in PACKAGE.rglob("*.py"))
    names = (".".join(path.parts).removesuffix(".__init__") for path in paths)
    return sorted(name for name in names if not name.startswith(SCRIPTS))


def describe(module_name):
    module, lines = import_module(module_name), []
    for name in _defined_names(module):
        value = getattr(module, name)
        if isinstance(value, TypeVar | logging.Logger):
            continue
        if not (inspect.isclass(value) and value.__module__.startswith("bot.")):
            lines.append(name + _parameters(value))
        elif issubclass(value, Enum):
            lines += [name, *(f"{name}.{key} = {each.value!r}" for key, each in value.__members__.items())]
            lines += _members(name, value)
        elif issubclass(value, BaseModel):
            lines += [" ".join([name, "requires", *_required(value)]), *_members(name, value)]
        else:
            lines += [name + _parameters(value), *_members(name, value)]
    return lines


def broken(module, line):
    """Why a line of `describe` no longer holds, or None if it does."""
    path = line.partition("(")[0].split()[0]
    name, _, member = path.partition(".")
    rest = line.removeprefix(path)
    try:
        value = getattr(module, name)
        if member and not rest and member in _fields(value):
            return None
        value = getattr(value, member) if member else value
    except (AttributeError, ImportError) as error:
        return f"is missing ({error})"
    if rest.startswith("("):
        return _why_calls_fail(inspect.signature(eval(f"lambda {rest[1:-1]}: None")), value)
    if rest.startswith(" = ") and (now := repr(getattr(value, "value", value))) != rest.removeprefix(" = "):
        return f"is now {now}"
    if rest.startswith(" requires") and (more := set(_required(value)) - set(rest.split()[1:])):
        return f"now also requires {', '.join(sorted(more))}"
    return None


def _defined_names(module):
    names = list(vars(module).get("__all__", ()))
    for node in ast.parse(Path(module.__file__).read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            parts = (part for target in targets for part in ast.walk(target) if isinstance(part, ast.Name))
            names += [part.id for part in parts if isinstance(part.ctx, ast.Store)]
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return list(getattr(cls, "model_fields", ()))


def _required(model):
    """Empty if a validator sees the input first, since it may make new fields from the released ones."""
    if not (inspect.isclass(model) and issubclass(model, BaseModel)):
        taken = inspect.signature(model).parameters.values()
        return [each.name for each in taken if each.default is each.empty and each.kind not in VARIADIC]
    if any(each.info.mode != "after" for each in model.__pydantic_decorators__.model_validators.values()):
        return []
    return [name for name, field in model.model_fields.items() if field.is_required()]


def _members(name, cls):
    own = (key for base in cls.__mro__ if base.__module__.startswith("bot.") for key in vars(base))
    fields, left_out = _fields(cls), {"model_config", "model_post_init", *getattr(cls, "__members__", ())}
    return [
        f"{name}.{key}{'' if key in fields else _parameters(getattr(cls, key))}"
        for key in dict.fromkeys([*fields, *own])
        if not key.startswith("_") and key not in left_out
    ]


def _parameters(value):
    if not (inspect.isroutine(inspect.unwrap(value)) or inspect.isclass(value)):
        return ""
    try:
        taken = inspect.signature(value).parameters.values()
    except (ValueError, TypeError):  # a built-in constructor, or a descriptor
        return ""
    bare = [Parameter(p.name, p.kind, default=p.empty if p.default is p.empty else ...) for p in taken]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def _why_calls_fail(released, function):
    if not callable(function):
        return "can't be called any more"
    old, new = released.parameters, inspect.signature(function).parameters
    kinds = {each.kind for each in new.values()}
    positions = [each for each in new.values() if each.kind in POSITIONAL]
    faults, matched = [], set()
    for index, was in enumerate(old.values()):
        if was.kind in VARIADIC:
            faults += [] if was.kind in kinds else [f"no longer takes {was}"]
            continue
        if was.kind in POSITIONAL:
            now = positions[index] if index < len(positions) else None
            needs = {Parameter.VAR_POSITIONAL} | (
                {Parameter.VAR_KEYWORD} if was.kind in BY_KEYWORD else set()
            )
        else:
            now, needs = new.get(was.name), {Parameter.VAR_KEYWORD}
        if now is None:
            faults += [] if needs <= kinds else [f"no longer takes {was.name} as it did"]
            continue
        matched.add(now.name)
        if was.kind in BY_KEYWORD and (now.name != was.name or now.kind not in BY_KEYWORD):
            faults.append(f"has {now.name} ({now.kind.description}) in place of {was.name}")
        elif was.default is not was.empty and now.default is now.empty:
            faults.append(f"has lost the default of {was.name}")
    added = (each for each in new.values() if each.name not in matched and each.kind not in VARIADIC)
    faults += [f"now requires {each.name}" for each in added if each.default is each.empty]
    return "; ".join(faults) or None
