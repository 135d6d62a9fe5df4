import csv
import subprocess
import sys
from pathlib import Path
from uuid import UUID

import numpy as np
import pytest
from support.live import RATE, SALT, plan

import noworse

ARMS = ("A", "B")


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_hash_is_the_documented_one():
    # printf 'demo:1' | sha256sum, and so on
    arms = [noworse.assign(id, "demo", ARMS) for id in (1, 2, 3, 4, "zoë@example.com")]
    assert "".join(arms) == "ABAAA"


def test_spellings_of_one_id_agree():
    for n in range(40):
        spellings = (n, str(n), f" {n} ", f"{n}.0", float(n), np.int64(n), np.float64(n))
        assert len({noworse.assign(id, SALT, ARMS) for id in spellings}) == 1
        assert noworse.assign(UUID(int=n), SALT, ARMS) == noworse.assign(
            str(UUID(int=n)), SALT, ARMS
        )


def test_the_split_is_even_and_independent_between_tests():
    first, second = (
        np.array([noworse.assign(n, salt, ARMS) == "B" for n in range(20_000)]) for salt in "xy"
    )
    assert abs(first.mean() - 0.5) < 0.011
    assert abs((first == second).mean() - 0.5) < 0.011


@pytest.mark.parametrize(
    "arguments",
    [
        *((id, SALT, ARMS) for id in (None, " ", float("nan"), 1e20, True, b"1", object())),
        (1, "", ARMS),
        *((1, SALT, arms) for arms in ("AB", ["A"], {"A", "B"})),
    ],
)
def test_what_would_split_wrongly_is_refused(arguments):
    with pytest.raises(noworse.InputError):
        noworse.assign(*arguments)


def test_it_needs_only_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import noworse; noworse.assign(1, 's', ['A', 'B']);"
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["noworse"]


def test_a_list_is_split_as_the_function_does(cli, random_salt):
    salt = plan(cli, *RATE, "--json").json["salt"]
    assert salt != plan(cli, *RATE, "--json", name="other").json["salt"]
    body = "".join(f"{n}.0;007;=1+1\n" for n in range(50))
    Path("leads.csv").write_text(f"Our leads\n\nLead ID;zip;=note\n{body}")
    assert "The plan is for 182, and this list has 50" in cli("ab", "assign", "t", "leads.csv").said
    assert rows_of("leads-t.csv") == [
        ["Lead ID", "zip", "'=note", "arm"],
        *([f"{n}.0", "007", "'=1+1", noworse.assign(n, salt, ARMS)] for n in range(50)),
    ]


def test_ids_that_were_made_harmless_keep_their_arms(cli):
    plan(cli, *RATE, "--id", "phone", "--arms", "-10%,+10%")
    Path("l.csv").write_text("phone,replied\n" + "".join(f"+4930{n},1\n" for n in range(50)))
    cli("ab", "assign", "t", "l.csv")
    assert rows_of("l-t.csv")[1][0] == "'+49300"
    assert cli("ab", "analyze", "t", "l-t.csv", "--json").json["verdict"] == "running"


def test_nothing_is_overwritten_by_accident(cli):
    plan(cli, *RATE)
    Path("l.csv").write_text("id\n1\n2\n")
    command = ("ab", "assign", "t", "l.csv")
    assert cli(*command).code == cli(*command).code == 0
    assert 'new column "arm"' in cli.refuses("ab", "assign", "t", "l-t.csv")
    Path("l-t.csv").write_text("typed by hand")
    assert "--force" in cli.refuses(*command)
    assert Path("l-t.csv").read_text() == "typed by hand"
    assert "the list itself" in cli.refuses(*command, "--out", "l.csv", "--force")
    assert "cannot be written" in cli.refuses(*command, "--out", "l.csv/a.csv")
    assert cli(*command, "--force").code == 0


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.0,x", 'line 2 and line 5 have the id "1"'),
        (",x", "line 5: the id is blank"),
        ("```,", "looks like a total or a note"),
        ("Total,3", "looks like a total"),
        ("Exported on Monday,", "looks like a total or a note"),
        ("1.23457E+15,x", "rewritten as a number"),
    ],
)
def test_ids_that_cannot_be_trusted(cli, row, message):
    plan(cli, *RATE)
    Path("l.csv").write_text(f"id,name\n1,a\n2,b\n3,c\n{row}\n")
    assert message in cli.refuses("ab", "assign", "t", "l.csv")
