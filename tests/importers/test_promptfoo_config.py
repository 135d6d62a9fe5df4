"""`import` of a promptfoo configuration."""

import json
from pathlib import Path

import pytest
from support.scoring import marked

from noworse.importers.promptfoo_config.assertions import assertion_in_cell, entries_for

KEY = "sk-proj-4f9a8b7c6d5e4f3a2b1c"
TESTS = [{"vars": {"q": "Hi"}, "assert": [{"type": "contains", "value": "Hi"}]}]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files=None, **keys):
    for name, text in (files or {}).items():
        Path(name).write_text(text)
    config = {"prompts": ["Say {{q}}"], "providers": ["openai:m"], "tests": TESTS} | keys
    Path("promptfooconfig.yaml").write_text(json.dumps(config, indent=1))


def imported(cli, files=None, **keys):
    write(files, **keys)
    result = cli("import", "promptfooconfig.yaml", "--out", "s", "--json")
    assert result.code == 0, result.said
    dry = cli("check", "s", "--dry-run")
    assert dry.code == 0, dry.said
    return result.json


def cases():
    return [json.loads(line) for line in Path("s/cases.jsonl").read_text().splitlines()]


def reasons(result):
    return "\n".join(one["reason"] for one in result["skipped"])


def served(server, name="m", **config):
    return {"id": f"openai:chat:{name}", "config": {"apiBaseUrl": server.url} | config}


@pytest.mark.parametrize(
    ("kind", "value", "passes", "fails"),
    [
        ("contains", "Paris", "In Paris.", "in paris"),
        ("contains", " no ", "a no b", "I know"),
        ("contains", "a.b|", "xa.b|", "axb"),
        ("contains", 42, "It is 42", "It is 4"),
        ("contains", 42, "It is 420", "It is 4 2"),
        ("contains", "[1]", "See [1]", "See 1"),
        ("icontains", "a b", "A B", "a  b"),
        ("word-count", {"min": 2, "max": 3}, "a b c", "a"),
        ("icontains", "Über", "ÜBER", "uber"),
        ("contains-any", 'a, "b, c"', "b, c", "b"),
        ("contains-all", ["b", "a"], "a\nb", "a\nB"),
        ("icontains-any", ["x", "y"], "Y", "z"),
        ("icontains-all", ["x", "y"], "YX", "Y"),
        ("equals", "Yes", "Yes", "Yes."),
        ("equals", {"a": 1, "b": 2}, '{"b": 2, "a": 1}', '{"a": 1}'),
        ("starts-with", "Dear", "Dear all", "Hi\nDear all"),
        ("regex", r"^(?<n>\d)\k<n>$", "11", "\u0661\u0661"),
        ("regex", r"[$]\s1|x", "$\u00a01", "1"),
        ("is-json", None, "[1]", "[1"),
        ("is-json", "required: [a]", '{"a": 1}', "{}"),
    ],
)
def test_an_assertion_passes_the_same_answers(kind, value, passes, fails):
    def is_right(answer, *, negated=False):
        entries = entries_for("not-" * negated + kind, value)
        return marked("assertions", answer, entries)["value"] == 1

    assert (is_right(passes), is_right(fails)) == (True, False)
    if kind not in ("is-json", "word-count") and not isinstance(value, dict):
        assert (is_right(passes, negated=True), is_right(fails, negated=True)) == (False, True)


@pytest.mark.parametrize(
    ("cell", "kind", "value"),
    [
        ("Paris", "equals", "Paris"),
        ("note: this", "equals", "note: this"),
        ("not-icontains: sorry", "not-icontains", "sorry"),
        ("similar(0.8):Hello", "similar", "Hello"),
        ("grade: polite", "llm-rubric", "polite"),
        ("is-json", "is-json", None),
    ],
)
def test_an_expected_cell(cell, kind, value):
    found = assertion_in_cell(cell)
    assert (found["type"], found["value"]) == (kind, value)


def test_a_worse_prompt_is_blocked(cli, server):
    rows = "".join(f"Word{n},contains: {{{{q}}}},en\n" for n in range(40))
    result = imported(
        cli,
        {
            "p.txt": "Say {{q}}\n---\nWhisper {{q}}\n",
            "t.csv": "q,__expected,__metadata:lang\n" + rows,
        },
        prompts=["file://p.txt"],
        providers=[served(server)],
        tests="file://t.csv",
    )
    server.script = lambda seen: seen.text if seen.text.startswith("Say") else seen.text.lower()
    assert (result["cases"], result["skipped"]) == (40, [])
    assert cli("check", "s", "--slice", "metadata.lang").code == 1
    assert {"Say Word3", "Whisper Word3"} <= {seen.text for seen in server.seen}


def test_a_code_fence_is_no_json(cli, server):
    tests = [{"vars": {"q": f"q{n}"}} for n in range(40)]
    providers = [served(server), served(server, "fenced")]
    imported(cli, providers=providers, tests=tests, defaultTest={"assert": [{"type": "is-json"}]})
    server.script = lambda seen: "{}" if seen.body["model"] == "m" else "```json\n{}\n```"
    assert cli("check", "s").code == 1


def test_a_rubric_is_judged_on_the_tests_that_have_it(cli, server):
    rubric = [{"type": "llm-rubric", "value": "Greets {{target}}"}]
    tests = [{"vars": {"target": f"T{n}"}, "assert": rubric * (n < 40)} for n in range(50)]
    result = imported(
        cli,
        prompts=["Say {{target}}"],
        providers=[served(server), served(server, "rude")],
        tests=tests,
        defaultTest={"options": {"provider": served(server, "grader")}},
    )
    assert result["skipped"] == []

    def reply(seen):
        if seen.body["model"] != "grader":
            return seen.body["model"]
        return json.dumps({"reason": "", "verdict": "fail" if "rude" in seen.text else "pass"})

    server.script = reply
    assert cli("check", "s").code == 1
    judged = [json.dumps(one.body) for one in server.seen if one.body["model"] == "grader"]
    assert len(judged) == 80
    assert sum("Greets T39" in one and "Say T39" in one for one in judged) == 2


def test_similar_keeps_its_threshold_and_warns(cli):
    similar = {"type": "similar", "value": "Hello", "threshold": 0.9}
    result = imported(cli, tests=[{"vars": {"q": "Hi"}, "assert": [similar]}])
    assert "at_least: 0.9\n" in Path("s/noworse.yaml").read_text()
    assert "other_embeddings" in [notice["code"] for notice in result["notices"]]


@pytest.mark.slow
def test_a_lost_assertion_holds_the_verdict(cli, server):
    tests = [{"vars": {"q": f"Hi {n}"}} for n in range(300)]
    tests[7]["assert"] = [{"type": "g-eval", "value": "Greets {{q}}"}]
    result = imported(
        cli,
        providers=[served(server), served(server, "other")],
        tests=tests,
        defaultTest={"assert": TESTS[0]["assert"]},
    )
    assert "`g-eval`" in reasons(result)
    assert cases()[7]["not_imported"] == "g-eval: Greets Hi 7"
    server.script = lambda seen: f"Hi from {seen.body['model']}"
    assert cli("check", "s", "--allow-thin").code == 4
    suite = Path("s/noworse.yaml")
    suite.write_text(suite.read_text().replace("  not_imported: human\n", ""))
    assert cli("check", "s").code == 0


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"defaultTest": {"options": {"transform": "output.a"}}}, "`transform`"),
        ({"providers": [{"id": "openai:m", "transform": "output.a"}]}, "`transform`"),
        ({"tests": [*TESTS, "file://make.py:tests"]}, "tests from a program"),
        ({"scenarios": [{"config": [], "tests": []}]}, "`scenarios`"),
        ({"defaultTest": {"assert": [{"type": "regex", "value": r"\p{L}"}]}}, "`regex`"),
        ({"defaultTest": {"assert": [{"type": "equals", "value": "file://a.js"}]}}, "program"),
        ({"defaultTest": {"assert": [{"type": "assert-set", "threshold": 0.5}]}}, "assert-set"),
    ],
)
def test_whatever_weakens_the_checks_is_listed_and_held(cli, keys, named):
    result = imported(cli, **keys)
    assert named in reasons(result)
    assert named in Path("s/not-imported.txt").read_text()
    assert "not_imported: human" in Path("s/noworse.yaml").read_text()


def test_each_arm_is_sent_what_promptfoo_sent(cli, server):
    chat = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "{{q}}"}]
    varied = [{"role": "system", "content": "For {{user.name}}."}, chat[1]]
    loop = "{% for n in user.items %}{{n}};{% endfor %}{{absent}}{{ on }}"
    imported(
        cli,
        {"chat.json": json.dumps(chat), "varied.yaml": json.dumps(varied)},
        prompts=[{"id": "chat.json", "config": {"seed": 1}}, "file://varied.yaml", loop],
        providers=[served(server, temperature=0.5)],
        tests=[{"vars": {"q": 'A "b"', "user": {"name": "Al", "items": [1, 2]}, "on": True}}],
    )
    cli("check", "s")
    sent = {
        tuple(turn["content"] for turn in one.body["messages"]): one.body for one in server.seen
    }
    assert sent.keys() == {("Be kind.", 'A "b"'), ("For Al.", 'A "b"'), ("1;2;true",)}
    assert [body.get("seed") for _, body in sorted(sent.items())] == [None, 1, None]
    assert {body["temperature"] for body in sent.values()} == {0.5}


def test_tests_come_from_files_lists_and_templates(cli):
    imported(
        cli,
        {
            "a.yaml": "- vars: {q: [one, two], id: 1}\n  description: Both",
            "b.jsonl": '{"vars": {"q": "file://q.txt", "id": 1}}\n',
            "q.txt": "From a file\n",
            "d.yaml": "vars: {q: unused, tone: '{{q}}!'}",
        },
        tests=["file://a.yaml", "file://*.jsonl", {"assert": [{"$ref": "#/assertionTemplates/x"}]}],
        assertionTemplates={"x": {"type": "contains", "value": "{{tone}}", "metric": "Tone"}},
        defaultTest="file://d.yaml",
    )
    assert [case["q"] for case in cases()] == ["one", "two", "From a file", "unused"]
    assert [case["assert_Tone"] for case in cases()] == [
        None,
        None,
        None,
        [{"scorer": "contains", "value": ["unused!"], "match": "exact"}],
    ]


def test_no_key_is_copied(cli):
    config = {
        "apiKey": KEY,
        "headers": {"x-team": f"{KEY}2"},
        "apiBaseUrl": f"https://me:{KEY}3@gateway.example/v1?key={KEY}4",
    }
    result = imported(
        cli,
        providers=[{"id": "openai:m", "config": config}, f"https://own.example/?k={KEY}5"],
        env={"OPENAI_API_KEY": f"{KEY}6"},
        defaultTest={
            "vars": {"api_key": "other-9f8e7d6c5b4a"},
            "assert": [{"type": "webhook", "value": f"https://hook.example/{KEY[::-1]}"}],
        },
    )
    written = json.dumps(result) + "".join(path.read_text() for path in Path("s").glob("*.*"))
    assert [key for key in (KEY, KEY[::-1], "9f8e7d6c5b4a") if key in written] == []
    assert "base_url: https://gateway.example/v1\n" in written


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("openai:responses:m", "openai-responses:m"),
        ({"anthropic:messages:m": {"config": {"max_tokens": 9}}}, "anthropic:m"),
        ("ollama:chat:llama3:8b", "ollama:llama3:8b"),
        ("google:gemini-2.5-pro", "gemini:gemini-2.5-pro"),
        ({"id": "azure:chat:d", "config": {"apiHost": "x.openai.azure.com"}}, "azure:d"),
        ("openai:embedding:m", "python:provider.py:answer"),
        ("file://own.py", "python:provider.py:answer"),
    ],
)
def test_providers(cli, provider, model):
    imported(cli, providers=[provider])
    assert f"model: {model}\n" in Path("s/noworse.yaml").read_text()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"tests": "file://gone.csv"}, 'line 8: there is no file "gone.csv"'),
        ({"tests": [{"vars": 3}]}, "stands where promptfoo takes keys"),
        ({"tests": "file://make.py"}, "no test that can be imported. Left out: tests from a"),
        ({"prompts": ["file://make.py"]}, "no prompt that can be imported"),
        ({"x": {"$ref": "#/x"}}, "refers to itself"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, keys, cause):
    write(**keys)
    assert cause in cli.refuses("import", "promptfooconfig.yaml", "--out", "s")
    assert not Path("s").exists()


def test_a_sheet_with_other_headers_says_what_follows(cli):
    result = imported(cli, {"t.csv": "Q;__EXPECTED\nHi;Ho\n"}, tests="t.csv")
    assert "scorer: equals\n    value: Ho\n" in Path("s/noworse.yaml").read_text()
    assert "`q`, which no test gives" in reasons(result)


def test_tests_without_assertions_are_left_to_people(cli):
    result = imported(cli, tests=[{"vars": {"q": "Hi"}}])
    assert "no_assertions" in [notice["code"] for notice in result["notices"]]


@pytest.mark.parametrize("written", ["2", 2.0])
def test_a_count_may_be_written_as_text_or_with_a_point(cli, written):
    assert reasons(imported(cli, evaluateOptions={"repeat": written})) == ""
    assert "repeats: 2\n" in Path("s/noworse.yaml").read_text()
