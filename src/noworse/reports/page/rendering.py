"""The page as one file, which asks the network for nothing."""

import gzip
import re
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec
from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from noworse.records import wording
from noworse.records.results import STATUSES, VERDICTS, Candidate, Check, changed_candidates
from noworse.records.runs import Run
from noworse.reports import advice, found_groups, ledger_words, numbers, sentences, trust_words
from noworse.reports.case_tables import broken_cases, slice_key
from noworse.reports.case_words import group_samples, missing_words
from noworse.reports.cost_tables import worst_check
from noworse.reports.edits import edits_between
from noworse.reports.footnotes import footnotes
from noworse.reports.page.cases import page_cases
from noworse.reports.page.confusion import confusions
from noworse.reports.table_cells import check_row, check_titles, status_meaning

ASSETS = Path(__file__).parent / "assets"
_SHARED_SCRIPTS = ("marks.js", "charts.js", "sorting.js", "theme.js")
_SCRIPTS = ("trajectories.js", "files.js", "address.js", "cases.js", "forest.js", "report.js")
_STYLES = ("base.css", "report.css", "charts.css")
_MOST_CHECKS = 1000
_TYPICAL = 3


class BlockStudy(Protocol):
    """What the page shows of `ablate`, in place of a verdict."""

    @property
    def blocks(self) -> Sequence[object]: ...


class _Compiled(FileSystemBytecodeCache):
    """Compiling the templates takes longer than the rest of a small run.

    They are kept among the temporary files, where no trouble may cost a verdict.
    """

    @classmethod
    def if_possible(cls) -> Self | None:
        with suppress(OSError, RuntimeError):
            return cls()
        return None

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        bytecode_cache=_Compiled.if_possible(),
        autoescape=True,
        optimized=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    modules = (wording, numbers, sentences, advice, found_groups, ledger_words, trust_words)
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in modules}
    environment.globals |= {
        "slice_key": slice_key,
        "check_row": check_row,
        "check_titles": check_titles,
        "status_meaning": status_meaning,
        "footnotes": footnotes,
        "worst_check": worst_check,
        "plotted_checks": _plotted_checks,
        "most_checks": _MOST_CHECKS,
    }
    environment.filters["with_code"] = _with_code
    return environment


def _plotted_checks(candidate: Candidate) -> list[Check]:
    """The worst first. An overall check is always there, after the slices of its status."""
    ranked = sorted(candidate.checks, key=lambda check: check.severity)
    slices = [check for check in ranked if check.slice][:_MOST_CHECKS]
    overall = [check for check in ranked if not check.slice]
    return sorted([*slices, *overall], key=lambda check: STATUSES.index(check.status))


def _with_code(sentence: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _packed(data: bytes) -> str:
    """Smaller, and no text inside can end its tag."""
    return b64encode(gzip.compress(data, compresslevel=1, mtime=0)).decode()


def _joined(names: Sequence[str | Path]) -> str:
    return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names)


def _found(run: Run) -> list[dict[str, Any]]:
    """Each found group, with its number among the page's slices."""
    groups = ((own, group) for own in run.findings.candidates for group in own.found)
    return [
        {"arm": own.name, "group": group, "number": number}
        | {"samples": group_samples(run, own, group, _TYPICAL)}
        for number, (own, group) in enumerate(groups, len(run.slices))
    ]


def _origin(run: Run) -> list[str]:
    """A comparison of files has no suite, and a suite outside git no commit."""
    origin, against = run.configuration.get("origin", {}), run.findings.against
    edited = " with uncommitted edits" if origin.get("edited") else ""
    parts = [
        origin.get("suite"),
        wording.counted(run.findings.cases, "case"),
        f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        origin.get("commit") and f"commit {origin['commit'][:10]}{edited}",
        against and f"against {against.ref} at {against.commit[:10]}",
    ]
    return [part for part in parts if part]


def _embedded(scripts: Sequence[str | Path], styles: Sequence[Path] = ()) -> dict[str, str]:
    script = _joined([*_SHARED_SCRIPTS, *scripts])
    return {
        "style": _joined([*_STYLES, *styles]),
        "script": script,
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
    }


def charts_page(folder: Path, name: str, **values: Any) -> bytes:
    """Another page in the report's style, from its own template, script and style sheet."""
    embedded = _embedded([folder / f"{name}.js"], [folder / f"{name}.css"])
    template = _environment().from_string(_joined([folder / f"{name}.html.jinja"]))
    return template.render(**embedded, **values).encode(errors="replace")


def report_page(run: Run, ablation: BlockStudy | None = None) -> bytes:
    findings, cases = run.findings, page_cases(run)
    arms = {arm.name: arm for arm in run.arms}
    names = [f"without {name}" if ablation and number else name for number, name in enumerate(arms)]
    stored: dict[str, Any] = {arm["name"]: arm for arm in run.configuration.get("arms", ())}
    changed = changed_candidates(findings)
    is_asked = bool(changed) or not findings.candidates
    page = (
        _environment()
        .get_template("report.html.jinja")
        .render(
            findings=findings,
            ablation=ablation,
            cut=run.cut,
            origin=_origin(run),
            is_asked=is_asked,
            missing=list(missing_words(run)) if is_asked else [],
            candidates=sorted(changed, key=lambda candidate: VERDICTS.index(candidate.verdict)),
            arm_numbers={name: number for number, name in enumerate(arms)},
            slices=run.slices,
            found=_found(run),
            slice_names={piece.name: number for number, piece in enumerate(run.slices)},
            slice_numbers={slice_key(piece): number for number, piece in enumerate(run.slices)},
            edits={
                c.name: list(edits_between(stored[findings.baseline], stored[c.name]))
                for c in changed
                if c.name in stored
            },
            confusions={c.name: list(confusions(run, arms[c.name])) for c in changed},
            left_out=cases.left_out,
            data=_packed(msgspec.json.encode({"arms": names, **cases.data})),
            **_embedded(_SCRIPTS),
        )
    )
    return page.encode(errors="replace")


def notebook_html(run: Run) -> str:
    changed = changed_candidates(run.findings)
    broken = {
        candidate.name: broken_cases(run, candidate, 5).head(5).to_dicts() for candidate in changed
    }
    return (
        _environment()
        .get_template("notebook.html.jinja")
        .render(
            findings=run.findings,
            candidates=changed,
            broken=broken,
            missing=list(missing_words(run)) if changed or not run.findings.candidates else [],
        )
    )
