"""`shrink` on Banking77's six largest intents, with `local` and 15 examples an intent."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("banking77", type=Path, help="the folder with train.csv and test.csv")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(10))
    arguments = parser.parse_args()
    print(
        "| Seed | Trials | Example tokens removed | Accuracy on the unseen cases | Verdict "
        "|\n|---|---|---|---|---|"
    )
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as folder:
            write_suite(arguments.banking77, Path(folder), seed)
            blocks, result = (
                json.loads(
                    subprocess.run(
                        [*NOWORSE, *command, "--json"], cwd=folder, capture_output=True, check=False
                    ).stdout
                )
                for command in (["blocks"], ["shrink", "--seed", str(seed)])
            )
        removed = (result["saving"] or {"tokens": 0})["tokens"] / sum(
            b["tokens"] for b in blocks["blocks"]
        )
        arms = (result["confirmation"] or {"arms": []})["arms"]
        rates = " → ".join(f"{arm['metrics'][0]['rate']:.1%}" for arm in arms)
        print(
            f"| {seed} | {result['trials']} | {removed:.0%} | {rates} | {result['verdict']} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
