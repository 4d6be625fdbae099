"""crew: from a labelled issue to a judged pull request."""

import sys

from bot import import_hook, moved

sys.meta_path.insert(
    0, import_hook.OldPathFinder(moved.MODULES, moved.NAMES, moved.KEYWORDS, moved.OLD_VALUES)
)
