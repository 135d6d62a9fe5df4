"""These run the real encoder, which is downloaded on first use."""

from pathlib import Path

import polars as pl
import pytest
from support.data import by_slice, write

import noworse


@pytest.mark.slow
def test_the_fields_template_runs(cli):
    cli("init", "fields", "leads")
    result = cli("check", "leads", "--json").json
    rates = {figures["metric"]: figures["rate"] for figures in result["arms"][0]["metrics"]}
    assert list(rates) == ["segment", "intent", "next_action"]
    assert min(rates.values()) > 0.6


def test_one_line_points_the_triage_template_at_a_chat_model(cli):
    cli("init")
    path = Path("noworse.yaml")
    path.write_text(path.read_text().replace("model: local", "model: openai:gpt-4o-mini"))
    ran = cli("check", "--dry-run")
    assert "2,814 calls to make" in ran.said
    assert "POST https://api.openai.com/v1/chat/completions" in ran.said


@pytest.mark.slow
def test_an_answer_does_not_depend_on_the_other_cases():
    cases = [
        {"text": "my parcel never came", "label": "delivery"},
        {"text": "I was charged twice for one order", "label": "billing"},
        {"text": "", "label": "billing"},
        {"text": "where is the courier " * 500, "label": "delivery"},
    ]
    options = {"billing": "Charges and invoices", "delivery": "Parcels and shipping"}
    answers = []
    for folder, rows in (("all", cases), ("two", cases[1::-1])):
        write(f"{folder}/cases.jsonl", rows)
        write(
            f"{folder}/noworse.yaml",
            {"cases": "cases.jsonl", "baseline": {"model": "local", "options": options}},
        )
        answers.append(noworse.check(folder).outcomes()["answer"].to_list())
    assert answers[0][:2] == answers[1][::-1] == ["delivery", "billing"]


def test_examples_help_on_banking77(public_data):
    test, train = (
        pl.read_csv(public_data / "banking77" / f"{part}.csv") for part in ("test", "train")
    )
    intents = test["category"].unique(maintain_order=True)[:12].to_list()
    test, train = (part.filter(pl.col("category").is_in(intents)) for part in (test, train))
    test.write_csv("cases.csv")
    train.group_by("category", maintain_order=True).head(5).write_csv("examples.csv")
    baseline = {"model": "local", "options": intents, "examples": "examples.csv"}
    config = {"cases": "cases.csv", "expect": "category", "baseline": baseline}
    result = noworse.check(
        write("noworse.yaml", config | {"candidates": {"bare": {"examples": None}}})
    )
    assert (result.verdict, by_slice(result)["overall"].n) == ("block", 480)
    assert by_slice(result)["overall"].baseline > 0.8
