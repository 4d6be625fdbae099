"""Sets of paths, written as patterns. docs/tasks.md gives the rules."""

from bot.core.scope.patterns import file_pattern, folder_pattern, normalise
from bot.core.scope.scope import Scope, scope_of

__all__ = ["Scope", "file_pattern", "folder_pattern", "normalise", "scope_of"]
