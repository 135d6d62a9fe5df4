"""The floor: the same calls through aiohttp, with no cache, no statistics and no report."""

import asyncio
import json
from collections.abc import Iterator
from pathlib import Path

import aiohttp

JOB = json.loads(Path("job.json").read_text())


async def work(session: aiohttp.ClientSession, calls: Iterator[tuple[str, dict[str, str]]]) -> None:
    for prompt, case in calls:
        messages = [
            {"role": "system", "content": prompt},
            {"role": "user", "content": case["text"]},
        ]
        body = {"model": JOB["model"], "messages": messages}
        async with session.post(JOB["url"] + "/chat/completions", json=body) as response:
            assert (await response.json())["choices"][0]["message"]["content"] == case["label"]


async def main() -> None:
    calls = ((prompt, case) for case in JOB["cases"] for prompt in JOB["prompts"])
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session, calls) for _ in range(JOB["in_flight"])))


asyncio.run(main())
