"""The rule for unlabelled cases. benchmarks/few_labels.py measures its error rates."""

from itertools import permutations
from math import log

import numpy as np
import pytest
from support.data import by_slice
from support.unlabelled import label_to_the_end, traffic, with_labels

import noworse
from noworse.stats.sequential import log_evidence_by_draw


@pytest.mark.parametrize("values", [(-1, -1, -1, 0, 1, 1, 1), (-1, -0.5, -0.5, 0, 0.2, 1, 1)])
def test_the_bet_is_fair_over_every_order_of_drawing(values):
    """An e-value has a mean of 1 after any number of draws, if the supposed total is true."""
    floors = np.full(len(values), -1.0)
    paths = np.array(
        [
            log_evidence_by_draw(np.array(o, float), floors, sum(values))
            for o in permutations(values)
        ]
    )
    assert np.exp(paths).mean(axis=0) == pytest.approx(1)
    assert (paths.max(axis=1) >= log(5)).mean() <= 1 / 5


def test_few_disputes_need_no_label():
    *arms, _ = traffic(({}, (1980, 10, 10, 0)))
    result = with_labels(arms, {})
    assert (result.verdict, result.candidates[0].labelling.disputed) == ("ship", 20)
    assert by_slice(result)["overall"].baseline is result.arms[0].metrics[0].rate is None


@pytest.mark.slow
def test_a_harmless_change_ships_on_a_small_part_of_the_disputes():
    *arms, truth = traffic(({}, (3600, 150, 150, 100)))
    first = with_labels(arms, {})
    assert (first.verdict, first.exit_code) == ("incomplete", 4)
    result, labels = label_to_the_end(arms, truth)
    assert result.verdict == "ship"
    assert len(labels) <= 100
    assert 10 <= first.candidates[0].labelling.estimate <= 100
    check = by_slice(result)["overall"]
    assert -check.margin < check.low < 0 < check.high


@pytest.mark.slow
def test_a_harmed_slice_blocks_before_all_is_labelled():
    *arms, truth = traffic(({"g": "a"}, (2700, 90, 90, 0)), ({"g": "b"}, (400, 200, 10, 0)))
    result, labels = label_to_the_end(arms, truth, slices="g")
    assert (result.verdict, by_slice(result)["g=b"].status) == ("block", "worse")
    assert len(labels) < 200
    assert set(result.regressions()["id"]) <= labels.keys()


@pytest.mark.parametrize("cluster", [None, "session"])
def test_with_every_dispute_labelled_the_statuses_are_the_ordinary_ones(cluster):
    counts = {"a": (300, 9, 9, 5), "b": (150, 40, 2, 3), "c": (20, 5, 1, 0), "d": (20, 1, 1, 1)}
    old, new, truth = traffic(*(({"g": name}, own) for name, own in counts.items()))
    for rows in (old, new):
        for number, row in enumerate(rows):
            row["session"] = f"s{number % 250}"
    disputed = {a["id"]: truth[a["id"]] for a, b in zip(old, new, strict=True) if a != b}
    gate = {"slices": "g"} | ({"cluster": cluster} if cluster else {})
    ours = with_labels([old, new], disputed, **gate)
    golden = ([row | {"gold": truth[row["id"]]} for row in rows] for rows in (old, new))
    theirs = noworse.compare(*golden, **gate)

    def figures(result):
        return {name: (c.status, c.change, c.low) for name, c in by_slice(result).items()}

    assert figures(ours) == figures(theirs)
    assert len({status for status, *_ in figures(ours).values()}) > 2


def test_labels_picked_by_hand_do_not_tilt_it():
    old, new, truth = traffic(({}, (1600, 300, 100, 0)))
    favourable = {
        row["id"]: row["predicted"] for row in new if truth[row["id"]] == row["predicted"]
    }
    assert with_labels([old, new], favourable).verdict == "incomplete"


def test_the_order_changes_with_the_candidate_and_not_with_the_rows():
    old, new, _ = traffic(({}, (800, 100, 100, 0)))
    order = with_labels([old, new], {}).candidates[0].labelling.next
    assert with_labels([old[::-1], new[::-1]], {}).candidates[0].labelling.next == order
    mended = [a if a["id"] == order[0] else b for a, b in zip(old, new, strict=True)]
    assert len({*with_labels([old, mended], {}).candidates[0].labelling.next} & {*order}) < 10


@pytest.mark.slow
def test_a_skipped_case_counts_against_either_claim():
    *arms, truth = traffic(({}, (800, 100, 100, 0)))
    result, _ = label_to_the_end(arms, dict.fromkeys(truth, "(skip)"), allow_thin=True)
    assert (result.verdict, result.exit_code) == ("inconclusive", 3)
    assert by_slice(result)["overall"].held_by == "skipped_labels"


def test_a_class_that_breaks_is_caught_by_what_the_arms_said():
    old, new, truth = traffic(({}, (3000, 0, 0, 0)))
    for before, after in zip(old[:40], new[:40], strict=True):
        before["predicted"], after["predicted"], truth[before["id"]] = "fraud", "billing", "fraud"
    result, _ = label_to_the_end([old, new], truth)
    statuses = {name: check.status for name, check in by_slice(result).items()}
    assert (statuses["said=fraud"], statuses["said=billing"]) == ("worse", "safe")


def test_a_class_too_small_to_be_safe_is_watched_and_still_labelled():
    old, new, truth = traffic(({}, (3000, 0, 0, 0)))
    for before, after in zip(old[:15], new[:15], strict=True):
        before["predicted"], after["predicted"], truth[before["id"]] = "fraud", "billing", "fraud"
    assert with_labels([old, new], {}).verdict == "incomplete"
    result, _ = label_to_the_end([old, new], truth)
    assert (result.verdict, by_slice(result)["said=fraud"].watch) == ("block", True)


def test_another_candidate_does_not_dilute_a_slice():
    old, new, _ = traffic(({}, (1000, 10, 10, 0)))
    lazy = [row | {"predicted": "billing"} for row in old]
    alone, beside = (with_labels(arms, {}) for arms in ([old, new], [old, new, lazy]))
    assert by_slice(alone)["said=billing"].n == by_slice(beside)["said=billing"].n


@pytest.mark.slow
def test_one_request_that_is_much_of_the_traffic_is_labelled_first():
    old, new, truth = traffic(({"count": 1}, (2900, 40, 40, 0)), ({"count": 600}, (0, 1, 0, 0)))
    assert with_labels([old, new], {}, slices=[]).verdict == "ship"
    gate = {"slices": [], "weight": "count", "allow_thin": True}
    assert with_labels([old, new], {}, **gate).candidates[0].labelling.next[0] == old[-1]["id"]
    result, _ = label_to_the_end([old, new], truth, **gate)
    assert (result.exit_code, by_slice(result)["overall"].held_by) == (3, "drop_by_weight")


@pytest.mark.slow
def test_a_large_cluster_that_breaks_is_not_averaged_away():
    old, new, truth = traffic(({}, (900, 0, 0, 0)), ({"session": "long"}, (0, 100, 0, 0)))
    result, _ = label_to_the_end([old, new], truth, cluster="session", slices=[])
    assert by_slice(result)["overall"].held_by == "drop_by_case"


def test_every_dispute_that_must_pass_is_labelled():
    *arms, truth = traffic(({"g": "a"}, (2000, 0, 0, 0)), ({"g": "incident"}, (5, 1, 2, 0)))
    gate = {"slices": [{"where": {"g": "incident"}, "must_pass": True}]}
    assert with_labels(arms, {}, **gate).verdict == "incomplete"
    assert label_to_the_end(arms, truth, **gate)[0].verdict == "block"


@pytest.mark.parametrize(
    ("answer", "hold"),
    [("billing", "one_answer"), ("", "one_answer"), ("<think>hm", "baseline_unreadable")],
)
def test_agreeing_on_nonsense_is_suspect(answer, hold):
    rows = [{"id": i, "text": f"q{i}", "predicted": answer} for i in range(200)]
    result = noworse.compare(rows, [*rows], unlabelled=True, allow_thin=True)
    assert (result.exit_code, by_slice(result)["overall"].held_by) == (3, hold)


def test_a_missing_answer_is_no_agreement():
    old, new, _ = traffic(({}, (500, 0, 0, 0)))
    result = with_labels([old, new[1:]], {})
    assert (result.verdict, result.candidates[0].missing) == ("incomplete", 1)
    assert "is missing 1 case" in repr(result)


def test_gold_that_is_the_baselines_answer_gets_a_warning():
    old, new, _ = traffic(({}, (300, 5, 5, 0)))
    copied = (
        [b | {"gold": a["predicted"]} for a, b in zip(old, rows, strict=True)]
        for rows in (old, new)
    )
    assert "gold_from_baseline" in [notice.code for notice in noworse.compare(*copied).notices]
