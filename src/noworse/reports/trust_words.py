"""What an arm's order effects and confidence mean, in words that any report can use."""

from collections.abc import Iterator

from noworse.gate.status import ALPHA
from noworse.records.trust import Acting, Certificate, Doubt, OrderEffects, Policy
from noworse.records.wording import amount, counted, listed
from noworse.reports.numbers import about, p_value, percent, plain_points, rate_interval

_USEFUL_AUROC = 0.65
_MOST_POSITIONS = 8


def policy_name(policy: Policy) -> str:
    return {
        "everything": "every answer",
        "threshold": f"confidence ≥ {policy.threshold or 0:.7g}",
        "certified": f"confidence ≥ {policy.threshold or 0:.7g} (proved)",
        "orders_agree": "two orders agree",
        "both": "both",
    }[policy.name]


def flip_words(effects: OrderEffects) -> str:
    overall = effects.rates[0]
    each = ", on average over the repeats" * bool(effects.randomness)
    return (
        f"{amount(overall.flips)} of {counted(overall.n, 'case')} flip over {effects.orders} "
        f"orders{each} ({percent(overall.rate)}, 95% interval "
        f"{rate_interval(overall.low, overall.high)})."
    )


def order_words(effects: OrderEffects) -> Iterator[str]:
    if effects.missing:
        yield f"{counted(effects.missing, 'case lacks', 'cases lack')} an answer in some order."
    if not effects.cases:
        return
    if effects.favours:
        own = effects.positions[effects.favours - 1]
        others = sum(position.always for position in effects.positions) - own.always
        stuck = (
            f": {counted(own.always, 'case picks', 'cases pick')} it in every order, against "
            f"{others:,} for any other" * bool(own.always)
        )
        yield f"It favours position {own.position} ({p_value(own.p_adjusted)}){stuck}."
    elif effects.positions:
        yield "No position is clearly favoured."
    if noise := effects.randomness:
        rates = (
            f"Two answers to a case differ {percent(noise.across_orders)} of the time across "
            f"orders, and {percent(noise.in_one_order)} within one"
        )
        meaning = (
            "the order matters" if noise.p <= ALPHA else "plain randomness may explain the flips"
        )
        yield f"{rates}: {meaning} ({p_value(noise.p)})."


def position_words(effects: OrderEffects) -> str:
    total = sum(position.picked for position in effects.positions)
    commonest = sorted(effects.positions, key=lambda own: -own.picked)[:_MOST_POSITIONS]
    shown = sorted(commonest, key=lambda own: own.position)
    shares = (f"#{own.position} {own.picked / total:.0%}" for own in shown)
    return (
        f"Picked by position: {', '.join(shares)}{', …' * (len(shown) < len(effects.positions))}."
    )


def certificate_words(proof: Certificate) -> str:
    goal = f"{proof.required_accuracy * 100:g}% accuracy"
    if proof.threshold is not None:
        return (
            f"A threshold of {proof.threshold:.7g} holds {goal}, with {proof.level:.0%} "
            f"confidence. It handles {proof.handled:,} of {counted(proof.cases, 'case')}."
        )
    if proof.cases_needed is None:
        return (
            f"No threshold is proved to hold {goal}, and more cases like these would not help: "
            "even the surest fifth of the answers is wrong too often."
        )
    return (
        f"No threshold is proved to hold {goal}. That takes at least {proof.in_a_row:,} right in a "
        f"row: add about {counted(about(proof.cases_needed), 'case')}, if they go as these did."
    )


def _doubt_words(doubt: Doubt) -> str:
    noun = "wrong answer" if doubt.kind == "errors" else "flip"
    below = (
        ""
        if doubt.below_threshold is None
        else f"; {doubt.below_threshold:,} of {counted(doubt.cases, noun)} below the threshold"
    )
    verb = "sit" if doubt.auroc >= _USEFUL_AUROC else "do not sit"
    return (
        f"{noun.capitalize()}s {verb} at low confidence ({doubt.mean_confidence:.2f} on average, "
        f"against {doubt.others_mean_confidence:.2f}){below}."
    )


def acting_words(acting: Acting) -> Iterator[str]:
    yield from map(_doubt_words, acting.doubts)
    if own := acting.calibration:
        size = sum(one.n for one in own.bins)
        stated, right = (
            sum(getattr(one, name) * one.n for one in own.bins) / size
            for name in ("stated", "accuracy")
        )
        caveat = " A confidence need not be a probability." * (own.source == "confidence")
        yield (
            f"Calibration: its {'probability' if own.source == 'probabilities' else 'confidence'} "
            f"averages {percent(stated)} and it is right {percent(right)} of the time; the typical "
            f"gap is {plain_points(own.error)}.{caveat}"
        )
    apart = [
        f"{counted(acting.without_confidence, 'answer')} without a confidence counted as unsure"
        * bool(acting.without_confidence),
        f"{counted(acting.missing, 'missing case')} left out" * bool(acting.missing),
    ]
    if any(apart):
        yield f"{listed(filter(None, apart))}."
