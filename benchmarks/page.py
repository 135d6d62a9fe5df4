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


def write_report(folder: Path, cost: float | None) -> Path:
    chance = random.Random(0)
    words = [f"word{number}" for number in range(5000)]
    cases = [
        {
            "id": i,
            "text": " ".join(chance.choices(words, k=34)),
            "gold": f"label {i % 20}",
            "group": i % 100,
        }
        | ({"cost": cost} if cost else {})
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


def load_times(browser: Browser, report: Path) -> list[float]:
    """Until the first case, and until the last chart."""
    times: dict[str, list[float]] = {"#list article": [], "body[data-drawn]": []}
    for _ in range(5):
        page, began = browser.new_page(), time.perf_counter()
        page.goto(report.as_uri())
        for selector, own in times.items():
            page.wait_for_selector(selector)
            own.append(time.perf_counter() - began)
        page.close()
    return [median(own) for own in times.values()]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        # The cost chart needs the chart library, and the intervals do not.
        for name, cost in (("intervals only", None), ("with the cost chart", 0.001)):
            report = write_report(Path(scratch, name), cost)
            cases_shown, charts_drawn = load_times(browser, report)
            print(
                f"{name}: {report.stat().st_size / 1e6:.1f} MB; cases after {cases_shown:.2f} s, "
                f"charts after {charts_drawn:.2f} s"
            )
