"""How much faster an arm that holds the GIL runs on a local Ray instance than in threads."""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import NOWORSE, measure

ARM = """\
import time

def answer(text, seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(10_000):
            pass
    return "a"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=600)
    parser.add_argument("--seconds", type=float, default=0.1, help="of CPU for each call")
    given, cores = parser.parse_args(), os.cpu_count()
    suite = {
        "cases": "cases.jsonl",
        "concurrency": cores,
        "baseline": {"model": "python:arm.py:answer", "params": {"seconds": given.seconds}},
    }
    cases = ({"text": f"case {number}", "label": "a"} for number in range(given.cases))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "arm.py").write_text(ARM)
        (folder / "noworse.yaml").write_text(json.dumps(suite))
        (folder / "cases.jsonl").write_text("".join(f"{json.dumps(case)}\n" for case in cases))
        threads, ray = (
            measure([*NOWORSE, "check", "--fresh", "--ray", where], folder).seconds
            for where in ("false", "true")
        )
    print(f"{given.cases} calls of {given.seconds * 1000:g} ms on {cores} cores")
    print(f"threads {threads:.1f} s, Ray {ray:.1f} s: {threads / ray:.2f} times as fast")


if __name__ == "__main__":
    main()
