"""A scripted Gemini API on loopback, for the real `gemini` program. Use it like `MockModel`.

The API names no session, so conversations are told apart by their prompts.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from werkzeug import Response

from tests.support.model import ApiError, MockModel, Say, Shell, Write
from tests.support.needs import program


@dataclass(frozen=True)
class OutOfQuota:
    retry_seconds: int | None = None  # without it, the daily quota is what ran out


class MockGemini(MockModel):
    key = "made-up-gemini-key-for-tests"

    def env(self):
        return {
            "PATH": os.pathsep.join([str(Path(program("gemini")).parent), os.environ["PATH"]]),
            "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{self._http.port}",
            "GEMINI_API_KEY": self.key,
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def _reply(self, request):
        model, _, action = request.path.rpartition("/")[2].partition(":")
        if request.headers.get("x-goog-api-key") != self.key:
            return _error(401, "wrong key")
        if action != "streamGenerateContent":
            return _error(404, "no such route")
        match self._next_turn(request.json | {"model": model}):
            case Write(path, text):
                return _stream(_tool("write_file", file_path=path, content=text))
            case Shell(command):
                return _stream(_tool("run_shell_command", command=command))
            case Say(text):
                return _stream({"text": text[:3]}, {"text": text[3:]})
            case ApiError(message, status):
                return _error(status, message)
            case OutOfQuota(None):
                return _error(429, "Spent.", _detail("QuotaFailure", violations=[{"quotaId": "CallsPerDay"}]))
            case OutOfQuota(seconds):
                return _error(429, "Spent.", _detail("RetryInfo", retryDelay=f"{seconds}s"))

    def _next_turn(self, body):
        self.requests.append(body)
        prompt = body["contents"][0]["parts"][-1]["text"]  # gemini's own context comes first
        if prompt not in self._turns:
            self.prompts.append(prompt)
            self._turns[prompt] = [*self._script(prompt), Say("Done.")]
        return self._turns[prompt][sum(content["role"] == "model" for content in body["contents"])]


def _tool(name, **arguments):
    return {"functionCall": {"name": name, "args": arguments}}


def _stream(*parts):
    candidates = [{"content": {"role": "model", "parts": [part]}} for part in parts]
    candidates[-1]["finishReason"] = "STOP"
    text = "".join(f"data: {json.dumps({'candidates': [candidate]})}\n\n" for candidate in candidates)
    return Response(text, mimetype="text/event-stream")


def _detail(kind, **fields):
    return {"@type": f"type.googleapis.com/google.rpc.{kind}", **fields}


def _error(status, message, *details):
    body = {"error": {"code": status, "message": message, "details": details}}
    return Response(json.dumps(body), status, mimetype="application/json")
