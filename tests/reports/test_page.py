import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support.data import arms, suite, tickets, write
from support.inbox import inbox
from support.judging import judged_suite
from support.report_page import assert_sound, heights, visit
from support.unlabelled import traffic, with_labels

import noworse

MARKUP = "</script><img src=x onerror=alert(1)><b>'\"{{7*7}}"


@pytest.mark.slow
def test_a_found_group_opens_like_a_slice(page):
    old, new, _ = inbox(columns=lambda topic, _: {"lang": MARKUP if topic == "german" else "en"})
    noworse.compare(old, new, out="out")
    visit(page)
    expect(page.locator(".found-group li")).to_have_count(3)
    page.click(".found-group button")
    expect(page.locator("#filters button").last).to_have_text("All 24")
    assert_sound(page)


@pytest.mark.slow
def test_unlabelled_cases_show_no_scores_and_no_confusion_matrix(page):
    old, new, truth = traffic(({}, (40, 20, 0, 0)))
    with_labels((old, new), truth, out="out")
    visit(page)
    expect(page.locator(".side .label").first).to_have_text("baseline")
    expect(page.locator("body")).not_to_contain_text("confusion matrix")
    expect(page.locator("body")).not_to_contain_text("- of 0")


@pytest.mark.slow
def test_from_a_slice_to_its_cases_by_keyboard(page):
    before, after = arms(
        ({"channel": "web"}, (40, 1, 12, 3)), ({"channel": "email"}, (20, 14, 0, 2))
    )
    noworse.compare(before, after[:-1], slices="channel", out="out")
    visit(page)
    expect(page.locator("h1")).to_have_text("candidate is worse than baseline on channel=email")
    expect(page.locator(".forest tbody th")).to_have_text(
        ["channel=email", "overall", "channel=web"]
    )
    row, mark = (
        page.locator(part).first.bounding_box() for part in (".forest tbody tr", ".forest .point")
    )
    assert row["y"] < mark["y"] < row["y"] + row["height"]
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#filters button")).to_have_text(
        ["Broke 14", "Fixed 0", "Still wrong 1", "Missing 1", "All 36"]
    )
    page.click("#more")
    expect(page.locator("article .badge")).to_have_text(["✗ broke"] * 14)
    page.fill("#search", "TEXT 77")
    expect(page.locator("article .about b")).to_have_text(["c0077"])
    expect(page.locator(".matrix td.own")).to_have_text("-3")
    assert_sound(page)


@pytest.mark.slow
def test_every_section_and_markup_stays_text(page, server, cli):
    cases = [case | {"text": f"{MARKUP} {case['text']}", "kind": MARKUP} for case in tickets(12)]
    cases[0]["label"] = MARKUP
    write(
        "app.py",
        "def pick(text, options, prompt):\n    return {'answer': list(options)[0] if 'short' in "
        "prompt else text.split()[-1], 'confidence': 0.8, 'cost': len(prompt) / 1e4}\n",
    )
    baseline = {
        "model": "python:app.py:pick",
        "prompt": {"text": f"Be very careful. {MARKUP}"},
        "options": {MARKUP: MARKUP, "billing": "", "shipping": ""},
    }
    candidates = {
        MARKUP: {"prompt": {"text": f"Be short. {MARKUP}"}},
        "other": {"prompt": {"text": "x"}},
    }
    suite(
        server,
        cases,
        baseline=baseline,
        candidates=candidates,
        slices="kind",
        orders=3,
        threshold=0.5,
        blind=True,
    )
    result = noworse.check(out="out")
    visit(page)
    assert page.locator("img").count() == 0
    for part in ("h1", "#candidates", ".forest", "article", ".diff", "#slice"):
        expect(page.locator(part).first).to_contain_text(MARKUP)
    expect(page.locator(".diff del").first).to_have_text("very careful")
    expect(page.locator("[data-kind=cost]")).to_contain_text(MARKUP[:25])
    kinds = {chart.get_attribute("data-kind") for chart in page.locator(".chart:has(.dot)").all()}
    assert kinds == {"cost", "positions", "coverage", "calibration"}
    drops = [0, *(min(c.change for c in own.checks) * 100 for own in result.candidates)]
    assert heights(page.locator("[data-kind=cost]"), ".dot") == pytest.approx(drops, abs=1)
    expect(page.locator("#filters")).to_contain_text("Flipped 12")
    expect(page.get_by_role("group", name="The set's record")).to_contain_text("Fresh cases")
    assert_sound(page)
    page.locator("#candidates button", has_text="other").click()
    expect(page.locator("#filters")).to_contain_text("Broke 0")
    assert "<img" not in result._repr_html_()
    assert "&lt;img" in result._repr_html_()


@pytest.mark.slow
def test_the_judges_reasons_and_the_marked_words(page, server):
    judged_suite(server, changed={1: "fact 1a. fact 1b. 月亮是奶酪"})
    noworse.check(out="out")
    visit(page)
    expect(page.locator("article")).to_contain_text('Unsupported: "月亮是奶酪"')
    expect(page.locator("article ins")).to_have_text(". 月亮是奶酪")


@pytest.mark.slow
def test_an_ablation_gives_no_verdict_and_one_arm_has_its_rates(page, server, cli):
    suite(
        server,
        tickets(20),
        baseline={"prompt": {"text": "First rule.\n\nSecond rule, which is longer."}},
        candidates={},
    )
    cli("ablate", "--out", "out")
    visit(page)
    expect(page.locator("header .badge")).to_have_text("ablation")
    texts = ["First rule.", "Second rule, which is longer."]
    for order in (texts, texts[::-1]):
        page.get_by_role("button", name="Block").click()
        expect(page.locator(".prose tbody p")).to_have_text(order)
    cli("check", "--out", "out")
    visit(page)
    expect(page.locator("#filters button")).to_have_text(["Wrong 0", "Missing 0", "All 20"])
    assert page.errors == []


@pytest.mark.slow
def test_past_its_size_it_keeps_the_changed_cases(page, monkeypatch):
    monkeypatch.setattr("noworse.reports.page.cases.MOST_ROWS", 30)
    noworse.compare(*arms(({}, (50, 20, 15, 5))), out="out")
    visit(page)
    expect(page.locator("#cases .warning")).to_contain_text("keeps the worst 30 of the 35")
    expect(page.locator("#filters button")).to_have_text(["Broke 20", "Fixed 10", "Kept 30"])


def test_view_finds_the_last_run_a_moved_folder_and_a_zip(cli):
    assert "has no run" in cli.refuses("view")
    files = [
        write(name, rows)
        for name, rows in zip(("a.csv", "b.csv"), arms(({}, (3, 1, 0, 0))), strict=True)
    ]
    for _ in range(2):
        cli("compare", *files)
    assert cli("view").out.endswith("/runs/0002/report.html\n")
    Path(".noworse/runs/0001").rename("download")
    assert cli("view", "download").out.endswith("/download/report.html\n")
    with zipfile.ZipFile("run.zip", "w") as archive:
        archive.write("download/report.html", "../outside/report.html")
    unpacked = Path(urlsplit(cli("view", "run.zip").out.strip()).path)
    assert (unpacked.read_bytes(), unpacked.parent.name[:8]) == (
        Path("download/report.html").read_bytes(),
        "noworse-",
    )
    assert "cannot be unpacked" in cli.refuses("view", write("bad.zip", "no"))


def test_one_assertion_for_pytest_and_frames_for_a_notebook():
    blocked, safe = (noworse.compare(*arms(({}, (80, broke, 0, 0)))) for broke in (20, 0))
    safe.assert_passes()
    with pytest.raises(AssertionError, match=r"BLOCK +candidate is worse than baseline"):
        blocked.assert_passes()
    assert (bool(safe), bool(blocked)) == (True, False)
    assert blocked.checks().select("arm", "slice_name", "status", "broke").row(0) == (
        "candidate",
        "overall",
        "worse",
        20,
    )
    assert "<td>-20.0</td>" in blocked._repr_html_()


@pytest.mark.slow
def test_an_incomplete_page_says_why_and_what_to_do(page):
    before, after = arms(({}, (5, 0, 0, 0)))
    result = noworse.compare(before, [row | {"error": "401 bad key"} for row in after], out="out")
    visit(page)
    expect(page.locator("header")).to_contain_text("401 bad key")
    expect(page.locator("header")).to_contain_text("Get the missing answers")
    assert (page.locator(".forest").count(), page.errors) == (0, [])
    assert "401 bad key" in result._repr_html_()
