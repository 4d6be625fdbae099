"""Webhook intake against Probot, which stores nothing. wrk sends both the same signed deliveries."""

import hmac
import json
import os
import re
import socket
import subprocess
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from bot.server.store.tables import events
from tests.support.crew import Deployment
from tests.support.needs import PROJECT, program, shared
from tests.support.waiting import until

# Of 100 deliveries to a repository with busy CI. The last kind must be stored.
MIX = {
    "check_run.completed": 50,
    "workflow_run.completed": 14,
    "status": 14,
    "push": 6,
    "pull_request.synchronize": 6,
    "issue_comment.created": 5,
    "pull_request_review.submitted": 2,
    "issues.edited": 2,
    "issues.labeled": 1,
}
LOAD = """
local requests, sent, label = {}, 0, os.getenv("ROUND")
function init()
  for line in io.lines(os.getenv("DELIVERIES")) do
    local event, signature, body = line:match("(%S+) (%S+) (.*)")
    requests[#requests + 1] = {event, signature, body}
  end
end
function request()
  sent = sent + 1
  local event, signature, body = unpack(requests[sent * 37 % #requests + 1])
  return wrk.format("POST", nil, {["Content-Type"] = "application/json", ["X-GitHub-Event"] = event,
    ["X-GitHub-Delivery"] = label .. "-" .. sent, ["X-Hub-Signature-256"] = signature}, body)
end
"""


def deliveries(repository, secret):
    for name, share in MIX.items():
        payload = json.loads(shared(f"github/webhooks/{name}.json").read_text())
        payload["repository"] |= {"id": repository.id, "full_name": repository.full_name}
        payload["installation"] = {"id": repository.installation.id}
        if name == "issues.labeled":
            payload["label"]["name"] = "crew:ready"
        body = json.dumps(payload, separators=(",", ":"))
        signature = hmac.new(secret.encode(), body.encode(), "sha256").hexdigest()
        yield from [f"{name.partition('.')[0]} sha256={signature} {body}"] * share


def load(url, folder, name):
    env = os.environ | {"DELIVERIES": str(folder / "deliveries"), "ROUND": name}
    command = [program("wrk"), "-t1", "-c16", "-d4s", "-s", folder / "load.lua", f"{url}/webhook"]
    said = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in said and "Socket errors" not in said, said
    return int(re.search(r"(\d+) requests in", said)[1]), float(
        re.search(r"Requests/sec: +([\d.]+)", said)[1]
    )


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main(folder, workers):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with closing(Deployment(folder)) as crew:
        secret, key = crew.env["WEBHOOK_SECRET"], Path(crew.env["PRIVATE_KEY_PATH"]).read_text()
        (folder / "deliveries").write_text("\n".join(deliveries(crew.story().repository, secret)))
        (folder / "load.lua").write_text(LOAD)
        crew.start_server(WEB_CONCURRENCY=str(workers))
        crew.wait_until_up()
        script = [
            program("node"),
            Path(__file__).with_name("probot.js"),
            PROJECT / ".tools/probot",
            str(port),
        ]
        env = os.environ | {"GITHUB_API_URL": crew.hub.url}
        with subprocess.Popen([*script, secret, key], env=env, stdout=subprocess.DEVNULL) as probot:
            try:
                until(lambda: is_listening(port), "Probot")
                urls = (crew.url, f"http://127.0.0.1:{port}")
                rounds = [[load(url, folder, str(number)) for url in urls] for number in range(4)]
            finally:
                probot.kill()
        with crew.engine.connect() as db:
            stored = db.scalar(select(func.count()).select_from(events))
    # The last few in flight when wrk stops may be stored and not counted, never the reverse.
    owed = sum(ours[0] // 100 for ours, _ in rounds)
    ours, theirs = (median(each[side][1] for each in rounds[1:]) for side in (0, 1))
    lost = max(0, owed - stored)
    figures = f"{ours / theirs:.2f}× ({ours:.0f} a second), {lost} of {owed} labels lost"
    print(f"| Webhook intake against Probot, `WEB_CONCURRENCY={workers}` | {figures} |")


if __name__ == "__main__":
    for count in (1, 2):
        with TemporaryDirectory() as temporary:
            main(Path(temporary), count)
