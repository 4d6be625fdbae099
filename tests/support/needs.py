"""What a test needs from outside the project. Without it the test skips, but in CI it fails."""

import os
import shutil
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]


def lacking(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI skips nothing: {reason}")
    pytest.skip(reason)


def shared(relative):
    path = PROJECT.parent / "shared" / relative
    if not path.exists():
        lacking(f"needs ../shared/{relative}")
    return path


def program(name):
    """A program's path, from PATH or from where `.ci/install` puts it."""
    search = os.pathsep.join([str(PROJECT / ".tools" / "bin"), os.environ["PATH"]])
    return shutil.which(name, path=search) or lacking(f"needs the {name} program")
