"""The demo and its template, on the real encoder."""

import re
from pathlib import Path

import pytest
from support.data import read_csv

from noworse.commands.init import TEMPLATES

pytestmark = pytest.mark.slow


def test_the_demo_blocks_explains_and_ships_a_cheaper_repair(cli):
    packaged = sorted((TEMPLATES / "triage").iterdir())
    ran = cli("demo")
    assert ran.code == 0
    story = (
        r"BLOCK first-half is worse than all-examples on label=chargeback "
        r"The average hides this: overall held .*"
        r"CAUSE 10 of 32 changes .* Removed an example of chargeback \(10 times\).*"
        r"SHIP first-half-repaired is no worse than all-examples .*"
        r"within the margin \(5 points overall, 10 a slice\) ✓ overall 938 .*"
        r"It keeps 42 of 64 examples.* ~1,228 tokens, not ~1,828: 33% fewer"
    )
    assert re.search(story, ran.said)
    assert "thin" not in ran.said.split()
    lines = ran.out.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 100
    assert read_csv(".noworse/runs/0001/regressions.csv")[0]["gold"] == "chargeback"
    assert [path.name for path in Path().iterdir()] == [".noworse"]
    assert sorted((TEMPLATES / "triage").iterdir()) == packaged

    as_json = cli("demo", "--json", "--out", "run")
    assert (as_json.code, as_json.json["verdict"]) == (0, "block")
    assert as_json.out == Path("run/result.json").read_text()

    in_full = cli("demo", "--details", "--out", "run").said
    assert "macro-F1" in in_full
    assert "SHIP first-half-repaired" in in_full
