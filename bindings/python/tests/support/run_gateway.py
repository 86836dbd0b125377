"""Runs the real gateway with a pretend chat service, and prints what it answers.

The argument is a JSON list of ``[user, chat_type, text, number of answers to wait for]``.
"""

import asyncio
import json
import sys
from pathlib import Path

from gateway.config import GatewayConfig, Platform, PlatformConfig
from gateway.platforms.base import BasePlatformAdapter, MessageEvent, SendResult
from gateway.run import GatewayRunner
from gateway.session import SessionSource
from hermes_cli.plugins import discover_plugins


class Adapter(BasePlatformAdapter):
    def __init__(self) -> None:
        super().__init__(PlatformConfig(enabled=True), Platform.TELEGRAM)
        self.sent: asyncio.Queue[tuple[str, str]] = asyncio.Queue()

    async def connect(self, **_: object) -> bool:
        return True

    async def disconnect(self) -> None:
        pass

    async def get_chat_info(self, chat_id: str) -> dict:
        return {"name": chat_id, "type": "dm"}

    async def send(self, chat_id: str, content: str, **_: object) -> SendResult:
        self.sent.put_nowait((chat_id, content))
        return SendResult(success=True, message_id="1")


async def converse(messages: list) -> list[list[str]]:
    discover_plugins()
    runner = GatewayRunner(GatewayConfig())
    runner.adapters[Platform.TELEGRAM] = adapter = Adapter()
    answers = []
    for user, chat_type, text, count in messages:
        chat = user if chat_type == "dm" else "group"
        source = SessionSource(Platform.TELEGRAM, chat, chat_type=chat_type, user_id=user)
        event = MessageEvent(text=text, source=source)
        # As in the gateway itself, each message has a task and so a context of its own.
        answers.append([await asyncio.create_task(runner._handle_message(event))])
        while len(answers[-1]) < count:
            to, content = await asyncio.wait_for(adapter.sent.get(), 60)
            assert to == chat, f"{content!r} went to {to}"
            answers[-1].append(content)
    assert adapter.sent.empty(), adapter.sent.get_nowait()
    return answers


if __name__ == "__main__":
    Path("answers.json").write_text(json.dumps(asyncio.run(converse(json.loads(sys.argv[1])))))
