"""A scripted OpenAI chat completions API on loopback, for the real `opencode`, `aider` and `mini` programs.

with MockChat({"Fix it.": [Shell("touch a.py"), Say("Done")]}) as model:
    start_a_runner(env=model.env("mini"))

A conversation follows the script whose key it contains. The server is also the programs' proxy: it refuses
whatever they try to fetch from elsewhere, and notes it in `strays`.
"""

import json
import os
import threading
import uuid
from pathlib import Path

from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.support.model import ApiError, Say, Shell
from tests.support.needs import program

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}


class MockChat:
    key = "sk-made-up-chat-key-for-tests"

    def __init__(self, scripts):
        self.requests = {cue: [] for cue in scripts}
        self.strays = []
        self._scripts = scripts
        self._answered = dict.fromkeys(scripts, 0)
        self._http = make_server("127.0.0.1", 0, Request.application(self._reply), threaded=True)
        self.address = f"http://127.0.0.1:{self._http.port}"
        self.url = f"{self.address}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def env(self, agent):
        """What a runner process needs, with a PATH that finds the agent's program."""
        return {
            "PATH": os.pathsep.join([str(Path(program(agent)).parent), os.environ["PATH"]]),
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": self.key,
            "HTTP_PROXY": self.address,
            "HTTPS_PROXY": self.address,
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def said_to(self, cue):
        """All the text of a conversation's last request."""
        return _text(self.requests[cue][-1])

    def _reply(self, request):
        if request.path != "/v1/chat/completions":
            self.strays.append(f"{request.method} {request.environ['RAW_URI']}")
            return _error(ApiError("no such route", 404))
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return _error(ApiError("invalid key", 401))
        body = request.json
        cue = next(cue for cue in self._scripts if cue in _text(body))
        self.requests[cue].append(body)
        step = self._scripts[cue][self._answered[cue]]
        if isinstance(step, ApiError):  # a retry gets it again
            return _error(step)
        self._answered[cue] += 1
        return _completion(body, *_message(step))


def _text(body):
    contents = (message.get("content") or "" for message in body["messages"])
    return "\n".join(
        content if isinstance(content, str) else "".join(part["text"] for part in content)
        for content in contents
    )


def _message(step):
    match step:
        case Say(text):
            return {"role": "assistant", "content": text}, "stop"
        case Shell(command):
            function = {"name": "bash", "arguments": json.dumps({"command": command})}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    raise TypeError(f"not a step: {step!r}")


def _completion(body, message, finish_reason):
    kind, field = ("chat.completion.chunk", "delta") if body.get("stream") else ("chat.completion", "message")
    choice = {"index": 0, field: message, "finish_reason": finish_reason}
    head = {"id": uuid.uuid4().hex, "object": kind, "created": 1, "model": body["model"]}
    reply = json.dumps(head | {"choices": [choice], "usage": USAGE})
    if body.get("stream"):
        return Response(f"data: {reply}\n\ndata: [DONE]\n\n", mimetype="text/event-stream")
    return Response(reply, mimetype="application/json")


def _error(error):
    body = json.dumps({"error": {"type": "scripted", "message": error.message}})
    return Response(body, error.status, {"retry-after-ms": "1"}, mimetype="application/json")
