"""A stored run, gated again with today's labels. It makes no call."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from noworse.errors import InputError
from noworse.evaluate.findings import build_findings, finished
from noworse.evaluate.gate_warnings import gate_warnings
from noworse.files.stored import DAMAGE
from noworse.files.text import display, file_digest
from noworse.gate.groups.finding import with_gatherings
from noworse.gate.labelling import queue_of
from noworse.gate.layout import lay_out
from noworse.gate.pairing import Pairing
from noworse.gate.scored_arms import gate_arms
from noworse.gate.verdict import decide
from noworse.ledger.labels import Sitting
from noworse.project.accepting import why_accepted
from noworse.project.finding_runs import find_run
from noworse.project.labels import Labels
from noworse.project.ledger_findings import predictions_of
from noworse.project.ledger_folder import ledger_at
from noworse.project.run_record import read_record, regated_record
from noworse.project.state import State
from noworse.project.stored_runs import read_described, read_run
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.suite_state import SuiteState, changes_since
from noworse.records.disputes import Queue
from noworse.records.results import Findings
from noworse.records.runs import RUN_DATA, Run
from noworse.records.wording import listed
from noworse.suite.suite_file import read_suite

_MOVED_BY_LABELS = (
    *("verdict", "exit_code", "candidates", "arms", "cheapest", "predictions"),
    *("warnings", "notes", "notices"),
)


class _MadeFrom(msgspec.Struct):
    suite_state: SuiteState | None = None
    digests: dict[str, str] = {}
    """Of the files that `compare` read, by their names in the ledger."""


class StoredVerdict:
    def __init__(self, path: Path) -> None:
        found = find_run(path, of_any_suite=True)
        self.folder, result = found.folder, found.folder / "result.json"
        stored, self._record = read_run(self.folder), read_record(self.folder)
        if not stored.cases.unlabelled:
            raise InputError(
                f"{display(self.folder)} has no unlabelled cases. If an empty gold means that a "
                "case is not labelled, run again with --unlabelled. To grade answers, see "
                "`noworse review`."
            )
        try:
            self._then = then = msgspec.json.decode(result.read_bytes(), type=Findings)
        except (OSError, *DAMAGE):
            raise InputError(
                f"{display(result)} is missing or damaged. Run `check` or `compare` again."
            ) from None
        self._described = msgspec.json.decode((self.folder / RUN_DATA / "run.json").read_bytes())
        self.suite = find_run(result).suite if self._record else None
        self._home = (self.suite or found.suite).parent
        self.state = State(self._home)
        self._suite = read_suite(self.suite) if self.suite else None
        self._gate = stored.gate
        self._refuse_if_outdated()
        unchanged = {candidate.name for candidate in then.candidates if candidate.unchanged}
        arms = [
            replace(
                arm, unchanged=arm.name in unchanged, tool_tokens=then.arm(arm.name).tool_tokens
            )
            for arm in stored.arms
        ]
        self._layout = lay_out(stored.cases, stored.gate)
        scope = self._record.suite if self._record else None
        self.labels = Labels(self._layout, arms, ledger_at(self._home), scope)
        self._ordered = with_gatherings(self._layout, self.labels.applied([]))
        self._models = [
            self._described.get(role, {}).get("fingerprint")
            for role in ("labeller", "preference_judge")
        ]

    def queue(self, given: Sequence[Sitting], *, estimates: bool = False) -> Queue:
        """As the whole gate would give it, without the figures."""
        baseline, *others = self.labels.applied(given, *self._models)
        waiting, level = [], self._then.candidates[0].level
        for arm in (arm for arm in others if not arm.unchanged):
            pairing = Pairing(self._ordered, baseline, arm)
            is_over = any(one.kind == "budget" for one in self._then.arm(arm.name).shortfalls)
            comparison = pairing.comparison(level, is_over_budget=is_over)
            if decide(self._ordered, comparison, level).verdict != "block":
                waiting.append(comparison.by_people or pairing.pairs)
        return queue_of(self._ordered, waiting, level, estimates=estimates)

    def run(self) -> Run:
        self._refuse_if_outdated()
        then = self._then
        gated = gate_arms(self._layout, self.labels.applied(self.labels.stored(), *self._models))
        pairs = zip(gated.candidates, then.candidates, strict=True)
        candidates = tuple(replace(now, differs_in=was.differs_in) for now, was in pairs)
        gated = replace(gated, candidates=candidates)
        notices = [
            notice for notice in then.notices if notice.code not in ("labels_kept", "searched")
        ]
        notices += gate_warnings(gated)
        configuration, accepted, predictions = dict(self._described), None, []
        if self._record and self._suite:
            record = configuration["record"] = regated_record(self._record, gated)
            ledger = SuiteLedger(self._suite, self._layout.cases)
            accepted = {
                c.name: why_accepted(ledger, self._gate, record, c) for c in gated.candidates
            }
            predictions = list(predictions_of(ledger, gated, record, notices))
        now = build_findings(gated, notices, accepted=accepted, predictions=predictions)
        findings = replace(
            then,
            **{name: getattr(now, name) for name in _MOVED_BY_LABELS},
            # Its readings were made with fewer labels.
            set=then.set and replace(then.set, fresh_part=None, versions=()),
        )
        asked = [arm["name"] for arm in self._described["arms"] if arm.get("model")]
        undoable = tuple(asked[1:]) if self._suite and then.baseline in asked else ()
        return replace(finished(gated, findings, configuration), undoable=undoable)

    def _refuse_if_outdated(self) -> None:
        """A verdict on an earlier version would pass for one on today's."""
        made = read_described(self.folder, _MadeFrom)
        again = f"Run `noworse {'check' if self.suite else 'compare'}` again: every label is kept."
        if self.suite is None:
            top = ledger_at(self._home).folder.parent
            files = ((name, top / name) for name in made.digests)
            changed = [n for n, f in files if f.is_file() and file_digest(f) != made.digests[n]]
        elif made.suite_state is None:
            raise InputError(f"{display(self.folder)} does not say what its suite held. {again}")
        else:
            is_against_git = self._then.against is not None
            changed = list(
                changes_since(
                    made.suite_state, self.suite, self._gate, is_against_git=is_against_git
                )
            )
        if changed:
            raise InputError(
                f"Changed since the run in {display(self.folder)}: "
                f"{listed(dict.fromkeys(changed), 5)}. Its verdict would be on an earlier version. "
                f"{again}"
            )
