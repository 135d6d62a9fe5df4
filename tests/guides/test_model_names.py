"""When a vendor retires a model, change `model_names.py`: this test then lists what must follow."""

import re
from pathlib import Path

import pytest
from support.data import suite, tickets
from support.wire import FORMATS

import noworse
from noworse.records import model_names

ROOT = Path(__file__).parents[2].resolve()
MODELS = [model for name, model in vars(model_names).items() if name.isupper()]
NAMED = re.compile(r"(?<=\w:)(?:[\w-]+/)?((?:gpt-|claude-|gemini-|grok-|o\d)[\w.-]*\w)")


def test_docs_templates_and_messages_name_only_these_models():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("src/**/*.yaml")]
    current = {model.partition(":")[2] for model in MODELS}
    named = [
        (path, name)
        for path in [*pages, *ROOT.glob("src/**/*.py")]
        for name in NAMED.findall(path.read_text(encoding="utf-8"))
    ]
    assert [(path, name) for path, name in named if name not in current] == []
    assert {path.name for path, _ in named if path.suffix == ".py"} == {"model_names.py"}


@pytest.mark.parametrize("model", MODELS)
def test_each_has_a_list_price(server, model):
    server.script = lambda seen: FORMATS[model.partition(":")[0]][3] | {"model": seen.body["model"]}
    result = noworse.check(suite(server, tickets(1), baseline={"model": model}, candidates={}))
    assert result.arms[0].usage.cost_per_1k > 0
