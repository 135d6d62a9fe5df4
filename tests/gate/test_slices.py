import pytest
from support.data import arms, by_slice, write

import noworse

BIG = ({"g": "big"}, (400, 0, 0, 0))


def test_a_level_average_hides_a_slice_and_blank_values_get_a_row():
    result = noworse.compare(
        *arms(
            ({"channel": "email"}, (10, 10, 0, 0)),
            ({"channel": "web"}, (10, 0, 10, 0)),
            ({"channel": None}, (2, 0, 0, 0)),
        ),
        slices="channel",
    )
    checks = by_slice(result)
    assert (checks["overall"].change, checks["channel=email"].status) == (0, "worse")
    assert checks["channel=(none)"].n == 2


def test_spellings_of_a_value_are_one_slice_unless_exact():
    groups = [
        ({"g": value}, (count, 0, 0, 0)) for value, count in [("Café", 3), (" CAFE\u0301", 2)]
    ]
    assert by_slice(noworse.compare(*arms(*groups), slices="g"))["g=Café"].n == 5
    assert by_slice(noworse.compare(*arms(*groups), slices="g", exact=True))["g=Café"].n == 3


def test_a_list_of_tags_puts_a_case_in_each():
    groups = [
        ({"tags": ["vip", "eu"]}, (3, 0, 0, 0)),
        ({"tags": ["EU"]}, (2, 0, 0, 0)),
        ({"tags": []}, (1, 0, 0, 0)),
    ]
    checks = by_slice(noworse.compare(*arms(*groups), slices="tags"))
    assert {name: c.n for name, c in checks.items()} == {
        "overall": 6,
        "tags=vip": 3,
        "tags=eu": 5,
        "tags=(none)": 1,
    }


@pytest.mark.parametrize(
    ("labels", "each", "sliced"), [(4, 5, True), (4, 4, False), (100, 5, True), (101, 5, False)]
)
def test_gold_labels_are_the_default_slices(labels, each, sliced):
    groups = [({"gold": f"l{i}", "side": i % 2}, (each, 0, 0, 0)) for i in range(labels)]
    result = noworse.compare(*arms(*groups))
    assert len(by_slice(result)) == 1 + labels * sliced
    assert ("rests on the average alone" in str(result)) != sliced
    assert sliced or "could be sliced: side" in result.warnings[-1]


def test_a_named_slice_has_its_own_limits():
    rule = {"name": "small", "where": {"g": ["X", "y"]}, "margin": "20%", "min_cases": 10}
    groups = [BIG, ({"g": "x"}, (10, 0, 0, 0)), ({"g": "y"}, (10, 0, 0, 0))]
    check = by_slice(noworse.compare(*arms(*groups), slices=[rule]))["small"]
    assert (check.n, check.status, check.slice) == (20, "safe", {"g": ("x", "y")})


def test_a_slice_with_no_cases_is_thin_and_named():
    result = noworse.compare(*arms(BIG), slices=["g=bug"])
    assert (by_slice(result)["g=bug"].status, result.verdict) == ("thin", "inconclusive")
    assert 'No case is in the slice g=bug. Did you mean "big"?' in result.warnings


@pytest.mark.parametrize(
    ("small", "verdict"), [((5, 0, 0, 0), "ship"), ((2, 3, 0, 0), "ship"), ((0, 8, 0, 0), "block")]
)
def test_a_watched_slice_can_block_but_need_not_be_safe(small, verdict):
    groups = [({"g": "big"}, (2000, 0, 0, 0)), ({"g": "small"}, small)]
    assert noworse.compare(*arms(*groups), slices="g", watch="g=small").verdict == verdict


def test_watching_a_column_that_is_also_sliced_loosens_nothing():
    groups = [BIG, ({"g": "small"}, (5, 0, 0, 0))]
    assert noworse.compare(*arms(*groups), slices="g", watch="g").verdict == "inconclusive"


@pytest.mark.parametrize(("counts", "code"), [((1, 0, 0, 1), 0), ((1, 1, 5, 0), 1)])
def test_one_broken_must_pass_case_blocks(cli, counts, code):
    before, after = arms(BIG, ({"g": "incident"}, counts))
    ran = cli("compare", write("a.csv", before), write("b.csv", after), "--must-pass", "g=incident")
    assert ran.code == code


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("111", "110", "safe"),
        ("111", "100", "worse"),
        ("110", "100", "worse"),
        ("100", "000", "safe"),
        ("11", "10", "safe"),
    ],
)
def test_a_must_pass_case_breaks_in_most_of_its_repeats(before, after, status):
    sides = [
        [{"id": "x", "repeat": i, "score": s} for i, s in enumerate(side)]
        for side in (before, after)
    ]
    result = noworse.compare(
        *sides, slices=[{"name": "old", "where": {"id": "x"}, "must_pass": True}]
    )
    assert by_slice(result)["old"].status == status


def test_an_id_column_taken_for_a_slice_is_refused():
    with pytest.raises(noworse.InputError, match=r'limit of 10,000. Is "text" an id column'):
        noworse.compare(*arms(({}, (10_001, 0, 0, 0))), slices="text")


def test_a_slice_cannot_depend_on_the_answers():
    with pytest.raises(noworse.InputError, match="must not depend on the results"):
        noworse.compare(*arms(BIG), slices="predicted")
