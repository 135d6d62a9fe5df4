"""pass^k, and `combine: all`."""

from itertools import combinations
from statistics import fmean

import numpy as np
import pytest

import noworse
from noworse.gate.combining import pass_k


def runs(*patterns):
    """Each pattern has a case's repeats, as in "1101"."""
    return [
        {"id": f"c{case}", "repeat": repeat, "correct": int(score)}
        for case, pattern in enumerate(patterns)
        for repeat, score in enumerate(pattern)
    ]


def test_pass_k_is_the_share_of_every_choice_of_k_repeats_that_is_all_right():
    grid = np.random.default_rng(0).integers(0, 2, (30, 5)).astype(float)
    counted = [
        fmean(all(some) for row in grid for some in combinations(row, k)) for k in range(1, 6)
    ]
    assert pass_k(grid) == pytest.approx(counted)


@pytest.mark.parametrize("grid", [[[1.0]], [[0.5, 1.0]], [[1.0, np.nan]]])
def test_pass_k_needs_whole_repeats_that_pass_or_fail(grid):
    assert pass_k(np.array(grid)) == ()


def test_an_arm_with_the_same_mean_but_less_steady_is_blocked_by_combine_all():
    steady, flaky = runs(*["1111"] * 300, *["0000"] * 100), runs(*["1110"] * 400)
    assert noworse.compare(steady, flaky).verdict != "block"
    result = noworse.compare(steady, flaky, combine="all")
    assert result.verdict == "block"
    assert [arm.metrics[0].rate for arm in result.arms] == [0.75, 0]
    assert result.arms[1].metrics[0].pass_k == (0.75, 0.5, 0.25, 0)


def test_with_combine_all_one_wrong_repeat_breaks_a_must_pass_case():
    before, after = runs(*["111"] * 200), runs("110", *["111"] * 199)
    rule = [{"where": {"id": "c0"}, "must_pass": True}]
    assert noworse.compare(before, after, slices=rule).verdict == "ship"
    assert noworse.compare(before, after, slices=rule, combine="all").verdict == "block"


@pytest.mark.parametrize(
    ("before", "after", "words"), [("11", "1", "as many repeats"), ("1", "0", "several answers")]
)
def test_combine_all_needs_the_same_number_of_repeats(before, after, words):
    with pytest.raises(noworse.InputError, match=words):
        noworse.compare(runs(before, before), runs(after, after), combine="all")


def test_confirm_is_refused_in_place_of_repeats_before_any_call():
    asked = []
    suite = {
        "cases": [{"id": "a", "text": "hi", "label": "x"}],
        "baseline": {"model": lambda text: asked.append(text)},
        "candidates": {"new": {"model": lambda text: asked.append(text)}},
    }
    with pytest.raises(noworse.InputError, match="`confirm` will not do"):
        noworse.check(suite, combine="all", confirm=8)
    assert not asked
