"""`TRUE`, `yes` and `1`, or `1.0` and `1`: one value, or a message, and never two in silence."""

import pytest
from support.data import by_slice, write

import noworse


def table(name, **columns):
    rows = zip(*(cells.split() for cells in columns.values()), strict=True)
    return write(name, [dict(zip(columns, row, strict=True)) for row in rows])


@pytest.mark.parametrize("with_cases", [False, True])
@pytest.mark.parametrize(
    ("ours", "theirs"), [("1 2 10", "10.0 1.0"), ("1.0 2.0 10.0", "10 1"), ("1 2 10", "10,00 1")]
)
def test_whole_numbers_join_with_or_without_a_point(ours, theirs, with_cases):
    old = table("old.csv", id=ours, gold="a b c", predicted="a b c")
    new = table("new.csv", id=theirs, gold="c a", predicted="c x")
    cases = table("set.csv", id=ours, gold="a b c") if with_cases else None
    result = noworse.compare(old, new, cases=cases)
    assert (by_slice(result)["overall"].n, result.candidates[0].missing) == (2, 1)
    assert result.regressions()["id"].to_list() == ours.split()[:1]


def test_a_file_with_both_spellings_has_two_cases():
    old = table("old.csv", id="1 1.0 2", score="1 0 1")
    result = noworse.compare(old, table("new.csv", id="1.0 2", score="0 1"))
    assert (by_slice(result)["overall"].broke, result.candidates[0].missing) == (0, 1)


def test_two_labellers_files_join_too(cli):
    first = table("a.csv", id="1 2 3", label="a b a")
    clean = cli("set", "agree", first, table("b.csv", id="1 2 3", label="a b b"))
    assert cli("set", "agree", first, table("b.csv", id="1.0 2.0 3", label="a b b")) == clean


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        ("yes no", "TRUE FALSE", 'answers "FALSE", where the label is "no"'),
        ("true false", "1 0", 'answers "0", where the label is "false"'),
        ("1 0", "yes no", 'answers "no", where the label is "0"'),
        ("1.0 2.0", "1 2", 'answers "1", where the label is "1.0"'),
        ("01 12", "1 12", 'answers "1", where the label is "01"'),
        ("0.5 1", "0,5 1", 'answers "0,5", where the label is "0.5"'),
    ],
)
def test_labels_in_another_spelling_are_refused(cli, gold, predicted, message):
    file = table("a.csv", id="a b", gold=gold, predicted=predicted)
    assert message in cli.refuses("compare", file)
    assert cli("compare", file, "--exact").code == 0


@pytest.mark.parametrize(
    ("gold", "predicted", "outcomes"),
    [
        ("true true false", "TRUE yes False", "right wrong right"),
        ("1 2 3", "yes 2 3", "wrong right right"),
        ("1.1 1.10 2", "1.10 1.10 2", "wrong right right"),
    ],
)
def test_a_models_own_slip_is_only_wrong(gold, predicted, outcomes):
    result = noworse.compare(table("a.csv", id="a b c", gold=gold, predicted=predicted))
    assert result.outcomes()["outcome"].to_list() == outcomes.split()


def test_gold_in_two_spellings_gets_a_warning():
    result = noworse.compare(table("a.csv", id="a b", gold="yes TRUE", predicted="yes yes"))
    assert 'line 3 has the gold "TRUE", where rows above have "yes"' in result.warnings[0]


def test_slice_values_in_two_spellings_are_refused(cli):
    old = table("old.csv", id="a b", score="1 1", vip="yes no")
    new = table("new.csv", id="a b", score="1 1", vip="TRUE FALSE")
    assert 'the vip "TRUE", but old.csv' in cli.refuses("compare", old, new, "--slice", "vip")
    mixed = table("mixed.csv", id="a b c", score="1 1 1", vip="yes no 1")
    assert 'line 4 has the vip "1"' in cli.refuses("compare", mixed, "--slice", "vip")


@pytest.mark.parametrize(
    ("values", "wanted", "n"),
    [
        ("yes yes no", "true", 2),
        ("TRUE TRUE FALSE", "no", 1),
        ("1 1 0", "TRUE", 2),
        ("1.0 1.0 2.0", "1", 2),
        ("1 1 2", "yes", 0),
        ("1.1 1.1 2", "1.10", 0),
    ],
)
def test_where_finds_the_one_value_that_it_can_mean(values, wanted, n):
    file = table("a.csv", id="a b c", score="1 1 1", vip=values)
    rule = {"name": "mine", "where": {"vip": wanted}}
    assert by_slice(noworse.compare(file, file, slices=[rule]))["mine"].n == n
