"""Writes the log and the labels of `noworse init traffic`.

python -m benchmarks.traffic_template

Each request is one of the `triage` template's first 499 model-written tickets, between a greeting
and a closing. Its label is the ticket's, and its logged reply is what `local` answers.
"""

import gzip
import json
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import polars as pl
from ruamel.yaml import YAML

from benchmarks.measuring import NOWORSE
from noworse.commands.init import TEMPLATES

TICKETS, REQUESTS = 499, 2400
GREETINGS = ("", "", "", "Hi. ", "Hello, ", "Good morning. ", "Hi there! ", "Dear team, ")
CLOSINGS = ("", "", "", " Thanks.", " Thank you!", " Please help.", " Regards, Sam", " Cheers")
_ALWAYS_A_TOOL = {"no_tool_below": 0}
_NO_ARGUMENTS = {"type": "object", "properties": {}}


def _lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _tool(name: str, description: str) -> dict[str, Any]:
    function = {"name": name, "description": description, "parameters": _NO_ARGUMENTS}
    return {"type": "function", "function": function}


def _imported(log: list[dict[str, Any]], folder: Path) -> list[dict[str, Any]]:
    (folder / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in log))
    subprocess.run([*NOWORSE, "import", "log.jsonl", "--out", "."], cwd=folder, check=True)
    return _lines(folder / "cases.jsonl")


def _answers(cases: list[dict[str, Any]], folder: Path) -> dict[str, str]:
    """By text. With every label given, one arm can run alone."""
    pl.DataFrame(cases).write_ndjson(folder / "cases.jsonl")
    baseline = {"model": "local", "tools": "baseline-tools.json", "params": _ALWAYS_A_TOOL}
    suite = {"cases": "cases.jsonl", "expect": {"label": "tool"}, "baseline": baseline}
    (folder / "noworse.yaml").write_text(json.dumps(suite))
    subprocess.run([*NOWORSE, "check", "--out", "run"], cwd=folder, check=True)
    answers = dict(pl.read_csv(folder / "run" / "cases.csv").select("id", "answer").rows())
    return {case["text"]: answers[case["id"]] for case in cases}


def _reply(team: str) -> dict[str, Any]:
    return {"role": "assistant", "tool_calls": [{"function": {"name": team, "arguments": "{}"}}]}


def main() -> None:
    draws, triage, target = random.Random(0), TEMPLATES / "triage", TEMPLATES / "traffic"
    tools = [_tool(*team) for team in YAML(typ="safe").load(triage / "teams.yaml").items()]
    log, labels = [], {}
    for ticket in draws.choices(_lines(triage / "tickets.jsonl")[:TICKETS], k=REQUESTS):
        text = draws.choice(GREETINGS) + ticket["text"] + draws.choice(CLOSINGS)
        labels[text] = ticket["label"]
        body = {"model": "local", "messages": [{"role": "user", "content": text}], "tools": tools}
        log.append({"request": body | _ALWAYS_A_TOOL, "metadata": {"channel": ticket["channel"]}})
    with tempfile.TemporaryDirectory() as name:
        cases = [case | {"label": labels[case["text"]]} for case in _imported(log, Path(name))]
        answers = _answers(cases, Path(name))
    for row in log:
        row["response"] = _reply(answers[row["request"]["messages"][0]["content"]])
    text = "".join(json.dumps(row) + "\n" for row in log)
    (target / "traffic.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    pl.DataFrame(cases).select("id", "label").write_csv(target / "labels.csv")


if __name__ == "__main__":
    main()
