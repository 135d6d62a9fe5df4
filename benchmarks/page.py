"""How soon the report page of 20,000 cases can be used, in Chromium.

python -m benchmarks.page
"""

import random
import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

import noworse

CASES = 20_000


def write_report(folder: Path) -> Path:
    chance = random.Random(0)
    words = [f"word{number}" for number in range(5000)]
    cases = [
        {
            "id": i,
            "text": " ".join(chance.choices(words, k=34)),
            "gold": f"label {i % 20}",
            "group": i % 100,
            "cost": 0.001,
        }
        for i in range(CASES)
    ]
    arms = (
        [
            case | {"predicted": case["gold"] if chance.random() < 0.9 else "label 0"}
            for case in cases
        ]
        for _ in range(2)
    )
    noworse.compare(*arms, slices="group", out=folder)
    return folder / "report.html"


def load_time(browser: Browser, report: Path) -> float:
    """Until the cases, the intervals and the chart of cost are all shown."""
    page, began = browser.new_page(), time.perf_counter()
    page.goto(report.as_uri())
    page.wait_for_selector("body:has(#list article):has(.forest .interval) .chart .dot")
    taken = time.perf_counter() - began
    page.close()
    return taken


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        report = write_report(Path(scratch))
        seconds = median(load_time(browser, report) for _ in range(5))
        print(f"{report.stat().st_size / 1e6:.1f} MB; cases and charts after {seconds:.2f} s")
