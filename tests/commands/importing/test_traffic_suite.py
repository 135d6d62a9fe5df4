import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support.data import write
from support.traffic import PROMPT, codes, imported, lines, request, sent, skipped


def suite():
    return YAML(typ="safe").load(Path("suite/noworse.yaml"))


def test_equal_requests_are_one_case_and_sessions_are_clusters(cli):
    asked = [("hi", "1"), ("hi", "2"), ("a", "1"), ("b", "1"), ("b", "1"), ("c", "2")]
    rows = [
        request(text, session_id=session, metadata={"at": f"{n} {again}", "plan": "pro"})
        for n, (text, session) in enumerate(asked)
        for again in range(5)
    ]
    imported(cli, [*rows, request("hi", metadata={"plan": "free"})])
    hi, a, b, c, free = lines()
    assert [row["count"] for row in lines()] == [10, 5, 10, 5, 1]
    assert (hi["session"], free["plan"]) == ("", "free")
    assert a["session"] == b["session"] != c["session"]
    assert (suite()["cluster"], suite()["weight"]) == ("session", "count")
    assert cli("check", "suite", "--dry-run").code == 0


def test_versions_of_a_prompt_are_applications_of_their_own(cli):
    start = "You sort the tickets of an online shop for electronics. Use at most "
    rows = [request(str(n), start + ("5 words." if n < 6 else "9 words.")) for n in range(10)]
    result = imported(cli, rows)
    assert [one["calls"] for one in result["applications"]] == [6, 4]
    assert skipped(result) == {"It belongs to another application": 4}
    other = result["applications"][1]["id"]
    imported(cli, rows, "--where", f"application={other}", out="other")
    assert Path("other/baseline-prompt.md").read_text() == start + "9 words."


@pytest.mark.parametrize(
    "prompt",
    [
        lambda n: f"Today is 2026-12-0{n % 3}. {PROMPT}",
        lambda n: f"Answer from the documents below, and from nothing else. Document {n}",
        lambda n: f"You are talking to user {n}. Be brief, be polite and never guess an answer.",
    ],
)
def test_a_prompt_that_varies_stays_with_its_case(cli, server, prompt):
    rows = [request(f"q{n}", prompt(n)) for n in range(12)]
    others = [request(f"q{n}") for n in range(5)]
    result = imported(cli, rows + rows[:1] * 9 + others)
    assert (result["cases"], result["calls"]) == (12, 21)
    assert "prompt_varies" in codes(result)
    assert sorted(map(json.dumps, sent(cli, server))) == sorted(map(json.dumps, rows))


@pytest.mark.parametrize(
    "turns",
    [
        [{"role": "user", "content": "again"}] * 2,
        [{"role": "user", "content": '[{"role": "user", "content": "Judge this."}]'}],
        [{"role": "user", "content": "{{ 1 + 1 }} ${HOME}", "name": "ann"}],
    ],
)
def test_awkward_turns_are_sent_as_they_were(cli, server, turns):
    body = {"model": "m", "messages": turns, "stop": ["no", "007", "\n"], "top_p": 1e-05}
    imported(cli, [body])
    assert sent(cli, server) == [body]


def test_where_takes_any_value_of_every_key(cli):
    rows = [
        request(f"{plan} {lang}", metadata={"plan": plan, "shop": {"lang": lang}, "tags": [lang]})
        for plan in ("free", "pro", "team")
        for lang in ("de", "en")
    ]
    flags = ["--where=plan=Pro", "--where=plan=team", "--where=metadata.shop.lang=de"]
    imported(cli, rows, *flags, "--where=tags=de", "--where=model=m")
    assert [row["text"] for row in lines()] == ["pro de", "team de"]
    for where, words in {"plna=a": 'mean "plan"', "plan=a": '"free"', "plan": "KEY=VALUE"}.items():
        assert words in cli.refuses("import", "log.jsonl", "--out", "no", "--where", where)
    assert not Path("no").exists()


def test_a_sample_is_seeded_and_keeps_the_share_of_a_common_request(cli):
    rows = [request("common" if n % 5 == 0 else str(n)) for n in range(1500)]
    result = imported(cli, rows, "--sample", 300)
    imported(cli, rows, "--sample", 300, out="again")
    assert lines() == lines(folder="again")
    assert len(lines()) == 300
    assert result["calls"] + skipped(result)["It is outside the sample"] == 1500
    assert 0.15 < max(row["count"] for row in lines()) / result["calls"] < 0.25
    assert imported(cli, rows[:9], "--sample", 8, out="all")["calls"] == 9


def test_no_key_header_or_address_is_copied(cli):
    metadata = {
        "plan": "pro",
        "apiKey": "secret-1",
        "headers": {"x-team": "secret-2"},
        "from": "10.1.2.3",
        "back": "https://secret.example/x",
        "who": "secret@shop.org",
        "note": "sk-secret0123456789abcdef",
        "userId": "secret-3",
        "list": [{"api_key": "secret-4"}],
    }
    settings = {"api_key": "secret-5", "extra_headers": {"a": "secret-6"}, "user": "secret-7"}
    rows = [request(t, metadata=metadata, session_id="secret-8", **settings) for t in "ab"]
    ran = cli("import", write("log.jsonl", rows), "--out", "suite")
    written = [path for path in Path("suite").iterdir() if "schema" not in path.name]
    everything = ran.said + "".join(path.read_text() for path in written)
    assert "secret" not in everything
    assert list(lines()[0]) == ["id", "text", "plan", "session", "count"]


def test_personal_data_is_reported(cli):
    ran = cli("import", write("log.jsonl", [request("Write to\nann@shop.org")]), "--out", "suite")
    assert f"an e-mail address is in 1 case ({lines()[0]['id']})" in ran.said


def test_metadata_never_passes_for_the_gold(cli):
    imported(cli, [request("a", metadata={"Label": "x", "text": "y"})])
    assert list(lines()[0]) == ["id", "text", "metadata.Label", "metadata.text", "count"]
    assert cli("check", "suite", "--dry-run").code == 0


@pytest.mark.parametrize(
    ("reply", "expect"),
    [
        (lambda n: "ab"[n % 2], "label"),
        (lambda n: json.dumps({"team": "ab"[n % 2], "urgent": n < 3}), ["team", "urgent"]),
        (lambda n: json.dumps({"team": "a", "total": n}), "label"),
        (lambda n: json.dumps({"items": [1]}), "label"),
        (lambda n: f"Your parcel {n} will be with you on Friday.", {"better": "prefer"}),
    ],
)
def test_expect_follows_the_replies(cli, reply, expect):
    imported(cli, [request(str(n), response=reply(n)) for n in range(30)])
    assert suite()["expect"] == expect
    assert cli("check", "suite", "--dry-run").code == 0
    assert "options" not in suite()["baseline"]
    assert cli("check", "suite", "--dry-run").code == 0


def test_the_logged_replies_are_an_arm(cli, server):
    imported(cli, [request(f"say {w}", response=w if w != "c" else "x") for w in "abc"])
    arms = {
        "baseline": {"answers": "logged.jsonl"},
        "candidates": {"new": {"model": "openai:m", "base_url": server.url}},
    }
    write("suite/noworse.yaml", json.dumps(suite() | arms))
    assert cli("check", "suite", "--json").json["candidates"][0]["labelling"]["disputed"] == 1


def test_check_gives_no_verdict_before_the_edit(cli):
    assert imported(cli, [request("a")])["edit"] == "candidate-prompt.md"
    assert "nothing to compare" in cli.refuses("check", "suite")


def test_no_file_is_written_over(cli):
    write("suite/cases.jsonl", "mine")
    log = write("log.jsonl", [request("a")])
    assert "already has cases.jsonl" in cli.refuses("import", log, "--out", "suite")
    assert [path.read_text() for path in Path("suite").iterdir()] == ["mine"]


def test_a_log_with_no_request_is_refused(cli):
    said = cli.refuses("import", write("log.jsonl", "{]\n"), "--out", "suite")
    assert "not valid JSON (1 time, first at log.jsonl, line 1)" in said
