"""A Chat Completions server on loopback that answers at once, with the last word it was sent."""

import json
import random
import socket
import sys

from aiohttp import web

WORDY_MODEL, WORDY_BYTES = "wordy", 10_000
"""That model says so much before its answer."""
_FILLER = "".join(random.Random(0).choices("etaoinshrdlu   ", k=100 * WORDY_BYTES))


def main() -> None:
    """Prints its port. A GET gives the number of calls since the last GET."""
    calls = 0

    async def answer(request: web.Request) -> web.Response:
        nonlocal calls
        body = json.loads(await request.read())
        content = body["messages"][-1]["content"]
        text = content if isinstance(content, str) else content[-1]["text"]
        calls += 1
        said = text.split()[-1]
        if body["model"] == WORDY_MODEL:
            start = random.randrange(len(_FILLER) - WORDY_BYTES)
            said = f"Well {_FILLER[start : start + WORDY_BYTES]} {said}"
        message = {"role": "assistant", "content": said}
        return web.json_response(
            {
                "id": f"chatcmpl-{calls}",
                "object": "chat.completion",
                "created": 1,
                "model": body["model"],
                "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
                "usage": {
                    "prompt_tokens": 300 + calls % 97,
                    "completion_tokens": 2,
                    "total_tokens": 302 + calls % 97,
                },
            }
        )

    async def counted(request: web.Request) -> web.Response:
        nonlocal calls
        so_far, calls = calls, 0
        return web.json_response(so_far)

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", answer), web.get("/calls", counted)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    sys.stdout.write(f"{listener.getsockname()[1]}\n")
    sys.stdout.flush()
    web.run_app(app, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    main()
