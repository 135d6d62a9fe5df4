"""Real Firefox from the PATH, driven over WebDriver BiDi."""

import shutil
import subprocess
from contextlib import asynccontextmanager
from itertools import count

import aiohttp
import pytest

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
ENTER = "\ue007"
_UNTIL_FOUND = """async (selector, text) => {
  for (let tries = 0; tries < 400; tries++) {
    const found = [...document.querySelectorAll(selector)];
    const fitting = found.find((one) => one.checkVisibility() && one.textContent.includes(text));
    if (fitting) return fitting.scrollIntoView({ block: "center" }), fitting;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw new Error(`no ${selector} has ${text}`);
}"""


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers, self.context = socket, count(), None

    async def send(self, method, **params):
        number = next(self._numbers)
        await self._socket.send_json({"id": number, "method": method, "params": params})
        while (reply := await self._socket.receive_json(timeout=60)).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    async def goto(self, url):
        await self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def reload(self):
        await self.send("browsingContext.reload", context=self.context, wait="complete")

    async def find(self, selector, text=""):
        """Waits for a visible element that has the text."""
        found = await self.send(
            "script.callFunction",
            functionDeclaration=_UNTIL_FOUND,
            arguments=[{"type": "string", "value": value} for value in (selector, text)],
            target={"context": self.context},
            awaitPromise=True,
        )
        assert found["type"] == "success", found["exceptionDetails"]["text"]
        return {"sharedId": found["result"]["sharedId"]}

    async def click(self, selector, text=""):
        origin = {"type": "element", "element": await self.find(selector, text)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        await self._perform("pointer", [move, *presses])

    async def type(self, text):
        presses = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        await self._perform("key", presses)

    async def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        await self.send("input.performActions", context=self.context, actions=[source])


@asynccontextmanager
async def firefox_tab(profile):
    if not FIREFOX:
        pytest.skip("there is no Firefox on the PATH")
    profile.mkdir()
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "ws://" in line)
            async with (
                aiohttp.ClientSession() as client,
                client.ws_connect(f"{address}/session") as socket,
            ):
                tab = Tab(socket)
                await tab.send("session.new", capabilities={})
                tab.context = (await tab.send("browsingContext.create", type="tab"))["context"]
                yield tab
        finally:
            process.terminate()
