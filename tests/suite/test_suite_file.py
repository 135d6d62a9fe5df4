import json
from pathlib import Path

import jsonschema
import pytest
from pydantic import Field
from ruamel.yaml import YAML
from support.data import arms, by_slice, suite, tickets, write

import noworse
from noworse.records.settings import Settings

BASE = "cases: cases.jsonl\nbaseline:\n  model: local\n  options: [billing, shipping]\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 8)}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "slics: [label]\n", 'line 5, slics: unknown key "slics". Did you mean "slices"?'),
        (
            BASE + "candidates:\n  a:\n    promt: x\n",
            'line 7, candidates.a.promt: unknown key "promt". Did you mean "prompt"?',
        ),
        (BASE + "slices:\n- {where: {a: b}, must_pas: true}\n", 'Did you mean "must_pass"?'),
        (
            BASE + "margin: 5\n",
            "line 5, margin: rates are fractions: for 5 points write 0.05 or 5%",
        ),
        (BASE + "margin: 0.1\nmargin: 0.2\n", 'line 6: "margin" is already on line 5'),
        (BASE + "slices: [chanel]\n", 'no column "chanel" to slice by'),
        (BASE + "expect: lable\n", 'Did you mean "label"?'),
        (BASE + "  prompt: Sort the ticket\n", "For the prompt itself, write `{text: ...}`"),
        (BASE + "  input: {{ text }}\n", "line 5: put quotes around"),
        (BASE + "  input: '{{ label }}'\n", "which is the gold answer"),
        (BASE + "  input: '{{ txt }}'\n", 'Did you mean "text"?'),
        (BASE + "  input: text\n", "reads no column"),
        (BASE + "  input: '{{ text.__class__.__mro__ }}'\n", "unsafe"),
        (BASE + "  answers: cases.jsonl\n", "either `model`"),
        (BASE + "\tmargin: 1\n", "line 5 is not valid YAML"),
        (BASE + "candidates: {baseline: {}}\n", "the baseline has this name"),
        (
            BASE + "candidates: {a: {prompt: {text: hi}}}\n",
            "changes `prompt`, which `local` cannot read",
        ),
        (BASE + "candidates: {a: {options: [shipping, billing]}}\n", "the order of `options`"),
        (BASE + "candidates: {a: {options: null}}\n", "nothing to pick from"),
        (BASE + "candidates: {a: {model: gpt-4o}}\n", "is no known provider"),
        (
            BASE + "candidates: {a: {model: 'openai:m', base_url: 'localhost:80'}}\n",
            "is not an address",
        ),
        ("baseline: {model: local}\n", "cases: this key is required"),
        ("", "this key is required"),
        (BOMB, "expands past the limit of 1 MB"),
        ("a: &a [*a]\n", "limit of 100 levels"),
        ("#" * 1_100_000, "over the limit of 1 MB"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_bad_suite_is_refused_with_its_cause(cli, text, message):
    write("cases.jsonl", tickets())
    write("noworse.yaml", text)
    assert message in cli.refuses("check")


def test_no_suite_points_at_init(cli):
    assert "noworse init" in cli.refuses("check")


def test_labels_stay_text_and_params_keep_their_types(cli):
    write("cases.csv", "text,label\nhi,no\n")
    write(
        "noworse.yaml",
        "cases: cases.csv\nbaseline:\n  model: openai:m\n  options: {yes: y, no: n, 007: 1.10, "
        "null: ~}\n"
        "  params: {temperature: 0, logprobs: true, stop: ['1'], seed: 7}\n",
    )
    body = cli("check", "--dry-run", "--json").json["requests"][0]["body"]
    assert body["messages"][0]["content"].endswith("- yes: y\n- no: n\n- 007: 1.10\n- null")
    assert (
        json.dumps([body[key] for key in ("temperature", "logprobs", "stop", "seed")])
        == '[0, true, ["1"], 7]'
    )
    assert not Path(".noworse").exists()


def test_candidates_inherit_and_params_merge(cli, server):
    candidates = {
        "a": {"params": {"seed": None, "top_p": 1}},
        "b": {"prompt": None, "params": None},
    }
    suite(
        server,
        tickets(1),
        baseline={"params": {"seed": 1, "temperature": 0}},
        candidates=candidates,
    )
    cli("check")
    bodies = [seen.body for seen in server.seen]
    sent = sorted((len(body.pop("messages")), sorted(body)) for body in bodies)
    assert sent == [
        (1, ["model"]),
        (2, ["model", "seed", "temperature"]),
        (2, ["model", "temperature", "top_p"]),
    ]


class TestAnswerArms:
    @pytest.fixture(autouse=True)
    def _files(self):
        before, after = arms(({"g": "x"}, (60, 20, 0, 0)))
        write("evals/cases.csv", [{"id": row["id"], "team": "a", "g": "x"} for row in before])
        write("evals/old.csv", [{"id": row["id"], "predicted": row["predicted"]} for row in before])
        write("evals/new.csv", [{"id": row["id"], "team": row["predicted"]} for row in after])
        write("evals/same.csv", Path("evals/old.csv").read_bytes())

    def check(self, candidates, **keys):
        config = {"cases": "cases.csv", "expect": "team", "baseline": {"answers": "old.csv"}}
        write("evals/noworse.yaml", config | {"candidates": candidates} | keys)
        return noworse.check("evals")

    def test_paths_are_relative_to_the_suite(self):
        result = self.check({"new": {"answers": "new.csv"}}, slices=["g"])
        assert (result.verdict, by_slice(result)["g=x"].broke) == ("block", 20)

    def test_the_same_file_is_unchanged_but_one_that_agrees_is_not(self):
        result = self.check({"idle": None, "same": {"answers": "same.csv"}}, min_cases=500)
        assert [(c.unchanged, c.verdict) for c in result.candidates] == [
            (True, "ship"),
            (False, "inconclusive"),
        ]
        assert result.candidates[1].level == 0.95

    def test_unchanged_passes_and_lists_the_minimum_already_missed(self):
        result = self.check({"idle": {}}, baseline={"answers": "new.csv"}, minimums={"team": 0.9})
        assert (result.exit_code, result.candidates[0].checks) == (0, ())
        assert "baseline already misses the minimum for team (75.0%, needs 90.0%)" in str(result)

    def test_arm_picks_candidates(self, cli):
        self.check({"new": {"answers": "new.csv"}, "same": {"answers": "same.csv"}})
        assert cli("check", "evals", "--arm", "same").code == 0
        assert 'Did you mean "same"?' in cli.refuses("check", "evals", "--arm", "sane")


@pytest.mark.slow
@pytest.mark.parametrize("template", ["triage", "fields"])
def test_the_schema_accepts_each_template_and_rejects_a_typo(cli, template):
    cli("init", template)
    schema = json.loads(Path("noworse.schema.json").read_text())
    config = YAML(typ="safe").load(Path("noworse.yaml"))
    jsonschema.validate(
        config | {"watch": [["a", "b"], {"where": {"a": 1}}], "margin": "5%"}, schema
    )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config | {"slics": []}, schema)
    assert cli("schema").json == schema


def test_the_schema_describes_each_key_by_its_docstring():
    class Parent(Settings):
        first: int = 1
        """One,
        on two lines."""
        bare: int = 2

    class Child(Parent):
        second: int = Field(3, alias="2nd")
        """Two."""

    keys = Child.model_json_schema()["properties"]
    assert {key: own.get("description") for key, own in keys.items()} == {
        "first": "One,\non two lines.",
        "bare": None,
        "2nd": "Two.",
    }


def test_init_writes_over_nothing(cli):
    write("prompt.md", "mine")
    assert "already has prompt.md" in cli.refuses("init")
    assert [path.name for path in Path().iterdir()] == ["prompt.md"]
