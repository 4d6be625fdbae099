"""Which paths are tests and which are prose, by the usual layouts."""

import re

_FOLDERS = {"test", "tests", "__tests__", "__snapshots__", "__mocks__", "testdata", "e2e"}
_GRADLE_SOURCE_SET = re.compile(r"(?:^|/)src/(?:[a-z][A-Za-z]*Test|testFixtures)/")
_PROSE = re.compile(r".+\.(?:mdx?|markdown|rst|txt|adoc)|README|CHANGE(?:S|LOG)|HISTORY|NEWS|AUTHORS|NOTICE")
_NAME = re.compile(
    r"test_.*\.py|tests\.(?:py|rs)|.+_tests?\.(?:py|rs)|.+_test\.go"
    r"|.+\.(?:test|spec|cy)\.[cm]?[jt]sx?"
    r"|.*Tests?\.(?:java|kt)"
)


def has_test_name(path: str) -> bool:
    """Whether a test runner would pick it up by its name."""
    return bool(_NAME.fullmatch(path.rpartition("/")[2]))


def is_prose(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_PROSE.fullmatch(name)) and not re.match("requirements|constraints|CMakeLists", name)


def is_test_file(path: str) -> bool:
    """A test, or a fixture or helper in a folder of tests."""
    *folders, name = path.split("/")
    if name.endswith((".java", ".kt")) and "/src/main/" in f"/{path}":
        return False  # shipped code, whatever its name
    return bool(_FOLDERS.intersection(folders) or _GRADLE_SOURCE_SET.search(path) or _NAME.fullmatch(name))
