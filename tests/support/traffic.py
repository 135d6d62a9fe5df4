"""Logs of requests, and what `import` makes of them."""

import json
from pathlib import Path

from support.data import write

PROMPT = "Name the team for the ticket."


def request(text, prompt=PROMPT, **keys):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": text}]
    return {"model": "m", "messages": messages} | keys


def imported(cli, rows, *flags, name="log.jsonl", out="suite"):
    ran = cli("import", write(name, rows), "--out", out, "--json", *flags)
    assert ran.code == 0, ran.said
    return ran.json


def lines(name="cases", folder="suite"):
    return [json.loads(line) for line in Path(folder, f"{name}.jsonl").read_bytes().splitlines()]


def skipped(result):
    return {one["reason"]: one["count"] for one in result["skipped"]}


def codes(result):
    return {notice["code"] for notice in result["notices"]}


def sent(cli, server, folder="suite"):
    """The bodies that the baseline sends, once the suite points at `server`."""
    suite = Path(folder, "noworse.yaml")
    keys = f"baseline:\n  base_url: {server.url}\n"
    suite.write_text("concurrency: 1\n" + suite.read_text().replace("baseline:\n", keys))
    ran = cli("check", folder, "--fresh")
    assert ran.code != 2, ran.said
    return [seen.body for seen in server.take()]
