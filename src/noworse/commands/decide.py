"""`predict`, `decide` and `log`: the written record."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.ledger.events import Decision, Event, Look, Prediction, Tried
from noworse.project.accepting import acceptance
from noworse.project.against import WORKING_TREE
from noworse.project.finding_runs import find_run
from noworse.project.ledger_folder import ledger_at
from noworse.project.run_record import RunRecord, read_record, records_of
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.results import VERDICTS
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.suite_file import SUITE_NAME, find_suite, read_suite


@dataclass(frozen=True, kw_only=True)
class Choice:
    chosen: str
    why: str
    by: str | None = None
    run: Path | None = None
    accept: bool = False
    outside: bool = False


def _books(path: Path) -> tuple[Workspace, SuiteLedger]:
    workspace = Workspace.at(path, {})
    return workspace, SuiteLedger(workspace.suite, workspace.cases)


def predict(path: Path, text: str, *, arm: str | None, verdict: str | None) -> Prediction:
    workspace, ledger = _books(path)
    names = [*(workspace.suite.config.candidates or {}), WORKING_TREE]
    if arm and arm not in names:
        raise InputError(
            f"--arm: there is no candidate {quoted(arm)}.{suggestion(arm, names)} Choose "
            f"{listed(names, 20, 'or')}."
        )
    if verdict and verdict not in VERDICTS:
        raise InputError(f"--verdict: write {listed(VERDICTS, last='or')}.")
    if not text.strip():
        raise InputError("Say what you expect, as in: noworse predict 'no slice falls'.")
    return ledger.add(Prediction(text=text, arm=arm, verdict=verdict))


def decide(path: Path, choice: Choice) -> tuple[Decision, SuiteLedger]:
    workspace, ledger = _books(path)
    if not choice.why.strip():
        raise InputError("A decision needs its reason. Give --why.")
    if choice.outside and (choice.accept or choice.run):
        raise InputError("A decision made --outside has no run. Leave out --accept and --run.")
    tried, chosen, accepted = list[Tried](), None, None
    if not choice.outside:
        records = _records(workspace, ledger, choice.run)
        last = _last_with(choice.chosen, records)
        tried = _tried(ledger, records, last)
        chosen = next(arm for arm in last.arms if arm.name == choice.chosen)
        accepted = acceptance(last, chosen) if choice.accept else None
    decision = Decision(
        chosen=choice.chosen,
        fingerprint=chosen.fingerprint if chosen else None,
        why=choice.why,
        by=choice.by,
        outside=choice.outside,
        cases=ledger.seen_list(ledger.exposure.keys),
        tried=tried,
        accepted=accepted,
        version=chosen.version if chosen else None,
    )
    return ledger.add(decision), ledger


def _last_with(name: str, records: Sequence[RunRecord]) -> RunRecord:
    last = {arm.name: record for record in records for arm in record.arms}
    if name in last:
        return last[name]
    names = list(dict.fromkeys(arm.name for record in reversed(records) for arm in record.arms))
    known = f"Its runs have {listed(names, 10)}." if names else "Run `noworse check` first."
    raise InputError(
        f"No run of this suite has an arm {quoted(name)}.{suggestion(name, names)} {known} For a "
        "decision made without noworse, pass --outside."
    )


def _tried(ledger: SuiteLedger, records: Sequence[RunRecord], last: RunRecord) -> list[Tried]:
    """Every arm since the last decision, with its newest figures."""
    since = max((own.time for own in ledger.own(Decision) if not own.outside), default="")
    looks = [look for look in ledger.own(Look) if look.command == "check"]
    runs = [look.arms for look in looks if look.time > since]
    runs += [record.arms for record in records if record.time > since]
    arms = (arm for own in (*runs, last.arms) for arm in own if arm.verdict != "unchanged")
    return list({arm.fingerprint: arm for arm in arms}.values())


def _records(workspace: Workspace, ledger: SuiteLedger, run: Path | None) -> list[RunRecord]:
    if run is None:
        return records_of(ledger.name, workspace.state.runs())
    if (record := read_record(find_run(workspace.suite.path, run=run).folder)) is None:
        raise InputError(f"{display(run)} is not the folder of a run of `check` or `shrink`.")
    return [record]


def timeline(path: Path) -> tuple[list[Event], str]:
    """Every event in the ledger of a suite or a folder, and where that is."""
    file = path / SUITE_NAME if path.is_dir() else path
    has_no_suite = file.name == SUITE_NAME and file.parent.is_dir() and not file.exists()
    home = file.parent.resolve() if has_no_suite else read_suite(find_suite(path)).place.home
    ledger = ledger_at(home)
    return ledger.events, display(ledger.folder)
