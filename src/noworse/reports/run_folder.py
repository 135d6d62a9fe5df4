"""The folder that a run leaves: its reports, and enough data to rescore it with no call."""

import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.files.text import display
from noworse.records.answers import ANSWER_COLUMNS, Scores
from noworse.records.cases import Mask
from noworse.records.results import Findings
from noworse.records.runs import PAGE, RUN_DATA, RUN_FORMAT, RUN_TABLES, TO_LABEL, Run
from noworse.records.tables import rows_at_a_time
from noworse.records.wording import listed
from noworse.reports.case_tables import all_cases, flips, regressions
from noworse.reports.junit import junit_xml
from noworse.reports.labelling import label_sheet
from noworse.reports.page.rendering import BlockStudy, report_page
from noworse.reports.policy_file import policy_of
from noworse.reports.spreadsheet import write_csv
from noworse.reports.summary import summary_markdown

_REPORTS = (
    "result.json",
    "regressions.csv",
    "cases.csv",
    PAGE,
    "summary.md",
    "junit.xml",
    "flips.csv",
    "policy.json",
)


def as_json(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode() + "\n"


def result_json(findings: Findings) -> str:
    """Without the fields that a subclass adds."""
    return as_json({field.name: getattr(findings, field.name) for field in fields(Findings)})


def claim_folder(folder: Path) -> None:
    """Make sure, before any call, that a run can be written here and destroys nothing."""
    taken = [name for name in _REPORTS if (folder / name).exists()]
    if taken and not (folder / RUN_DATA).is_dir():
        raise InputError(
            f"{display(folder)} already has {listed(taken)}, not from an earlier run, and the "
            "results would replace it. Give --out a folder of its own."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_run(run: Run, folder: Path, result: object = None, *, in_full: bool = True) -> None:
    """`result` stands in for the findings, for a command that has a result of its own."""
    reports = {"summary.md": summary_markdown(run).encode(), "junit.xml": junit_xml(run)}
    if in_full:
        reports[PAGE] = report_page(run)
    if policy := policy_of(run.findings):
        reports["policy.json"] = as_json(policy).encode()
    _write(
        run,
        folder,
        as_json(result) if result else result_json(run.findings),
        reports,
        in_full=in_full,
    )


def write_ablation(run: Run, folder: Path, ablation: BlockStudy) -> None:
    """It gives no verdict, so it has nothing for a pull request."""
    _write(run, folder, as_json(ablation), {PAGE: report_page(run, ablation)}, in_full=True)


def _write(
    run: Run, folder: Path, result: str, reports: Mapping[str, bytes], *, in_full: bool
) -> None:
    try:
        for name in (*_REPORTS, *(f"{RUN_DATA}/{table}.parquet" for table in RUN_TABLES)):
            (folder / name).unlink(missing_ok=True)  # an earlier run's must not pass for this one's
        _describe(run, folder / RUN_DATA)
        write_csv(regressions(run), folder / "regressions.csv", whole=False)
        if in_full:
            _write_data(run, folder / RUN_DATA)
            write_csv(all_cases(run), folder / "cases.csv", whole=True)
        if run.queue and len(run.queue.rows):
            write_csv(label_sheet(run, run.queue), _free_name(folder / TO_LABEL), whole=True)
        if (flipped := flips(run)) is not None:
            write_csv(flipped, folder / "flips.csv", whole=False)
        for name, content in reports.items():
            (folder / name).write_bytes(content)
        (folder / "result.json").write_text(result, encoding="utf-8")
    except OSError as error:
        raise _unwritable(folder, error) from None


def _free_name(sheet: Path) -> Path:
    """An earlier run's sheet may hold someone's labels, so it is set aside."""
    if sheet.exists():
        names = (sheet.with_stem(f"{sheet.stem}-{number}") for number in count(1))
        sheet.rename(next(name for name in names if not name.exists()))
    return sheet


def _write_data(run: Run, folder: Path) -> None:
    cases = run.cases
    arms = [*run.arms, *(arm.further for arm in run.arms if arm.further)]
    answers = [arm.answers.frame.with_columns(arm=pl.lit(arm.name)) for arm in arms]
    answers += (
        _skipped(arm.name, ~arm.sample.asked, arm.answers.repeats) for arm in run.arms if arm.sample
    )
    scores = [
        _both_readings(own).with_columns(
            arm=pl.lit(arm.name), metric=pl.lit(metric), scorer=pl.lit(own.fingerprint)
        )
        for arm in arms
        for metric, own in arm.scores.items()
    ]
    tables = {
        "cases": pl.DataFrame({"id": cases.ids, "columns": cases.table.frame.to_struct()}),
        "answers": pl.concat(answers, how="diagonal"),
        "scores": pl.concat(scores, how="diagonal"),
    }
    for name, frame in tables.items():
        _write_parquet(frame, folder / f"{name}.parquet")


def _write_parquet(frame: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        try:
            frame.write_parquet(file, compression_level=1, row_group_size=rows_at_a_time(frame))
        except pl.exceptions.ComputeError as error:  # as which Polars reports a full disk
            raise OSError(str(error).rpartition(": ")[2]) from None


def _both_readings(scores: Scores) -> pl.DataFrame:
    """A later verdict on this folder must pass on each, as the run's did."""
    if not scores.other_reading:
        return scores.frame
    return scores.frame.with_columns(other_value=scores.other_reading.frame["value"])


def _describe(run: Run, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    cases = run.cases
    described = {
        "format": RUN_FORMAT,
        "id_column": cases.id_column,
        "text_column": cases.text_column,
        "lone_columns": sorted(cases.lone_columns),
        "metrics": [
            {key: value for key, value in asdict(metric).items() if value or key != "options"}
            for metric in cases.metrics
        ],
        "repeats": {arm.name: arm.answers.repeats for arm in run.arms},
        "gate": run.findings.gate,
        **run.configuration,
    }
    if cases.attached:
        described["attached"] = {
            column: {
                cell: [
                    asdict(file) | {"path": os.path.relpath(file.path, folder.resolve())}
                    for file in files
                ]
                for cell, files in by_cell.items()
            }
            for column, by_cell in cases.attached.items()
        }
    (folder / "run.json").write_text(as_json(described), encoding="utf-8")


def _skipped(arm: str, cases: Mask, repeats: int) -> pl.DataFrame:
    rows = np.flatnonzero(cases)
    frame = pl.DataFrame(
        {"case": rows.repeat(repeats), "repeat": np.tile(np.arange(repeats), len(rows))}
    )
    frame = frame.with_columns(order=0, status=pl.lit("skipped"))
    return frame.cast(
        pl.Schema({name: ANSWER_COLUMNS[name] for name in frame.columns})
    ).with_columns(arm=pl.lit(arm))


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"{display(folder)} cannot be written: {error.strerror or error}. "
        "Free some space or choose another --out, and run again: no answer is lost."
    )
