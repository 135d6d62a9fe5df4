import json
from pathlib import Path

import numpy as np
import pytest
from support.data import suite, tickets, write

from noworse.stats.agreement import cohen_kappa
from noworse.studies.personal_data import personal_data

LONG = "My parcel was left in the rain and everything inside it is ruined"


def findings(cli, *flags):
    return {
        finding["rule"]: finding["cases"]
        for finding in cli("set", "lint", "--json", *flags).json["findings"]
    }


def case(name, text, label="billing"):
    return {"id": name, "text": text, "label": label}


def test_lint_finds_each_fault(cli, server):
    cases = [
        case("leak", " Where is my REFUND "),
        case("quoted", "the bank took the money back yesterday"),
        case("close", LONG + "!!", "shipping"),
        case("same1", "Cancel it"),
        case("same2", "Cancel it", "shipping"),
        case("near1", "I was charged twice for the same order last Tuesday"),
        case("near2", "I was charged twice for the same order last Tuesday.."),
        case("stray", "Hello", "biling"),
        case("blank", "Hm", ""),
        case("mail", "Write to someone@mail.shop"),
    ]
    arm = {
        "options": ["billing", "shipping", "fraud"],
        "examples": [
            {"text": "where is my refund", "label": "billing"},
            {"text": LONG, "label": "shipping"},
        ],
        "prompt": {"text": "For instance, The bank took the\nmoney back yesterday is billing."},
    }
    suite(server, cases, baseline=arm, candidates={}, slices=["label"])
    found = cli("set", "lint", "--json")
    assert found.code == 1
    assert [(f["rule"], f["cases"]) for f in found.json["findings"]] == [
        ("leak", ["leak"]),
        ("leak", ["quoted"]),
        ("conflict", ["same1", "same2"]),
        ("gold_not_an_option", ["stray"]),
        ("too_few_cases", []),
        ("small_slice", []),
        ("option_without_cases", []),
        ("blank_gold", ["blank"]),
        ("personal_data", ["mail"]),
        ("duplicate_with_other_label", ["same1", "same2"]),
        ("near_duplicate", ["near1", "near2"]),
        ("near_leak", ["close"]),
    ]
    assert "someone@" not in cli("set", "lint").said
    assert "Leaked into the examples of baseline: 1 case (leak)" in cli("check").said


def test_a_sound_set_passes_until_it_proves_too_easy(cli, server):
    words = np.random.default_rng(0).integers(10**8, size=80)
    suite(
        server,
        [
            own | {"text": f"{word:x} {own['label']}"}
            for word, own in zip(words, tickets(80), strict=True)
        ],
    )
    assert findings(cli) == {}
    cli("check")
    assert (list(findings(cli)), cli("set", "lint").code) == (["too_easy"], 0)


@pytest.mark.slow
def test_the_embedding_pass_finds_a_paraphrase(cli, server):
    suite(
        server, [case("a", "How can I reset my password?"), case("b", "How do I reset my password")]
    )
    assert "near_duplicate" not in findings(cli)
    assert findings(cli, "--embed")["near_duplicate"] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("card 4000 0566 5566 5556", ["a card number"]),
        ("order 4000 0566 5566 5557, 4111 1111 1111 1111", []),
        ("call +44 20 7946 0000", ["a phone number"]),
        ("call (212) 555-0142 on 2026-12-25, order 123-456-7890, a@example.com", []),
    ],
)
def test_personal_data(text, kinds):
    assert personal_data(text) == kinds


def test_banking77s_six_leaks(cli, public_data):
    data = public_data / "banking77"
    baseline = {"model": "local", "examples": str(data / "train.csv")}
    write(
        "noworse.yaml",
        {"cases": str(data / "test.csv"), "expect": "category", "baseline": baseline},
    )
    assert len(findings(cli)["leak"]) == 6


SUITE = """# ours
cases: cases.csv # the set
baseline:
  model: openai:m
  base_url: {url}
  options: [007, no, billing, shipping]
candidates:
  new: {{prompt: {{text: new}}}}
"""


@pytest.fixture
def spreadsheet_set(server):
    write(
        "cases.csv",
        "\ufeffid;text;label\n"
        + "".join("{id};{text};{label}\n".format(**own) for own in tickets(20)),
    )
    write("noworse.yaml", SUITE.format(url=server.url))


def test_add_puts_new_cases_in_a_slice_that_the_suite_checks(cli, spreadsheet_set):
    rows = [
        {"id": "t000", "question": "A; new billing", "gold": "billing"},
        {"question": "TICKET 1 about shipping.", "gold": "x"},
        {"question": "b", "gold": "?"},
    ]
    write("more.jsonl", rows)
    result = cli("set", "add", "more.jsonl", "--slice", "incidents", "--must-pass", "--json").json
    assert (result["added"], result["duplicates"], result["unlabelled"]) == (1, 1, 1)
    assert Path("cases.csv").read_text().endswith(';"A; new billing";billing;incidents\n')
    assert Path("noworse.yaml").read_text().startswith("# ours\ncases: cases.csv # the set\n")
    assert "[007, no, " in Path("noworse.yaml").read_text()
    checks = cli("check", "--json").json["candidates"][0]["checks"]
    assert [(c["slice_name"], c["must_pass"]) for c in checks][1:] == [
        ("label=billing", False),
        ("label=shipping", False),
        ("incidents", True),
    ]
    assert cli("set", "add", "more.jsonl", "--json").json["added"] == 0


def test_add_takes_a_runs_mistakes_and_versions_a_frozen_set(cli, spreadsheet_set):
    cli("set", "freeze")
    before = Path("cases.csv").read_bytes()
    log = [own | {"predicted": "billing"} for own in tickets(26)[16:]]
    cli("compare", write("log.csv", log), "--out", "run")
    assert "ADDED 3 cases; cases.v2.csv has 23, as version 2" in cli("set", "add", "run").said
    assert Path("cases.csv").read_bytes() == before
    assert cli("check", "--json").json["set"]["version"] == "2"


def test_add_draws_just_what_plan_asks_for(cli, server):
    suite(server, tickets(100)[::2] + tickets(20)[1::2])
    asked = {piece["slice_name"]: piece["add"] for piece in cli("plan", "--json").json["slices"]}
    cli("set", "add", write("pool.csv", tickets(900)[100:]), "--needed")
    now = {piece["slice_name"]: piece["cases"] for piece in cli("plan", "--json").json["slices"]}
    assert now["label=shipping"] >= 10 + asked["label=shipping"]
    assert (now["overall"], cli("plan", "--json").json["add"]) == (60 + asked["overall"], 0)


def test_add_refuses_a_case_without_gold_and_changes_nothing(cli, spreadsheet_set):
    before = Path("cases.csv").read_bytes()
    write("more.jsonl", [{"text": "a", "label": "billing"}, {"text": "b"}])
    assert 'more.jsonl, line 2 has no "label"' in cli.refuses("set", "add", "more.jsonl")
    assert Path("cases.csv").read_bytes() == before


def test_kappa_has_its_textbook_value():
    """Both yes 20, both no 15, and 5 and 10 split: agreement 0.7, by chance 0.5."""
    first, second = zip(*["yy"] * 20, *["yn"] * 5, *["ny"] * 10, *["nn"] * 15, strict=True)
    assert cohen_kappa(first, second)[0] == pytest.approx(0.4)
    assert cohen_kappa("aa", "aa") is None


@pytest.mark.parametrize(("n", "kappa"), [(30, 0.9), (100, 0.5), (300, 0.1)])
def test_kappas_interval_holds_the_truth(n, kappa):
    """A labeller who copies the other with chance k, and else guesses alike, has a kappa of k."""
    random, held = np.random.default_rng(0), []
    for _ in range(600):
        first, guess = random.choice(list("abc"), (2, n), p=[0.6, 0.3, 0.1])
        _, low, high = cohen_kappa(
            first.tolist(), np.where(random.random(n) < kappa, first, guess).tolist()
        )
        held.append(low <= kappa <= high)
    assert 0.92 <= np.mean(held) < 1


def test_agree_joins_by_id_and_lists_the_differences(cli):
    ours = [{"id": i, "text": f"t{i}", "team": "ab"[i % 2], "mood": "calm"} for i in range(10)]
    theirs = [
        own | {"team": "b" if own["id"] == 2 else own["team"].upper()} for own in reversed(ours[1:])
    ]
    result = cli("set", "agree", write("a.csv", ours), write("b.jsonl", theirs), "--json").json
    team, mood = result["fields"]
    assert (result["only_in_one"], team["n"], mood["kappa"]) == (1, 9, None)
    assert team["differences"] == [{"id": "2", "text": "t2", "first": "a", "second": "b"}]
    assert team["kappa"] == pytest.approx((8 / 9 - 42 / 81) / (1 - 42 / 81))


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            "Our set\r\ntext;n;label;\r\nhi;1;a;my note\r\n",
            "Our set\r\ntext;n;label;\r\nhi;1;a;my note\r\n007;2;;\r\n",
        ),
        (
            "a.jsonl",
            '{"text":"hi", "n":1.50, "label":null}\n',
            '{"text":"hi", "n":1.50, "label":null}\n{"text": "007", "n": 2, "label": null}\n',
        ),
        (
            "a.json",
            '{"about": "ours", "cases": [{"text": "hi", "n": 1, "label": "a"}]}',
            {
                "about": "ours",
                "cases": [
                    {"text": "hi", "n": 1, "label": "a"},
                    {"text": "007", "n": 2, "label": ""},
                ],
            },
        ),
    ],
)
def test_add_leaves_the_rest_of_the_file_as_it_was(cli, server, name, before, after):
    Path(name).symlink_to(write(f"data/{name}", before))
    write(
        "noworse.yaml", {"cases": name, "baseline": {"model": "openai:m", "base_url": server.url}}
    )
    assert cli("set", "add", write("more.csv", "text,n,label\n007,2,\n")).code == 0
    written = Path("data", name).read_bytes().decode()
    assert (written if isinstance(after, str) else json.loads(written)) == after


def test_one_text_with_another_context_and_label_is_a_new_case(cli, server):
    first = {"text": "Can I return it?", "context": "30 days", "label": "yes"}
    suite(server, [first])
    write("more.jsonl", [first | {"context": "no returns", "label": "no"}, first | {"label": "no"}])
    result = cli("set", "add", "more.jsonl", "--json").json
    assert (result["added"], result["duplicates_at"]) == (1, ["line 2"])
