"""An agent whose every move a test decides: it asks this server for a shell script, and runs it."""

import json
import shlex
import socketserver
import sys
import threading
from dataclasses import dataclass

STORY_FILE = ".story"
_CLIENT = f"""
import json, os, socket, sys
job = [open({STORY_FILE!r}).read(), sys.stdin.read()]
job += [os.environ["CREW_" + name] for name in ("TASK_ID", "JOB", "ATTEMPT")]
job += [os.environ.get("CREW_PHASE", "")]
line = socket.create_connection(("127.0.0.1", int(sys.argv[1]))).makefile("rw")
print(json.dumps(job), file=line, flush=True)
os.execv("/bin/sh", ["sh", "-ec", line.read()])
"""


@dataclass(frozen=True)
class Call:
    prompt: str
    task: str
    kind: str
    attempt: int
    phase: str

    @property
    def title(self):
        return self.prompt.partition("\n")[0].removeprefix("# ")


def write(path, text, append=False):
    folder = shlex.quote(path.rpartition("/")[0] or ".")
    return f"mkdir -p {folder}; printf %s {shlex.quote(text)} {'>>' if append else '>'} {shlex.quote(path)}\n"


def say(**answer):
    return f'printf %s {shlex.quote(json.dumps(answer))} > "$CREW_RESULT"\n'


class Gate:
    """Holds agents in mid-job until the test opens it."""

    def __init__(self):
        self._open = threading.Event()

    def open(self):
        self._open.set()

    def then(self, script):
        return lambda call: script if self._open.wait(200) else "exit 1"


class Puppeteer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stories = {}
        self.command = shlex.join([sys.executable, "-SIc", _CLIENT, str(self.server_address[1])])
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        story, prompt, task, kind, attempt, phase = json.loads(self.rfile.readline())
        self.wfile.write(self.server.stories[story](Call(prompt, task, kind, int(attempt), phase)).encode())
