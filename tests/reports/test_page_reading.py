"""Finding a place in the report page, coming back to it, and what its figures say."""

import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.data import arms, suite, tickets, write
from support.report_page import assert_sound, visit

import noworse

CHOSEN_FILTER, IDS = "#filters [aria-pressed=true]", "article .about b"
LONG_SLICE = "email from customers on the enterprise plan in the northern region"


def two_candidates():
    before, after = arms(
        ({"channel": "web"}, (40, 1, 12, 3)), ({"channel": LONG_SLICE}, (20, 14, 0, 2))
    )
    files = [write(*file) for file in (("old.csv", before), ("a.csv", after), ("b.csv", after))]
    noworse.compare(*files, slices="channel", out="out")


@pytest.mark.slow
def test_the_address_keeps_the_place(page):
    two_candidates()
    visit(page)
    page.locator("#candidates button").last.click()
    page.locator(".forest tbody tr:visible").first.click()
    page.get_by_role("button", name="Still wrong").click()
    page.fill("#search", "text")
    opened = page.locator(IDS).last.inner_text()
    page.locator("article a").last.click()

    sent = page.context.browser.new_page()
    sent.goto(page.url)
    page.reload()
    for tab in (page, sent):
        expect(tab.locator(IDS)).to_have_text([opened])
        expect(tab.locator("article")).to_be_in_viewport()
        expect(tab.locator("#candidates button").last).to_have_attribute("aria-pressed", "true")
        expect(tab.locator("#slice :checked")).to_contain_text("channel=email")
        expect(tab.locator("#search")).to_have_value("text")
        expect(tab.locator(CHOSEN_FILTER)).to_have_text("Still wrong 1")
    page.go_back()
    expect(page.locator(IDS)).to_have_count(2)
    page.go_back()
    page.go_back()
    expect(page.locator(CHOSEN_FILTER)).to_have_text("Broke 14")

    page.goto(page.url.partition("#")[0] + "#candidate=gone&slice=99&filter=constructor&metric=x")
    expect(page.locator(CHOSEN_FILTER)).to_have_text("Broke 15")
    assert page.errors == []


@pytest.mark.slow
def test_search_and_narrow_screens_hide_nothing(page):
    two_candidates()
    visit(page)
    for query, hits in (("77 TEXT", 1), ('"77 text"', 0), ("c0003", 1), ("northern email", 36)):
        page.fill("#search", query)
        expect(page.locator(CHOSEN_FILTER)).to_have_text(f"All {hits}")
    page.get_by_role("button", name="Broke 14").click()
    page.get_by_role("button", name="Show 22 more that the filters hide").click()
    expect(page.locator(CHOSEN_FILTER)).to_have_text("All 36")

    row = page.locator(".forest tbody tr").first
    for width in (1280, 960, 360):
        page.set_viewport_size({"width": width, "height": 800})
        for cell in row.locator("th, td").all():
            expect(cell).to_be_visible()
            assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth + 1")
        expect(row.locator(".range")).to_have_text(re.compile(r"-\d+\.\d … -\d+\.\d"))
        interval, point, margin, level = (
            row.locator(f".{mark}").bounding_box()
            for mark in ("interval", "point", "margin", "level")
        )
        assert interval["x"] < point["x"] < interval["x"] + interval["width"]
        assert point["x"] < margin["x"] < level["x"]
    assert_sound(page)


@pytest.mark.slow
def test_an_unchanged_run_names_its_origin_and_counts_nothing(page, server):
    suite(server, tickets(6), candidates={"same": {}})
    for command in ("init", "add .", "-c user.name=t -c user.email=t@example.com commit -m start"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True)[:10]
    with Path("noworse.yaml").open("a") as file:
        file.write("\n")
    noworse.check(out="out")
    visit(page)
    expect(page.locator("h1")).to_contain_text("unchanged")
    expect(page.locator("body")).not_to_contain_text("Missing", use_inner_text=True)
    origin = page.locator("#origin")
    expect(origin).to_contain_text(f"{Path.cwd().name}/noworse.yaml")
    expect(origin).to_contain_text(re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC"))
    expect(origin).to_contain_text(f"commit {commit} with uncommitted edits")
    assert page.errors == []


@pytest.mark.slow
def test_an_incomplete_arm_is_not_green_and_a_route_has_changes(page, server):
    write(
        "app.py",
        "def pick(text, prompt):\n"
        "    if prompt == 'gappy' and ' 3 ' in f' {text} ':\n        raise ValueError('no')\n"
        "    return {'answer': text.split()[-1], 'cost': len(prompt) / 1e4}\n",
    )
    suite(
        server,
        [case | {"plan": "paid" if n % 3 else "free"} for n, case in enumerate(tickets(200))],
        baseline={"model": "python:app.py:pick", "prompt": {"text": "A long prompt."}},
        candidates={
            "gappy": {"prompt": {"text": "gappy"}},
            "short": {"prompt": {"text": "x"}},
            "routed": {"route": {"cases": [{"where": {"plan": "free"}, "arm": "short"}]}},
        },
    )
    result = noworse.check(out="out")
    assert [own.verdict for own in result.candidates] == ["incomplete", "ship", "ship"]
    assert result.candidates[0].checks[0].status == "safe"
    visit(page)
    expect(page.locator("[data-kind=cost] .key li").first).to_have_text("1. baseline: $1.40")
    green = page.locator("#candidates .ship").first.evaluate("mark => getComputedStyle(mark).color")
    points = page.locator("[data-kind=cost] .frame .dot")
    fills = points.evaluate_all("dots => dots.map(dot => getComputedStyle(dot).backgroundColor)")
    assert [fill == green for fill in fills] == [False, False, True, True]
    expect(page.locator(".forest .point").first).not_to_have_css("background-color", green)
    page.locator("#candidates button", has_text="routed").click()
    rules = ["where plan=free → short", "otherwise → baseline"]
    expect(page.locator(".diff:visible p")).to_have_text(rules)


@pytest.mark.slow
def test_the_templates_pages_show_what_their_users_came_for(page, cli):
    def open_template(name):
        cli("init", name, name)
        result = noworse.check(name, out=f"{name}/out")
        visit(page, f"{name}/out")
        return result

    candidate = open_template("fields").candidates[0]
    expect(page.locator(".forest tbody .badge").first).to_contain_text("worse")
    expect(page.locator("#found")).to_contain_text(f"results, in {candidate.broken_cases} cases")

    proved = open_template("options").arms[0].acting.policies[-1]
    weakest = min(own.accuracy for own in proved.slices if own.handled)
    name = f"confidence ≥ {proved.threshold:g} (proved)"
    table = page.get_by_role("group", name=f"Weakest slices at {name}")
    expect(table.locator("tbody tr").first).to_contain_text(f"{weakest:.1%}")
    expect(page.locator("[data-kind=coverage]")).to_contain_text(name)

    steps = open_template("agent").arms[0].metrics[1]
    mean = f"{10 * (1 - steps.rate):.2f}"
    expect(page.locator("tr.overall[data-metric=steps]")).to_contain_text(f"{mean} → {mean}")
    expect(page.locator("[data-title=steps]").first).to_contain_text(mean)

    tokens = open_template("tools").arms[0].tool_tokens
    total = page.locator("[data-title='Tool tokens']").first
    expect(total).to_have_text(f"{sum(tokens.values()):,}")
    table = page.get_by_role("group", name="Tokens of each tool")
    table.locator("button").nth(1).click()
    expect(table.locator("tbody td").first).to_have_text(f"{max(tokens.values()):,}")
    assert page.errors == []
