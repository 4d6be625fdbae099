"""Has a release of crew fill a database, and keeps that as text for `test_stored_data.py`.

    python -m tests.release.record COMMIT tests/release/format_N

The server, the runner, localhub and the test support are all the release's own: `scenes.py` is run
inside a copy of it. Record once, and leave the result alone. With the clock set back two years, as for format_1,
every stored deadline has passed from the start, so the test does tomorrow what it does today.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.release.checkout import extract

HERE = Path(__file__).resolve().parent
MODULES = ("scenes.py", "stored_files.py", "stored_github.py", "stored_rows.py")


@click.command(help=__doc__)
@click.argument("commit")
@click.argument("fixture", type=click.Path(file_okay=False, resolve_path=True))
def record(commit, fixture):
    if Path(fixture).exists():
        raise click.UsageError(f"{fixture} exists. Name a new folder.")
    with TemporaryDirectory() as folder:
        release = extract(commit, Path(folder, "release"))
        (scripts := release / "tests" / "release").mkdir(exist_ok=True)
        for name in MODULES:
            shutil.copy(HERE / name, scripts)
        # `-m` puts the working folder before the installed crew, here and in the server and the runner.
        scenes = [sys.executable, "-m", "tests.release.scenes", commit, folder, fixture]
        sys.exit(subprocess.call(scenes, cwd=release))


if __name__ == "__main__":
    record()
