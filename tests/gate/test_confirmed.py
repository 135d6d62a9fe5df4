"""A case's change from further answers: its formula, and that it is unbiased."""

from itertools import product
from math import prod

import numpy as np
import pytest

from benchmarks import confirming
from noworse.gate.confirmed import confirmed_change
from noworse.studies.noise import EASE, with_confirm, with_repeats


def test_on_pass_fail_scores_it_is_the_formula_in_the_counts():
    for a, b in product(range(9), repeat=2):
        gains, losses = b * (8 - a), a * (8 - b)
        before, after = (1.0 * (np.arange(8)[None] < right) for right in (a, b))
        expected = (gains - losses) / (gains + losses) if gains + losses else 0
        assert confirmed_change(before, after) == pytest.approx([expected])


@pytest.mark.parametrize("lost", [0, 0.3])
def test_it_is_unbiased_on_graded_scores_and_with_answers_missing(lost):
    """Over every way that three answers from each arm can fall."""
    old, new = {0: 0.1, 0.5: 0.2, 1: 0.7}, {0: 0.3, 0.5: 0.3, 1: 0.4}

    def draws(arm):
        further = {score: chance * (1 - lost) for score, chance in arm.items()} | {np.nan: lost}
        rows = list(product(arm.items(), further.items(), further.items()))
        return [([score for score, _ in row], prod(chance for _, chance in row)) for row in rows]

    pairs = [(a, b, p * q) for (a, p), (b, q) in product(draws(old), draws(new)) if a[0] != b[0]]
    before, after, chances = map(np.array, zip(*pairs, strict=True))
    assert chances @ confirmed_change(before, after) == pytest.approx(0.55 - 0.8)


def test_arms_that_share_answers_are_unbiased_only_in_step():
    together = {(1, 1): 0.5, (0, 0): 0.2, (1, 0): 0.25, (0, 1): 0.05}
    rows = [row for row in product(together, repeat=4) if row[0][0] != row[0][1]]
    chances = np.array([prod(together[one] for one in row) for row in rows])
    before, after = np.array(rows, dtype=float).transpose(2, 0, 1)
    assert chances @ confirmed_change(before, after, in_step=True) == pytest.approx(-0.2)
    assert chances @ confirmed_change(before, after) != pytest.approx(-0.2, abs=0.005)


def test_a_drop_that_is_spread_over_all_cases_is_rarely_safe():
    method = confirming.Method(confirm=8)
    assert confirming.simulate(method, (200,), 100, spread=0.05).safe <= 0.05


def test_plans_expect_the_damping_that_a_simulation_shows():
    random = np.random.default_rng(0)
    before, after = 1.0 * (random.random((2, 50_000, 8)) < random.beta(*EASE, (50_000, 1)))
    differ = before[:, 0] != after[:, 0]
    for damping, changes in (
        (with_confirm(8), confirmed_change(before[differ], after[differ])),
        (with_repeats(3), (after - before)[:, :3].mean(axis=1)),
    ):
        moved = abs(changes).sum()
        assert damping == pytest.approx((moved / differ.sum(), changes @ changes / moved), rel=0.05)


def test_a_model_replayed_as_both_arms_is_not_blocked(public_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    candidate = confirming.replay(public_data / "llm_stability" / "gpt-4o.csv", confirm=2)
    assert candidate.verdict != "block"
    assert candidate.confirmed.cases > 100
