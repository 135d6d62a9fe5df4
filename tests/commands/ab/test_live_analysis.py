import errno

import pytest
from support.live import AMOUNT, RATE, plan, write_outcomes, yes


def analyze(cli, a, b, *flags, **layout):
    return cli("ab", "analyze", "t", write_outcomes(a, b, **layout), *flags)


@pytest.mark.parametrize(
    ("a", "b", "flags", "verdict", "winner", "code"),
    [
        (20, 45, (), "winner", "B", 0),
        (45, 20, (), "winner", "A", 0),
        (20, 2, ("--lower-is-better",), "winner", "B", 0),
        (20, 21, (), "tie", None, 0),
        (20, 30, (), "inconclusive", None, 3),
        (20, 45, ("--effect", "5%", "--size", 200), "hint", None, 3),
    ],
)
def test_verdicts(cli, a, b, flags, verdict, winner, code):
    plan(cli, *RATE, *flags)
    ran = analyze(cli, yes(a, 100), yes(b, 100), "--json")
    assert (ran.json["verdict"], ran.json["winner"], ran.code) == (verdict, winner, code)
    assert ran.json["estimate"]["change"] == pytest.approx((b - a) / 100)
    assert analyze(cli, yes(a, 100), yes(b, 100)).out.startswith(verdict.upper())


def test_before_the_planned_size_nothing_depends_on_the_effect(cli):
    plan(cli, *RATE)
    for flags in ((), ("--json",)):
        for no in (0, ""):
            lopsided = analyze(cli, [no] * 80, [1] * 80, *flags)
            assert lopsided == analyze(cli, [1, no] * 40, [1, no] * 40, *flags)
            assert lopsided.code == 3
    assert "160 of 182 outcomes" in analyze(cli, yes(1, 80), yes(70, 80)).said
    stopped = analyze(cli, yes(1, 80), yes(70, 80), "--stop", "--json").json
    assert (stopped["verdict"], stopped["estimate"]["weakness"]) == ("hint", "stopped")


def test_the_first_result_stands_and_a_redone_one_is_a_hint(cli):
    plan(cli, *RATE)
    assert "no result to redo" in analyze(cli, [1], [0], "--redo", "x").said
    first = analyze(cli, yes(20, 100), yes(30, 100), "--json").json
    later = (yes(40, 200), yes(90, 200))
    assert analyze(cli, *later, "--json").json["estimate"] == first["estimate"]
    assert "is not analysed" in analyze(cli, *later).said
    assert analyze(cli, *later, "--redo", "wrong export").out.startswith("HINT")
    assert analyze(cli, *later, "--json").json["estimate"]["weakness"] == "redone"
    assert "inconclusive, on 200" in cli("log").said


def test_a_result_that_cannot_be_recorded_is_not_shown(cli, monkeypatch):
    plan(cli, *RATE)

    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("noworse.ledger.store.write_whole", read_only)
    assert analyze(cli, yes(2, 10), yes(5, 10)).code == 3
    path = write_outcomes(yes(20, 100), yes(45, 100))
    assert "only once it is recorded" in cli.refuses("ab", "analyze", "t", path)


def test_an_uneven_split_gives_no_effect(cli):
    plan(cli, *RATE)
    ran = analyze(cli, yes(20, 150), yes(45, 90), "--json")
    assert (ran.json["verdict"], ran.json["estimate"], ran.code) == ("imbalanced", None, 4)
    lost = analyze(cli, yes(20, 150), yes(45, 90) + [""] * 60, "--blank", "omit")
    assert "150 in A and 90 in B, too uneven" in lost.said


@pytest.mark.parametrize(
    ("rule", "n", "said"), [("zero", 110, "Counted as 0"), ("omit", 100, "Left out")]
)
def test_blanks_need_a_decision(cli, rule, n, said):
    plan(cli, *RATE)
    arms = (yes(20, 100) + [""] * 10, yes(45, 100) + [" "] * 10)
    ran = analyze(cli, *arms)
    assert ran.code == 4
    assert "20 rows with no replied" in ran.said
    assert f"{said}: 20 blank outcomes" in analyze(cli, *arms, "--blank", rule).said
    found = analyze(cli, *arms, "--json").json["estimate"]
    assert found["arms"][0] == {"name": "A", "n": n, "mean": pytest.approx(20 / n)}


def test_arms_must_agree_with_the_hash(cli):
    plan(cli, *RATE)
    assert "were swapped" in analyze(cli, [1, 0], [1, 0], arms=("b", "a")).err
    assert '"C" is not in the plan' in analyze(cli, [1, 0], [1, 0], arms=("A", "C")).err
    path = write_outcomes(yes(20, 100), yes(45, 100))
    text = path.read_text()
    path.write_text(text.replace(",A,", ",B,", 1))
    assert 'line 2: the arm is "B", but' in cli.refuses("ab", "analyze", "t", path)
    path.write_text(text + text.splitlines()[1])
    assert "line 2 and line 202 have the id" in cli.refuses("ab", "analyze", "t", path)
    path.write_text(text.replace(",A,", ",").replace(",B,", ",").replace(",arm,", ","))
    said = cli("ab", "analyze", "t", path).said
    assert "B is better" in said
    assert "unchecked" in said


def test_outcomes_that_vary_far_more_than_planned_give_a_hint(cli):
    plan(cli, *AMOUNT)
    ran = analyze(cli, [0, 9000] * 20, [5000, 14000] * 20, "--json", metric="spent")
    assert (ran.json["estimate"]["weakness"], ran.json["winner"]) == ("noisy", None)


def test_outcomes_that_do_not_vary_are_not_recorded(cli):
    plan(cli, *RATE)
    assert "no in every row" in analyze(cli, [""] * 100, [""] * 100, "--blank", "zero").err
    assert "too few" in analyze(cli, [1], [0], "--stop").err
    plan(cli, *AMOUNT, name="money")
    path = write_outcomes([0.1] * 40, [0.1] * 40, metric="spent")
    assert "does not vary" in cli.refuses("ab", "analyze", "money", path)


def test_spellings_of_yes_and_no(cli):
    plan(cli, *RATE)
    assert 'line 3: the replied "2" is neither' in analyze(cli, [1, 2], [0]).err
    ran = analyze(cli, ["TRUE", "yes", "1.0", "No"], ["FALSE", "0", "n", "Y"], "--stop", "--json")
    assert [arm["mean"] for arm in ran.json["estimate"]["arms"]] == [0.75, 0.25]


@pytest.mark.parametrize(
    ("values", "flags", "total"),
    [
        (["$1,234.50", "-$4.50", "($30)"], (), 1200),
        (["1.234", "12,50 €", "1 000,5 €"], (), 2247),
        (["1.234", "0.125", "1e3"], (), 1001.359),
        (["1,234", "EUR 2.5", "−1"], (), 1235.5),
        (["1.234", "7"], ("--decimal", "comma"), 1241),
    ],
)
def test_spellings_of_amounts(cli, values, flags, total):
    plan(cli, *AMOUNT)
    ran = analyze(cli, values, [1, 2], "--stop", "--json", *flags, metric="spent", separator=";")
    assert ran.json["estimate"]["arms"][0]["mean"] == pytest.approx(total / len(values))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("1,234", "could mean 1234 or 1.234"),
        ("€5", "is not in $"),
        *((text, "is not a number") for text in ("n/a", "NAN", "inf", "1e999", "5%", "-", "1.2.3")),
    ],
)
def test_amounts_that_cannot_be_read(cli, value, message):
    plan(cli, *AMOUNT)
    ran = analyze(cli, ["$3", value], [1, 2], metric="spent", separator=";")
    assert ran.code == 2
    assert f'outcomes.csv, line 3: the spent "{value}" {message}' in ran.said


def test_blanks_in_one_arm_name_no_winner(cli):
    plan(cli, *RATE)
    ran = analyze(cli, yes(100, 200), [*yes(100, 150), *[""] * 50], "--blank", "omit")
    assert (ran.out.split()[0], ran.code) == ("HINT", 3)
    assert "more blanks" in ran.said
