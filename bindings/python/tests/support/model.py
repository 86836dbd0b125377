"""A scripted OpenAI-compatible model on loopback."""

import json
import threading
from collections import deque
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


def tool_call(name: str, /, **arguments: object) -> Json:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "type": "function", "function": function}]}


def system_prompt(request: Json) -> str:
    return request["messages"][0]["content"]


def tool_names(request: Json) -> set[str]:
    return {tool["function"]["name"] for tool in request["tools"]}


def tool_results(request: Json) -> list[Json]:
    """The tool results in a request, without any warning that the host puts after them."""
    decode = json.JSONDecoder().raw_decode
    return [decode(m["content"])[0] for m in request["messages"] if m["role"] == "tool"]


class ScriptedModel:
    """Plays the agent from a queue of replies, and the analyst from a function."""

    def __init__(self) -> None:
        self.chats: list[Json] = []
        """The agent's requests, which are those that offer tools."""
        self.analyses: list[Json] = []
        self.analyst: Callable[[str, str], str] | None = None
        self._replies: deque[str | Json] = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self._reply))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.options = ("--provider", "openai", "--base-url", self.url, "--model", "scripted")
        """Makes the command use this model."""
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def will_say(self, *replies: str | Json) -> None:
        self._replies.extend(replies)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _reply(self, request: Json) -> Json:
        if not request.get("tools"):
            self.analyses.append(request)
            assert self.analyst, "the test expects no analysis"
            return {"content": self.analyst(*(m["content"] for m in request["messages"][:2]))}
        self.chats.append(request)
        reply = self._replies.popleft() if self._replies else "Done."
        if isinstance(reply, str):
            return {"content": reply}
        return {"tool_calls": [{**reply["tool_calls"][0], "id": f"call_{len(self.chats)}"}]}


def _handler(reply: Callable[[Json], Json]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path == "/v1/models":
                self._send(json.dumps({"data": [{"id": "scripted"}]}))
            else:
                self.send_error(404)

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path != "/v1/chat/completions":
                self.send_error(404)
                return
            message = {"role": "assistant", **reply(request)}
            choice = {
                "index": 0,
                "delta" if request.get("stream") else "message": message,
                "finish_reason": "tool_calls" if "tool_calls" in message else "stop",
            }
            usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
            body = json.dumps({"id": "1", "model": "scripted", "choices": [choice], "usage": usage})
            if request.get("stream"):
                self._send(f"data: {body}\n\ndata: [DONE]\n\n", "text/event-stream")
            else:
                self._send(body)

        def _send(self, body: str, content_type: str = "application/json") -> None:
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: object) -> None:
            pass

    return Handler
