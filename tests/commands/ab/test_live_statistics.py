"""Published values, and simulation through the code that `ab analyze` runs."""

import numpy as np
import pytest

from benchmarks.live_tests import TRUTHS, winners
from noworse.commands.ab.sizing import Assumption
from noworse.stats.pooling import inverse_variance
from noworse.stats.two_groups import (
    even_split_p,
    mean_difference,
    mean_power,
    rate_difference,
    rate_power,
)


@pytest.mark.parametrize(
    ("second", "first", "interval"),
    [  # Newcombe 1998, Statistics in Medicine 17:873, Table II, method 10
        ((56, 70), (48, 80), (0.0524, 0.3339)),
        ((9, 10), (3, 10), (0.1705, 0.8090)),
        ((5, 56), (0, 29), (-0.0381, 0.1926)),
        ((0, 10), (0, 20), (-0.1611, 0.2775)),
        ((10, 10), (0, 20), (0.6791, 1.0)),
    ],
)
def test_interval_for_rates(second, first, interval):
    found = rate_difference(*first, *second)
    assert (found.low, found.high) == pytest.approx(interval, abs=5e-5)


def test_exact_tests():
    # R's ?fisher.test gives 0.2429 on one side for the tea tasting, whose table is symmetric.
    assert rate_difference(1, 4, 3, 4).p == pytest.approx(2 * 0.2429, abs=1e-4)
    # The exact McNemar test of contingencytables, which is this binomial test.
    assert even_split_p(6, 16) == pytest.approx(0.052479, abs=1e-6)


def test_interval_for_amounts():
    # R: t.test(extra ~ group, data = sleep)
    first = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
    second = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
    found = mean_difference(second, first)
    assert (found.low, found.high, found.p) == pytest.approx(
        (-3.3654832, 0.2054832, 0.07939), abs=1e-5
    )
    assert found.change / found.standard_error == pytest.approx(-1.8608, abs=1e-4)


def test_power():
    # R: power.t.test(n = 20, delta = 1)
    assert mean_power(1, 1, 20) == pytest.approx(0.8689528, abs=1e-6)
    # R: power.prop.test(p1 = .50, p2 = .75, power = .90) gives 76.7, before Fleiss's correction.
    corrected = 76.7 / 4 * (1 + (1 + 4 / (76.7 * 0.25)) ** 0.5) ** 2
    assert rate_power(0.5, 0.75, corrected) == pytest.approx(0.9, abs=1e-3)
    assert Assumption(0.5, None, False).size_needed(0.25, 0.9) == 2 * 85
    assert Assumption(0.75, None, True).size_needed(0.25, 0.9) == 2 * 85


def test_pooling():
    # Kacker 2004, through metafor's rma(method="FE"), as statsmodels' test_meta.py records it.
    changes = [61.00, 61.40, 62.21, 62.30, 62.34, 62.60, 62.70, 62.84, 65.90]
    variances = [0.2025, 1.2100, 0.0900, 0.2025, 0.3844, 0.5625, 0.0676, 0.0225, 1.8225]
    assert inverse_variance(changes, np.sqrt(variances)) == pytest.approx(
        (62.583397, 62.372023, 62.794771, 0.00167935, 0.677444), abs=1e-6
    )


@pytest.mark.parametrize("truth", [TRUTHS[0], TRUTHS[-1]], ids=lambda truth: truth.name)
@pytest.mark.slow
def test_a_a_tests_analysed_daily_name_a_winner_at_most_5_percent_of_the_time(truth):
    # With two standard errors of so short a simulation. The benchmark runs a longer one.
    assert winners(truth, 2000) <= 0.05 + 0.01


@pytest.mark.slow
def test_that_is_owed_to_the_recorded_result():
    assert winners(TRUTHS[1], 100, keep_ledger=False) > 0.08


@pytest.mark.slow
@pytest.mark.parametrize("truth", TRUTHS[:3], ids=lambda truth: truth.name)
def test_the_planned_effect_is_found_as_often_as_planned(truth):
    assert winners(truth, 300, gain=truth.effect) == pytest.approx(0.8, abs=0.06)
