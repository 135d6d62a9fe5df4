"""`noworse label`: the page in a real browser, and the verdict that it ends on."""

import asyncio
import json
import shutil
import time
from pathlib import Path

import pytest
from support.command import serving
from support.data import write
from support.firefox import ENTER, firefox_tab
from support.unlabelled import traffic

from noworse.commands.unlabelled.cards import card_of, marked
from noworse.commands.unlabelled.desk import Desk
from noworse.commands.unlabelled.stored_verdict import StoredVerdict

ARMS = ("incumbent", "challenger")


def disputed_suite(disputes=60, answered=600, **keys):
    """The arms agree, except that the candidate says `refund` to the first cases."""
    old = [
        {"id": f"c{i}", "text": f"ticket {i}", "predicted": ("billing", "login")[i >= 300]}
        for i in range(600)
    ]
    new = [row | {"predicted": "refund"} if i < disputes else row for i, row in enumerate(old)]
    write("cases.jsonl", [{"id": row["id"], "text": row["text"]} for row in old])
    write("incumbent.jsonl", old), write("challenger.jsonl", new[:answered])
    arms = {
        "baseline": {"name": "incumbent", "answers": "incumbent.jsonl"},
        "candidates": {"challenger": {"answers": "challenger.jsonl"}},
    }
    write("noworse.yaml", {"cases": "cases.jsonl", "unlabelled": True, "slices": []} | arms | keys)


def desk_here(again=False):
    return Desk(StoredVerdict(Path()), by=None, again=again)


def label_all(desk, gold):
    while due := desk.deal("tab"):
        row, metric, _ = due
        labels = desk.labels
        desk.keep(labels.typed(row, metric, gold) if gold else labels.skipped(row, metric))
        desk.refresh()


def saved():
    files = Path("noworse-ledger/labels").glob("*.json")
    return [label for path in files for label in json.loads(path.read_text())["labels"]]


def ready(page, count):
    page.locator("#count", has_text=f"{count} labelled").wait_for()
    page.wait_for_selector("body.ready:not(.saving)")


@pytest.mark.slow
@pytest.mark.parametrize("command", [["check"], ["compare", *(f"{a}.jsonl" for a in ARMS)]])
@pytest.mark.parametrize(
    ("gold", "answered", "code"), [("billing", 600, 1), ("refund", 600, 0), ("refund", 590, 4)]
)
def test_the_verdict_is_what_the_command_would_say(cli, command, gold, answered, code):
    disputed_suite(answered=answered)
    command = [*command, "--unlabelled", "--json"]
    assert cli(*command).code == 4
    label_all(desk_here(), gold)
    ours = cli("label", "--json")
    assert ours.code == code, ours.said
    assert ours.json == cli(*command).json


@pytest.mark.slow
def test_an_unchanged_arm_and_a_broken_budget_are_carried_over(cli):
    arms = {"challenger": "challenger", "same": "incumbent", "slow": "slow"}
    candidates = {name: {"answers": f"{file}.jsonl"} for name, file in arms.items()}
    disputed_suite(candidates=candidates, budget={"latency_p95_ms": 100})
    for name, source, latency in (("slow", "challenger", 900), *((arm, arm, 9) for arm in ARMS)):
        rows = map(json.loads, Path(f"{source}.jsonl").read_text().splitlines())
        write(f"{name}.jsonl", [row | {"latency_ms": latency} for row in rows])
    cli("check")
    label_all(desk_here(), "refund")
    ours = cli("label", "--json").json
    assert [own["verdict"] for own in ours["candidates"]] == ["ship", "ship", "block"]
    assert ours == cli("check", "--json").json


@pytest.mark.slow
def test_a_hold_on_a_labelled_metric_is_carried_over(cli):
    """Were the gold `[a, b]` to mean both calls, the candidate would be worse."""
    disputed_suite(expect={"team": "label", "tool": "tool"})
    write("cases.jsonl", [{"id": i, "text": f"q{i}", "tool": ["a", "b"]} for i in range(300)])
    for arm, names, moved in zip(ARMS, ("ab", "a"), (0, 60), strict=True):
        calls = [{"name": name, "arguments": {}} for name in names]
        teams = ["refund" if i < moved else ("billing", "login")[i % 2] for i in range(300)]
        rows = [
            {"id": i, "predicted": json.dumps({"team": team}), "tool_calls": calls}
            for i, team in enumerate(teams)
        ]
        write(f"{arm}.jsonl", rows)
    assert (first := cli("check")).code == 4, first.said
    label_all(desk_here(), "refund")
    ours = cli("label", "--json").json
    assert ours["verdict"] == "inconclusive"
    assert ours == cli("check", "--json").json


def test_only_texts_that_are_alike_are_marked():
    def marks(*answers):
        return [text for own in marked(answers) for text, differs in own.pieces if differs]

    assert marks("It takes five days.", "It takes nine days.") == ["five", "nine"]
    assert marks("It takes five days.", "Ask our support team, please!") == []


def test_a_tool_call_is_shown_with_its_name_first():
    [shown] = marked(['{"arguments":{"sum":5},"name":"pay"}'])
    assert shown.pieces == [('pay {\n  "sum": 5\n}', False)]


@pytest.mark.slow
def test_a_block_can_be_accepted(cli):
    disputed_suite()
    cli("check")
    label_all(desk_here(), "billing")
    assert cli("label").code == 1
    assert cli("decide", "challenger", "--accept", "--why", "wanted").code == 0
    assert cli("label").code == cli("check").code == 0


def test_the_estimate_does_not_tell_whose_answer_was_picked(cli):
    disputed_suite()
    cli("check")
    left = []
    for gold in ("billing", "refund"):
        desk = desk_here()
        desk.keep(desk.labels.typed(*desk.deal("tab")[:2], gold))
        left.append(desk_here().likely_left)
        desk.undo(desk.sitting.labels[0].time)
    assert left[0] == left[1]


def test_two_processes_get_other_cases_until_a_lease_ends(cli, monkeypatch):
    disputed_suite()
    cli("check")
    first, other = desk_here().deal("one"), desk_here()
    assert other.deal("two") != first
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert other.deal("three") == first


@pytest.mark.slow
def test_skipped_cases_come_again_on_request(cli):
    disputed_suite()
    cli("check")
    label_all(desk_here(), None)
    assert "skipped: see --again" in cli("label").said
    label_all(desk_here(again=True), "refund")
    assert cli("label").code == 0


def test_runs_that_cannot_be_labelled(cli):
    disputed_suite(disputes=0)
    cli("check")
    Path(".noworse/runs/0001/run-data/scores.parquet").unlink()
    assert "not the whole folder" in cli.refuses("label", ".noworse/runs/0001")
    write("a.jsonl", [{"id": 1, "gold": "x", "predicted": "x"}])
    cli("compare", "a.jsonl")
    assert "has no unlabelled cases" in cli.refuses("label")


def test_a_card_has_the_earlier_turns_and_marks_the_difference(cli):
    disputed_suite()
    turns = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]
    write("cases.jsonl", [{"id": 1, "text": "pay", "messages": turns, "plan": "free"}])
    for arm, total in zip(ARMS, (5, 6), strict=True):
        write(f"{arm}.jsonl", [{"id": 1, "predicted": json.dumps({"to": "bo", "sum": total})}])
    cli("check")
    labels = StoredVerdict(Path()).labels
    card = card_of(labels, 0, *labels.scorers)
    assert card.turns == [("user", "hi"), ("assistant", "hello")]
    assert card.further == [("plan", "free")]
    assert {text for own in card.answers for text, differs in own.pieces if differs} == {"5", "6"}


@pytest.mark.slow
def test_by_keyboard_on_a_phone_to_the_verdict(cli, page):
    disputed_suite(disputes=28)
    cli("check")
    page.set_viewport_size({"width": 360, "height": 640})
    with serving("label", "--by", "Ada") as (process, address):
        page.goto(address)
        ready(page, 0)
        question = page.text_content("#question")
        with page.expect_response("**/label") as reply:
            page.dblclick("#answers button")
        assert not any(arm in reply.value.text() + page.content() for arm in ARMS)
        ready(page, 1)
        page.keyboard.press("Space")
        page.keyboard.down("n")
        ready(page, 2)
        page.keyboard.down("n")
        page.keyboard.up("n")
        page.reload()
        ready(page, 2)
        assert len(saved()) == 2
        for count in (1, 0):
            page.keyboard.press("u")
            ready(page, count)
        assert (saved(), page.text_content("#question")) == ([], question)

        other = page.context.browser.new_page()
        other.goto(address)
        ready(other, 0)
        assert other.text_content("#question") != question
        other.keyboard.press("t")
        other.fill("#typed", "biling")
        other.keyboard.press("Enter")
        other.locator("#doubt", has_text="Did you mean").wait_for()
        shutil.rmtree("noworse-ledger/labels")
        Path("noworse-ledger/labels").touch()
        other.fill("#typed", "refund")
        other.keyboard.press("Enter")
        other.locator("dialog #fault", has_text="not saved").wait_for()
        Path("noworse-ledger/labels").unlink()
        other.keyboard.press("Enter")
        ready(page, 1)
        other.goto("about:blank")

        assert page.evaluate("document.querySelector('main').scrollWidth") <= 360
        while page.is_visible("#item"):
            count = len(saved())
            page.keyboard.press(page.locator("#answers button", has_text="refund").inner_text()[0])
            ready(page, count + 1)
        page.locator("#verdict", has_text="ship").wait_for()
        assert json.loads(process.communicate()[0])["verdict"] == "ship"
        assert process.returncode == 0
    assert page.errors == []


@pytest.mark.slow
def test_to_the_verdict_in_firefox(cli, tmp_path):
    disputed_suite(disputes=60)
    cli("check")

    async def label(address):
        async with firefox_tab(tmp_path / "profile") as tab:
            await tab.goto(address)
            await tab.find(".ready #count", "0 labelled")
            await tab.type("t")
            await tab.find("#typed:focus")
            await tab.type(f"billing{ENTER}")
            await tab.find(".ready #count", "1 labelled")
            await tab.reload()
            await tab.click("#undo:enabled")
            await tab.find(".ready #count", "0 labelled")
            while not desk_here().is_settled:
                count = len(saved())
                await tab.click("#answers button", "billing")
                await tab.find(".ready:not(.saving) #count", f"{count + 1} labelled")
            await tab.find("#verdict", "block")

    with serving("label") as (process, address):
        asyncio.run(label(address))
        assert json.loads(process.communicate()[0])["verdict"] == "block"
        assert process.returncode == 1


@pytest.mark.slow
def test_markdown_is_rendered_safely_and_an_edit_meanwhile_stops_the_verdict(cli, page):
    disputed_suite(expect={"better": "prefer"})
    write("cases.jsonl", [{"id": i, "text": f"How do I pay {i}?"} for i in range(80)])
    answers = "**Online** ![x](x.png) <img src=x> [here](pay.html)", "By post"
    for arm, answer in zip(ARMS, answers, strict=True):
        write(f"{arm}.jsonl", [{"id": i, "predicted": answer} for i in range(80)])
    cli("check")
    with serving("label") as (process, address):
        page.goto(address)
        ready(page, 0)
        assert page.inner_text("#answers strong") == "Online"
        assert "<img src=x> here (pay.html)" in page.inner_text("#answers")
        assert page.locator("#answers :is(a, img)").count() == 0
        page.keyboard.press("m")
        assert answers[0] in page.inner_text("#answers")
        desk = desk_here()
        write("challenger.jsonl", [{"id": i, "predicted": "In cash"} for i in range(80)])
        for row in range(80):
            desk.keep(desk.labels.picked(row, "better", answers[1:], answers))
        page.click("#finish")
        page.locator("#headline", has_text="arm challenger").wait_for()
        assert (process.communicate()[0], process.returncode) == ("", 2)
    assert (len(saved()), page.errors) == (80, [])


@pytest.mark.slow
def test_a_found_group_holds_the_verdict_after_the_labels(cli):
    """Its disputes are no more frequent than the rest's, so only their labels show it."""
    old, new, truth = traffic(({"lang": "de"}, (80, 20, 0, 0)), ({"lang": "en"}, (400, 30, 70, 0)))
    labels = write("labels.csv", [{"id": name, "label": label} for name, label in truth.items()])
    files = write("old.jsonl", old), write("new.jsonl", new)
    first = cli("compare", *files, "--unlabelled", "--labels", labels, "--allow-thin", "--json")
    assert first.json["candidates"][0]["found"][0]["slice"] == {"lang": "de"}
    assert all(c["status"] == "safe" or c["watch"] for c in first.json["candidates"][0]["checks"])
    again = cli("label", "--json")
    assert (again.code, again.json["verdict"]) == (3, "inconclusive")


def test_a_column_of_one_arm_makes_no_group_in_a_stored_run(cli):
    old, new, _ = traffic(({}, (30, 15, 15, 0)), ({}, (900, 5, 5, 0)))
    new = [row | {"path": "slow" if i < 60 else "fast"} for i, row in enumerate(new)]
    files = write("old.jsonl", old), write("new.jsonl", new)
    [first] = cli("compare", *files, "--unlabelled", "--json").json["candidates"]
    [again] = StoredVerdict(Path()).run().findings.candidates
    assert [c.slice_name for c in again.checks] == [c["slice_name"] for c in first["checks"]]
