"""Small runs of the benchmark that backs the guarantees."""

import pytest

from benchmarks import guarantees


@pytest.mark.parametrize("n", [20, 73, 150])
def test_a_drop_at_the_margin_is_rarely_safe(n):
    worst = max(guarantees.false_safe(n, margin) for margin in (0.02, 0.1, 0.3))
    assert 0.01 < worst <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("scores", guarantees.SCORES)
def test_a_harmless_change_is_rarely_blocked(scores):
    truth = guarantees.Truth("harmless", sizes=(100,) * 4, scores=scores)
    assert not guarantees.exceeds_promise(guarantees.simulate(truth, runs=400)["block"], runs=400)


def test_a_hidden_drop_is_blocked():
    truth = guarantees.Truth("harm", sizes=(100,) * 4, drop=0.25)
    assert guarantees.simulate(truth, runs=30)["block"] > 0.9
