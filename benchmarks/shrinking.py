"""`shrink` on Banking77's six largest intents, with `local` and 15 examples an intent."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.measuring import NOWORSE

INTENTS, EXAMPLES = 6, 15
TOKENIZER = "Xenova/all-MiniLM-L6-v2"


def write_suite(banking77: Path, folder: Path, seed: int) -> None:
    """The seed draws the examples. Every other message of those intents is a case."""
    messages = pl.concat(pl.read_csv(banking77 / name) for name in ("train.csv", "test.csv"))
    messages = messages.unique("text", keep="first", maintain_order=True)
    sizes = messages["category"].value_counts().sort("count", "category", descending=True)
    intents = sizes["category"].head(INTENTS).to_list()
    messages = messages.filter(pl.col("category").is_in(intents)).sample(
        fraction=1, shuffle=True, seed=seed
    )
    is_example = pl.int_range(pl.len()).over("category") < EXAMPLES
    messages.filter(is_example).write_ndjson(folder / "examples.jsonl")
    messages.filter(~is_example).write_csv(folder / "cases.csv")
    baseline = {
        "model": "local",
        "options": intents,
        "examples": "examples.jsonl",
        "tokenizer": TOKENIZER,
    }
    (folder / "noworse.yaml").write_text(
        json.dumps({"cases": "cases.csv", "expect": "category", "baseline": baseline})
    )


def run(folder: Path, *arguments: str) -> Any:
    done = subprocess.run(
        [*NOWORSE, *arguments, "--json"], cwd=folder, capture_output=True, check=False
    )
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("banking77", type=Path, help="the folder with train.csv and test.csv")
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    print(
        "| Search | Trials | Example tokens removed | `ship` | `inconclusive` | `block` "
        "|\n|---|---|---|---|---|---|"
    )
    for name, flags in {"`--enough 30%`": ["--enough", "30%"], "to the end": []}.items():
        trials, removed, verdicts = [], [], []
        for seed in range(arguments.seeds):
            with tempfile.TemporaryDirectory() as scratch:
                write_suite(arguments.banking77, folder := Path(scratch), seed)
                tokens = sum(block["tokens"] for block in run(folder, "blocks")["blocks"])
                result = run(folder, "shrink", "--seed", str(seed), *flags)
            trials.append(result["trials"])
            removed.append(result["saving"]["tokens"] / tokens if result["saving"] else 0)
            verdicts.append(result["verdict"])
        counts = " | ".join(
            str(verdicts.count(verdict)) for verdict in ("ship", "inconclusive", "block")
        )
        print(
            f"| {name} | {min(trials)} to {max(trials)} | {min(removed):.0%} to {max(removed):.0%} "
            f"| {counts} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
