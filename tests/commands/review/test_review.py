import asyncio
import http.client
import json
import shlex
import socket
from urllib.parse import urlsplit

import pytest
from support.command import serving
from support.data import write
from support.firefox import ENTER, firefox_tab
from support.judging import judged_suite, questions

import noworse

MARKUP = "<img src=x onerror=alert(1)>"


def fetch(address, path="", body=None, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request(
        "GET" if body is None else "POST", parts.path + path, body and json.dumps(body), headers
    )
    with connection.getresponse() as response:
        reply = response.status, response.read().decode()
    connection.close()
    return reply


@pytest.mark.slow
def test_grade_reload_resume_finish_and_unblind(server, cli, page):
    from playwright.sync_api import expect

    judged_suite(server, changed={0: MARKUP, 1: "fact 1a"})
    cli("set", "freeze")
    cli("check")
    received, shown = [], []

    def grade(done):
        expect(page.locator("#count")).to_contain_text(f"{done} graded")
        shown.append(answer := page.locator("#answer").text_content())
        if answer == "fact 1a":
            page.keyboard.press("d")
            page.locator("#reason").fill("1b isn't needed")
            page.keyboard.press("Enter")
            expect(page.locator("#disputed")).to_be_visible()
        page.wait_for_selector("body.ready:not(.saving)")
        page.keyboard.press("3" if answer == MARKUP else "1")
        expect(page.locator("#count")).to_contain_text(f"{done + 1} graded")

    with serving("review") as (_, address):
        page.goto(address)
        grade(0)
        page.reload()
        grade(1)
        received += (fetch(address, path)[1] for path in ("", "state", "review.js"))
    with serving("review") as (process, address):
        page.goto(address)
        for done in range(2, 6):
            grade(done)
        expect(page.locator("#finishing")).to_be_visible()
        page.keyboard.press("Enter")
        expect(page.locator("#ended")).to_be_visible()
        result = json.loads(process.communicate()[0])

    assert len(set(shown)) == 6
    assert page.errors == []
    assert not any(
        word in text for text in received for word in ("single-shot", "roaming", "Misses")
    )
    arms = [(a["name"], a["correct"], a["incorrect"], a["broke"]) for a in result["arms"]]
    assert arms == [("single-shot", 4, 0, None), ("roaming-agent", 3, 1, 1)]
    assert [(one["agreed"], one["n"]) for one in (result["agreement"], *result["by_arm"])] == [
        (5, 6),
        (4, 4),
        (3, 4),
    ]
    assert {"first": "correct", "second": "partial", "count": 1} in result["agreement"]["confusion"]
    command = result["disputes"][0]["command"].replace("NEW", "'fact 1a'")
    assert cli(*shlex.split(command)[1:]).code == 0
    assert "1b isn't needed" in cli("log").said


@pytest.mark.slow
def test_no_unseen_grade_undo_and_a_failed_save_on_a_phone(server, cli, page):
    judged_suite(server, changed={0: "trivia"})
    cli("check")
    page.set_viewport_size({"width": 360, "height": 640})
    with serving("review") as (process, address):
        page.goto(address)
        page.wait_for_selector("body.ready")
        page.dblclick("#grades button")
        page.wait_for_selector("body.ready #undo:enabled")
        page.keyboard.press("Space")
        page.keyboard.press("u")
        page.locator("#count", has_text="0 graded").wait_for()
        main, bar = (page.locator(part).bounding_box() for part in ("main", "footer"))
        assert main["y"] + main["height"] <= bar["y"] + 1
        process.kill()
        process.wait()
        page.keyboard.press("d")
        page.fill("#reason", "too strict")
        page.keyboard.press("Enter")
        page.locator("dialog #fault", has_text="not saved").wait_for()
        assert page.input_value("#reason") == "too strict"


@pytest.mark.slow
def test_grade_undo_dispute_and_finish_in_firefox(server, cli, tmp_path):
    judged_suite(server, changed={0: "trivia"})
    cli("check")

    async def review(address):
        async with firefox_tab(tmp_path / "profile") as tab:
            await tab.goto(address)
            await tab.click(".ready #grades button", "Incorrect")
            await tab.click("#undo:enabled")
            await tab.find("#count", "0 graded")
            await tab.type("d")
            await tab.find("#reason:focus")
            await tab.type(f"too strict{ENTER}")
            await tab.find("#disputed", "too strict")
            await tab.reload()
            for done in range(len(state_of(address)["items"])):
                await tab.find(".ready:not(.saving) #count", f"{done} graded")
                await tab.type("1")
            await tab.click("#unblind")
            await tab.find("#outcome", "recorded")

    with serving("review") as (process, address):
        asyncio.run(review(address))
        result = json.loads(process.communicate()[0])
    assert [(arm["correct"], arm["incorrect"]) for arm in result["arms"]] == [(4, 0), (4, 0)]
    assert [dispute["reason"] for dispute in result["disputes"]] == ["too strict"]


def state_of(address):
    return json.loads(fetch(address, "state")[1])


@pytest.mark.slow
def test_two_tabs_markdown_and_a_second_look(server, cli, page):
    from playwright.sync_api import expect

    answer = f"**bold** ![chart](chart.png) [x](javascript:go()) {MARKUP}\n\n|a|\n|-:|\n|1|"
    cases = [{"id": "q", "question": "?", "must_say": ["one", "two"]}]
    before = [{"id": "q", "answer": answer}]
    suite = json.loads(judged_suite(server, cases, before=before).read_text())
    write("noworse.yaml", suite | {"judge": None, "expect": {"must_say": "contains"}})
    cli("check")

    def finish(process):
        page.keyboard.press("f")
        page.click("#unblind")
        expect(page.locator("#ended")).to_be_visible()
        return json.loads(process.communicate()[0])

    def dispute(reason):
        page.keyboard.press("d")
        page.fill("#reason", reason)
        page.keyboard.press("Enter")
        expect(page.locator("#disputed")).to_be_visible(visible=bool(reason))

    with serving("review", "--by", "Alice") as (process, address):
        page.goto(address)
        expect(page.locator("#by")).to_have_text("as Alice")
        expect(page.locator("#ask")).to_have_text("Does it say what is expected?")
        expect(page.locator("#against li")).to_have_text(["one", "two"])
        expect(page.locator("#answer :is(strong, td)")).to_have_text(["bold", "1"])
        assert page.locator("#answer :is(img, a, [style])").count() == 0
        page.keyboard.press("s")
        assert page.text_content("#answer") == answer
        fetch(address, "grade", {"index": 0, "grade": "partial"})  # as another tab would
        dispute("too strict")
        result = finish(process)
    assert (result["graded"], len(result["disputes"])) == (1, 1)
    with serving("review", "--by", "alice ", "--again") as (process, address):
        page.goto(address)
        expect(page.locator("#grades [aria-pressed=true]")).to_contain_text("Partial")
        expect(page.locator("#disputed")).to_contain_text("too strict")
        dispute("")
        result = finish(process)
    assert (result["graded"], result["disputes"]) == (1, [])
    with serving("review", "--by", "bo", "--second-opinion") as (process, address):
        page.goto(address)
        expect(page.locator("#count")).to_contain_text("0 graded")
        assert "too strict" not in fetch(address, "state")[1]
        finish(process)
        expect(page.locator("#outcome")).to_contain_text("nothing was recorded")
    assert page.errors == []


@pytest.mark.slow
def test_a_paused_review_keeps_its_draw_and_tells_of_changed_answers(server, cli):
    judged_suite(server, changed={0: "trivia"})
    cli("check")
    with serving("review", "--flipped", "--by", "Alice") as (_, address):
        for index in (0, 1):
            fetch(address, "grade", {"index": index, "grade": "incorrect"})
    judged_suite(server, changed={0: "other"})
    cli("check")
    assert "Set aside: 1 saved grade" in cli("review", "--results", "--by", "Alice").said
    with serving("review", "--by", "alice") as (process, address):
        assert "Set aside: 1 saved grade" in state_of(address)["notice"]
        fetch(address, "finish", {"any": "body"})
        result = json.loads(process.communicate()[0])
    assert (result["graded"], result["random"]) == (1, False)
    judged_suite(server, changed={0: "trivia"})
    cli("check")
    assert cli("review", "--results", "--json").json["graded"] == 2


def test_several_people(server, cli):
    judged_suite(server, questions(1))
    cli("check")

    def grade(by, given):
        file = write("g.csv", [{"id": "q00", "grade": given}])
        return cli("review", "--by", by, "--grades", file).said

    assert "noworse-ledger" not in cli("review", "--results").said
    grade("Alice", "incorrect")
    assert "disagree" not in grade("alice", "correct")
    assert "No answer is left" in cli("review", "--by", "bo", "--no-browser").said
    said = grade("bo", "partial")
    assert "alice says correct and bo says partial; it counts as partial" in said


@pytest.mark.slow
def test_only_the_page_itself_is_answered(server, cli):
    judged_suite(server, changed={0: "trivia"})
    cli("check")
    with serving("review", "--flipped") as (_, address):
        given = {"index": 0, "grade": "correct", "dispute": None}
        for header in (
            {"Origin": "https://example.com"},
            {"Origin": "null"},
            {"Host": "example.com"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            assert (
                fetch(address, "state", **header)[0]
                == fetch(address, "grade", given, **header)[0]
                == 403
            )
        assert fetch(address.rsplit("/", 2)[0] + "/", "state")[0] == 404
        assert fetch(address, "grade", given | {"index": -1})[0] == 400
        items = state_of(address)["items"]
        assert sorted((i["card"]["answer"], i["grade"]) for i in items) == [
            ("fact 0a. fact 0b", None),
            ("trivia", None),
        ]
        # Had the server taken every address, this one would be in use.
        socket.create_server(("127.0.0.2", urlsplit(address).port)).close()


@pytest.mark.slow
def test_the_order_does_not_give_the_arm_away(server, cli):
    judged_suite(server, questions(60), dict.fromkeys(range(60), "trivia"))
    cli("check")
    with serving("review", "--sample", 40) as (_, address):
        cards = [item["card"] for item in state_of(address)["items"]]
    last = {card["question"]: card["answer"] for card in cards}
    assert (len(cards), len(last)) == (80, 40)
    assert 4 < list(last.values()).count("trivia") < 36


def grades(count, broken):
    return [
        {
            "ID": f"q{i:02}",
            "Arm": arm,
            "Grade": "Incorrect" if arm == "roaming-agent" and i in broken else "TRUE",
        }
        for i in range(count)
        for arm in ("single-shot", "roaming-agent")
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("broken", "words"), [(range(10), None), (range(3), "agrees poorly")])
def test_grades_from_a_file_check_the_judge(server, cli, broken, words):
    judged_suite(
        server,
        questions(30),
        dict.fromkeys(range(10), "trivia"),
        judge={"metrics": "correctness"},
        slices="topic",
    )
    assert "unchecked" in cli("check").said
    result = cli("review", "--grades", write("g.csv", grades(30, broken)), "--json").json
    assert [(one["name"], one["n"]) for one in result["by_slice"]] == [
        ("topic=a", 20),
        ("topic=b", 20),
    ]
    said = cli("check").said
    assert f"agrees with people on {30 + len(broken)} of 40 for correctness" in said
    assert words in said if words else "rests on a judge" not in said
    before = [{"id": "q00", "answer": "other", "context": []}]
    judged_suite(server, questions(1), before=before, judge={"metrics": "correctness"})
    assert "unchecked" not in cli("check").said
    judged_suite(
        server, questions(1), before=before, judge={"metrics": "correctness", "model": "openai:k"}
    )
    assert "unchecked" in cli("check").said


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"id": "q00", "grade": "correct"}, "has 2 answers to this case"),
        ({"id": "q01", "grade": "so-so"}, "is not a grade"),
        ({"id": "q01", "grade": "correct", "arm": "agent"}, "has no arm"),
        ({"id": "q01", "grade": "correct", "answer": "older"}, "no such answer"),
    ],
)
def test_a_grade_that_fits_no_answer_is_refused(server, cli, row, words):
    judged_suite(server, changed={0: "trivia"})
    cli("check")
    assert words in cli.refuses("review", "--grades", write("g.csv", [row]))


def test_peoples_grades_stand_as_a_metric(server, cli):
    suite = json.loads(
        judged_suite(server, questions(12), dict.fromkeys(range(10), "trivia")).read_text()
    )
    write("noworse.yaml", suite | {"judge": None, "expect": {"key_points": "human"}})
    assert "Run `noworse review`" in cli("check").said
    cli("review", "--grades", write("g.csv", grades(12, range(10))))
    assert (noworse.check().verdict, server.seen) == ("block", [])
    write("after.jsonl", [{"id": f"q{i:02}", "answer": "a new answer"} for i in range(12)])
    assert noworse.check().verdict == "incomplete"


@pytest.mark.parametrize(("judge", "agreed"), [("gpt-4", 347), ("chatgpt", 170)])
def test_llmbar_judges_against_the_human_labels(cli, public_data, judge, agreed):
    folder = public_data / "llmbar"
    flags = ("--field", "gold=verdict_original", "--slice", "subset", "--json")
    [found] = cli("set", "agree", folder / "cases.jsonl", folder / f"{judge}.jsonl", *flags).json[
        "fields"
    ]
    expected = json.loads((folder / "expected.json").read_text())["judges"][f"{judge}.jsonl"][
        "slices"
    ]
    assert (found["agreed"], found["n"]) == (agreed, 419)
    assert {s["name"]: s["agreed"] for s in found["slices"]} == {
        f"subset={n}": s["correct_original"] for n, s in expected.items()
    }


@pytest.mark.slow
def test_cases_that_differ_in_another_input_are_graded_apart(server, cli):
    cases = [questions(1)[0] | {"id": plan, "plan": plan} for plan in ("free", "paid")]
    judged_suite(server, cases)
    cli("check")
    with serving("review") as (_, address):
        cards = [item["card"] for item in state_of(address)["items"]]
        fetch(address, "grade", {"index": 0, "grade": "correct", "dispute": None})
    assert sorted(card["question"].split()[-1] for card in cards) == ["free", "paid"]
    assert "Not counted yet: 1 saved grade" in cli("review", "--results").said
