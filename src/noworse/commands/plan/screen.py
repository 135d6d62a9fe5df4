"""The screen of `plan`."""

from rich.text import Text

from noworse.commands.plan.steps import Plan
from noworse.commands.plan.ways import USUAL_REPEATS, Outlay
from noworse.records.settings import USUAL_CONFIRM
from noworse.records.wording import counted, money, shortened
from noworse.reports.numbers import ABSENT, percent
from noworse.reports.screen import Screen
from noworse.studies.plan import OVERALL

_MOST_ROWS = 30
_WAYS = {
    "cases": "more cases",
    "confirm": f"confirm: {USUAL_CONFIRM}",
    "repeats": f"repeats: {USUAL_REPEATS}",
    "unlabelled": "unlabelled traffic",
}


def render_plan(plan: Plan, *, width: int, details: bool) -> Text:
    screen = Screen(width)
    today = (
        f"A harmless change would ship {_chance(plan.power)} of the time on {plan.cases:,} "
        f"{plan.unit}"
    )
    screen.banner(
        "plan", f"{today}; add {plan.add:,} for {plan.target_power:.0%}" if plan.add else today
    )
    ranked = sorted(
        plan.slices, key=lambda piece: (piece.slice_name != OVERALL, -piece.add, piece.power)
    )
    shown = ranked if details else ranked[:_MOST_ROWS]
    screen.gap()
    screen.columns(
        "slice",
        [shortened(piece.slice_name, 50) + " (watch)" * piece.watch for piece in shown],
        {
            plan.unit: [f"{piece.cases:,}" for piece in shown],
            "flips": [percent(piece.flip_rate) for piece in shown],
            "margin": [f"{piece.margin * 100:g}" for piece in shown],
            "rules out": [
                ABSENT if p.rules_out is None else f"{p.rules_out * 100:.1f}" for p in shown
            ],
            "safe": [_chance(piece.power) for piece in shown],
            "add": [f"{piece.add:,}" if piece.add else ABSENT for piece in shown],
        },
    )
    if rest := len(ranked) - len(shown):
        screen.paragraph(f"{counted(rest, 'more slice')}: see --details.")
    screen.gap()
    grown = f" With the added {plan.unit}: {_outlay(plan.run_after)}." if plan.add else ""
    screen.paragraph(f"A run takes {_outlay(plan.run)}.{grown}", "bold")
    if plan.judge_calls:
        screen.paragraph(
            f"The judge adds up to {counted(plan.judge_calls, 'call')} on today's cases."
        )
    if len(plan.ways) > 1:
        _ways(screen, plan)
    notes = [
        "rules out: the smallest drop, in points, that the slice can typically rule out. "
        "safe: how often a harmless change is safe there.",
        f"flips: the share of cases that a harmless change breaks or fixes, {plan.flip_rates}. "
        "Measure it with `noworse check --noise`, or give --flip-rate.",
    ]
    if plan.add:
        notes.append(
            "add: new cases for each slice; overall gives the total, since one case may serve "
            "several. All checks must pass at once, so each needs a high chance."
        )
    if any(way.way == "confirm" for way in plan.ways):
        notes.append(
            "confirm and repeats help this much if the flips are the model's own randomness. A "
            "case that always flips stays flipped."
        )
    if any(way.way == "unlabelled" for way in plan.ways):
        notes.append("Unlabelled traffic needs labels only where the arms' answers differ.")
    if plan.candidates > 1:
        notes.append(
            f"This allows for {plan.candidates} candidates in one run; one alone needs fewer cases "
            "(--arm)."
        )
    if plan.run_after.cost:
        notes.append("Costs are estimates, with no discount for the provider's cache.")
    screen.notes(notes)
    return screen.text()


def _ways(screen: Screen, plan: Plan) -> None:
    ways = plan.ways
    screen.gap()
    screen.paragraph(
        f"The cheapest way to {plan.target_power:.0%}, by labels and then by calls: "
        f"{_WAYS[ways[0].way]}.",
        "bold",
    )
    columns = {
        f"new {plan.unit}": [f"{way.add:,}" for way in ways],
        "labels": [f"{way.labels:,}" for way in ways],
        "calls a run": [f"{way.calls:,}" for way in ways],
    }
    if any(way.cost for way in ways):
        columns["cost"] = [money(way.cost or 0) for way in ways]
    screen.columns("way", [_WAYS[way.way] for way in ways], columns)


def _chance(power: float) -> str:
    return "<1%" if power < 0.005 else ">99%" if power > 0.995 else f"{power:.0%}"


def _outlay(outlay: Outlay) -> str:
    calls = counted(outlay.calls, "new call")
    if outlay.cost is None:
        return f"{calls}, price unknown"
    return f"{calls}, about {money(outlay.cost)}" if outlay.cost else calls
