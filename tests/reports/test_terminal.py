import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from rich.cells import cell_len
from support.data import arms, write
from typer.main import get_command

from noworse.cli.main import application


def commands(group, *path):
    for name, command in group.commands.items():
        yield from (
            commands(command, *path, name) if hasattr(command, "commands") else [(*path, name)]
        )


@pytest.mark.parametrize("path", list(commands(get_command(application()))), ids=" ".join)
def test_every_commands_help_has_an_example(cli, path):
    said = cli(*path, "--help").said
    assert f"Example: noworse {' '.join(path)}" in said
    assert not [doubled for doubled in ("[[", "...}...", "...]}...") if doubled in said]


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {
        "TERM": "xterm",
        "COLUMNS": "80",
    }
    with subprocess.Popen(
        [sys.executable, "-m", "noworse", *arguments], stdout=theirs, env=environment | variables
    ):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):
            shown = b""
            while piece := screen.read(4096):
                shown += piece
    return shown.decode()


@pytest.mark.slow
def test_eighty_columns_chinese_in_line_and_no_colour():
    groups = [({"渠道": name}, (60, 25, 0, 5)) for name in ("电子邮件", "web")]
    files = [
        write(name, rows) for name, rows in zip(("a.csv", "b.csv"), arms(*groups), strict=True)
    ]
    coloured, plain = (
        on_a_terminal("compare", *files, "--slice", "渠道", **own)
        for own in ({}, {"NO_COLOR": "1"})
    )
    colour = r"\x1b\[(\d+;)*3\dm"
    assert (bool(re.search(colour, coloured)), bool(re.search(colour, plain))) == (True, False)
    lines = re.sub(r"\x1b\[[\d;]*m", "", plain).splitlines()
    assert max(map(cell_len, lines)) <= 80
    rows = [line for line in lines if line.startswith("✗")]
    assert (len(rows), len(set(map(cell_len, rows)))) == (3, 1)


def test_the_shell_completes_commands(cli, monkeypatch):
    for name, value in {
        "_NOWORSE_COMPLETE": "complete_bash",
        "COMP_WORDS": "noworse set fr",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert cli().out.split() == ["freeze"]


def test_several_candidates_are_listed_once_and_the_rest_is_under_details(cli):
    def answers(name, broke, cost):
        rows = arms(({"cost": cost, "input_tokens": 500}, (180 - broke, broke, 0, 20)))[1]
        return write(f"{name}.csv", rows)

    files = [answers("old", 0, 0.003), answers("mild", 1, 0.002), answers("harsh", 40, 0.001)]
    ran = cli("compare", *files)
    rows = [line.split() for line in ran.out.splitlines() if re.match(r"  \w+   ", line)]
    assert [row for row in rows if row[0] in ("old", "mild", "harsh")] == [
        ["harsh", "$1.00", "70.0%", "gold=a", "-20.0", "block"],
        ["mild", "$2.00", "89.5%", "overall", "-0.5", "ship"],
        ["old", "$3.00", "90.0%", "-", "-", "(baseline)"],
    ]
    in_full = cli("compare", *files, "--details").said
    for figure in ("macro-F1", "tokens in"):
        assert (figure in ran.said, figure in in_full) == (False, True)
