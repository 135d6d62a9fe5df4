"""`noworse demo`: `check` and then `why`, on the example suite."""

from pathlib import Path

from noworse.cli.flags import Details, Json, Out
from noworse.cli.output import draw, report, say, show, width

_CUT = "first-half"


def demo(*, out: Out = None, as_json: Json = False, details: Details = False) -> None:
    """Watch a harmful change get blocked, explained and repaired, with a local model and no key.

    Example: noworse demo
    """
    from noworse.commands.init import TEMPLATES
    from noworse.suite.suite_file import find_suite

    suite = find_suite(TEMPLATES / "triage")
    folder = _check(suite, out, as_json=as_json, details=details)
    if not as_json:
        _repair(suite, folder, details=details)


def _check(suite: Path, out: Path | None, *, as_json: bool, details: bool) -> Path:
    from noworse.cli.demo_screen import paint_check
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.check.preparing import CheckOptions, prepare_check
    from noworse.commands.check.steps import run_check
    from noworse.reports.run_folder import claim_folder, write_run

    # The suite is inside the package, where no cache, run or patch belongs.
    with prepare_check(suite, CheckOptions(arms=[_CUT], state_beside=Path())) as prepared:
        workspace, lineup = prepared.workspace, prepared.lineup
        if out:
            claim_folder(out)
        say(
            f"A model sorts {len(workspace.cases)} support tickets, with the help of "
            f"{len(lineup.baseline.examples)} examples. Would the first "
            f"{len(lineup.arms[_CUT].examples)} do?",
            stderr=True,
        )
        with (
            ProgressDisplay() as progress,
            run_check(prepared, progress) as run,
            workspace.state.run_folder(out, None) as folder,
        ):
            if as_json or details:
                report(run, folder, as_json=as_json, details=details)
            else:
                write_run(run, folder)
                draw(run, paint_check, as_json=False)
    return folder


def _repair(suite: Path, folder: Path, *, details: bool) -> None:
    from noworse.cli import demo_screen
    from noworse.commands.why.harm import WhyOptions, open_harm
    from noworse.commands.why.steps import explain
    from noworse.project.finding_runs import FoundRun
    from noworse.records.progress import Watcher
    from noworse.reports.screen import Screen

    screen = Screen(width())
    with open_harm(FoundRun(folder, suite), WhyOptions(state_beside=Path())) as harm:
        explanation, repaired = explain(harm, Watcher(), spend=False, writes_patch=False)
        demo_screen.paint_why(screen, explanation)
        if repaired and explanation.repair:
            demo_screen.paint_repair(screen, explanation.repair, details=details)
            demo_screen.paint_saving(screen, harm.workspace.cases, harm.lineup.baseline, repaired)
    demo_screen.paint_next_steps(screen, folder, _CUT)
    show(screen.text())
