"""The screen of `plan`."""

from rich.text import Text

from noworse.commands.plan.steps import Outlay, Plan
from noworse.records.wording import counted, money, shortened
from noworse.reports.numbers import ABSENT, percent
from noworse.reports.screen import Screen
from noworse.studies.plan import OVERALL

_MOST_ROWS = 30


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
    if plan.candidates > 1:
        notes.append(
            f"This allows for {plan.candidates} candidates in one run; one alone needs fewer cases "
            "(--arm)."
        )
    if plan.run_after.cost:
        notes.append("Costs are estimates, with no discount for the provider's cache.")
    screen.notes(notes)
    return screen.text()


def _chance(power: float) -> str:
    return "<1%" if power < 0.005 else ">99%" if power > 0.995 else f"{power:.0%}"


def _outlay(outlay: Outlay) -> str:
    calls = counted(outlay.calls, "new call")
    if outlay.cost is None:
        return f"{calls}, price unknown"
    return f"{calls}, about {money(outlay.cost)}" if outlay.cost else calls
