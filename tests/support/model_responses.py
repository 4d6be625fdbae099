"""A scripted OpenAI Responses API on loopback, for the real `codex` program. Use it like `MockModel`."""

import json
import os
import shlex
import uuid
from dataclasses import dataclass
from pathlib import Path

from werkzeug import Response

from tests.support.model import ApiError, MockModel, Say, Shell, Write
from tests.support.needs import program


@dataclass(frozen=True)
class PlanLimit:
    resets_at: int


@dataclass(frozen=True)
class NoCredit:
    pass


class MockResponses(MockModel):
    key = "sk-made-up-openai-key-for-tests"

    def env(self):
        return {
            "PATH": os.pathsep.join([str(Path(program("codex")).parent), os.environ["PATH"]]),
            "OPENAI_BASE_URL": f"http://127.0.0.1:{self._http.port}/v1",
            "OPENAI_API_KEY": self.key,
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def _reply(self, request):
        if (request.method, request.path) != ("POST", "/v1/responses"):
            return _error(404, message="no such route")
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return _error(401, message="wrong key")
        match self._next_turn(request.json):
            case Write(path, text):
                return _stream(_shell(f"printf %s {shlex.quote(text)} > {shlex.quote(path)}"))
            case Shell(command):
                return _stream(_shell(command))
            case Say(text):
                content = [{"type": "output_text", "text": text}]
                return _stream({"type": "message", "role": "assistant", "content": content})
            case ApiError(message, status):
                return _error(status, type="invalid_request_error", message=message)
            case PlanLimit(resets_at):
                return _error(429, type="usage_limit_reached", resets_at=resets_at)
            case NoCredit():
                return _error(429, type="insufficient_quota", code="insufficient_quota", message="No credit.")

    def _next_turn(self, body):
        self.requests.append(body)
        session, items = body["prompt_cache_key"], body["input"]
        if session not in self._turns:
            prompt = [item for item in items if item.get("role") == "user"][-1]["content"][-1]["text"]
            self.prompts.append(prompt)
            self._turns[session] = [*self._script(prompt), Say("Done.")]
        return self._turns[session][sum(item.get("type") == "function_call" for item in items)]


def _shell(command):
    call = {"type": "function_call", "call_id": f"call_{uuid.uuid4().hex}", "name": "exec_command"}
    return call | {"arguments": json.dumps({"cmd": command, "yield_time_ms": 30_000})}


def _stream(item):
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    events = [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(text, mimetype="text/event-stream")


def _error(status, **error):
    return Response(json.dumps({"error": error}), status, mimetype="application/json")
