"""A scripted model on loopback, in the protocols that the agents speak."""

import json
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from support.lessons import analyst

OWN_REQUEST = "[hermes-reflect analysis request]"


class Call(NamedTuple):
    name: str
    arguments: dict | str


def texts(value):
    """Every string in a request, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def anthropic(step):
    if isinstance(step, Call):
        block = {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex}",
            "name": step.name,
            "input": {},
        }
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 7}
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "role": "assistant",
        "model": "m",
        "content": [],
        "usage": usage,
    }
    stop = "tool_use" if isinstance(step, Call) else "end_turn"
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 7}}
    yield {"type": "message_stop"}


def responses(step):
    if not isinstance(step, Call):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step}],
        }
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "name": step.name, "input": step.arguments}
    else:
        item = {"type": "function_call", "name": step.name, "arguments": json.dumps(step.arguments)}
    usage = {"input_tokens": 120, "output_tokens": 7, "total_tokens": 127}
    yield {"type": "response.output_item.done", "item": {**item, "call_id": uuid.uuid4().hex}}
    yield {"type": "response.completed", "response": {"id": uuid.uuid4().hex, "usage": usage}}


def chat(step):
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {
            "index": 0,
            "id": f"call_{uuid.uuid4().hex}",
            "type": "function",
            "function": function,
        }
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"content": step}, "stop"
    chunk = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "model": "m"}
    usage = {"prompt_tokens": 120, "completion_tokens": 7, "total_tokens": 127}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def gemini(step):
    part = (
        {"functionCall": {"name": step.name, "args": step.arguments}}
        if isinstance(step, Call)
        else {"text": step}
    )
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


PROTOCOLS = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
}


class Model:
    def __init__(self):
        self.steps = deque()
        """What it says or calls in the next requests of a conversation."""
        self.chats, self.analyses = [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def last_heard(self):
        return "\n".join(texts(self.chats[-1]))

    def _step(self, request):
        text = "\n".join(texts(request))
        if OWN_REQUEST in text:
            self.analyses.append(request)
            answer = analyst(text, text)
            return (
                Call("StructuredOutput", json.loads(answer))
                if "StructuredOutput" in text
                else answer
            )
        # Titles and summaries are asked for without tools, or with a schema.
        if not request.get("tools") or request.get("text", {}).get("format"):
            return "A title"
        self.chats.append(request)
        return self.steps.popleft() if self.steps else "Done."

    def _handler(self):
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                path = self.path.partition("?")[0]
                protocol = next(
                    (speak for end, speak in PROTOCOLS.items() if path.endswith(end)), None
                )
                if not protocol:
                    self.send_error(404)
                    return
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for event in protocol(model._step(request)):
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

            def log_message(self, *_):
                pass

        return Handler
