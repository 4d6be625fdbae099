"""Serves the old import paths that `bot.moved` lists.

Every crew process loads this, so it imports little, and resolves an old name only when it is asked for.
"""

import sys
from collections.abc import Mapping, Sequence
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FunctionType, ModuleType


class OldPathFinder:
    """Finds each module that the tables name, and loads those that have no file any more."""

    def __init__(
        self,
        modules: Mapping[str, str],
        names: Mapping[str, Mapping[str, str]],
        keywords: Mapping[str, str],
        old_values: tuple[str, ...] = (),
    ) -> None:
        self._old_values = old_values
        self._modules, self._names, self._keywords = modules, names, keywords
        self._listed = {*modules, *names, *keywords}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name not in self._listed:
            return None
        # A folder left with only `__pycache__` has a spec too, but no origin.
        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _SourceWithOldNames(name, spec.origin, self)
            return spec
        # Deriving from `importlib.abc.Loader` would cost more start-up time than all the rest.
        return ModuleSpec(name, self, is_package=self._is_package(name))  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__
        self.add_old_names(module)
        if not (
            old in self._names
            or old in self._keywords
            or self._is_package(old)
            or old.startswith(self._old_values)
        ):
            sys.modules[old] = import_module(self._modules[old])  # one module, so patching either path works

    def add_old_names(self, module: ModuleType) -> None:
        old, own = module.__name__, vars(module)
        keywords = _pairs(self._keywords.get(old, ""))
        places = {
            name: (home, new_name)
            for home, listed in self._names.get(old, {}).items()
            for name, new_name in _pairs(listed).items()
        }
        whole = self._modules.get(old)

        def public_names() -> list[str]:
            names = (*own, *places, *(vars(import_module(whole)) if whole else ()))
            return sorted({name for name in names if not name.startswith("_")})

        def find(name: str) -> object:
            if name == "__all__":
                return public_names()
            if f"{old}.{name}" in self._listed:
                return import_module(f"{old}.{name}")
            home, new_name = places.get(name, (whole, name))
            if not home or name.startswith("__"):
                raise AttributeError(f"module {old!r} has no attribute {name!r}")
            found = _with_old_keywords(getattr(import_module(home), new_name), keywords)
            return _with_old_values(found) if old.startswith(self._old_values) else found

        if keywords:
            own.update({name: _with_old_keywords(value, keywords) for name, value in own.items()})
        if "__all__" in own:
            own["__all__"] = list(dict.fromkeys([*own["__all__"], *places]))
        own.update(__getattr__=find, __dir__=lambda: {*own, *public_names()})

    def _is_package(self, name: str) -> bool:
        return any(other.startswith(f"{name}.") for other in self._listed)


class _SourceWithOldNames(SourceFileLoader):
    """Loads a module that still exists, and adds the names that it has lost."""

    def __init__(self, name: str, path: str, finder: OldPathFinder) -> None:
        super().__init__(name, path)
        self._finder = finder

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self._finder.add_old_names(module)


def _pairs(listed: str) -> dict[str, str]:
    """Reads `same old=new` as {"same": "same", "old": "new"}."""
    return {word.partition("=")[0]: word.rpartition("=")[2] for word in listed.split()}


def _with_old_values(function: object) -> object:
    """Wraps a function so that an argument of a released type is first `upgraded` to today's."""
    if not isinstance(function, FunctionType):
        return function

    def upgraded(value: object) -> object:
        upgrade = getattr(type(value), "upgraded", None)
        return upgrade(value) if upgrade else value

    @wraps(function)
    def call(*arguments: object, **named: object) -> object:
        return function(*map(upgraded, arguments), **{name: upgraded(value) for name, value in named.items()})

    return call


def _with_old_keywords(function: object, keywords: Mapping[str, str]) -> object:
    """Wraps a function so that it also takes its old keywords. Anything else is returned as it is."""
    if not (keywords and isinstance(function, FunctionType)):
        return function
    from inspect import signature  # slow to import, and seldom needed

    present = signature(function)
    taken = present.parameters
    renamed = {old: new for old, new in keywords.items() if new in taken and old not in taken}
    if not renamed:
        return function

    @wraps(function)
    def call(*arguments: object, **named: object) -> object:
        old = {renamed[name]: named.pop(name) for name in renamed if name in named}
        return function(*arguments, **named, **old)

    old_names = {new: old for old, new in renamed.items()}
    parameters = [each.replace(name=old_names.get(name, name)) for name, each in taken.items()]
    vars(call)["__signature__"] = present.replace(parameters=parameters)
    return call
