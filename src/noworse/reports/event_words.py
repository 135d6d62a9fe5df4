"""The ledger's events in words: for `log`, and for a decision's Markdown record."""

from collections.abc import Sequence

from noworse.ledger.events import (
    Decision,
    Event,
    Freeze,
    LivePlan,
    LiveResult,
    Look,
    Outcome,
    Pin,
    Prediction,
    Relabel,
    Review,
    Tried,
)
from noworse.records.wording import counted, listed, quoted
from noworse.reports.markdown import prose
from noworse.reports.numbers import ABSENT, dollars, in_unit
from noworse.reports.screen import Screen


def _rates(arm: Tried) -> str:
    rates = (in_unit(rate, arm.scales.get(metric)) for metric, rate in arm.rates.items())
    return " / ".join(rates) or ABSENT


def _arms(arms: Sequence[Tried]) -> str:
    def words(arm: Tried) -> str:
        rates = f" {_rates(arm)}" if arm.rates else ""
        return arm.name + rates + (f" ({arm.verdict})" if arm.verdict else "")

    return listed(map(words, arms))


def event_words(event: Event) -> str:
    match event:
        case Relabel():
            changes = listed(
                f"{c.column} of {c.id} from {quoted(c.before, 30)} to {quoted(c.after, 30)}"
                for c in event.changes
            )
            return (
                f"{event.arbiter} changed {changes}, {'after' if event.results_seen else 'before'} "
                f"results were seen: {quoted(event.reason, 200)}"
            )
        case Freeze():
            what = counted(event.size, "case")
            if not event.has_labels:
                what += ", questions only"
            elif not event.gate.get("unlabelled"):
                what += " with their labels"
            what += f", and {listed(event.arms)}" if event.arms else ""
            return what + ", some seen before" * event.results_seen
        case Look():
            return f"{event.command} on {counted(event.size, 'case')}: {_arms(event.arms)}"
        case Pin():
            rates = " / ".join(in_unit(r.rate, r.scale) for r in event.rates if r.is_overall)
            return f"{event.arm} at {rates}, on {counted(len(event.cases), 'case')}"
        case Prediction():
            about = f" for {event.arm}" if event.arm else ""
            return (
                quoted(event.text, 200) + about + (f" ({event.verdict})" if event.verdict else "")
            )
        case Outcome():
            return _arms(event.arms)
        case Decision():
            lost = (arm.name for arm in event.tried if arm.fingerprint != event.fingerprint)
            losers = list(
                dict.fromkeys(
                    f"an earlier {name}" if name == event.chosen else name for name in lost
                )
            )
            how = " outside noworse" if event.outside else ""
            how += ", accepting a regression" if event.accepted else ""
            return (
                f"{event.chosen}{f' over {listed(losers)}' if losers else ''}{how}: "
                f"{quoted(event.why, 200)}"
            )
        case Review():
            disputes = [one.id for one in event.grades if one.dispute]
            return (
                f"{counted(sum(bool(one.grade) for one in event.grades), 'answer')} graded for "
                f"{event.metric}"
                + (f" by {event.by}" if event.by else "")
                + (f"; disputed: {listed(dict.fromkeys(disputes))}" if disputes else "")
            )
        case LivePlan():
            design = event.design
            return (
                f"{event.name}: {quoted(design.variable, 200)}, by {design.metric}, on "
                f"{design.size:,}" + ", from a list that held outcomes" * event.outcomes_seen
            )
        case LiveResult():
            redone = f", redone: {quoted(event.redo_reason, 200)}" if event.redo_reason else ""
            found = " ".join(filter(None, [event.estimate.verdict, event.estimate.winner]))
            return f"{event.name}: {found}, on {event.estimate.n:,}{redone}"
    return event.id


def log_screen(screen: Screen, events: Sequence[Event], folder: str) -> None:
    screen.banner("log", f"{counted(len(events), 'event')} in {folder}")
    screen.gap()
    several = len({event.suite for event in events} - {""}) > 1
    for event in events:
        version = f"v{event.version}" if event.version else ""
        lead = (
            f"  {event.time[:16].replace('T', ' ')}  {type(event).__name__.lower():<10} "
            f"{version:<5} "
        )
        screen.paragraph(
            f"{event.suite + ': ' if several and event.suite else ''}{event_words(event)}",
            lead=lead,
            lead_style="dim",
        )


def decision_markdown(decision: Decision) -> str:
    facts = {
        "Date": decision.time[:10],
        "By": decision.by,
        "Suite": decision.suite,
        "Set": f"version {decision.version}" if decision.version else "not frozen",
        "Commit": decision.commit,
        "Made": "outside noworse, while looking at this set" if decision.outside else None,
    }
    lines = [f"# Decision: {prose(decision.chosen)}", ""]
    lines += (f"- {name}: {prose(value)}" for name, value in facts.items() if value)
    lines += ["", "## Why", "", prose(decision.why)]
    if decision.tried:
        metrics = prose(" / ".join(decision.tried[-1].rates))
        lines += [
            "",
            "## Arms tried",
            "",
            f"| Arm | Outcome | Verdict | Cases | {metrics} | Worst check | Cost per 1,000 | Set |",
            "|---" * 8 + "|",
        ]
        for arm in decision.tried:
            outcome = "chosen" if arm.fingerprint == decision.fingerprint else "lost"
            cells = (
                arm.name,
                outcome,
                arm.verdict or "baseline",
                f"{arm.scored:,}",
                _rates(arm),
                arm.worst or ABSENT,
            )
            lines.append(
                f"| {' | '.join(map(prose, cells))} | {dollars(arm.cost_per_1k)} | "
                f"{prose(arm.version or ABSENT)} |"
            )
        if len({arm.judge for arm in decision.tried}) > 1:
            lines += [
                "",
                "These arms were not all scored by one judge and rubric, so their rates cannot be "
                "compared.",
            ]
    if decision.accepted:
        lines += [
            "",
            "## Accepted on purpose",
            "",
            "For this exact candidate, against this baseline:",
            "",
        ]
        lines += (
            f"- {prose(f'{check.metric} on {check.slice_name}')} ({check.status})"
            for check in decision.accepted.checks
        )
    return "\n".join(lines) + "\n"
