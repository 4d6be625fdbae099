"""A justfile's recipes, in the form of a Makefile's, as far as they can be told without just."""

import re
from dataclasses import replace

from bot.core.projects.folder import Folder
from bot.core.projects.makefile import MAX_LINE, Makefile

NAMES = ("justfile", "Justfile", ".justfile")

_STRING = r"""(?:"([^"]*)"|'([^']*)')"""
_VARIABLE = re.compile(rf"(?:export +)?([\w-]+) *:= *{_STRING} *(?:#.*)?")
_RECIPE = re.compile(r"""@?([\w-]+)((?:[^:"']|"[^"]*"|'[^']*')*+):(?!=)([^#]*).*""")
_DEFAULT = re.compile(rf"([\w-]+)={_STRING}")
_EXPRESSION = re.compile(r"\{\{(.*?)\}\}")


def justfile_of(folder: Folder) -> Makefile:
    name = folder.first(*NAMES) or NAMES[0]
    return replace(folder.parse(name, _parse) or Makefile("", {}, {}), source=folder.full(name))


def _parse(text: str) -> Makefile:
    lines = [line[:MAX_LINE] for line in text.replace("\\\n", " ").split("\n")]
    variables = {found[1]: found[2] or found[3] or "" for found in map(_VARIABLE.fullmatch, lines) if found}
    prerequisites: dict[str, list[str]] = {}
    recipes: dict[str, list[str]] = {}
    body, defaults = list[str](), dict[str, str]()
    for line in lines:
        if recipe := _RECIPE.fullmatch(line):
            prerequisites[recipe[1]] = re.findall(r"[\w-]+", recipe[3])
            body = recipes[recipe[1]] = []
            defaults = {name: one or other for name, one, other in _DEFAULT.findall(recipe[2])}
        elif line.startswith((" ", "\t")):
            body.append(_expanded(line, defaults, variables).lstrip("@- \t"))
    return Makefile("", prerequisites, recipes)


def _expanded(line: str, defaults: dict[str, str], variables: dict[str, str]) -> str:
    """Any expression but a plain name is left out: most give an option that a caller may ask for."""
    names = (part.strip() if number % 2 else part for number, part in enumerate(_EXPRESSION.split(line)))
    parts = (defaults.get(x, variables.get(x, "")) if number % 2 else x for number, x in enumerate(names))
    return "".join(parts)[:MAX_LINE]
