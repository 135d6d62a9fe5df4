"""Each expected value comes from the source named beside it, or from SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from noworse.stats.intervals import rules_out_drop, tango, wilson
from noworse.stats.paired_tests import holm, mcnemar_one_sided, sign_flip, two_sided
from noworse.stats.sample_size import smallest_size


@pytest.mark.parametrize(
    ("table", "level", "low", "high", "digits"),
    [
        ((4, 9, 3, 16), 0.95, -0.027, 0.390, 3),  # Tango 1998, Table VII
        ((43, 0, 1, 0), 0.90, -0.096, 0.037, 3),  # Tango 1998, Table V
        ((53, 16, 8, 9), 0.95, -0.020, 0.207, 3),  # Agresti and Min 2005
        ((1, 1, 7, 12), 0.95, -0.517, -0.026, 3),  # Fagerland 2014
        ((8, 3, 1, 2), 0.95, -0.1670, 0.4327, 4),  # Tang 2010
        ((59, 6, 16, 80), 0.95, -0.1240, -0.0054, 4),  # R's contingencytables, the Cavo data
        ((0, 3, 0, 0), 0.95, -0.1230, 1.0, 4),  # R's contingencytables
    ],
)
def test_tango(table, level, low, high, digits):
    _, fixed, broke, _ = table
    assert [round(end, digits) for end in tango(broke, fixed, sum(table), level)] == [low, high]


@pytest.mark.parametrize(
    ("b", "c", "p"),
    [(6, 16, 0.052479), (14, 12, 0.845019), (1, 7, 0.0703125), (5, 5, 1), (0, 0, 1)],
)
def test_exact_mcnemar(b, c, p):
    # The first is from R's contingencytables; all agree with scipy.stats.binomtest.
    assert two_sided(mcnemar_one_sided(b, c), mcnemar_one_sided(c, b)) == pytest.approx(p, abs=5e-7)


@pytest.mark.parametrize(
    ("right", "n", "low", "high"),
    [
        (15, 148, 0.0624, 0.1605),  # Newcombe 1998
        (0, 20, 0, 0.1611),
        (1, 29, 0.0061, 0.1718),
        (13, 16, 0.5699, 0.9341),  # R's contingencytables
    ],
)
def test_wilson(right, n, low, high):
    assert [round(end, 4) for end in wilson(right, n)] == [low, high]


@pytest.mark.parametrize(
    ("raw", "adjusted"),
    [
        ([2, 4, 6, 8, 10, 12], [12, 20, 24, 24, 24, 24]),  # statsmodels
        ([1, 2, 3, 4, 5, 50, 60, 70, 80, 90], [10, 18, 24, 28, 30, 250, 250, 250, 250, 250]),
        ([5, 60, 7, 40, 10, 30], [30, 90, 35, 90, 40, 90]),  # tea-tasting
    ],
)
def test_holm_in_thousandths(raw, adjusted):
    assert holm([p / 1000 for p in raw]) == pytest.approx([p / 1000 for p in adjusted])


@pytest.mark.parametrize(("margin", "cases"), [(0.10, 35), (0.05, 73), (0.03, 125), (0.02, 189)])
def test_cases_to_be_safe_when_none_flips(margin, cases):
    # With no flips the interval's end is z²/(n + z²), which gives these sizes.
    assert smallest_size(lambda n: rules_out_drop(0, 0, n, margin, 0.95), 1) == cases


@pytest.mark.slow
@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 200), st.floats(0.01, 0.5))
def test_ruling_out_a_drop_is_reading_the_interval(broke, fixed, same, drop):
    n = broke + fixed + same
    assert rules_out_drop(broke, fixed, n, drop, 0.95) == (tango(broke, fixed, n)[0] > -drop)


@given(st.integers(1, 300), st.integers(0, 300))
def test_sign_flip_on_pass_fail_scores_is_the_binomial_test(broke, fixed):
    changes = np.array([-1.0] * broke + [1.0] * fixed + [0.0] * 5)
    expected = stats.binomtest(broke, broke + fixed, alternative="greater").pvalue
    assert sign_flip(changes)[0] == pytest.approx(expected)


@given(st.lists(st.sampled_from([-3, -2, -1, 1, 2, 3]), min_size=2, max_size=11))
def test_sign_flip_agrees_with_full_enumeration(thirds):
    expected = [
        stats.permutation_test(
            (thirds,), np.sum, permutation_type="samples", alternative=side
        ).pvalue
        for side in ("less", "greater")
    ]
    assert sign_flip(np.array(thirds) / 3) == pytest.approx(expected)


@pytest.mark.parametrize("size", [150, 900])
def test_sign_flip_on_continuous_scores_agrees_with_simulation(size):
    random = np.random.default_rng(size)
    changes = random.normal(0, 0.2, size)
    changes -= changes.mean() + 0.2 * 1.9 / size**0.5
    sums = random.choice([-1, 1], (20_000, size)) @ changes
    assert sign_flip(changes)[0] == pytest.approx((sums <= changes.sum()).mean(), abs=0.005)
