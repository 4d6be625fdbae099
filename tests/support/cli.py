"""The crew command as a process."""

import os
import subprocess
import sys


def crew(*arguments, cwd=None, **env):
    command = [sys.executable, "-m", "bot", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
