"""The report page's main path in a second browser."""

import asyncio
from pathlib import Path

import pytest
from support.data import arms
from support.firefox import firefox_tab

import noworse


@pytest.mark.slow
def test_from_a_slice_to_a_case_and_back_to_it(tmp_path):
    files = arms(({"channel": "web"}, (40, 1, 12, 3)), ({"channel": "email"}, (20, 14, 0, 2)))
    priced = ([row | {"cost": 0.001} for row in rows] for rows in files)
    noworse.compare(*priced, slices="channel", out="out")

    async def read():
        async with firefox_tab(tmp_path / "profile") as tab:
            await tab.goto(Path("out/report.html").absolute().as_uri())
            await tab.find(".forest .interval")
            await tab.find("[data-kind=cost] .key", "candidate")
            await tab.click(".forest button", "channel=email")
            await tab.find("#filters [aria-pressed=true]", "Broke 14")
            await tab.click("#search")
            await tab.type("77 text")
            await tab.click("article a", "c0077")
            await tab.reload()
            await tab.find("article a", "c0077")
            await tab.find("#found", "Showing 1 of 1.")
            await tab.find("#close")

    asyncio.run(read())
