"""A scripted model with planted blocks. `twin a` and `twin b` stand in for each other."""

import random
import subprocess
from pathlib import Path

import pytest
from support.data import read_csv, suite, write
from support.repository import begin
from support.server import completion

LABELS = ["billing", "refund", "fraud"]
SECTIONS = ["Role", "Twin A", "History", "Fraud rule", "Twin B", "Tone", "Legal"]
USELESS = {"prompt/role", "prompt/history", "prompt/tone", "prompt/legal"}
TWINS = {"prompt/twin-a", "prompt/twin-b"}


def prompt(sections=SECTIONS):
    return "\n".join(
        f"## {title}\n{'Words and more words. ' * (3 + i)}\n" for i, title in enumerate(sections)
    )


def model(noise=0.0):
    def answer(seen):
        system, number = seen.system or "", int(seen.text.split()[1])
        lacks = {
            "fraud": "Fraud rule" not in system,
            "refund": "Twin" not in system,
            "billing": "Pedantry" in system,
        }
        is_wrong = (lacks[seen.label] and number % 2) or random.Random(seen.raw).random() < noise
        return completion(
            "other" if is_wrong else seen.label,
            usage={"prompt_tokens": len(system.split()) + 10, "completion_tokens": 1},
        )

    return answer


@pytest.fixture
def planted(server):
    def make(cases=600, sections=SECTIONS, noise=0.0, **keys):
        server.script = model(noise)
        write("prompts/system.md", prompt(sections))
        rows = [
            {"id": f"t{i}", "text": f"ticket {i} about {LABELS[i % 3]}", "label": LABELS[i % 3]}
            for i in range(cases)
        ]
        arm = {"prompt": "prompts/system.md", "price": {"input": 10, "output": 0}} | keys.pop(
            "baseline", {}
        )
        suite(
            server,
            rows,
            baseline=arm,
            candidates={},
            traffic={"requests_per_day": 1000},
            concurrency=32,
            **keys,
        )

    return make


@pytest.mark.slow
def test_ablate_against_a_ref_studies_the_blocks_that_the_branch_cut(cli, planted):
    planted(120, ["Twin A", "Fraud rule"])
    begin()
    write("prompts/system.md", prompt(["Twin A", "Tone"]))
    ran = cli("ablate", "--against", "main", "--json")
    protects = {b["name"]: [e["slice_name"] for e in b["protects"]] for b in ran.json["blocks"]}
    assert "label=fraud" in protects["prompt/fraud-rule"]
    assert "prompt/tone" not in protects
    assert "The baseline is that of main" in ran.said


@pytest.mark.slow
def test_shrink_against_a_ref_writes_in_the_working_tree(cli, planted):
    planted(sections=["Twin A", "Fraud rule", "Legal"])
    begin()
    Path("prompts/system.md").unlink()
    Path("prompts").rmdir()
    write("noworse.yaml", Path("noworse.yaml").read_text().replace("prompts/system.md", "new.md"))
    write("new.md", prompt(["Tone"]))
    result = cli("shrink", "--against", "main", "--json").json
    assert result["dropped"] == ["prompt/legal"]
    assert result["written"]["candidate"] == {"prompt": "prompts/system.shrunk.md"}
    assert "Fraud rule" in Path("prompts/system.shrunk.md").read_text()
    assert Path("shrunk.diff").read_text().startswith("--- a/prompts/system.md")


@pytest.mark.slow
def test_ablate_names_what_each_block_protects_and_taxes(cli, planted):
    planted(120, [*SECTIONS, "Pedantry"])
    result = cli("ablate", "--json", "--out", "run").json
    blocks = {block["name"]: block for block in result["blocks"]}
    moved = {
        name: (
            [e["slice_name"] for e in block["protects"]],
            [e["slice_name"] for e in block["taxes"]],
        )
        for name, block in blocks.items()
        if block["protects"] or block["taxes"]
    }
    assert moved == {
        "prompt/fraud-rule": (["label=fraud", "overall"], []),
        "prompt/pedantry": ([], ["label=billing", "overall"]),
    }
    rule = blocks["prompt/fraud-rule"]
    assert (rule["tokens"], rule["is_estimate"], rule["per_year"]) == (
        27,
        False,
        pytest.approx(27e-5 * 365_000),
    )
    assert rule["broken"] == [f"t{i}" for i in range(5, 120, 6)]
    assert {row["candidate"] for row in read_csv("run/regressions.csv")} == {"prompt/fraud-rule"}
    assert "verdict" not in result
    ran = cli("ablate")
    assert (ran.code, "0/0 calls" in ran.err) == (0, True)
    assert "Protects label=fraud (-50.0)" in ran.said


@pytest.mark.slow
def test_ablate_counts_its_calls_first_and_keeps_to_its_cap(cli, planted, server):
    planted(30)
    assert cli("ablate", "--dry-run", "--block", "twin*", "--json").json["calls"] == 90
    assert server.seen == []
    assert cli("ablate", "--max-cost", "0.05").code == 4


@pytest.mark.parametrize("command", ["ablate", "shrink"])
def test_fresh_asks_each_request_once_more(cli, planted, server, command):
    planted(12, ["Twin A", "Legal"], allow_thin=True)
    cli(command)
    first = sorted(seen.raw for seen in server.seen)
    server.seen.clear()
    cli(command)
    assert server.seen == []
    cli(command, "--fresh")
    assert sorted(seen.raw for seen in server.seen) == first != []


@pytest.mark.slow
def test_ablate_leaves_out_what_the_model_cannot_read(cli):
    cli("init")
    assert not any(
        name.startswith("prompt") for name in cli("ablate", "--dry-run", "--json").json["blocks"]
    )
    assert "does not read prompt" in cli.refuses("ablate", "--block", "prompt")


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.01])
def test_shrink_drops_the_useless_blocks_and_keeps_one_twin(cli, planted, noise):
    planted(noise=noise)
    ran = cli("shrink", "--json")
    result = ran.json
    assert (ran.code, result["verdict"]) == (0, "ship")
    assert set(result["dropped"]) >= USELESS
    assert "prompt/fraud-rule" in result["kept"]
    assert len(TWINS & set(result["kept"])) in ((1, 2) if noise else (1,))


@pytest.mark.slow
def test_shrink_confirms_once_on_cases_that_the_search_never_saw(cli, planted, server):
    planted()
    result = cli("shrink", "--json", "--out", "run").json
    confirmed = {row["text"]: row["gold"] for row in read_csv("run/cases.csv")}
    prompts = {seen.system for seen in server.seen if seen.text in confirmed}
    assert prompts == {prompt(), Path("prompts/system.shrunk.md").read_text()}
    assert [list(confirmed.values()).count(label) for label in LABELS] == [120] * 3
    assert result["saving"]["per_year"] == pytest.approx(
        result["saving"]["tokens"] * 1e-5 * 365_000
    )
    assert result["written"]["candidate"] == {"prompt": "prompts/system.shrunk.md"}


@pytest.mark.slow
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_shrink_writes_a_diff_that_applies_and_overwrites_nothing(cli, planted, line_end):
    planted(300)
    write("prompts/system.md", prompt().replace("\n", line_end))
    write("prompts/system.shrunk.md", "mine")
    assert "can go, which saves $" in cli("shrink").said
    assert (
        Path("prompts/system.md").read_text(),
        Path("prompts/system.shrunk.md").read_text(),
    ) == (prompt(), "mine")
    subprocess.run(["git", "apply", "shrunk-2.diff"], check=True)
    assert Path("prompts/system.md").read_text() == Path("prompts/system.shrunk-2.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["jsonl", "csv", "json"])
def test_the_files_that_shrink_writes_give_the_confirmed_requests(cli, planted, server, ending):
    examples = [
        {"id": i, "text": f"ticket {i}, about {label}", "label": label}
        for i, label in enumerate(LABELS)
    ]
    write("teams.yaml", "billing: 'Bills: all. Twin matters.'\n'no': Never. Ever.\n")
    arm = {
        "examples": str(write(f"examples.{ending}", examples)),
        "options": "teams.yaml",
        "drop": "role",
    }
    planted(300, ["Role", "Fraud rule", "Tone"], baseline=arm)
    result = cli("shrink", "--keep", "examples/refund", "--json").json
    confirmed = server.take()[-40:]
    new = result["written"]["candidate"]
    planted(300, ["Role", "Fraud rule", "Tone"], baseline=arm | new)
    bodies = [request["body"] for request in cli("check", "--dry-run", "--json").json["requests"]]
    assert sum(seen.body in bodies for seen in confirmed) >= 10
    assert "- billing: Twin matters.\n- no" in bodies[0]["messages"][0]["content"]
    assert len(bodies[0]["messages"]) == 4


@pytest.mark.slow
def test_what_fails_on_the_unseen_cases_is_not_written(cli, planted, server):
    planted()
    cli("shrink", "--out", "run")
    unseen = {row["text"] for row in read_csv("run/cases.csv")}
    Path("prompts/system.shrunk.md").unlink()
    cli("cache", "clear", "--all")
    server.script = lambda seen: (
        "other" if seen.text in unseen and "Legal" not in seen.system else model()(seen)
    )
    ran = cli("shrink")
    assert (ran.code, list(Path("prompts").glob("*shrunk*"))) == (1, [])
    assert "NOT CONFIRMED" in ran.said


@pytest.mark.slow
def test_a_thin_confirmation_says_why_and_its_advice_passes(cli, planted, server):
    planted(210)
    cli("shrink", "--out", "run")
    unlucky = next(row["text"] for row in read_csv("run/cases.csv") if "refund" in row["text"])
    Path("prompts/system.shrunk.md").unlink()
    cli("cache", "clear", "--all")
    server.script = lambda seen: (
        "other" if seen.text == unlucky and "Legal" not in seen.system else model()(seen)
    )
    said = cli("shrink", "--out", "thin").said
    assert "too few unseen ones to rule harm out in 1 check (as few as 42)" in said
    for shown in (said, *(Path("thin", own).read_text() for own in ("report.html", "summary.md"))):
        assert ("Cut less" in shown, "allow-thin" in shown) == (True, False)
    flags = said.partition("accept a wider margin: ")[2].split()[:4]
    assert said.index("Add cases") < said.index("wider margin")
    assert (flags[0], cli("shrink", *flags).code) == ("--enough", 0)


@pytest.mark.slow
def test_shrink_does_not_cut_a_prefix_out_of_the_cache(cli, planted):
    planted(
        300,
        baseline={
            "price": {"input": 10, "cache_read": 0.1, "output": 0},
            "caching": {"minimum": 170, "hit_rate": 1},
        },
    )
    result = cli("shrink", "--json").json
    assert result["saving"]["per_request"] > 0
    assert 170 <= result["tokens"] - result["saving"]["tokens"] < 200


@pytest.mark.slow
def test_enough_ends_the_search_sooner(cli, planted):
    planted(300)
    modest, whole = (cli("shrink", "--json", *flags).json for flags in (["--enough", "20%"], []))
    assert modest["trials"] < whole["trials"]
    assert 0.18 * modest["tokens"] < modest["saving"]["tokens"] < whole["saving"]["tokens"]


@pytest.mark.slow
def test_a_service_that_ignores_its_prompt_is_not_shrunk(cli, planted, server):
    planted(300, baseline={"model": server.url})
    server.script = lambda seen: {"answer": seen.body["text"].split()[-1]}
    assert "may not read what it is sent" in cli.refuses("shrink")
    assert "the edit was never tested" in cli("ablate").said


def test_a_set_too_small_to_confirm_costs_nothing(cli, planted, server):
    planted(90)
    said = cli.refuses("shrink")
    assert "too small to confirm anything" in said
    assert "the set needs 1.7 times as many" in said
    assert server.seen == []


@pytest.mark.slow
def test_shrink_keeps_back_enough_of_max_cost_to_confirm(cli, planted, server):
    planted(300, baseline={"price": {"request": 0.001}})
    assert "nothing was spent" in cli.refuses("shrink", "--max-cost", "0.3")
    assert server.seen == []
    result = cli("shrink", "--max-cost", "1", "--json").json
    assert len(server.seen) <= 1000
    assert (result["verdict"], result["warnings"]) == (
        "ship",
        ["The search ended early, to leave enough of --max-cost to confirm."],
    )


@pytest.mark.slow
def test_a_must_pass_case_holds_its_block_in_place(cli, planted, server):
    planted(300, slices=["label", {"where": {"id": "t0"}, "must_pass": True}])
    server.script = lambda seen: (
        "other" if " 0 " in seen.text and "Legal" not in (seen.system or "") else model()(seen)
    )
    result = cli("shrink", "--json").json
    assert (result["verdict"], "prompt/legal" in result["kept"]) == ("ship", True)
