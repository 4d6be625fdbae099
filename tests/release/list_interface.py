"""Prints a commit's public interface, for test_interface.py to pin.

.venv/bin/python -m tests.release.list_interface 2a4aa67 > tests/release/interface_1.txt
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.release.checkout import extract
from tests.support.needs import PROJECT


def print_listing():
    from tests.release import outer_interface, python_interface

    assert Path.cwd() == python_interface.PACKAGE.parent, "the release's code must be the one imported"
    sections = {name: python_interface.describe(name) for name in python_interface.module_names()}
    sections |= {name: sorted(set(describe())) for name, describe in outer_interface.SECTIONS.items()}
    for name, lines in sections.items():
        print(f"\n[{name}]", *lines, sep="\n")


def main(commit):
    print(f"# The interface of {commit}, written by list_interface.py. Never edit it.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        # Only the release's `bot` is kept, so that `tests` is the present one.
        release = extract(commit, Path(folder, "whole"))
        (release / "bot").rename(Path(folder, "bot"))
        (release / "app.yml").rename(Path(folder, "app.yml"))
        command = [sys.executable, "-c", f"from {__spec__.name} import print_listing; print_listing()"]
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(PROJECT)}, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
