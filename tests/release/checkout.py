"""The source of a released commit, taken from this clone's history."""

import subprocess

from tests.support.needs import PROJECT, lacking

RELEASE_1 = "2a4aa67"


def extract(commit, folder):
    """Unpacks the commit into `folder`. Python started there imports that `bot`, not the present one."""
    archive = subprocess.run(["git", "archive", commit], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        lacking(f"needs commit {commit} in this clone: run `git fetch --unshallow`")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder
