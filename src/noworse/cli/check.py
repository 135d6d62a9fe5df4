"""`noworse check`."""

from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option
from typer.core import TyperCommand

from noworse.cli.flags import (
    DEFAULT_SUITE,
    Against,
    Concurrency,
    Details,
    Json,
    Labels,
    MaxAge,
    MaxCost,
    Out,
    Ray,
    Spend,
    SuitePath,
    calls_option,
    with_verdict_flags,
)
from noworse.cli.history import check_drift
from noworse.cli.output import report, show, width, write_bytes
from noworse.errors import InputError

if TYPE_CHECKING:
    from noworse.commands.check.preparing import Prepared


class CheckCommand(TyperCommand):
    """Typer has no flag whose value may be left out, so a bare --confirm is given one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from noworse.records.settings import USUAL_CONFIRM

        spelt_out = [
            f"{word}={USUAL_CONFIRM}" if word == "--confirm" and not after.isdecimal() else word
            for word, after in zip_longest(args, args[1:], fillvalue="")
        ]
        return super().parse_args(ctx, spelt_out)


@with_verdict_flags
def check(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    against: Against = None,
    arm: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only this candidate. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the requests, and send none.")] = False,
    stop_early: Annotated[
        bool, Option("--stop-early", help="Ask only as many cases as the verdict needs.")
    ] = False,
    seed: Annotated[
        int, Option(metavar="N", help="Seeds the order of the cases for --stop-early.")
    ] = 0,
    noise: Annotated[
        bool, Option("--noise", help="Run the baseline against itself, with fresh calls.")
    ] = False,
    drift: Annotated[
        bool, Option("--drift", help="Hold the baseline against the pin, with fresh calls.")
    ] = False,
    orders: Annotated[
        int | None, calls_option("--orders", "N", "Ask in this many orders of the options.")
    ] = None,
    confirm: Annotated[
        int | None,
        calls_option("--confirm", "[K]", "Ask changed cases until each arm has K answers (8)."),
    ] = None,
    fresh: Annotated[bool, calls_option("--fresh", None, "Ask everything again.")] = False,
    batch: Annotated[
        bool, calls_option("--batch", None, "Use batch APIs: half the price, in up to a day.")
    ] = False,
    max_age: MaxAge = None,
    labels: Labels = None,
    spend: Spend = False,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    ray: Ray = None,
    out: Out = None,
    as_json: Json = False,
    details: Details = False,
    gate: dict[str, Any],
) -> None:
    """Run a suite's arms on its cases, and give the verdict.

    Example: noworse check evals/triage --against main
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.check.preparing import CheckOptions, prepare_check

    options = CheckOptions(
        arms=arm or (),
        against=against,
        fresh=fresh,
        noise=noise,
        stop_early=stop_early,
        batch=batch,
        seed=seed,
        labels=labels,
        spend=spend or dry_run,
        settings=gate
        | {
            "max_age": max_age,
            "max_cost": max_cost,
            "concurrency": concurrency,
            "ray": ray,
            "orders": orders,
            "confirm": confirm,
        },
    )
    if drift:
        others = (arm, dry_run, stop_early, noise, labels, orders, confirm, batch)
        if against is not None or any(others):
            raise InputError(
                "--drift asks the baseline every case, and holds it against the pin. Leave out "
                "--against, --arm, --dry-run, --stop-early, --noise, --labels, --orders, "
                "--confirm and --batch."
            )
        if gate.keys() & {"minimums", "budget", "threshold", "required_accuracy"}:
            raise InputError("--drift only compares, so it holds no minimum, budget or threshold.")
        raise Exit(
            check_drift(suite, options.settings, out, spend=spend, as_json=as_json, details=details)
        )
    with prepare_check(suite, options, ProgressDisplay()) as prepared:
        if dry_run:
            _show_requests(prepared, as_json=as_json)
            return
        raise Exit(_run(prepared, out, as_json=as_json, details=details))


def _run(prepared: "Prepared", out: Path | None, *, as_json: bool, details: bool) -> int:
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.check.steps import run_check
    from noworse.reports.run_folder import claim_folder

    if out:
        claim_folder(out)
    workspace = prepared.workspace
    with (
        ProgressDisplay() as progress,
        run_check(prepared, progress) as run,
        workspace.state.run_folder(out, workspace.suite.path) as folder,
    ):
        report(replace(run, undoable=_undoable(prepared)), folder, as_json=as_json, details=details)
    return run.findings.exit_code


def _undoable(prepared: "Prepared") -> tuple[str, ...]:
    lineup = prepared.lineup
    if prepared.options.noise or not lineup.baseline.model:
        return ()
    return tuple(arm.name for arm in lineup.candidates if arm.model)


def _show_requests(prepared: "Prepared", *, as_json: bool) -> None:
    from noworse.commands.check.dry_run import dry_run_json, render_dry_run
    from noworse.commands.check.steps import look_in_cache

    look_in_cache(prepared)
    if as_json:
        for piece in dry_run_json(prepared):
            write_bytes(piece)
    else:
        show(render_dry_run(prepared, width=width()))
