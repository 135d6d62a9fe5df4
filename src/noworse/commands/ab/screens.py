"""The screens of `ab plan`, `ab assign` and `ab analyze`."""

import json
import shlex
from collections.abc import Iterator

from noworse.commands.ab.analyze import Analysis
from noworse.commands.ab.assign import Assigned
from noworse.commands.ab.plan import Planned
from noworse.commands.ab.words import Figures
from noworse.records.live import Design, Estimate, Weakness
from noworse.records.wording import counted, listed, quoted
from noworse.reports.numbers import p_value
from noworse.reports.screen import Screen

_BLANKS = "If a blank means no or 0, pass --blank zero; to leave those rows out, --blank omit."
_REPEAT = "To learn more, repeat it under a new name; `noworse log` pools repeats."
_WEAKNESSES: dict[Weakness, str] = {
    "small_plan": "it has {n:,} of the {needed:,} that it takes to tell {effect}",
    "stopped": "it was stopped at {n:,} of the planned {size:,}",
    "noisy": "outcomes vary so much more than planned that it would usually miss {effect}",
    "redone": "it was redone after a result had been seen",
    "uneven_blanks": "one arm has more blanks, so leaving them out may favour it",
}


def plan_screen(screen: Screen, planned: Planned) -> None:
    design, figures = planned.design, Figures(planned.design)
    (baseline, candidate), effect = design.arms, figures.size(design.effect)
    word = "planned" if planned.salt else "dry run"
    if planned.underpowered:
        headline = f"{design.size:,} is too small to tell {effect}, which takes {design.needed:,}"
        screen.banner(word, f"{planned.name}: {headline}", "yellow")
    else:
        among = f" of the {planned.available:,} available" if planned.available else ""
        screen.banner(word, f"{planned.name} takes {design.size:,}{among}, half in each arm")
    screen.gap()
    better = "lower" if design.lower_is_better else "higher"
    if design.rate is None:
        assumed = f", with a standard deviation of {figures.size(design.sd or 0)}"
    else:
        goal = design.rate + design.effect * (-1 if design.lower_is_better else 1)
        assumed = f", from {figures.level(design.rate)} to {figures.level(goal)}"
    for label, text in {
        "variable": f"{quoted(design.variable, 200)}: {candidate} against the baseline {baseline}",
        "metric": f"{design.metric}; {better} is better",
        "effect": f"{effect}{assumed}; found {min(planned.power_at_size, 0.99):.0%} of the time",
        "repeats": planned.repeats and f"{listed(planned.repeats)}; `noworse log` pools them",
        "salt": planned.salt,
    }.items():
        if text:
            screen.paragraph(str(text), lead=f"  {label:<10}", lead_style="dim")
    if planned.underpowered:
        reach = (
            f"This size can tell {figures.size(planned.detectable)} "
            f"(--effect {planned.detectable:.12g})."
            if planned.detectable
            else "This size can tell no effect reliably."
        )
        screen.gap()
        screen.paragraph(
            f"{reach} As planned, the result will be a hint, with no winner. For more, plan a "
            "test with a longer list or a larger effect, or repeat this one: `noworse log` pools "
            "repeats.",
            "bold",
        )
    screen.warnings(planned.warnings)
    if not planned.salt:
        screen.notes(["Nothing was recorded. Leave out --dry-run to fix this plan."])
        return
    screen.gap()
    screen.paragraph(f"Split a list: noworse ab assign {planned.name} LIST")
    arms = json.dumps(design.arms, ensure_ascii=False)
    screen.line(f'  Or in code:   noworse.assign(id, "{planned.salt}", {arms})')
    screen.notes(
        [f"{'Recorded' if planned.is_new else 'Already recorded'}. Commit {planned.ledger}/."]
    )


def assigned_screen(screen: Screen, assigned: Assigned) -> None:
    design = assigned.design
    screen.banner("assigned", f"{_split(design, assigned.split)}, by {assigned.id_column}")
    screen.gap()
    screen.paragraph(f"{assigned.out} has the list, with the new column {assigned.arm_column}.")
    flags = ""
    if assigned.id_column != (design.id_column or "id"):
        flags += f" --id {shlex.quote(assigned.id_column)}"
    if assigned.arm_column != "arm":
        flags += f" --arm-column {shlex.quote(assigned.arm_column)}"
    screen.paragraph(f"As outcomes come in, put them in a column {design.metric}, and run:")
    screen.line(f"  noworse ab analyze {assigned.name} {shlex.quote(assigned.out)}{flags}")
    screen.warnings(assigned.warnings)


def analysis_screen(screen: Screen, analysis: Analysis) -> None:
    if analysis.estimate:
        _result(screen, analysis, analysis.estimate)
    else:
        headline, *advice = _waiting(analysis)
        colour = "cyan" if analysis.verdict == "running" else "yellow"
        screen.banner(analysis.verdict, f"{analysis.name} {headline}", colour)
        screen.gap()
        for paragraph in advice:
            screen.paragraph(paragraph)
    screen.warnings(analysis.warnings)


def _split(design: Design, split: tuple[int, int]) -> str:
    return listed(f"{n:,} in {arm}" for n, arm in zip(split, design.arms, strict=True))


def _waiting(analysis: Analysis) -> Iterator[str]:
    """A headline, then what to do."""
    design, progress = analysis.design, analysis.progress
    split, blanks = _split(design, progress.split), counted(progress.blank, "row")
    if analysis.verdict == "imbalanced":
        yield f"has {split}, too uneven for chance ({p_value(progress.split_p)})"
        yield (
            "One arm is losing rows, so any effect would be biased, and none is shown. Look for "
            "failed sends, a filter or a join that treats the arms differently, and put the lost "
            "rows back."
        )
    elif analysis.verdict == "incomplete":
        yield f"has {blanks} with no {design.metric}"
        yield f"Fill them in, or say what they mean. {_BLANKS} Nothing is recorded until then."
    else:
        done = progress.counted * 100 // design.size
        yield f"has {progress.counted:,} of {design.size:,} outcomes ({done}%)"
        yield f"The split is even enough: {split}."
        if progress.counted < progress.rows:
            yield f"Not counted: {blanks} with no {design.metric} yet."
            yield "If the outcomes are all in and a blank means no or 0, pass --blank zero."
        yield (
            "No effect is shown before the planned size, since stopping on a good day finds false "
            "winners. If no more will come, --stop ends the test with a hint."
        )


def _result(screen: Screen, analysis: Analysis, found: Estimate) -> None:
    design, figures = analysis.design, Figures(analysis.design)
    headline, *reading = _reading(design, found)
    colour = "yellow" if analysis.exit_code else "green"
    screen.banner(found.verdict, f"{analysis.name}: {headline}", colour)
    screen.gap()
    screen.columns(
        "arm",
        [arm.name for arm in found.arms],
        {
            "n": [f"{arm.n:,}" for arm in found.arms],
            f"{design.metric} ": [figures.level(arm.mean) for arm in found.arms],
        },
    )
    screen.gap()
    screen.paragraph(
        f"{design.arms[1]} against {design.arms[0]}: "
        f"{figures.estimate(found.change, found.low, found.high)}, {p_value(found.p)}",
        "bold",
    )
    for paragraph in reading:
        screen.paragraph(paragraph)
    screen.notes(_result_notes(analysis, found))


def _reading(design: Design, found: Estimate) -> Iterator[str]:
    """A headline, then what follows from it."""
    figures = Figures(design)
    (baseline, candidate), effect = design.arms, figures.size(design.effect)
    direction = -1 if design.lower_is_better else 1
    worst, best = sorted((found.low * direction, found.high * direction))
    if found.weakness:
        leader = design.arms[found.change * direction > 0]
        yield (
            f"{leader} is ahead, but no winner can be named" if found.change else "no arm is ahead"
        )
        why = _WEAKNESSES[found.weakness].format(
            n=found.n, needed=design.needed, size=design.size, effect=effect
        )
        yield f"This is only a hint: {why}."
        yield _REPEAT
    elif found.winner:
        yield f"{found.winner} is better on {design.metric}, by {figures.size(found.change)}"
        if max(-worst, best) < design.effect:
            yield f"The difference is real, but less than the {effect} worth having."
        elif min(abs(worst), abs(best)) < design.effect:
            yield f"The true difference may be less than the {effect} worth having."
    elif found.verdict == "tie":
        yield f"the arms differ by less than the {effect} worth having"
    else:
        yield f"no winner, and a difference of {effect} is not ruled out"
        if best < design.effect:
            yield f"Ruled out: that {candidate} is better than {baseline} by {effect}."
        if worst > -design.effect:
            yield f"Ruled out: that {candidate} is worse than {baseline} by {effect}."
        yield _REPEAT
    if not (found.winner or found.weakness or worst <= 0 <= best):
        yield "The interval just excludes zero, but the exact test, which decides, does not."


def _result_notes(analysis: Analysis, found: Estimate) -> Iterator[str]:
    if found.omitted:
        yield (
            f"Left out: {counted(found.omitted, 'blank outcome')}. That is fair only if being "
            "blank has nothing to do with the outcome."
        )
    if found.counted_as_zero:
        yield f"Counted as 0: {counted(found.counted_as_zero, 'blank outcome')}."
    if analysis.redo_reason:
        yield f"Redone: {quoted(analysis.redo_reason, 200)}. `noworse log` has the earlier result."
    if analysis.is_new:
        yield f"This result is recorded, and stands. Commit {analysis.ledger}/."
    else:
        yield (
            f"This is the result recorded on {(analysis.recorded or '')[:10]}. Today's file "
            f"({counted(analysis.progress.rows, 'row')}) is not analysed, since looking again "
            "finds false winners. If the first file was wrong, pass --redo REASON."
        )
