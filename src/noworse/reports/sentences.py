"""What a result means, in words that any report can use."""

from collections.abc import Callable, Iterable, Iterator

from noworse.records.arm_figures import ArmFigures, Shortfall
from noworse.records.results import (
    AgainstPin,
    Candidate,
    Check,
    Findings,
    Status,
    awaits_answers,
    below_pin,
    changed_candidates,
    holding_groups,
)
from noworse.records.wording import counted, listed, money, shortened
from noworse.reports.found_groups import group_names
from noworse.reports.holds import main_hold
from noworse.reports.labelling import labelling_headline, labelling_words, slice_words
from noworse.reports.numbers import in_unit, milliseconds, p_value, percent, points, scale_of, whole

STATUS_MEANINGS: dict[Status, str] = {
    "worse": "a real drop",
    "suspect": "looks like harm, not yet proven",
    "thin": "too few cases to tell",
    "safe": "a drop beyond the margin is ruled out",
}
_BUDGET_UNITS: dict[str, Callable[[float], str]] = {
    "cost_per_1k": money,
    "latency_p95_ms": milliseconds,
    "tool_tokens": whole,
    "flip_rate": percent,
}
_MANY_UNPARSABLE = 5
_NOTICEABLE_MS = 100
_NOTICEABLE_SHARE = 0.1


def check_name(findings: Findings, check: Check) -> str:
    name = shortened(check.slice_name, 70)
    return f"{check.metric}: {name}" if len(findings.arms[0].metrics) > 1 else name


def check_names(findings: Findings, checks: Iterable[Check], most: int = 4) -> str:
    return listed(dict.fromkeys(check_name(findings, check) for check in checks), most)


def worst_first(candidate: Candidate, *statuses: Status) -> list[Check]:
    return sorted((c for c in candidate.checks if c.status in statuses), key=lambda c: c.severity)


def pin_name(pin: AgainstPin) -> str:
    return f"the pin of {pin.time[:10]}"


def headline(findings: Findings) -> str:
    if not findings.candidates:
        return _headline_alone(findings, findings.arms[0])
    changed = changed_candidates(findings)
    if len(changed) < 2:
        return candidate_headline(findings, (changed or findings.candidates)[0])
    deciding = [candidate.name for candidate in changed if candidate.verdict == findings.verdict]
    outcome = {"block": "blocked", "ship": "no worse"}.get(findings.verdict, findings.verdict)
    verb = "is" if len(deciding) == 1 else "are"
    share = f"{len(deciding)} of {len(findings.candidates)} candidates"
    or_pin = " or the pin" * any(map(below_pin, changed))
    return f"{share} {verb} {outcome} against {findings.baseline}{or_pin}: {listed(deciding)}"


def candidate_headline(findings: Findings, candidate: Candidate) -> str:
    name, baseline = candidate.name, findings.baseline
    if candidate.unchanged:
        return f"{name} is unchanged from {baseline}, so there is nothing to compare"
    if candidate.verdict == "block":
        if worse := worst_first(candidate, "worse"):
            return f"{name} is worse than {baseline} on {check_names(findings, worse)}"
        if candidate.pin and (fallen := below_pin(candidate)):
            where = check_names(findings, fallen)
            return f"{name} is worse than {pin_name(candidate.pin)} on {where}"
        return f"{name} {listed(map(shortfall_words, findings.arm(name).shortfalls))}"
    if words := labelling_headline(findings, candidate):
        return words
    if candidate.verdict == "incomplete":
        unscored = candidate.missing + candidate.skipped
        scored = f"{_scored(findings, unscored)} in both {baseline} and {name}"
        held = awaits_answers(candidate.checks) and _hold_headline(findings, candidate)
        return f"{scored}: {held}" if held else scored
    if candidate.verdict == "ship":
        return f"{name} is no worse than {baseline}{_gain(findings, candidate)}"
    if held := _hold_headline(findings, candidate):
        return held
    if suspect := [check for check in worst_first(candidate, "suspect") if check.is_open]:
        return f"{name} may be worse than {baseline} on {check_names(findings, suspect)}"
    if holding_groups(candidate, findings.gate.get("discover")):
        return f"{name} may be worse than {baseline} on {group_names(findings, candidate)}"
    return f"too few cases to show that {name} is no worse than {baseline}"


def _hold_headline(findings: Findings, candidate: Candidate) -> str | None:
    if not (found := main_hold(candidate)):
        return None
    hold, words = found
    checks = check_names(findings, (c for c in candidate.checks if c.held_by == hold), 2)
    return words.headline.format(
        candidate=candidate.name, baseline=findings.baseline, checks=checks
    )


def _headline_alone(findings: Findings, arm: ArmFigures) -> str:
    if findings.verdict == "block":
        return f"{arm.name} {listed(map(shortfall_words, arm.shortfalls))}"
    if findings.verdict == "incomplete":
        return f"{_scored(findings, arm.missing)} in {arm.name}"
    if findings.verdict == "ship":
        return f"{arm.name} is within its limits; there is no other arm to compare"
    return f"{arm.name} alone: figures, and no claim"


def _scored(findings: Findings, missing: int) -> str:
    return f"{findings.cases - missing:,} of {findings.cases:,} scored"


def _gain(findings: Findings, candidate: Candidate) -> str:
    improved = [check for check in candidate.checks if check.improved]
    return f", and better on {check_names(findings, improved, 3)}" if improved else ""


def shortfall_words(shortfall: Shortfall) -> str:
    if shortfall.kind == "budget":
        unit = _BUDGET_UNITS[shortfall.name]
        observed, limit = unit(shortfall.observed), unit(shortfall.limit)
        if observed == limit:
            observed = f"just over {limit}"
        return f"is over the budget for {shortfall.name} ({observed}, at most {limit})"
    return (
        f"misses the minimum for {shortfall.name} "
        f"({percent(shortfall.observed)}, needs {percent(shortfall.limit)})"
    )


def already_missed(findings: Findings) -> str | None:
    if findings.candidates and (missed := findings.arms[0].shortfalls):
        return f"{findings.baseline} already {listed(map(shortfall_words, missed))}."
    return None


def hidden_by_average(findings: Findings, candidate: Candidate) -> str | None:
    for check in worst_first(candidate, "worse", "suspect"):
        overall = next(c for c in candidate.checks if c.metric == check.metric and not c.slice)
        if (
            check.slice
            and not check.must_pass
            and not check.held_by
            and overall.status in ("safe", "thin")
            and overall.change is not None
        ):
            moved = (
                "rose" if overall.improved else "held" if overall.change > -0.03 else "moved less"
            )
            return (
                f"The average hides this: overall {moved} ({_rates(findings, overall)}), while "
                f"{check_name(findings, check)} fell ({_rates(findings, check)})."
            )
    return None


def _rates(findings: Findings, check: Check) -> str:
    if check.baseline is None:
        return f"about {points(check.change)} points"
    scale = scale_of(findings, check.metric)
    return f"{in_unit(check.baseline, scale)} → {in_unit(check.candidate, scale)}"


def explanations(findings: Findings, candidate: Candidate) -> Iterator[str]:
    """What the table of checks cannot say by itself."""
    if words := labelling_words(findings, candidate):
        yield words
    yield from slice_words(candidate)
    if candidate.verdict == "block" and (worst_first(candidate, "worse") or below_pin(candidate)):
        for shortfall in findings.arm(candidate.name).shortfalls:
            yield f"It also {shortfall_words(shortfall)}."
    if held := [check for check in candidate.checks if check.held_by == "drop_by_case"]:
        yield (
            f"By cluster, {check_names(findings, held)} would be safe, but by case the drop "
            "reaches the margin: a few large clusters broke."
        )
    if words := confirmed_words(candidate):
        yield words
    yield from _drops_of_format(findings, candidate)
    if counts_parts(findings, candidate):
        by_cluster = ", by cluster" * bool(findings.gate["cluster"])
        yield (
            f"Lost and gained are summed changes of score{by_cluster}: a case that falls from 1 to "
            "0.5 counts 0.5 there, and as one broken case."
        )
    weighed = [check for check in candidate.checks if check.traffic_change is not None]
    shown = [
        c
        for c in sorted(weighed, key=lambda c: c.severity)
        if not c.slice or c.status in ("worse", "suspect")
    ]
    if moved := [check for check in shown if points(check.traffic_change) != points(check.change)]:
        changes = (f"{points(c.traffic_change)} on {check_name(findings, c)}" for c in moved)
        yield f"Weighted by traffic, the change is {listed(changes, 4)}."
    if findings.gate["missing"] == "wrong" and candidate.missing:
        yield (
            f"Missing answers: {counted(candidate.counted_wrong, 'case')} counted wrong, and "
            f"{candidate.left_out:,} left out because {findings.baseline} lacks them."
        )


def counts_parts(findings: Findings, candidate: Candidate) -> bool:
    """Whether the checks' `broke` and `fixed` are something other than numbers of cases."""
    overall = [check.broke for check in candidate.checks if not check.slice]
    return (
        bool(findings.gate["cluster"])
        or findings.gate["repeats"] > 1
        or any(check.broke % 1 or check.fixed % 1 for check in candidate.checks)
        or (sum(overall) < candidate.broken_cases and not candidate.skipped)
    )


def _drops_of_format(findings: Findings, candidate: Candidate) -> Iterator[str]:
    arms = (findings.arm(name).metrics for name in (findings.baseline, candidate.name))
    for before, after in zip(*arms, strict=True):
        was, now = (own.kinds.get("unparsable", 0) for own in (before, after))
        lost = before.kinds.get("right", 0) - after.kinds.get("right", 0)
        is_much = now - was >= max(_MANY_UNPARSABLE, lost / 2, was)
        if is_much and lost > 0 and candidate.verdict != "ship" and not candidate.skipped:
            field = f" for {after.metric}" if len(candidate.pooled) > 1 else ""
            # A pin keeps no answers, so its count of none says nothing.
            beside = f", and {findings.baseline} has {was:,}" if was else ""
            yield (
                f"The drop may be one of format: {candidate.name} has {now:,} unparsable "
                f"answers{field}{beside}."
            )


def early_stop_words(findings: Findings, candidate: Candidate) -> str:
    asked = f"{findings.cases - candidate.skipped:,} of {findings.cases:,} cases"
    meaning = {
        "block": " Other checks were left unsettled, and more cases may have broken.",
        "incomplete": "",
    }.get(
        candidate.verdict,
        " That rules out only drops beyond the margin: a full run could still find a smaller one.",
    )
    return f"Stopped early, after {asked}; the rest were skipped.{meaning}"


def cheapest_words(findings: Findings) -> str | None:
    if not (name := findings.cheapest):
        return None
    cost, was = (findings.arm(arm).usage.cost_per_1k for arm in (name, findings.baseline))
    beside = "" if was is None else f", against {money(was)} for {findings.baseline}"
    if was is not None and (cost or 0) >= was:
        beside += ", so none saves money"
    return f"Cheapest that ships: {name}, at {money(cost or 0)} for 1,000 requests{beside}."


def gain_words(findings: Findings, candidate: Candidate) -> str:
    improved = [check for check in candidate.checks if check.improved]
    if candidate.verdict == "incomplete" and (improved or not candidate.labelling):
        return "No gain is claimed while cases are missing."
    return f"Improved: {check_names(findings, improved)}." if improved else ""


def pooled_words(findings: Findings, candidate: Candidate) -> str:
    gain = gain_words(findings, candidate)
    if candidate.labelling:
        return gain
    gain = gain or "No check improved."
    if candidate.skipped:  # that p takes the number of cases to be fixed beforehand
        return gain
    several = len(candidate.pooled) > 1
    tests = (
        f"{p_value(p.mcnemar_p)}{f' for {p.metric}' if several else ''}" for p in candidate.pooled
    )
    return f"{gain} Pooled McNemar {listed(tests)}."


def price_of_change(findings: Findings, candidate: Candidate) -> str | None:
    """`3.1 times the cost, no measured gain`, if the cost or the latency differs."""
    ours, theirs = (
        findings.arm(name).usage.latency_p50_ms or 0 for name in (candidate.name, findings.baseline)
    )
    ratios = {
        "cost": candidate.cost_ratio,
        "latency": candidate.latency_ratio if abs(ours - theirs) >= _NOTICEABLE_MS else None,
    }
    parts = [
        f"{ratio:.{1 if ratio > 1 else 2}f} times the {name}"
        for name, ratio in ratios.items()
        if ratio is not None and abs(ratio - 1) > _NOTICEABLE_SHARE
    ]
    if not parts:
        return None
    if worse := worst_first(candidate, "worse"):
        quality = f"and worse on {check_names(findings, worse, 2)}"
    elif candidate.verdict == "incomplete":
        quality = "with cases still missing"
    else:
        quality = _gain(findings, candidate).removeprefix(", ") or "no measured gain"
    return f"{candidate.name}: {', '.join(parts)}, {quality}."


def confirmed_words(candidate: Candidate) -> str | None:
    found = candidate.confirmed
    if not found or not found.cases:
        return None
    asked = (
        f"{counted(found.cases, 'case')} differed at first, and got {found.answers} answers from "
        "each arm."
    )
    if not found.steady and not found.flaky:
        return asked
    return (
        f"{asked} Of the broken cases, {counted(found.steady, 'is', 'are')} steady (worse in most "
        f"answers) and {found.flaky:,} flaky."
    )
