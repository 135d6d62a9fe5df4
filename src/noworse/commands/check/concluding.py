"""From a check's answers to its findings."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from noworse.commands.check.noise import noise_warning
from noworse.commands.check.preparing import Prepared
from noworse.evaluate.asking import Asking
from noworse.evaluate.confirm import Confirming, with_offers
from noworse.evaluate.findings import build_findings, finished
from noworse.evaluate.gate_warnings import gate_warnings
from noworse.evaluate.gating import gate_lineup, scored_arms, stored_arms
from noworse.project.free_text import as_preferences
from noworse.project.judge_findings import judge_findings
from noworse.project.labelled_arms import ByModel, labelled_arms
from noworse.project.labels import Labels
from noworse.project.ledger_findings import ledger_findings
from noworse.project.suite_state import suite_state
from noworse.records.judge_figures import JudgeRecord
from noworse.records.metrics import BETTER
from noworse.records.notices import Notice, note, warning
from noworse.records.runs import Run
from noworse.records.samples import Sample
from noworse.records.wording import listed


def concluded(
    prepared: Prepared,
    asking: Asking,
    confirming: Confirming,
    samples: Mapping[str, Sample],
    by_model: ByModel,
    origin: Mapping[str, object],
) -> Run:
    workspace, lineup, layout = prepared.workspace, prepared.lineup, prepared.workspace.layout
    if asking.stopped or lineup.has_nothing_to_compare:
        layout = layout.excusing_nothing()
    arms, notices = scored_arms(lineup, workspace.scorers, samples), list[Notice]()
    arms = list(map(confirming.with_further, arms))
    cells, config = prepared.labels, workspace.suite.config
    takes_labels = config.expect or config.labeller or lineup.baseline.options
    if not takes_labels and (compared := as_preferences(layout, arms)):
        layout, arms = compared
        workspace = workspace.with_layout(layout)
        cells = [cell._replace(metric=BETTER) for cell in cells]
    if layout.cases.unlabelled:
        labels = Labels(layout, arms, prepared.guard.ledger.store, prepared.guard.ledger.name)
        arms, notices = labelled_arms(labels, cells, by_model=by_model)
    gated = with_offers(gate_lineup(layout, lineup, workspace.scorers, arms), lineup)
    judge = judge_findings(gated, workspace, prepared.guard.ledger)
    ledger = ledger_findings(gated, workspace, lineup, prepared.guard, prepared.earlier, confirming)
    if prepared.options.noise:
        notices.append(noise_warning(gated))
    notices += _notices(prepared, asking, is_sampled=bool(samples))
    findings = build_findings(
        gated,
        [*notices, *gate_warnings(gated), *judge.notices, *ledger.notices],
        accepted=ledger.accepted,
        judge=judge.record,
        against=prepared.against,
        set=ledger.set,
        predictions=ledger.predictions,
    )
    configuration = {"arms": stored_arms(lineup), **judge.configuration, "record": ledger.record}
    configuration["origin"] = origin
    if layout.cases.unlabelled:
        configuration["suite_state"] = suite_state(prepared.workspace, lineup)
    if labeller := prepared.labeller:
        findings = replace(findings, labeller=labeller.record())
        configuration["labeller"] = {"fingerprint": labeller.fingerprint}
    if own := prepared.preference_judge:
        record = JudgeRecord(
            model=own.model.name, fingerprint=own.fingerprint, usage=own.model.usage(), checks=()
        )
        findings = replace(findings, judge=findings.judge or record)
        configuration["preference_judge"] = {"fingerprint": own.fingerprint}
    return finished(gated, findings, configuration)


def _notices(prepared: Prepared, asking: Asking, *, is_sampled: bool) -> Iterator[Notice]:
    lineup, layout, against = prepared.lineup, prepared.workspace.layout, prepared.against
    if against and against.loosened:
        yield warning(
            "loosened", f"This change also loosens the gate: {'; '.join(against.loosened)}."
        )
    yield from (*asking.warnings(), *prepared.notices, *asking.notes())
    for own in prepared.labelling_models:
        yield from (*own.notices, *own.model.warnings([]))
    if prepared.sides:
        yield from prepared.sides.unchanged_warnings(lineup)
    caps = [*layout.gate.takes_every_case, *(["a pin"] if layout.pin else [])]
    if is_sampled and caps:
        yield note(
            "takes_every_case",
            f"With {listed(caps)}, a verdict takes every case, so --stop-early could only end a "
            "block early.",
        )
    if prepared.asks_nothing and lineup.calls.pending():
        has_limits = layout.minimums or layout.gate.caps
        unmeasured = ", so minimums and budgets were not measured" if has_limits else ""
        yield note("no_call", f"No call was made{unmeasured}. --fresh asks the baseline.")
