"""`local` on a real tool list: its accuracy, and whether close pairs are the confused ones."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.shrinking import run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with tools.json and requests.jsonl")
    data = parser.parse_args().folder.absolute()
    baseline = {"model": "local", "tools": str(data / "tools.json")}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        suite = {"cases": str(data / "requests.jsonl"), "slices": ["kind"], "baseline": baseline}
        (folder / "noworse.yaml").write_text(json.dumps(suite))
        predicted = {tuple(pair["tools"]) for pair in run(folder, "tools")["pairs"]}
        figures = run(folder, "check")["arms"][0]["metrics"][0]
        report = run(folder, "tools")
    for piece in figures["slices"]:
        print(f"{piece['slice_name']}: {piece['rate']:.1%} of {piece['n']}")
    print(figures["kinds"])
    confused = {
        (tool["name"], other): times
        for tool in report["tools"]
        for other, times in tool["confused_with"].items()
        if tool["name"] < other
    }
    tools, foreseen = len(report["tools"]), predicted & confused.keys()
    print(
        f"{len(predicted)} of {tools * (tools - 1) // 2} pairs are close, and {len(foreseen)} of "
        "those were confused."
    )
    print(
        f"They hold {sum(confused[pair] for pair in foreseen)} of {sum(confused.values())} "
        "wrong-tool answers."
    )
    for pair in sorted(confused, key=lambda pair: -confused[pair])[:5]:
        print(
            f"  {' / '.join(pair)}: {confused[pair]}, "
            f"{'close' if pair in predicted else 'not close'}"
        )


if __name__ == "__main__":
    main()
