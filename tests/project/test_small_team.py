"""60 cases, a model that changes 6% of its answers, and a prompt in a Python package."""

import random

import pytest
from support.repository import begin, commit

LABELS = ["billing", "shipping", "refund", "login", "bug", "other"]
# Two runs then differ on 2 × 0.031 × 0.969 of their answers.
SLIPS = 0.031


def prompt(text):
    return {"src/desk/prompts.py": f"TRIAGE = {text!r}\n"}


@pytest.fixture
def gate(cli, server):
    def model(seen):
        is_incident = seen.text.startswith("ticket 0 ")
        if f"forget {seen.label}" in seen.system or (is_incident and "regress" in seen.system):
            return "unsure"
        return (
            "unsure" if not is_incident and random.Random(seen.raw).random() < SLIPS else seen.label
        )

    server.script = model
    cases = [
        {
            "id": i,
            "text": f"ticket {i} about {LABELS[i % 6]}",
            "label": LABELS[i % 6],
            "incident": not i,
        }
        for i in range(60)
    ]
    suite = {
        "cases": "cases.csv",
        "slices": ["label", {"name": "incidents", "where": {"incident": True}, "must_pass": True}],
        "baseline": {
            "model": "openai:m",
            "base_url": server.url,
            "prompt": "python:../src/desk/prompts.py:TRIAGE",
        },
    }
    begin(
        {"src/desk/__init__.py": "", "evals/cases.csv": cases, "evals/noworse.yaml": suite}
        | prompt("Sort it.")
    )
    return lambda *flags: cli("check", "evals", "--against", "main", "--allow-thin", *flags)


def test_a_readme_change_passes_with_no_call(gate, server):
    commit({"README.md": "Hello"})
    ran = gate()
    assert (ran.code, server.seen) == (0, [])
    assert "working-tree is unchanged from main" in ran.said


@pytest.mark.slow
def test_most_harmless_edits_pass(gate):
    codes = []
    for edit in range(40):
        commit(prompt(f"Sort it, please ({edit})."))
        codes.append(gate().code)
    assert codes.count(0) >= 0.85 * len(codes)


@pytest.mark.slow
def test_an_edit_that_breaks_a_label_fails(gate):
    commit(prompt("Sort it, and forget refund."))
    ran = gate()
    assert ran.code == 1
    assert "worse than main on label=refund" in ran.said


@pytest.mark.slow
def test_an_edit_that_breaks_one_old_incident_fails(gate):
    commit(prompt("Sort it, and regress."))
    ran = gate()
    assert ran.code == 1
    assert "worse than main on incidents" in ran.said
