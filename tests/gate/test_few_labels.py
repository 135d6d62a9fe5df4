"""The rule for unlabelled cases by simulation, at its edges, and on public data."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from support.data import by_slice
from support.unlabelled import label_to_the_end, traffic, with_labels

import noworse
from benchmarks import few_labels
from benchmarks.guarantees import exceeds_promise


@pytest.mark.parametrize("harm", [True, False])
@pytest.mark.parametrize(
    "setting", ["Sessions of ten", "Repeated requests", "Labels picked by hand"]
)
def test_the_verdict_is_seldom_wrong(setting, harm):
    assert not exceeds_promise(few_labels.wrong_share(setting, 8, harm=harm), 8)


def test_a_large_drop_blocks_on_a_small_part_of_the_disputes():
    effort = few_labels.effort(partial(few_labels.twelve_slices, 1000, 0.3), 1)
    assert effort.verdicts == ["block"]
    assert effort.labels < effort.disputed / 5


def test_no_label_is_asked_for_once_skips_have_settled_it():
    old, new, _ = traffic(({}, (800, 100, 100, 0)))
    disputed = [a["id"] for a, b in zip(old, new, strict=True) if a != b]
    result = with_labels([old, new], dict.fromkeys(disputed[:150], "(skip)"), slices=[])
    assert (result.exit_code, by_slice(result)["overall"].held_by) == (3, "skipped_labels")
    assert not result.candidates[0].labelling.next
    few = with_labels([old, new], dict.fromkeys(disputed[:20], "(skip)"), slices=[])
    assert few.verdict == "incomplete"


@pytest.mark.parametrize(
    ("groups", "gate"),
    [
        ([({"s": "one"}, (40, 20, 2, 1))], {"cluster": "s"}),
        ([({"s": "a"}, (0, 12, 0, 0)), ({"s": "b"}, (300, 0, 0, 0))], {"slices": "s"}),
        ([({"s": "a"}, (8, 3, 0, 0)), ({"s": "b"}, (300, 1, 1, 0))], {"slices": "s"}),
        ([({"s": "a"}, (8, 1, 2, 1)), ({"s": "b"}, (300, 0, 0, 0))], {"slices": "s"}),
        ([({"s": 1}, (300, 2, 2, 0)), ({"s": 90}, (0, 1, 0, 0))], {"weight": "s"}),
    ],
)
def test_allow_thin_exits_as_it_would_with_every_label(groups, gate):
    *arms, truth = traffic(*groups)
    gate = {"slices": [], "allow_thin": True} | gate
    golden = ([row | {"gold": truth[row["id"]]} for row in rows] for rows in arms)
    ours, _ = label_to_the_end(arms, truth, **gate)
    assert ours.exit_code == noworse.compare(*golden, **gate).exit_code


@pytest.mark.parametrize(("folder", "old", "new", "column"), few_labels.RECORDED)
def test_public_pairs_block_with_their_gold_hidden(public_data, folder, old, new, column):
    user = few_labels.recorded(public_data / folder, old, new, column)
    user.label(growth=0.5, fewest=20)
    assert user.verdicts() == ["block"]
    assert user.labelled.sum() < np.count_nonzero(user.answers[0] != user.answers[1])


@pytest.mark.parametrize(("folder", "old", "new", "column"), few_labels.RECORDED)
def test_public_pairs_keep_their_statuses_when_only_disputes_are_labelled(
    public_data, folder, old, new, column
):
    before, after = (
        pl.read_csv(public_data / folder / f"{name}.csv", infer_schema=False).sort("id")
        for name in (old, new)
    )
    labels = before.filter(before["predicted"].ne_missing(after["predicted"]))
    gate = {"slices": column or "kind"}
    ours = noworse.compare(
        before.drop("gold"),
        after.drop("gold"),
        unlabelled=True,
        labels=labels.select("id", label="gold"),
        **gate,
    )

    def statuses(result):
        return {name: (c.status, c.broke, c.fixed) for name, c in by_slice(result).items()}

    # Ours also has a check for each group in which the disputes gather.
    assert statuses(ours).items() >= statuses(noworse.compare(before, after, **gate)).items()
