import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import binom, power_divergence

from noworse.stats.scan import excess, most_harmed


def peak(losses, least=0.0, alpha=0.5):
    losses = csr_array(np.array(losses, dtype=float))
    groups = losses.shape[0]
    return most_harmed(losses, np.full(groups, least), np.ones(groups, dtype=bool), alpha)


def test_one_group_gets_the_sign_test():
    assert peak([[1] * 9 + [-1] * 4]).p == pytest.approx(binom.sf(8, 13, 0.5), abs=0.03)


def test_separate_groups_share_the_chance():
    losses = np.kron(np.eye(8), np.ones(5))
    losses[1:, ::5] *= -1
    assert peak(losses) == (0, pytest.approx(1 - (31 / 32) ** 8, abs=0.04))


def test_a_group_below_its_least_loss_does_not_count():
    assert peak([[1] * 20], least=20)
    assert not peak([[1] * 20], least=21)


def test_excess_is_half_the_g_statistic():
    ratios = excess(np.array([12.0, 1.0]), np.array([40.0, 40.0]), np.array([3.0, 3.0]))
    g = power_divergence([12, 28], [3, 37], lambda_="log-likelihood").statistic
    assert ratios == pytest.approx([g / 2, 0])
