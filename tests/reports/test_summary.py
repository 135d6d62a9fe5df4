from dataclasses import replace
from pathlib import Path

import pytest
from support.data import arms, suite, tickets, write
from support.markdown import assert_inert
from support.repository import begin
from support.server import failure

import noworse
from noworse.reports import run_folder
from noworse.reports.summary import summary_markdown

LIVE = "@someone #1 www.example.com <img src=x> | `a ![b](c) </details>"


def summary():
    return Path("out/summary.md").read_text(encoding="utf-8")


def compared(*groups, **settings):
    noworse.compare(*arms(*groups), names=["old", "new"], out="out", **settings)
    return assert_inert(summary()).text


def test_a_block_gives_the_verdict_then_the_checks_then_the_cases():
    text = compared(({"gold": "a"}, (20, 20, 0, 0)), ({"gold": "b"}, (900, 0, 20, 0)))
    wanted = [
        "Block: new is worse than old on gold=a",
        "The average hides this",
        "-50.0",
        "20 cases broke; the first 5 are here, and all in regressions.csv",
        "c0020: a → other",
        "text 20",
    ]
    places = [text.index(words) for words in wanted]
    assert places == sorted(places)
    assert "gold=b" not in text.partition("Figures and notes")[0]


def test_an_inconclusive_run_gives_ways_forward_and_says_why_it_passes():
    text = compared(({}, (12, 0, 0, 0)), allow_thin=True)
    for words in ("Passing (exit 0)", "Ruled out so far", "Add cases: about"):
        assert words in text


@pytest.mark.parametrize(("others", "is_enough"), [(40, False), (200, True)])
def test_watching_a_slice_is_not_offered_as_enough_while_overall_is_thin(others, is_enough):
    text = compared(({"gold": "a"}, (12, 0, 0, 0)), ({"gold": "b"}, (others, 0, 0, 0)))
    assert "Watch small slices" in text
    assert ("overall would stay thin" not in text) == is_enough


def test_checks_beyond_the_table_are_counted():
    assert "31 checks are thin (10 not listed)" in compared(
        *(({"gold": f"g{i}"}, (5, 1, 1, 0)) for i in range(30)), margin=0.01
    )


def test_one_arm_shows_its_figures():
    noworse.compare(arms(({}, (9, 0, 0, 1)))[0], out="out")
    assert "Measured" in summary()
    assert "90.0%" in summary().partition("<details>")[0]


def test_a_looser_gate_comes_straight_after_the_verdict(cli, server):
    suite(server)
    begin()
    suite(server, margin=0.3)
    cli("check", "--against", "main", "--out", "out")
    verdict, warning, *_ = summary().split("\n\n")
    assert "is unchanged from main" in verdict
    assert "This change also loosens the gate" in warning


def test_cases_labels_and_names_stay_text():
    before, after = arms(({"gold": LIVE, "text": LIVE}, (5, 30, 0, 0)))
    for row in (*before, *after):
        row["id"] += LIVE
    noworse.compare(before, after, names=[f"a {LIVE}", f"b {LIVE}"], slices=["gold"], out="out")
    rendered = assert_inert(summary())
    assert LIVE in rendered.text
    assert rendered.tags.count("details") == 1


def test_an_error_is_shown_and_stays_text(cli, server):
    server.script = lambda seen: failure(400, LIVE) if "ticket 3 " in seen.text else seen.label
    suite(server, tickets(40))
    assert cli("check", "--out", "out").code == 4
    text = assert_inert(summary()).text
    assert "new is missing 1 case" in text
    assert LIVE in text


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["|", "😀", "\x01"])
def test_a_huge_run_fits_a_comment_and_says_what_it_left_out(filler, monkeypatch):
    runs = []
    monkeypatch.setattr(run_folder, "summary_markdown", lambda run: runs.append(run) or "")
    long = filler * 300
    before, after = arms(
        *(({"gold": f"{i}{long}", "text": long}, (0, 14, 0, 0)) for i in range(22))
    )
    noworse.compare(before, *[after] * 8, names=[f"{i}{long}" for i in range(9)], out="out")
    warnings = (filler * 70_000, *(f"{i} {long}" for i in range(500)))
    markdown = summary_markdown(
        replace(runs[0], findings=replace(runs[0].findings, warnings=warnings))
    )
    assert len(markdown.encode()) <= 60_000
    text = assert_inert(markdown).text
    assert "(cut here" in text
    assert "cases broke" in text
    left_out = text.partition("Left out to fit a comment:")[2]
    assert "warnings" in left_out
    assert "candidates" in left_out


def test_a_summary_of_the_users_own_is_not_replaced(cli, server):
    suite(server)
    write("out/summary.md", "mine")
    assert "already has summary.md" in cli.refuses("check", "--out", "out")
