"""A scripted model on loopback that speaks the Anthropic, OpenAI Responses and Gemini protocols."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
INPUT_TOKENS, OUTPUT_TOKENS = 1200, 34


@dataclass
class ToolCall:
    name: str
    arguments: Json


Step = ToolCall | str


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: str


@dataclass
class Model:
    """Takes one step for each tool result that a request holds, so it needs no state for a conversation."""

    url: str = ""
    # The steps, or what gives them for a request's body.
    script: list[Step] | Callable[[str], list[Step]] = field(default_factory=list)
    # Gives an HTTP status to fail the next request with, or None.
    failure: Callable[[], int | None] = lambda: None
    requests: list[Request] = field(default_factory=list)

    def step(self, body: str, tool_result: str) -> Step:
        steps = self.script(body) if callable(self.script) else self.script
        return steps[min(body.count(tool_result), len(steps) - 1)]


def anthropic(step: Step, call_id: str) -> list[Json]:
    block: Json
    if isinstance(step, str):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        block, stop = {"type": "tool_use", "id": call_id, "name": step.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def anthropic_whole(text: Step) -> Json:
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    content = [{"type": "text", "text": str(text)}]
    message: Json = anthropic("", "whole")[0]["message"]
    return message | {"content": content, "stop_reason": "end_turn", "usage": usage}


def responses(step: Step, call_id: str) -> list[Json]:
    item: Json
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        item = {"type": "function_call", "call_id": call_id, "name": step.name, "arguments": json.dumps(step.arguments)}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
    ]


def gemini(step: Step) -> Json:
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step.name, "args": step.arguments}}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


ERRORS = {
    400: ("invalid_request_error", "INVALID_ARGUMENT", "the scripted model refuses this request"),
    401: ("authentication_error", "UNAUTHENTICATED", "the scripted model does not know you"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED", "the scripted model is busy"),
}


class Handler(BaseHTTPRequestHandler):
    model: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body, path = json.dumps(request), self.path.split("?")[0]
        self.model.requests.append(Request(path, {name.lower(): value for name, value in self.headers.items()}, body))
        call_id = f"call_{len(self.model.requests)}"
        if status := self.model.failure():
            kind, code, message = ERRORS[status]
            error = {"type": kind, "code": status, "status": code, "message": message}
            self.send(status, "application/json", json.dumps({"type": "error", "error": error}))
        elif path.endswith("/messages") and request.get("stream"):
            self.stream(anthropic(self.model.step(body, '"type": "tool_result"'), call_id))
        elif path.endswith("/messages"):
            self.send(
                200, "application/json", json.dumps(anthropic_whole(self.model.step(body, '"type": "tool_result"')))
            )
        elif path.endswith("/responses"):
            self.stream(responses(self.model.step(body, '"type": "function_call_output"'), call_id))
        elif path.endswith(":streamGenerateContent"):
            self.stream([gemini(self.model.step(body, '"functionResponse": {'))])
        else:
            self.send(404, "application/json", "{}")

    def stream(self, events: list[Json]) -> None:
        def frame(event: Json) -> str:
            return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"

        self.send(200, "text/event-stream", "".join(map(frame, events)))

    def send(self, status: int, content_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the tests' output free of a line for each request."""


@contextmanager
def serve() -> Iterator[Model]:
    model = Model()
    with ThreadingHTTPServer(("127.0.0.1", 0), type("BoundHandler", (Handler,), {"model": model})) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()
