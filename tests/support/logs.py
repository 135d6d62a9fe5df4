"""Other tools' logs to edit: four tickets of real exports, of which the candidate breaks t0001
and fails on t0014."""

import json
import sys
import zipfile
import zlib
from pathlib import Path

import noworse

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FOLDER = Path(__file__).parent.parent / "importers" / "logs"


def load(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def both(tool):
    return load(f"{tool}-with"), load(f"{tool}-without")


def save(name, log):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    rows = log if path.suffix == ".jsonl" else [log]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def saved(*logs):
    """A list is saved as JSON Lines."""
    return [
        save(f"{name}.jsonl" if isinstance(log, list) else f"{name}.json", log)
        for name, log in zip(("old", "new"), logs, strict=False)
    ]


def compare(*logs, **options):
    return noworse.compare(*saved(*logs), **options)


def tallies(result):
    """By metric, over all cases: how many were compared, broke and were fixed."""
    checks = result.candidates[0].checks
    return {c.metric: (c.n, c.broke, c.fixed) for c in checks if not c.slice}


def warned(result):
    return " ".join(result.warnings)


def members_of(log, header="header.json"):
    rest = {key: value for key, value in log.items() if key != "samples"}
    named = ((f"samples/{s['id']}_epoch_{s['epoch']}.json", s) for s in log["samples"])
    return [(header, rest), *named]


def save_archive(name, members, claimed_size=None):
    """As Inspect packs a large member: in several Zstandard frames."""
    with zipfile.ZipFile(name, "w") as archive:
        for inner, value in members:
            data = json.dumps(value).encode()
            archive.writestr(inner, zstd.compress(data[:50]) + zstd.compress(data[50:]))
            entry = archive.filelist[-1]
            entry.compress_type, entry.CRC = 93, zlib.crc32(data)
            entry.file_size = claimed_size or len(data)
    return Path(name)


def lm_eval_rows(right=(1, 1, 0), filters=("strict", "loose")):
    return [
        {
            "doc_id": number,
            "doc": {"question": f"What is {number} + 1?", "subject": "sums"},
            "target": str(number + 1),
            "resps": [[f"It is {number + score}."]],
            "filtered_resps": [str(number + score)],
            "filter": name,
            "metrics": ["exact_match"],
            "doc_hash": f"d{number}",
            "target_hash": f"t{number}",
            "exact_match": float(score),
        }
        for name in filters
        for number, score in enumerate(right)
    ]
