"""The pin's rule by simulation, at a small size."""

from benchmarks.pins import Changes, Setting, is_blocked


def test_a_noisy_slide_is_blocked_and_a_harmless_change_seldom_is():
    changes, seeds = Changes(Setting("noisy", is_noisy=True)), range(60)
    slides = sum(any(map(is_blocked, changes.in_a_row(4, lose=True))) for _ in seeds)
    harmless = sum(any(map(is_blocked, changes.in_a_row(1, lose=False))) for _ in seeds)
    assert slides >= 0.9 * len(seeds)
    assert harmless <= 0.05 * len(seeds)
