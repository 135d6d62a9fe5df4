"""What each tool spends on the same calls to an instant server, beside a bare aiohttp loop.

The peers send telemetry, so with --peers this runs only where loopback is the sole network.
"""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from benchmarks.measuring import NOWORSE, Measured, measure

PEERS = Path(__file__).parent / "peers"
LABELS = ("billing", "shipping", "refund", "login", "bug", "other")
FEW, MANY, MOST = 100, 1000, 50_000
"""Cases. Each is asked in two arms."""
ENVIRONMENT = {
    "OPENAI_API_KEY": "x",
    "BENCH_API_KEY": "x",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_CONFIG_DIR": "promptfoo-state",
    "no_proxy": "127.0.0.1",
}


@contextmanager
def instant_server() -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.instant_server"], stdout=subprocess.PIPE
    ) as server:
        assert server.stdout
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def write_job(folder: Path, origin: str, size: int) -> None:
    rules = " ".join(f"Rule {number}: read the ticket, and name its team." for number in range(25))
    prompts, url, model = [rules, f"{rules} Be brief."], f"{origin}/v1", "gpt-4o-mini"
    cases = [
        {
            "id": f"t{i}",
            "text": f"Order {i} went wrong, and I need help with {LABELS[i % 6]}",
            "label": LABELS[i % 6],
        }
        for i in range(size)
    ]
    files: dict[str, Any] = {
        "job.json": {
            "url": url,
            "model": model,
            "prompts": prompts,
            "cases": cases,
            "in_flight": 64,
        },
        "cases.json": cases,
        "noworse.yaml": {
            "cases": "cases.json",
            "concurrency": 64,
            "baseline": {
                "model": f"openai:{model}",
                "base_url": url,
                "prompt": {"text": prompts[0]},
            },
            "candidates": {"brief": {"prompt": {"text": prompts[1]}}},
        },
        "promptfooconfig.json": {
            "prompts": ["file://arm0.json", "file://arm1.json"],
            "providers": [{"id": f"openai:chat:{model}", "config": {"apiBaseUrl": url}}],
            "defaultTest": {"assert": [{"type": "equals", "value": "{{label}}"}]},
            "tests": [{"vars": case} for case in cases],
        },
    }
    for number, prompt in enumerate(prompts):
        files[f"arm{number}.json"] = [
            {"role": "system", "content": prompt},
            {"role": "user", "content": "{{text}}"},
        ]
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))


def run(command: Sequence[str], origin: str, size: int, rounds: int) -> Measured:
    """The round with the median CPU time. Each starts with no cache."""
    measured = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            write_job(Path(scratch), origin, size)
            measured.append(measure(command, Path(scratch), exits=(0, 3), env=ENVIRONMENT))
        with urlopen(f"{origin}/calls") as reply:
            if (calls := json.load(reply)) != 2 * size:
                raise SystemExit(f"{command} made {calls} calls, and not {2 * size}.")
    return sorted(measured, key=lambda one: one.cpu_seconds)[rounds // 2]


def commands(peers: Path | None) -> dict[str, Sequence[str]]:
    tools = {
        "noworse": (*NOWORSE, "check"),
        "bare aiohttp loop": (sys.executable, str(PEERS / "bare_loop.py")),
    }
    if peers is None:
        return dict(tools)
    if {name for _, name in socket.if_nameindex()} != {"lo"}:
        raise SystemExit("Run the peers under `unshare -n`, with only loopback up.")
    python, promptfoo = str(peers / "py/bin/python"), str(peers / "node_modules/.bin/promptfoo")
    return {
        **tools,
        "pydantic-evals": (python, str(PEERS / "with_pydantic_evals.py")),
        "Inspect": (python, str(PEERS / "with_inspect.py")),
        "promptfoo": (
            promptfoo,
            "eval",
            "--max-concurrency",
            "64",
            "--no-table",
            "--no-progress-bar",
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers",
        type=lambda path: Path(path).absolute(),
        help="the folder that holds the peers; see docs/figures.md",
    )
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Tool | CPU | Wall | Memory | CPU for each further call |\n|---|---|---|---|---|")
    with instant_server() as origin:
        for name, command in commands(arguments.peers).items():
            few, many = (run(command, origin, size, arguments.rounds) for size in (FEW, MANY))
            further = (many.cpu_seconds - few.cpu_seconds) / (2 * (MANY - FEW)) * 1000
            print(
                f"| {name} | {many.cpu_seconds:.2f} s | {many.seconds:.1f} s | "
                f"{many.megabytes:.0f} MB | {further:.2f} ms |",
                flush=True,
            )
        most = run((*NOWORSE, "check"), origin, MOST, 1)
        print(
            f"\nnoworse, {2 * MOST:,} calls: {most.cpu_seconds:.1f} s of CPU "
            f"({most.cpu_seconds / (2 * MOST) * 1000:.2f} ms a call), {most.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
