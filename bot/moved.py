"""Where released modules and names are now. `bot.import_hook` keeps their old paths importable.

Every table is keyed by the module's released path, and a module may be in several. No file stands at an
old path, so mypy refuses crew's own use of one. tests/release/test_interface.py says what is missing here.
"""

# Old module -> the module that has all its names, except those in NAMES.
# For a package, list each module in it too.
MODULES: dict[str, str] = {}

# Old module, gone or not -> {present module: "same_name old_name=new_name ..."}.
NAMES: dict[str, dict[str, str]] = {}

# Old module, gone or not -> "old_keyword=new_keyword ...", for each of its functions that has the new one.
KEYWORDS: dict[str, str] = {}
