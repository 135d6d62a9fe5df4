"""A dotted path names a nested value wherever a column is named."""

import json
from pathlib import Path

import polars as pl
import pytest

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.importers.answers import sources
from noworse.project.stored_runs import read_run

ECHO = "def answer(meta, temperature=0):\n    return meta.get('label', 'a')\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, rows):
    if name.endswith(".parquet"):
        pl.DataFrame(rows).write_parquet(name)
    elif name.endswith(".csv"):
        spell = repr if "pandas" in name else json.dumps
        cells = [{k: v if isinstance(v, str) else spell(v) for k, v in r.items()} for r in rows]
        pl.DataFrame(cells).write_csv(name)
    else:
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def answers(name, breaks=""):
    rows = []
    for n in range(120):
        lang = "de" if n % 2 else "en"
        case = {"key": f"c{n}", "label": "a", "lang": lang, "asked": f"Question {n}", "arm": name}
        said = {"answer": "b" if lang == breaks else "a", "ok": lang != breaks}
        rows.append({"input": case, "result": said})
    return save(name, rows)


def suite(more="", *, arm="", model="openai:m"):
    rows = [
        {
            "text": f"Question {n}",
            "meta": {
                "key": f"c{n}",
                "label": "ab"[n % 2],
                "lang": "en",
                "turns": [{"role": "user", "content": f"Earlier {n}"}],
            },
        }
        for n in range(6)
    ]
    save("cases.jsonl", rows)
    Path("arm.py").write_text(ECHO)
    Path("noworse.yaml").write_text(
        f"cases: cases.jsonl\nexpect: meta.label\n{more}\nbaseline:\n  model: {model}\n  {arm}\n"
        "candidates:\n  warm: {params: {temperature: 1}}\n"
    )


NAMED = ("--id", "input.key", "--gold", "input.label", "--text", "input.asked")


def test_values_are_spelled_as_in_a_column_of_their_own():
    meta = {"n": 1.50, "on": True, "no": None, "a.b": {"c": [7, {"d": "x"}]}, "in": '{"k": "v"}'}
    table = read_table([{"meta": meta}, {"meta": {}}])
    wanted = {"N": "1.5", "on": "true", "no": "", "a.b.c.1.d": "x", "in.k": "v"}
    for path, text in wanted.items():
        assert table[table.require(f"Meta.{path}", "")].to_list() == [text, None]
    assert table.columns == ["meta"]
    assert json.loads(table.without(["meta.in.k"])["meta"][0])["in"] == "{}"


def test_a_column_of_that_name_wins():
    table = read_table([{"meta": {"lang": "inner"}, "meta.lang": "outer"}])
    assert table[table.require("meta.lang", "")][0] == "outer"


def test_a_dead_end_lists_the_keys_there():
    table = read_table([{"meta": {"user": {"lang": "en", "tier": 1}}, "text": "Hi"}])
    with pytest.raises(InputError, match=r'mean "lang".*keys in "meta.user": "lang" and "tier"'):
        table.require("meta.user.lng", "to slice by")
    with pytest.raises(InputError, match='"text" holds no object or list'):
        table.require("text.lang", "to slice by")


def test_a_broken_cell_is_named():
    table = read_table([{"meta": '{"lang": "en"}'}, {"meta": '{"lang": "de"'}])
    with pytest.raises(InputError, match="2: the meta is not valid JSON"):
        table[table.require("meta.lang", "")]


@pytest.mark.parametrize("ending", [".jsonl", ".csv", "-pandas.csv", ".parquet"])
@pytest.mark.parametrize("said", [("--predicted", "result.answer"), ("--score", "result.ok")])
def test_compare_reads_paths_into_a_column_on_which_the_files_differ(cli, ending, said):
    files = answers(f"old{ending}"), answers(f"new{ending}", breaks="de")
    result = cli("compare", *files, *NAMED, *said, "--slice", "input.lang", "--json", "--out", "r")
    status = {
        c["slice"].get("input.lang"): c["status"] for c in result.json["candidates"][0]["checks"]
    }
    assert (result.code, status["de"]) == (1, "worse")
    assert status["en"] != "worse"
    assert read_run(Path("r")).cases.table["input.lang"].to_list()[:2] == ["en", "de"]


def test_a_large_file_keeps_the_column_that_a_path_needs(cli, monkeypatch):
    monkeypatch.setattr(sources, "LARGE_BYTES", 0)
    files = answers("old.jsonl"), answers("new.jsonl", breaks="de")
    assert cli("compare", *files, *NAMED[:4], "--predicted", "result.answer").code == 1
    assert cli("compare", *files, *NAMED, "--predicted", "result.answer").code == 1


def test_no_slice_by_a_part_of_the_answer(cli):
    files = answers("old.jsonl"), answers("new.jsonl")
    result = cli("compare", *files, *NAMED, "--predicted", "result", "--slice", "result.ok")
    assert "part of an arm's answer" in result.said


@pytest.mark.slow
def test_an_arm_never_sees_a_nested_gold_and_the_run_reopens(cli):
    suite("id: meta.key\nslices: [meta.lang]", model="python:arm.py:answer")
    result = cli("check", "--out", "run")
    assert result.code == 3, result.said
    run = read_run(Path("run"))
    assert set(run.arms[0].answers.frame["text"]) == {"a"}
    assert [case.gold for case in run.cases][:2] == [{"meta.label": "a"}, {"meta.label": "b"}]
    assert run.cases.ids[0] == "c0"


def test_naming_a_path_changes_no_request_or_id(cli):
    shown = []
    for more in ("", "slices: [meta.lang]\ncluster: meta.key"):
        suite(more, model="python:arm.py:answer")
        shown.append(cli("check", "--dry-run", "--json").json)
    assert shown[0] == shown[1]


def test_templates_and_conversations_take_paths(cli):
    suite(arm='conversation: meta.turns\n  input: "In {{ meta.lang.upper() }}: {{ meta }}"')
    sent = json.dumps(cli("check", "--dry-run", "--json").json)
    assert "In EN: " in sent
    assert '"content": "Earlier 3"' in sent
    assert 'label\\"' not in sent
    suite(arm='input: "{{ meta.label }}"')
    assert "which is the gold answer" in cli("check", "--dry-run").said


def test_a_set_with_a_nested_gold_is_relabelled_and_grown(cli):
    suite("id: meta.key", model="python:arm.py:answer")
    assert cli("set", "freeze").code == 0
    result = cli("set", "relabel", "c0", "meta.label=b", "--why", "Wrong", "--arbiter", "A")
    assert result.code == 0, result.said
    save("more.jsonl", [{"text": "Another", "meta": {"label": "a"}}])
    result = cli("set", "add", "more.jsonl")
    assert result.code == 0, result.said
    table = read_table(Path("noworse.yaml").read_text().split()[1])
    assert table.columns == ["text", "meta"]
    assert "".join(table["meta.label"]) == "bbababa"
    assert table["meta.key"].n_unique() == 7


def test_a_route_reads_a_path_but_not_the_gold(cli):
    for column, code in (("meta.lang", 0), ("meta.label", 2), ("meta", 2)):
        suite()
        with Path("noworse.yaml").open("a") as file:
            file.write(f"  mix: {{route: {{cases: [{{where: {{{column}: en}}, arm: warm}}]}}}}\n")
        result = cli("check", "--dry-run")
        assert (result.code, "gold" in result.err) == (code, bool(code)), result.said


def test_compare_lists_the_keys_of_a_column_on_which_the_files_differ(cli):
    files = answers("old.jsonl"), answers("new.jsonl")
    said = cli.refuses("compare", *files, *NAMED, "--score", "result.ok", "--slice", "input.lng")
    assert 'Did you mean "lang"? The keys in "input"' in said


def test_traffic_shares_by_a_path(cli):
    files = answers("old.jsonl"), answers("new.jsonl", breaks="de")
    shares = ("--traffic", "input.lang=de:0.1", "--traffic", "input.lang=en:0.9")
    assert cli("compare", *files, *NAMED, "--score", "result.ok", *shares).code == 1
