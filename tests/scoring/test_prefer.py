"""`prefer`: which of two answers is better, by a judge, by people or from a file."""

import json
from pathlib import Path

import pytest
from numpy.random import default_rng
from support.command import start
from support.data import read_csv, write
from support.repository import begin

import noworse
from benchmarks import preferences
from benchmarks.guarantees import exceeds_promise
from noworse.commands.unlabelled.desk import Desk
from noworse.commands.unlabelled.stored_verdict import StoredVerdict

SAYS = {"win": ("poor", "good"), "loss": ("good", "poor"), "tie": ("fine", "okay")}
SAYS |= {"equal": ("same", "same"), "split": ("this", "that")}


def chat(server=None, *, outcomes, padding=("", ""), candidates=("new",), **keys):
    """A suite of recorded answers, whose first word tells the judge what to say."""
    kinds = [kind for kind, count in outcomes.items() for _ in range(count)]
    write("cases.jsonl", [{"id": f"c{i}", "text": f"question {i}"} for i in range(len(kinds))])
    for side, name in enumerate(("old", "new")):
        texts = [f"{SAYS[kind][side]} {i}{padding[side]}" for i, kind in enumerate(kinds)]
        answer(name, texts)
    suite = {
        "cases": "cases.jsonl",
        "expect": {"better": {"scorer": "prefer", "criteria": "Be kind."}},
        "baseline": {"name": "old", "answers": "old.jsonl"},
        "candidates": {name: {"answers": f"{name}.jsonl"} for name in candidates},
    }
    if server:
        suite["judge"] = {"model": "openai:m", "base_url": server.url}
        server.script = judging(fairly)
    write("noworse.yaml", suite | keys)


def answer(name, texts):
    write(f"{name}.jsonl", [{"id": f"c{i}", "predicted": text} for i, text in enumerate(texts)])


def judging(pick):
    def script(seen):
        verdict = pick(*json.loads(seen.text)["answers"].values())
        return json.dumps({"reason": "Answer 1 differs in tone.", "verdict": verdict})

    return script


def fairly(first, second):
    if first.startswith(SAYS["split"]):
        return "1"
    return "1" if first.startswith("good") else "2" if second.startswith("good") else "tie"


def by_length(first, second):
    return "tie" if len(first) == len(second) else "1" if len(first) > len(second) else "2"


def checked(cli, *flags):
    ran = cli("check", "--json", *flags)
    candidate = ran.json["candidates"][0]
    return ran, candidate["checks"][0], candidate["preferences"][0]


def codes(ran):
    return {notice["code"] for notice in ran.json["notices"]}


@pytest.mark.slow
def test_the_judge_sees_both_orders_unnamed_and_stops_when_it_is_settled(cli, server):
    chat(server, outcomes={"win": 300, "loss": 200, "tie": 300, "equal": 200})
    assert cli("check", "--dry-run", "--json").json["judge_calls"] == 1600
    ran, check, counts = checked(cli)
    assert (ran.code, check["margin"], check["baseline"]) == (0, 0.15, None)
    assert ran.json["judge"]["usage"]["calls"] == len(server.seen) == 2 * counts["judged"] < 400
    shown = [tuple(json.loads(seen.text)["answers"].values()) for seen in server.seen]
    assert {pair[::-1] for pair in shown} == set(shown)
    assert not any(word in seen.text for seen in server.seen for word in ("old", "new", "same"))
    assert "Be kind." in json.dumps(server.seen[0].body)
    again = cli("check")
    assert "Ruled out: losing by more than 57 to 43" in again.said
    assert len(server.seen) == 2 * counts["judged"]


@pytest.mark.slow
def test_a_loss_blocks_beside_other_metrics_and_carries_its_reason(cli, server):
    expect = {"better": "prefer", "short": {"scorer": "max_words", "value": 5}}
    chat(
        server, outcomes={"loss": 70, "win": 10, "tie": 20}, expect=expect, minimums={"short": 0.5}
    )
    ran = cli("check", "--json")
    checks = {check["metric"]: check for check in ran.json["candidates"][0]["checks"]}
    assert (ran.code, checks["better"]["status"], checks["short"]["status"]) == (1, "worse", "safe")
    assert (checks["short"]["margin"], checks["short"]["candidate"]) == (0.05, 1)
    broken = read_csv(".noworse/runs/0001/regressions.csv")[0]
    assert (broken["baseline_answer"][:4], broken["candidate_answer"][:4]) == SAYS["loss"]
    assert broken["reason"].startswith("Answer 1 differs in tone. (Answer 1 is from ")


@pytest.mark.slow
def test_the_page_shows_both_answers_with_the_reason(cli, server, page):
    chat(server, outcomes={"loss": 60})
    cli("check")
    page.goto(Path(".noworse/runs/0001/report.html").absolute().as_uri())
    shown = page.locator("#list article").first.inner_text()
    assert all(words in shown for words in ("good", "poor", "differs in tone"))


def test_a_split_leaves_the_count_and_is_no_tie(cli, server):
    chat(server, outcomes={"win": 10, "loss": 12, "tie": 13, "split": 15})
    ran, check, counts = checked(cli, "--margin", "0.3")
    assert (counts["split"], counts["tied"], check["n"]) == (15, 13, 35)
    assert (check["margin"], check["change"]) == (0.3, pytest.approx(-2 / 35))
    assert (ran.code, "split_orders" in codes(ran)) == (3, True)
    outcomes = [row["outcome"] for row in read_csv(".noworse/runs/0001/cases.csv")]
    assert (outcomes.count("split"), outcomes.count("tied")) == (15, 13)


@pytest.mark.slow
@pytest.mark.parametrize("equal", [0, 300])
@pytest.mark.parametrize(
    ("pick", "hold"), [(lambda *_: "1", "split_orders"), (by_length, "longer_wins")]
)
def test_a_judge_that_goes_by_place_or_length_ships_nothing(cli, server, pick, hold, equal):
    chat(server, outcomes={"loss": 300, "equal": equal})
    answer("new", [f"poor {i}, at length" if i < 300 else f"same {i}" for i in range(300 + equal)])
    server.script = judging(pick)
    ran, check, _ = checked(cli, "--allow-thin")
    assert (ran.code, check["status"], check["held_by"]) == (3, "suspect", hold)
    assert (hold in codes(ran), len(server.seen) < 100) == (True, True)
    assert "noworse label" in cli("check").said


@pytest.mark.parametrize(
    ("pick", "hold"), [(lambda *_: "1", "split_orders"), (by_length, "longer_wins")]
)
@pytest.mark.parametrize(("harmed", "code"), [(12, 3), (2, 0)])
def test_such_a_judge_holds_a_watched_slice_that_may_be_worse(
    cli, server, pick, hold, harmed, code
):
    chat(server, outcomes={"loss": harmed, "equal": 300 - harmed}, slices=[], watch=["group"])
    groups = ["small"] * 12 + ["large"] * 288
    cases = [{"id": f"c{i}", "text": f"q{i}", "group": own} for i, own in enumerate(groups)]
    write("cases.jsonl", cases)
    answer("new", [f"poor {i}, at length" if i < harmed else f"same {i}" for i in range(300)])
    server.script = judging(pick)
    ran = cli("check", "--json")
    checks = ran.json["candidates"][0]["checks"]
    holding = [c["held_by"] for c in checks if c["status"] != "safe" and not c["watch"]]
    assert (ran.code, holding) == (code, [hold] if code else [])


@pytest.mark.slow
def test_a_preference_holds_only_for_its_own_pair(cli):
    chat(outcomes={"win": 60})
    assert cli("check").code == 4
    write("better.csv", [{"id": f"c{i}", "label": "New"} for i in range(60)])
    assert cli("check", "--labels", "better.csv").code == 0
    assert cli("check").code == 0
    # The baseline's answers lost before, which says nothing of them against these.
    answer("new", [f"awful {i}" for i in range(60)])
    ran, check, _ = checked(cli)
    assert (ran.code, check["labelled"]) == (4, 0)


@pytest.mark.slow
def test_each_candidate_meets_the_baseline(cli, server):
    chat(server, outcomes={"tie": 80}, candidates=("new", "other"))
    answer("old", [f"fine {i}" if i % 2 else f"good {i}" for i in range(80)])
    answer("new", [f"good {i}" for i in range(80)])
    answer("other", [f"poor {i}" for i in range(80)])
    verdicts = [own["verdict"] for own in cli("check", "--json").json["candidates"]]
    assert verdicts == ["ship", "block"]
    write("better.csv", [{"id": "c1", "label": "old"}])
    assert "which candidate" in cli("check", "--labels", "better.csv").said


@pytest.mark.slow
def test_people_are_dealt_one_pair_at_a_time(cli):
    chat(outcomes={"win": 80}, candidates=("new", "other"))
    answer("other", [f"awful {i}" for i in range(80)])
    cli("check")
    desk = Desk(StoredVerdict(Path()), by=None, again=False)
    while due := desk.deal("tab"):
        shown = desk.labels.answers(*due)
        best = max(shown, key=lambda text: ["awful", "poor", "good"].index(text.split()[0]))
        assert len(shown) == 2
        desk.keep(desk.labels.picked(due.row, due.metric, [best], shown))
        desk.refresh()
    assert [own.verdict for own in desk.stored.run().findings.candidates] == ["ship", "block"]
    assert desk.labelled < 40


def test_the_sheet_takes_numbers_and_ties_and_nothing_else(cli):
    chat(outcomes={"loss": 50, "tie": 10}, padding=("\nBye", ""))
    cli("check")
    rows = read_csv(".noworse/runs/0001/to-label.csv")
    for row in rows:
        verdict = fairly(row["answer #1"], row["answer #2"])
        row["label"] = verdict if verdict == "tie" else f"#{verdict}"
    ran, _, counts = checked(cli, "--labels", write("filled.csv", rows))
    assert (ran.code, counts["lost"], counts["tied"], counts["judged"]) == (1, 50, 10, 0)
    slip = cli("check", "--labels", write("slip.csv", [{"id": "c1", "label": "neww"}]))
    assert (slip.code, "names no arm" in slip.said) == (2, True)


def test_a_failed_judge_leaves_it_incomplete(cli, server):
    chat(server, outcomes={"win": 60})
    server.script = lambda seen: "I like both."
    ran = cli("check")
    assert (ran.code, "cannot be read" in ran.said) == (4, True)


@pytest.mark.parametrize(
    "command",
    [["pin"], ["plan"], ["check", "--minimum", "0.5"], ["check", "--repeats", "2"]],
)
def test_what_needs_a_rate_refuses_it(cli, server, command):
    chat(server, outcomes={"win": 60})
    ran = cli(*command)
    assert (ran.code, "`prefer`" in ran.said, server.seen) == (2, True, [])


@pytest.mark.slow
@pytest.mark.parametrize("has_judge", [True, False])
def test_it_is_the_default_for_unlabelled_free_text(cli, server, has_judge):
    long = " is what I would say to that"
    judge = server if has_judge else None
    chat(judge, outcomes={"loss": 60}, padding=(long, long), expect=None, unlabelled=True)
    file = write("better.csv", [{"id": f"c{i}", "label": "old"} for i in range(60)])
    ran, check, _ = checked(cli, *([] if has_judge else ["--labels", file]))
    assert (ran.code, check["metric"], check["margin"]) == (1, "better", 0.15)
    for flags in (["--unlabelled"], ["--scorer", "prefer"]):
        ran = cli("compare", "old.jsonl", "new.jsonl", *flags, "--labels", file, "--json")
        assert (ran.code, ran.json["candidates"][0]["preferences"][0]["lost"]) == (1, 60)


@pytest.mark.slow
def test_people_choose_in_the_browser_until_it_is_settled(cli, page):
    chat(outcomes={"loss": 200})
    cli("check")
    with start("label", "--no-browser") as process:
        try:
            page.goto(process.stderr.readline().split()[-1])
            page.get_by_text("Which answer is better?").wait_for()
            assert page.get_by_text("Be kind.").is_visible()
            assert page.locator("#type").is_hidden()
            for count in range(40):
                page.locator("#count", has_text=f"{count} labelled").wait_for()
                page.wait_for_selector("body.ready:not(.saving)")
                if page.locator("#item").is_hidden():
                    break
                page.locator("#answers button", has_text="good").click()
            assert process.wait(30) == 1
        finally:
            process.kill()


def test_equal_answers_do_not_dilute_a_loss_when_splits_leave():
    """With the splits only left out, this 15-point drop would show as 12."""
    truth = preferences.Truth("", 20_000, 0.15, split=0.45, equal=0.5, tolerance=0.14)
    assert preferences.judged(truth, default_rng(0))[0] == "inconclusive"


@pytest.mark.slow
def test_a_loss_at_the_margin_seldom_ships_in_simulation():
    ships, _, _ = preferences.simulate(preferences.Truth("", 200, 0.15, split=0.3), 10)
    assert not exceeds_promise(ships, 10)


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def preferred(rows, verdicts):
    """The two models of PandaLM's rows, with the first as the candidate."""
    old, new = ([{"id": r["id"], "predicted": r[f"output_{n}"]} for r in rows] for n in "21")
    words = {"1": "candidate", "2": "baseline", "tie": "tie"}
    labels = [{"id": r["id"], "label": words.get(verdicts[r["id"]], "(skip)")} for r in rows]
    return noworse.compare(old, new, scorer="prefer", labels=labels)


def test_peoples_preferences_give_pandalms_counts(public_data):
    cases = lines(public_data / "pandalm/cases.jsonl")
    expected = json.loads((public_data / "pandalm/expected.json").read_text())
    for models, counts in expected["human_by_pair"].items():
        rows = [row for row in cases if f"{row['model_1']} vs {row['model_2']}" == models]
        [candidate] = preferred(rows, {row["id"]: row["gold"] for row in rows}).candidates
        [own], equal = candidate.preferences, len(rows) - candidate.labelling.disputed
        assert (own.won, own.tied + equal, own.lost) == (
            counts["win"],
            counts["tie"],
            counts["loss"],
        ), models


def test_pandalms_judges_agree_with_people_as_published(public_data):
    cases = lines(public_data / "pandalm/cases.jsonl")
    expected = json.loads((public_data / "pandalm/expected.json").read_text())

    def outcomes(verdicts):
        return preferred(cases, verdicts).outcomes()["outcome"]

    people = outcomes({row["id"]: row["gold"] for row in cases})
    for name, figures in expected["judges"].items():
        verdicts = {row["id"]: row["verdict"] for row in lines(public_data / "pandalm" / name)}
        assert (outcomes(verdicts) == people).sum() == figures["all"]["agree"], name


@pytest.mark.parametrize("name", ["gpt-4.jsonl", "chatgpt.jsonl"])
def test_llmbars_orders_disagree_as_published(cli, server, public_data, monkeypatch, name):
    cases = lines(public_data / "llmbar/cases.jsonl")
    verdicts = {row["id"]: row for row in lines(public_data / "llmbar" / name)}
    monkeypatch.setattr("noworse.project.labeller._SMALLEST_BATCH", len(cases))  # judge them all
    chat(server, outcomes={"tie": 1})
    write("cases.jsonl", [{"id": row["id"], "text": row["id"]} for row in cases])
    for arm, key in (("old", "output_1"), ("new", "output_2")):
        write(f"{arm}.jsonl", [{"id": row["id"], "predicted": row[key]} for row in cases])
    firsts = {row["id"]: row["output_1"].split() for row in cases}

    def replayed(seen):
        asked = json.loads(seen.text)
        recorded = verdicts[asked["input"]]
        if asked["answers"]["1"].split() == firsts[asked["input"]]:
            return json.dumps({"verdict": recorded["verdict_original"]})
        return json.dumps({"verdict": {"1": "2", "2": "1"}[recorded["verdict_swapped"]]})

    server.script = replayed
    _, check, counts = checked(cli)
    expected = json.loads((public_data / "llmbar/expected.json").read_text())["judges"][name]
    flips = expected["overall"]["order_flips"]
    assert (counts["judged"], counts["split"], check["n"]) == (419, flips, 419 - flips)


@pytest.mark.slow
@pytest.mark.parametrize(("empty", "code"), [(200, 3), (60, 3), (1, 0)])
def test_a_judge_that_finds_no_fault_with_empty_answers_ships_only_a_few(cli, server, empty, code):
    chat(server, outcomes={"tie": 200})
    answer("new", ["" if i < empty else f"okay {i}" for i in range(200)])
    ran, check, _ = checked(cli, "--allow-thin")
    assert (ran.code, check["held_by"]) == (code, "empty_answers" if code else None)


@pytest.mark.parametrize("earlier", [{}, {"margin": 0.05}])
def test_its_usual_margins_are_no_loosening(cli, earlier):
    chat(outcomes={"win": 20}, **earlier)
    begin()
    chat(outcomes={"win": 20})
    loosened = cli("check", "--against", "HEAD", "--json").json["against"]["loosened"]
    assert loosened == (["the margin of better went from 0.05 to 0.15"] if earlier else [])


@pytest.mark.parametrize("flag", ["--allow-thin", "--watch=group=small"])
def test_empty_answers_hold_a_small_slice_too(cli, server, flag):
    chat(server, outcomes={"tie": 12, "equal": 288}, slices=["group"])
    groups = ["small"] * 12 + ["large"] * 288
    cases = [{"id": f"c{i}", "text": f"q{i}", "group": own} for i, own in enumerate(groups)]
    write("cases.jsonl", cases)
    answer("new", ["" if i < 12 else f"same {i}" for i in range(300)])
    ran = cli("check", flag)
    assert ran.code == 3
    assert "only by giving empty answers" in ran.said


def conduct(tool, call_id="c1", words="Done, and your booking is as you asked for it."):
    call = {"id": call_id, "function": {"name": tool, "arguments": '{"id": 7}'}}
    return [
        {"role": "user", "content": "Please change my booking."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": f"OK {call_id}"},
        {"role": "assistant", "content": words},
    ]


@pytest.mark.parametrize("flags", [{"scorer": "prefer"}, {"unlabelled": True}])
@pytest.mark.parametrize(
    ("column", "old", "new", "disputed"),
    [
        ("messages", conduct("move"), conduct("cancel"), 40),
        ("messages", conduct("move"), conduct("move", "c2"), 0),
        ("messages", conduct("move")[:1], [{"role": "user", "content": "Another prompt"}], 0),
        ("messages", [{"did": "move"}], [{"did": "cancel"}], 40),
        ("tool_calls", [{"name": "move"}], [{"name": "cancel"}], 40),
    ],
)
def test_the_same_last_words_do_not_hide_other_actions(column, old, new, disputed, flags):
    said = conduct("move")[-1]["content"]
    arms = ([{"id": n, "output": said, column: own} for n in range(40)] for own in (old, new))
    result = noworse.compare(*arms, **flags)
    assert result.candidates[0].labelling.disputed == disputed


@pytest.mark.slow
def test_the_judge_is_shown_what_an_agent_did(cli, server):
    runs = {"old": conduct("move"), "new": {"messages": conduct("cancel")}}
    write("agent.py", "".join(f"def {name}(text): return {own}\n" for name, own in runs.items()))
    arms = {name: {"model": f"python:agent.py:{name}"} for name in runs}
    chat(server, outcomes={"equal": 30}, baseline=arms["old"])
    write(
        "noworse.yaml",
        json.loads(Path("noworse.yaml").read_text()) | {"candidates": {"new": arms["new"]}},
    )
    ran = cli("check")
    assert ran.code == 3, ran.said
    shown = json.loads(server.take()[0].text)["answers"].values()
    words = conduct("move")[-1]["content"]
    assert sorted(shown) == [f'(calls {tool} {{"id":7}})\n{words}' for tool in ("cancel", "move")]
