"""Peak memory for 200 MB of long answers: asked, taken from the cache, and read from files."""

import json
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.instant_server import WORDY_MODEL
from benchmarks.measuring import NOWORSE, apart, measure
from benchmarks.overhead import ENVIRONMENT, instant_server, write_job

CASES = 10_000
SCORER = {"scorer": "contains", "match": "exact"}


def write_suite(folder: Path, origin: str) -> None:
    write_job(folder, origin, CASES)
    suite = json.loads((folder / "noworse.yaml").read_text())
    suite["baseline"]["model"] = f"openai:{WORDY_MODEL}"
    (folder / "noworse.yaml").write_text(json.dumps(suite | {"expect": {"label": SCORER}}))


def write_answer_files(folder: Path) -> None:
    cases = pl.scan_csv(folder / "out" / "cases.csv")
    for arm in ("baseline", "candidate"):
        answers = cases.select("id", "text", "gold", predicted=f"{arm}_answer")
        answers.sink_ndjson(folder / f"{arm}.jsonl")


def report(what: str, folder: Path, *arguments: str) -> None:
    used = measure([*NOWORSE, *arguments, "--out", "out"], folder, env=ENVIRONMENT)
    print(f"{what}: {used.megabytes:,.0f} MB, {used.seconds:.0f} s", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, instant_server() as origin:
        folder = Path(scratch)
        write_suite(folder, origin)
        report("check", folder, "check")
        report("check, from the cache", folder, "check")
        apart(write_answer_files, folder)
        files = ("baseline.jsonl", "candidate.jsonl")
        report("compare", folder, "compare", *files, "--scorer", json.dumps(SCORER))


if __name__ == "__main__":
    main()
