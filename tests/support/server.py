"""A real HTTP server on loopback, whose replies a test scripts."""

import asyncio
import inspect
import json
import socket
import threading
from dataclasses import dataclass, field
from time import monotonic

from aiohttp import web


@dataclass
class Seen:
    path: str
    headers: dict
    raw: bytes
    http: web.BaseRequest
    time: float = field(default_factory=monotonic)

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def system(self):
        return next((m["content"] for m in self.body["messages"] if m["role"] == "system"), None)

    @property
    def text(self):
        return self.body["messages"][-1]["content"]

    @property
    def label(self):
        return self.text.split()[-1]


def completion(content, *, finish="stop", model="m-1", usage=None, **message):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [
            {
                "index": 0,
                "finish_reason": finish,
                "message": {"role": "assistant", "content": content} | message,
            }
        ],
        "usage": usage or {"prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 102},
    }


def failure(status, message="it failed", headers=None, **error):
    return web.json_response(
        {"error": {"message": message} | error}, status=status, headers=headers
    )


class ScriptedServer:
    """`script` returns a completion's text, a JSON body or a response. It may be async."""

    def __init__(self, ssl_context=None):
        self.script = lambda seen: seen.label
        self.seen = []
        self.most_in_flight = 0
        self._in_flight = 0
        self._held = None
        self._ssl_context = ssl_context
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._held:
            self._held.close()

    def take(self):
        """The requests since the last time this was asked."""
        seen, self.seen = self.seen, []
        return seen

    def stop_listening(self):
        """Keep the port, so that a refused call can reach nothing else."""
        address = self._runner.addresses[0]
        asyncio.run_coroutine_threadsafe(next(iter(self._runner.sites)).stop(), self._loop).result()
        self._held = socket.socket()
        self._held.bind(address)

    async def _start(self):
        server = web.Server(self._handle, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._ssl_context).start()
        self.origin = (
            f"http{'s' if self._ssl_context else ''}://127.0.0.1:{self._runner.addresses[0][1]}"
        )
        self.url = f"{self.origin}/v1"

    async def _handle(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        seen = Seen(request.raw_path, headers, await request.content.read(), request)
        self.seen.append(seen)
        self._in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            reply = self.script(seen)
            if inspect.isawaitable(reply):
                reply = await reply
        finally:
            self._in_flight -= 1
        if isinstance(reply, str):
            reply = completion(reply)
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply)


def calling(name, arguments=None, *, also=None):
    given = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    calls = [
        {"id": "c", "type": "function", "function": {"name": one, "arguments": given}}
        for one in filter(None, [name, also])
    ]
    return completion(None, finish="tool_calls", tool_calls=calls)
