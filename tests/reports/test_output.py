import dataclasses
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from rich.cells import cell_len
from support.data import arms, read_csv, suite, tickets, write

import noworse
from noworse.reports.page import rendering

GROUPS = [
    ({"gold": "refund", "channel": "web"}, (380, 4, 12, 4)),
    ({"gold": "chargeback", "channel": "email"}, (23, 31, 0, 15)),
    ({"gold": "refund", "channel": "phone"}, (10, 0, 0, 2)),
]
SCREEN = """\
BLOCK  new is worse than old on channel=email and overall

  slice          cases  before  after  change   95% interval  broke  fixed
  worse: a real drop
✗ channel=email     69   78.3%  33.3%   -44.9  -56.6 … -33.8     31      0
✗ overall          481   93.1%  88.4%    -4.8    -7.7 … -2.1     35     12
  thin: too few cases to tell
? channel=phone     12   83.3%  83.3%     0.0  -24.2 … +24.2      0      0
✓ 1 more check is safe: within the margin (5 points overall, 10 a slice)

  Broken most often: chargeback → other (31), refund → other (4)
  c0423  chargeback → other
    "text 423"
  c0424  chargeback → other
    "text 424"
  c0425  chargeback → other
    "text 425"

  Among the wrong answers of old: 33 unparsable.
  Among the wrong answers of new: 56 unparsable.
  Columns: joined by id; gold from gold, answers from predicted.

  Read all 35 broken cases: .noworse/runs/0001/regressions.csv
  In the browser: noworse view .noworse/runs/0001
"""


def files(*groups):
    before, after = arms(*(groups or GROUPS))
    return write("old.jsonl", before), write("new.jsonl", after)


def test_the_screen(cli):
    assert cli("compare", *files(), "--slice", "channel").out == SCREEN


def test_details_show_every_check_and_class(cli):
    said = cli("compare", *files(), "--slice", "channel", "--details").said
    assert "✓ channel=web 400" in said
    assert "No check improved. Pooled McNemar p = 0.001." in said
    assert "macro-F1 old 481 93.1% 90.5 … 95.1 0.928 new 481 88.4% 85.2 … 90.9 0.744" in said
    assert "gold in new cases precision recall F1 chargeback 69 100.0% 33.3% 0.500" in said


@pytest.mark.parametrize(("broken", "code"), [(40, 1), (5, 3)])
def test_one_candidates_screen_fits_30_lines(cli, server, monkeypatch, broken, code):
    monkeypatch.setenv("COLUMNS", "120")
    prompts = [{"model": "openai:m", "prompt": {"text": text}} for text in ("Sort.", "Be terse.")]
    suite(server, tickets(150), baseline=prompts[0], candidates={"new": prompts[1]})

    def script(seen):
        is_broken = seen.system == "Be terse." and int(seen.text.split()[1]) in range(
            0, 2 * broken, 2
        )
        return "shipping" if is_broken else seen.label

    server.script = script
    ran = cli("check", "--slice-margin", 0.06)
    assert (ran.code, "noworse why" in ran.said) == (code, True)
    assert len(ran.out.splitlines()) <= 30, ran.out


def test_the_screen_fits_80_columns_with_long_and_wide_names(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    groups = [({"g": name, "text": "长" * 200}, (2, 9, 0, 0)) for name in ("退款申请", "x" * 60)]
    lines = cli("compare", *files(*groups), "--slice", "g").out.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert len({cell_len(line) for line in lines if line.endswith((" 0", "fixed"))}) == 1


def test_each_way_forward_that_is_offered_works(cli):
    command = [
        "compare",
        *files(({"g": "big"}, (300, 1, 1, 0)), ({"g": "a b"}, (20, 0, 0, 0))),
        "--slice",
        "g",
    ]
    ran = cli(*command)
    assert ran.code == 3
    assert "Ruled out so far: a drop of over 1.5 points overall" in ran.said
    assert "Add cases: about 15 to g=a b" in ran.said
    ways = [line.split(": ")[-1] for line in ran.out.splitlines() if ": --" in line]
    assert len(ways) == 3
    assert [cli(*command, *shlex.split(way)).code for way in ways] == [0, 0, 0]


def test_json_is_all_that_is_printed_and_equals_the_file_and_the_api(cli):
    ran = cli("compare", *files(), "--slice", "channel=none", "--json", "--out", "run")
    printed = json.loads(ran.out, parse_constant=pytest.fail)
    assert printed == json.loads(Path("run/result.json").read_text())
    assert printed == noworse.compare(*files(), slices="channel=none").to_dict()
    assert (printed["format"], printed["verdict"], printed["baseline"]) == (1, "block", "old")
    overall, empty = printed["candidates"][0]["checks"]
    assert (overall["slice"], overall["n"], overall["broke"], overall["cases_needed"]) == (
        {},
        481,
        35,
        None,
    )
    assert (empty["n"], empty["low"], empty["cases_needed"]) == (0, None, 35)


def test_the_run_folder(cli):
    cli("compare", *files())
    cli("compare", *files(), "--slice", "channel", "--slice", "gold,channel")
    assert Path(".noworse/.gitignore").read_text() == "*\n"
    broken = read_csv(".noworse/runs/0002/regressions.csv")
    assert broken[0] == broken[0] | {
        "id": "c0423",
        "text": "text 423",
        "gold": "chargeback",
        "baseline_answer": "chargeback",
        "candidate_answer": "other",
        "slices": "channel=email; gold=chargeback,channel=email",
    }
    assert [row["worst_slice"] for row in broken] == ["channel=email"] * 31 + ["channel=web"] * 4
    outcomes = pl.read_csv(".noworse/runs/0002/cases.csv")["outcome"].value_counts().rows()
    assert dict(outcomes) == {"both_right": 413, "broke": 35, "fixed": 12, "both_wrong": 21}
    scores = pl.read_parquet(".noworse/runs/0002/run-data/scores.parquet")
    assert scores.filter(arm="new")["value"].sum() == 425


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "\n=1", "＝1"])
def test_no_cell_runs_as_a_formula(text):
    noworse.compare(
        *arms(({"text": text, "gold": "-5"}, (0, 1, 0, 0))), names=["a", "=b"], out="run"
    )
    for name in ("regressions.csv", "cases.csv"):
        assert Path("run", name).read_bytes().startswith(b"\xef\xbb\xbf")
        (row,) = read_csv(f"run/{name}")
        assert (row["text"], row["gold"], row["candidate"]) == ("'" + text, "-5", "'=b")


def test_a_cell_too_long_for_a_spreadsheet_is_cut_and_says_so():
    noworse.compare(*arms(({"text": "x" * 40_000}, (0, 1, 0, 0))), out="run")
    text = read_csv("run/regressions.csv")[0]["text"]
    assert len(text) < 32_767
    assert text.endswith("cases.csv has it whole]")


def test_case_text_is_no_markup_or_control_code_on_screen(cli):
    hostile = "\x1b[2J[/bold]:smile:\u202e"
    ran = cli(
        "compare", *files(({"text": hostile, "gold": hostile, "id": "::error::x"}, (0, 1, 0, 0)))
    )
    assert "\\x1b[2J[/bold]:smile:\\u202e" in ran.out
    assert "\x1b" not in ran.out
    assert not any(line.strip().startswith("::") for line in ran.out.splitlines())


def test_out_never_replaces_the_users_own_cases(cli):
    cases = write("cases.csv", "id,gold\n1,a\n")
    assert "already has cases.csv" in cli.refuses("compare", *files(), "--out", ".")
    assert cases.read_text() == "id,gold\n1,a\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["cases.parquet", "cases.csv"])
def test_a_full_disk_gets_a_message(cli, monkeypatch, name):
    real = Path.open
    monkeypatch.setattr(
        Path, "open", lambda p, *a, **k: real(Path("/dev/full") if p.name == name else p, *a, **k)
    )
    write("old.csv", "id,gold,predicted\n1,a,a\n")
    write("new.csv", "id,gold,predicted\n1,a,b\n")
    assert "cannot be written: No space left" in cli.refuses("compare", "old.csv", "new.csv")


def test_the_page_needs_no_folder_for_temporary_files(cli, monkeypatch):
    write("old.csv", "id,gold,predicted\n1,a,a\n")
    write("new.csv", "id,gold,predicted\n1,a,b\n")
    monkeypatch.setattr("tempfile.tempdir", str(Path("old.csv").absolute()))
    rendering._environment.cache_clear()
    assert cli("compare", "old.csv", "new.csv", "--out", "out").code == 3
    assert Path("out/report.html").stat().st_size


def test_a_result_is_immutable_and_python_writes_nothing_unasked():
    result = noworse.compare(*arms(*GROUPS))
    assert list(Path().iterdir()) == []
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.verdict = "ship"


def test_a_bug_of_ours_is_no_verdict(monkeypatch, capsys):
    from noworse.cli.main import run

    monkeypatch.setattr("noworse.gate.scored_arms.decide", lambda *arguments: 1 / 0)
    assert run(["compare", *map(str, files())]) == 70
    assert "a bug in noworse" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--json"], 0), (["--gold", "none"], 2)])
def test_a_reader_that_has_gone_does_not_change_the_exit_code(flags, code):
    before, after = arms(({}, (200, 0, 0, 0)))
    write("old.csv", before)
    write("new.csv", after)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "noworse", "compare", "old.csv", "new.csv", *flags]
    with os.fdopen(writer) as closed:
        assert subprocess.run(command, stdout=closed, stderr=closed, check=False).returncode == code


@pytest.mark.slow
def test_help_imports_no_heavy_library():
    code = (
        "import sys; from noworse.cli.main import run; run(['check', '--help']); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "typer" in loaded
    assert not {"polars", "numpy", "scipy", "aiohttp", "onnxruntime"} & set(loaded)
