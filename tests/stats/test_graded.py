"""The score test for changes of any size, against Tango's, its own definition, and simulation."""

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks import guarantees
from noworse.gate.status import Rule
from noworse.gate.tally import Tally
from noworse.records.runs import Pair
from noworse.stats.graded import Changes
from noworse.stats.intervals import critical_z, tango
from noworse.studies.plan import chance_safe

RULE = Rule(margin=0.05, tolerance=0.01, min_cases=30, level=0.95)


def tally_of(changes):
    pair = Pair(change=np.array(changes), levels=None, broke_mostly=np.array(changes) < 0)
    return Tally.of(pair, np.arange(len(changes)))


@pytest.mark.parametrize("level", [0.95, 0.99])
@pytest.mark.parametrize("n", [1, 9, 40, 1600])
def test_on_whole_flips_it_is_tangos_interval(n, level):
    counts = sorted({0, 1, n // 7, n // 2, n})
    for broke, fixed in ((b, f) for b in counts for f in counts if b + f <= n):
        ours = Changes.of_one_size(broke, fixed, n, 1).interval(level)
        assert ours == pytest.approx(tango(broke, fixed, n, level), abs=1e-7)


@pytest.mark.parametrize("counts", [(6, 30, 9), (1, 2, 3), (1, 40, 1)])
def test_the_lower_end_is_where_the_score_of_the_likeliest_distribution_reaches_z(counts):
    values, counts = np.array([-1, -0.6, 0, 0.3]), np.array([0, *counts])
    low, _ = Changes(values, counts).interval(0.95)
    likeliest = minimize(
        lambda weights: -counts @ np.log(weights) / counts.sum(),
        np.full(4, 0.25),
        bounds=[(1e-10, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: [w.sum() - 1, w @ values - low]},
        tol=1e-13,
    ).x
    variance = likeliest @ (values - low) ** 2
    score = counts @ (values - low) / np.sqrt(counts.sum() * variance)
    assert score == pytest.approx(critical_z(0.95), abs=1e-3)


def test_flips_with_the_same_sums_are_the_worst_case():
    """The rule for unlabelled clusters relies on it, and on a better case never hurting."""
    random = np.random.default_rng(0)
    for _ in range(30):
        n = random.integers(2, 80)
        changes = random.uniform(-1, 1, n) * random.random() * (random.random(n) < 0.6)
        tally = tally_of(changes)
        low, high = tally.interval(0.95)
        widest = tango(tally.broke, tally.fixed, n)
        assert widest[0] - 1e-8 <= low < changes.mean() < high <= widest[1] + 1e-8
        assert tally_of([1, *changes[1:]]).interval(0.95)[0] >= low


def test_small_moves_are_safe_where_flips_with_their_sums_are_not():
    assert RULE.status(tally_of([-0.1, 0.1] * 50), 1) == "safe"
    assert RULE.status(tally_of([-1.0, 1.0] * 5 + [0.0] * 90), 1) == "thin"


def test_the_cases_needed_settle_small_moves():
    needed = RULE.cases_needed(tally_of([-0.4, 0.4] * 20), 1)
    pairs = -(-(40 + needed) // 2)
    assert RULE.status(tally_of([-0.4, 0.4] * pairs), 1) == "safe"
    assert RULE.status(tally_of([-0.4, 0.4] * (pairs - 1)), 1) == "thin"


def test_a_plan_for_small_moves_comes_true():
    random = np.random.default_rng(0)
    draws = random.choice([-0.5, 0, 0.5], (1000, 130), p=[0.1, 0.8, 0.1])
    safe = np.mean([RULE.status(tally_of(changes), 1) == "safe" for changes in draws])
    assert chance_safe(130, 0.1, RULE, 1, 0.5) == pytest.approx(safe, abs=0.04)
    assert chance_safe(130, 0.1, RULE, 1) < safe - 0.15


@pytest.mark.parametrize("scores", ["3 repeats, few unsteady", "within 0.2", "rare collapse"])
def test_a_drop_at_the_margin_rarely_ships(scores):
    truth = guarantees.Truth("harm", sizes=(150,), scores=scores, drop=0.05)
    assert guarantees.simulate(truth, runs=150)["ship"] <= 0.05


def test_a_drop_at_the_margin_is_rarely_safe_by_enumeration():
    """The score test alone reaches 5.2% here."""
    assert 0.01 < max(guarantees.false_safe_graded(n, 0.1) for n in (35, 73, 150)) <= 0.05
