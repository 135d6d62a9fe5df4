"""The table of scorers: nothing else knows one by name."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import noworse
from noworse.files.tables import read_table
from noworse.records.answers import Answers
from noworse.records.cases import CaseSet
from noworse.records.metric_kinds import METRIC_KINDS
from noworse.records.metrics import Metric
from noworse.scoring.kinds import BUILDERS, make_scorers
from noworse.scoring.scorer import Setup

SOURCE = Path(noworse.__file__).parent
CONSTANTS = {name.upper() for name in METRIC_KINDS}


def compared_names(source):
    """The lines that hold a `.scorer` against a name, or anything against a name's constant."""
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.Compare | ast.Match):
            continue
        parts = list(ast.walk(node.subject if isinstance(node, ast.Match) else node))
        reads_scorer = any(getattr(part, "attr", None) == "scorer" for part in parts)
        # In a review and in a pin, `scorer` is a fingerprint.
        is_fingerprint = any(own in ast.unparse(node) for own in ("review.scorer", "pin.metrics"))
        if (reads_scorer and not is_fingerprint) or CONSTANTS & {
            part.id for part in parts if isinstance(part, ast.Name)
        }:
            yield node.lineno


@pytest.mark.parametrize(
    "source",
    [
        "metric.scorer == 'regex'",
        "m.scorer not in SOME",
        "(m.name, m.scorer) != pair",
        "kind == JUDGE",
        "match metric.scorer:\n case 'label': pass",
    ],
)
def test_the_search_finds_a_comparison(source):
    assert list(compared_names(source)) == [1]


@pytest.mark.slow
def test_no_code_compares_a_scorers_name():
    found = [
        f"{file.relative_to(SOURCE)}:{line}"
        for file in SOURCE.rglob("*.py")
        for line in compared_names(file.read_text(encoding="utf-8"))
    ]
    assert found == []


def test_each_scorer_has_its_traits_and_its_builder():
    files = {file.stem for file in (SOURCE / "scoring/kinds").glob("[!_]*.py")}
    assert METRIC_KINDS.keys() == BUILDERS.keys()
    assert {builder.partition(":")[0] for builder in BUILDERS.values()} == files


def scores_of(metric, gold="12", answer="12"):
    table = read_table([{"id": "a", "gold": gold}])
    cases = CaseSet(
        table=table,
        ids=table["id"],
        id_column="id",
        text_column=None,
        metrics=(metric,),
        exact=False,
    )
    row = {"case": 0, "order": 0, "repeat": 0, "status": "answered", "text": answer}
    return make_scorers(cases, Setup())[metric.name].score(Answers(pl.DataFrame([row]), 1))


# Stored runs and reviews name their scorer by these.
FINGERPRINTS = {
    "label": "4bfa6da22b6bdfad",
    "tool": "8e64c0d8c4db98e8",
    "human": "069a74ce74a5a071",
    "contains": "2a12e5ee319cc474",
    "not_contains": "4a660fa7f74bc92f",
    "regex": "5a4c71c5c3538de8",
    "number": "570dd28b5efb28b0",
    "json_schema": "55aa03cda7b58530",
    "given": "29523b4c9c0c5a5e",
}


@pytest.mark.parametrize(("scorer", "fingerprint"), FINGERPRINTS.items())
def test_a_scorer_needs_no_suite_and_keeps_its_fingerprint(scorer, fingerprint):
    gold = '{"type": "integer"}' if scorer == "json_schema" else "12"
    scores = scores_of(Metric("gold", scorer, "gold"), gold)
    expected = {"not_contains": 0, "human": None}.get(scorer, 1)
    assert (scores.frame["value"].item(), scores.fingerprint) == (expected, fingerprint)


def test_a_file_and_a_function_are_found_with_no_suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text.json").write_text(json.dumps({"type": "string"}))
    Path("own.py").write_text("def half(answer): return 0.5")
    assert scores_of(Metric("m", "json_schema", None, "text.json")).frame["value"].item() == 0
    assert scores_of(Metric("m", "python", None, "own.py:half")).frame["value"].item() == 0.5
    with pytest.raises(noworse.InputError, match="needs a suite with a `judge`"):
        scores_of(Metric("correctness", "judge", "gold"))


def test_options_are_part_of_a_fingerprint_in_any_order():
    given = [{}, {"a": 1}, {"a": 2}, {"a": 1, "b": 2}, {"b": 2, "a": 1}]
    prints = [scores_of(Metric("gold", "regex", "gold", options=own)).fingerprint for own in given]
    assert len(set(prints)) == 4
    assert prints[-1] == prints[-2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("commands.compare", ("ruamel", "suite_file", "kinds.")),
        ("targets.providers", ("on_ray", "openai", "anthropic", "targets.own_", "targets.local")),
    ],
)
def test_what_is_not_used_is_not_imported(module, unwanted):
    code = f"import sys, noworse.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if any(part in name for part in unwanted)] == []
