"""What a file is for, as far as its path tells."""

import re
from typing import Literal

from bot.core.judge.test_files import is_prose, is_test_file

Sort = Literal["prose", "comments", "types", "tests", "dependencies", "settings", "code"]

_DEPENDENCIES = re.compile(
    r"package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-(?:lock|workspace)\.yaml|.+\.lock(?:b|file)?"
    r"|pyproject\.toml|setup\.(?:py|cfg)|pipfile|.*(?:requirements|constraints).*\.(?:txt|in)"
    r"|environment\.ya?ml|go\.(?:mod|sum|work)|cargo\.toml|pom\.xml|.+\.gradle(?:\.kts)?|.+\.versions\.toml"
    r"|gemfile|.+\.gemspec|composer\.json|.+\.[cf]sproj|mix\.exs|package\.swift|pubspec\.yaml"
)
_SETTINGS = re.compile(
    r"\..+|(?:gnu)?makefile|justfile|rakefile|jenkinsfile|dockerfile.*|(?:docker-)?compose\.ya?ml"
    r"|(?:tox|pytest|mypy)\.ini|noxfile\.py|manifest\.in|codeowners|gradlew.*|mvnw.*|gradle.*\.properties"
    r"|(?:ruff|pytest|rustfmt|clippy|deny|cross|nextest|rust-toolchain)\.toml|cmakelists\.txt"
    r"|(?:[tj]sconfig.*|biome|renovate|lerna|turbo|pyrightconfig)\.json[c5]?"
    r"|(?:codecov|mkdocs|appveyor|azure-pipelines)\.ya?ml"
    r"|(?:jest|vite|vitest|eslint|prettier|babel|rollup|webpack|tsup|playwright|cypress|karma)"
    r"\.(?:conf|config|setup|workspace)\..+"
)
_SETTINGS_PATH = re.compile(r"\.[^/]+/.+|ci/.+|docs?/(?:.+/)?conf\.py")
_NOTICE = re.compile(
    r"(?:licen[cs]e|copying|notice|authors|contributors|changes|changelog|history|news|readme|todo)"
    r"(?:-[\w-]+)?(?:\.(?:txt|cff))?|citation\.cff|.+\.(?:rdoc|pod|asciidoc)"
)
_DOCUMENTS = re.compile(
    r"(?:.+/)?(?:docs?|documentation|man)/.+\.(?:png|jpe?g|gif|svg|webp|ico|pdf|txt|\d)"
    r"|docs?/.+\.(?:html|css)|[^/]+\.(?:png|jpe?g|gif|svg)|(?:changelog\.d|newsfragments)/.+"
    r"|.+/(?:changelog\.d|newsfragments)/.+|.+/\d+\.(?:bugfix|doc|removal|misc)|(?:news|change\w*)/\d+\.feature"
    r"|(?:releasenotes/notes|changelogs/fragments|\.changes/unreleased)/.+\.ya?ml"
)
_TRANSLATIONS = re.compile(
    r".+\.(?:pot?|mo|xlf|xliff|ftl|arb|strings)|(?:.+/)?values-[\w-]+/strings\.xml"
    r"|(?:.+/)?(?:locales?|i18n|l10n|lang|translations)/.+\.(?:json|ya?ml|toml|properties)"
)
# A program reads these, though they look like documents.
_READ_BY_CODE = re.compile(r"(?:.+/)?(?:templates|prompts|resources|data)/.+|.+/.+\.txt")


def is_translation(path: str) -> bool:
    return bool(_TRANSLATIONS.fullmatch(path.lower()))


def sort_of(path: str) -> Sort:
    lower = path.lower()
    name = lower.rpartition("/")[2]
    if is_test_file(path) or name == "conftest.py":
        return "tests"
    if _DEPENDENCIES.fullmatch(name) or re.fullmatch(r"(?:.+/)?requirements/.+\.(?:txt|in)", lower):
        return "dependencies"
    if _SETTINGS.fullmatch(name):
        return "settings"
    if _NOTICE.fullmatch(name) or _DOCUMENTS.fullmatch(lower) or is_translation(lower):
        return "prose"
    if is_prose(lower) and (lower.startswith(("doc/", "docs/")) or not _READ_BY_CODE.fullmatch(lower)):
        return "prose"
    if _SETTINGS_PATH.fullmatch(lower):
        return "settings"
    return "types" if re.fullmatch(r".+\.(?:pyi|d\.[cm]?ts)|py\.typed", name) else "code"
