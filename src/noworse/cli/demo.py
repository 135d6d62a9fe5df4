"""`noworse demo`: the product's own steps, on the example suite."""

from pathlib import Path

from noworse.cli.flags import Details, Json, Out
from noworse.cli.output import report, say


def demo(*, out: Out = None, as_json: Json = False, details: Details = False) -> None:
    """Watch the gate at work on support tickets, with a local model and no key.

    Example: noworse demo
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.check.steps import CheckOptions, prepare_check, run_check
    from noworse.commands.init import TEMPLATES
    from noworse.reports.run_folder import claim_folder

    with prepare_check(TEMPLATES / "triage", CheckOptions(state_beside=Path())) as prepared:
        say(
            f"A model sorts {len(prepared.workspace.cases)} support tickets, with the help of "
            f"{len(prepared.lineup.baseline.examples)} examples. Could it do with fewer?",
            stderr=True,
        )
        if out:
            claim_folder(out)
        with (
            ProgressDisplay() as progress,
            run_check(prepared, progress) as run,
            prepared.workspace.state.run_folder(out, None) as folder,
        ):
            report(run, folder, as_json=as_json, details=details)
    if not as_json:
        say("Get this suite to edit: noworse init triage my-suite", lead="  ")
