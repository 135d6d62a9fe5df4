"""How many labels a verdict on unlabelled cases takes, and how often it is wrong."""

import argparse
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from numpy.random import Generator

import noworse
from benchmarks.guarantees import FLIP_RATE, PROMISED, exceeds_promise
from benchmarks.labelling_user import Labels, User, unlabelled_layout
from noworse.gate.layout import Layout
from noworse.records.cases import Floats
from noworse.records.results import Verdict

MARGIN, SLICE_MARGIN = 0.05, 0.1
CASES, SESSION, CLASSES = 2000, 10, 4
BOTH_WRONG = 0.02
RECORDED = (
    ("llmdrift", "gpt-4-0314", "gpt-4-0613", None),
    ("llmdrift", "gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613", None),
    ("mmlu_pro", "gemini-1.5-flash-002", "gemini-1.5-pro-002", "category"),
)


def answers(gold: Labels, luck: Floats, drop: Floats | float) -> list[Labels]:
    """Two arms. 3% of the cases are fixed, 3% more than `drop` break, and 2% are wrong in both."""
    both_wrong = abs(luck - 0.7) < BOTH_WRONG / 2
    old = np.where(both_wrong | (luck > 1 - FLIP_RATE), gold + 1, gold)
    new = np.where(both_wrong | (luck < FLIP_RATE + drop), gold + 2, gold)
    return [old % CLASSES, new % CLASSES]


@cache
def layout_of(kind: str, n: int = CASES) -> Layout:
    rows = np.arange(n)
    if kind == "groups":
        return unlabelled_layout(n, {"group": rows * 12 // n}, slices=["group"])
    if kind == "sessions":
        return unlabelled_layout(n, {"session": rows // SESSION}, slices=[], cluster="session")
    if kind == "counts":
        return unlabelled_layout(n, {"count": 1 + 200 // (rows + 1)}, slices=[], weight="count")
    return unlabelled_layout(n, {}) if kind == "said" else unlabelled_layout(n, {}, slices=[])


def simulated(layout: Layout, luck: Floats, drop: Floats | float) -> User:
    gold = np.arange(len(luck)) % CLASSES
    return User(layout, gold, answers(gold, luck, drop))


def twelve_slices(size: int, drop: float, random: Generator) -> User:
    n = 12 * size
    drops = np.where(np.arange(n) < size, drop, 0.0)
    return simulated(layout_of("groups", n), random.random(n), drops)


def in_one_slice(random: Generator, harm: bool) -> User:
    return twelve_slices(200, SLICE_MARGIN * harm, random)


def everywhere(random: Generator, harm: bool) -> User:
    return simulated(layout_of("plain"), random.random(CASES), MARGIN * harm)


def skipping(random: Generator, harm: bool) -> User:
    """Half of the cases that speak against the wrong verdict are skipped."""
    user = everywhere(random, harm)
    user.skips = (user.answers[0 if harm else 1] == user.gold) & (random.random(CASES) < 0.5)
    return user


def in_one_class(random: Generator, harm: bool) -> User:
    """The drop is at the margin of `said=0`, which also holds other classes' mistakes."""
    others_in_slice = 2 * (FLIP_RATE + BOTH_WRONG)
    drop = SLICE_MARGIN * (1 + others_in_slice) * harm * (np.arange(CASES) % CLASSES == 0)
    return simulated(layout_of("said"), random.random(CASES), drop)


def in_sessions(random: Generator, harm: bool) -> User:
    """The cases of a session break, or are fixed, together."""
    luck = random.random(CASES // SESSION).repeat(SESSION)
    return simulated(layout_of("sessions"), luck, MARGIN * harm)


def repeated(random: Generator, harm: bool) -> User:
    """Requests break, the commoner the likelier, until the drop by weight is at the margin."""
    layout, luck = layout_of("counts"), random.random(CASES)
    assert layout.weights is not None
    shares, user = layout.weights / layout.weights.sum(), simulated(layout, luck, 0)
    if not harm:
        return user
    was_right, is_right = (1.0 * (own == user.gold) for own in user.answers)
    order = np.argsort(random.exponential(1 / shares))
    lost = (shares * is_right)[order]
    drop_so_far = shares @ (was_right - is_right) + lost.cumsum() - lost
    luck[order[(drop_so_far < MARGIN) & (lost > 0)]] = 0
    old, gold = user.answers[0], user.gold
    return User(layout, gold, [old, np.where(luck == 0, (gold + 2) % CLASSES, user.answers[1])])


def three_candidates(random: Generator, harm: bool) -> User:
    """Each breaks cases of its own."""
    gold, luck = np.arange(CASES) % CLASSES, random.random(CASES)
    arms = [answers(gold, luck, 0)[0]]
    for _ in range(3):
        own_luck = np.where(luck < 0.5, random.random(CASES) / 2, luck)
        arms.append(answers(gold, own_luck, MARGIN * harm)[1])
    return User(layout_of("plain"), gold, arms)


def picking(random: Generator, harm: bool) -> User:
    """Every case that speaks for the wrong verdict is labelled before any is asked for."""
    user = everywhere(random, harm)
    user.labelled = user.answers[1 if harm else 0] == user.gold
    return user


def mending(random: Generator, harm: bool) -> User:
    """Twice, they label 40 cases and mend the broken ones. About the margin is then left."""
    user = simulated(layout_of("plain"), random.random(CASES), 0.075 * harm)
    for _ in range(2):
        user.label(growth=0, fewest=20, most=40)
        if not len(user.queue().rows):
            break
        (old, new), seen = user.answers, user.labelled
        user = User(
            layout_of("plain"), user.gold, [old, np.where(seen & (old == user.gold), old, new)]
        )
        user.labelled = seen
    return user


SETTINGS: dict[str, Callable[[Generator, bool], User]] = {
    "No slices": everywhere,
    "12 slices of 200": in_one_slice,
    "Skipped cases": skipping,
    "Slices by answer": in_one_class,
    "Sessions of ten": in_sessions,
    "Repeated requests": repeated,
    "Three candidates": three_candidates,
    "Labels picked by hand": picking,
    "Mending what was seen": mending,
}


def wrong_share(setting: str, runs: int, *, harm: bool) -> float:
    """How often any candidate ships a drop at the margin, or one that is harmless is blocked."""
    random, wrong = np.random.default_rng(0), 0.0
    for _ in range(runs):
        user = SETTINGS[setting](random, harm)
        user.label(growth=1, fewest=40)
        verdicts = user.verdicts()
        wrong += "ship" in verdicts if harm else verdicts.count("block") / len(verdicts)
    return wrong / runs


@dataclass(frozen=True)
class Effort:
    disputed: float
    estimate: float
    labels: float
    verdicts: list[Verdict]

    def __str__(self) -> str:
        counts = (f"{self.verdicts.count(own)} {own}" for own in sorted(set(self.verdicts)))
        medians = (f"{own:,.0f}" for own in (self.disputed, self.estimate, self.labels))
        return " | ".join([*medians, ", ".join(counts)])


def effort(make: Callable[[Generator], User], runs: int) -> Effort:
    """Medians. Batches grow by a tenth, so the labels are overstated by about 5%."""
    random, figures, verdicts = np.random.default_rng(0), [], []
    for _ in range(runs):
        user = make(random)
        estimate = user.queue(estimates=True).estimate
        user.label(growth=0.1, fewest=4)
        figures.append(((user.answers[0] != user.answers[1]).sum(), estimate, user.labelled.sum()))
        verdicts += user.verdicts()
    disputed, estimate, labels = np.median(figures, axis=0)
    return Effort(disputed, estimate, labels, verdicts)


def recorded(folder: Path, old: str, new: str, column: str | None) -> User:
    before, after = (
        pl.read_csv(folder / f"{name}.csv", infer_schema=False).fill_null("").sort("id")
        for name in (old, new)
    )
    layout = (
        unlabelled_layout(len(before), {column: before[column]}, slices=[column])
        if column
        else unlabelled_layout(len(before), {})
    )
    arms = [own["predicted"].to_numpy() for own in (before, after)]
    return User(layout, before["gold"].to_numpy(), arms)


def banking77(folder: Path) -> Iterator[tuple[str, User]]:
    """`local` on the first dozen intents. The baseline has five examples of each."""
    test, train = (pl.read_csv(folder / f"{part}.csv") for part in ("test", "train"))
    intents = test["category"].unique(maintain_order=True)[:12].to_list()
    rows = pl.concat([train, test]).filter(pl.col("category").is_in(intents))
    rows, rank = rows.unique("text", maintain_order=True), pl.int_range(pl.len()).over("category")
    cases = rows.filter(rank >= 10).with_row_index("id")
    five, ten = (rows.filter(rank < count) for count in (5, 10))
    bare = five.with_columns(pl.col("text").str.strip_chars_end("?.!"))
    candidates = {
        "examples without end punctuation": {"examples": "bare.csv"},
        "ten examples": {"examples": "ten.csv"},
        "no examples": {"examples": None},
    }
    with TemporaryDirectory() as scratch:
        home = Path(scratch)
        for name, table in {"cases": cases, "five": five, "ten": ten, "bare": bare}.items():
            table.write_csv(home / f"{name}.csv")
        baseline = {"model": "local", "options": intents, "examples": "five.csv"}
        suite = {"cases": "cases.csv", "expect": "category", "baseline": baseline}
        (home / "noworse.yaml").write_text(json.dumps(suite | {"candidates": candidates}))
        outcomes = noworse.check(home).outcomes().sort(pl.col("id").cast(pl.Int64))
    for name in candidates:
        own = outcomes.filter(candidate=name)
        arms = [own[column].to_numpy() for column in ("baseline_answer", "candidate_answer")]
        yield name, User(unlabelled_layout(len(cases), {}), cases["category"].to_numpy(), arms)


def print_errors(runs: int) -> None:
    print("| Setting | A drop at the margin ships | A harmless change is blocked |\n|---|---|---|")
    broken = False
    for setting in SETTINGS:
        shares = [wrong_share(setting, runs, harm=harm) for harm in (True, False)]
        broken |= any(exceeds_promise(share, runs) for share in shares)
        print(f"| {setting} | {shares[0]:.1%} | {shares[1]:.1%} |", flush=True)
    if broken:
        raise SystemExit(f"An error rate is above the promised {PROMISED:.0%}.")


def changes(data: Path | None) -> Iterator[tuple[str, Callable[[Generator], User]]]:
    if data is None:
        for size, drop in ((200, 0), (1000, 0), (1000, 0.3), (200, 0.1)):
            name = f"{drop * 100:g}-point drop in one of" if drop else "Harmless,"
            yield f"{name} 12 slices of {size:,}", partial(twelve_slices, size, drop)
        return
    for folder, old, new, column in RECORDED:
        yield f"`{folder}`, {new}", recorded(data / folder, old, new, column).in_another_order
    for name, user in banking77(data / "banking77"):
        yield f"Banking77, {len(user.gold):,} cases, {name}", user.in_another_order


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["errors", "labels"])
    parser.add_argument("--runs", type=int, required=True)
    parser.add_argument("--data", type=Path, help="count labels on the public data in this folder")
    given = parser.parse_args()
    if given.table == "errors":
        print_errors(given.runs)
        return
    print("| Change | Disputed | First estimate | Labels | Verdicts |\n|---|---|---|---|---|")
    for name, make in changes(given.data):
        print(f"| {name} | {effort(make, given.runs)} |", flush=True)


if __name__ == "__main__":
    main()
