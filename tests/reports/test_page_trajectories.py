"""An agent's steps on the page, and the template that shows them."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from noworse.records.trajectories import Move
from noworse.reports.page.trajectories import parting

HI, HELLO = Move("agent", "Hi"), Move("agent", "Hello")
LOOK, PAY = Move("call", "look", arguments={}), Move("call", "pay", arguments={"amount": 5})
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize(
    ("before", "after", "places"),
    [
        ([HI, LOOK, PAY], [HI, LOOK, PAY], None),
        ([HI, LOOK, PAY], [HELLO, HI, LOOK, LOOK], (2, 3)),
        ([PAY, HI], [PAY, PAY, HI], (1, 1)),
        ([PAY, HI], [PAY, HELLO], (1, 1)),
        ([], [HI], (0, 0)),
    ],
)
def test_two_runs_part_at_a_call_or_else_at_their_words(before, after, places):
    assert parting(before, after) == places


@pytest.mark.slow
def test_the_template_blocks_paying_twice_and_the_page_marks_the_second_payment(cli, page):
    cli("init", "agent")
    cases = [json.loads(line) for line in Path("requests.jsonl").read_text().splitlines()]
    marked = (json.dumps(case | {"text": f"{case['text']} {MARKUP}"}) for case in cases)
    Path("requests.jsonl").write_text("\n".join(marked))
    ran = cli("check", "--out", "out")
    assert ran.code == 1
    assert "It makes the same call to pay_refund 2 times" in ran.said

    page.goto(Path("out/report.html").absolute().as_uri())
    first = page.locator("article").first
    expect(first.locator(".parted")).to_contain_text(["get_order", "pay_refund"])
    expect(first.locator("li.user").first).to_contain_text(MARKUP)
    page.set_viewport_size({"width": 360, "height": 800})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
    assert page.errors == []
