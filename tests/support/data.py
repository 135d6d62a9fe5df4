"""Files built from counts."""

import csv
import json
from pathlib import Path


def arms(*groups):
    """Two arms' rows from (columns, (both right, broke, fixed, both wrong)) groups."""
    before, after = [], []
    for columns, counts in groups:
        outcomes = [(True, True), (True, False), (False, True), (False, False)]
        for rights, count in zip(outcomes, counts, strict=True):
            for _ in range(count):
                case = {
                    "id": f"c{len(before):04}",
                    "text": f"text {len(before)}",
                    "gold": "a",
                } | columns
                for rows, right in zip((before, after), rights, strict=True):
                    rows.append(case | {"predicted": case["gold"] if right else "other"})
    return before, after


def scored(scores, **columns):
    return [{"id": f"c{i:04}", "score": score} | columns for i, score in enumerate(scores)]


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, str):
        path.write_bytes(content.encode())
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in content))
    elif path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            names = list(dict.fromkeys(key for row in content for key in row))
            writer = csv.DictWriter(file, names, delimiter="\t" if path.suffix == ".tsv" else ",")
            writer.writeheader()
            writer.writerows(content)
    else:
        path.write_text(json.dumps(content, indent=1))
    return path


def read_csv(path):
    csv.field_size_limit(10**7)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def by_slice(result, candidate=0, metric=None):
    checks = result.candidates[candidate].checks
    return {check.slice_name: check for check in checks if metric in (None, check.metric)}


def tickets(count=8):
    """Cases whose text ends in their label, which the scripted server reads by default."""
    labels = ["billing", "shipping"]
    return [
        {"id": f"t{i:03}", "text": f"ticket {i} about {labels[i % 2]}", "label": labels[i % 2]}
        for i in range(count)
    ]


def suite(server, cases=None, *, baseline=None, candidates=None, **keys):
    """A suite with one changed candidate, unless told otherwise."""
    write("cases.jsonl", cases or tickets())
    arm = {"model": "openai:m", "base_url": server.url, "prompt": {"text": "old"}} | (
        baseline or {}
    )
    candidates = {"new": {"prompt": {"text": "new"}}} if candidates is None else candidates
    return write(
        "noworse.yaml", {"cases": "cases.jsonl", "baseline": arm, "candidates": candidates} | keys
    )
