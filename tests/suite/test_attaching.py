"""`attach`: a column of images and PDFs, from the disk to the request and the pages."""

import json
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pydantic import TypeAdapter
from support.wire import FORMATS, spelled_out

import noworse
from noworse.ledger.hashes import content_columns, content_keys, input_keys, seen_keys
from noworse.project.stored_runs import read_run

PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PDF = b"%PDF-1.4 terms"


def b64(data):
    return b64encode(data).decode()


@pytest.fixture
def make(server):
    """Writes a suite whose case N has the file cat-N.png, unless `cells` name others."""
    server.script = lambda seen: FORMATS["openai"][3]
    Path("suite").mkdir()
    for number in range(2):
        Path(f"suite/cat-{number}.png").write_bytes(PNG + bytes([number]))
    Path("suite/terms.pdf").write_bytes(PDF)

    def written(cells=("cat-0.png", "cat-1.png"), *, text="What is it?", arm=None, **keys):
        own = {"text": text} if text else {}
        rows = ({"id": f"c{n}", **own, "scan": c, "label": "billing"} for n, c in enumerate(cells))
        Path("suite/cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
        baseline = {"model": "openai:m", "base_url": server.url, "attach": "scan"} | (arm or {})
        suite = {"cases": "cases.jsonl", "baseline": baseline, **keys}
        Path("suite/noworse.yaml").write_text(json.dumps(suite))
        return "suite"

    return written


@pytest.mark.parametrize("text", ["What is it?", None])
@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic"])
def test_requests_fit_the_vendors_types_and_hold_the_bytes(server, make, provider, text):
    _, request_type, _, reply = FORMATS[provider]
    server.script = lambda seen: reply
    noworse.check(make([["cat-0.png", "terms.pdf"]], text=text, arm={"model": f"{provider}:m"}))
    [seen] = server.take()
    assert spelled_out(TypeAdapter(request_type).validate_python(seen.body)) == seen.body
    image, pdf, *words = (seen.body.get("messages") or seen.body["input"])[-1]["content"]
    assert b64(PNG + b"\0") in str(image)
    assert b64(PDF) in str(pdf)
    assert [part["text"] for part in words] == ([text] if text else [])
    assert "cat-0" not in str(seen.body)
    assert "terms" not in str(seen.body)


def test_one_changed_byte_is_asked_again_and_is_another_case(cli, server, make):
    def hashes(out):
        cli("check", make(), "--out", out)
        cases = read_run(Path(out)).cases
        return input_keys(cases), seen_keys(cases), content_keys(cases, content_columns(cases))

    before = hashes("one")
    assert len(server.take()) == 2
    assert (hashes("two"), server.take()) == (before, [])
    Path("suite/cat-1.png").write_bytes(PNG + b"\7")
    after = hashes("three")
    [seen] = server.take()
    assert b64(PNG + b"\7") in str(seen.body)
    for old, new in zip(before, after, strict=True):
        assert (old[0] == new[0], old[1] == new[1], old[0] == old[1]) == (True, False, False)


def test_an_examples_file_is_sent_and_is_part_of_the_arm(cli, server, make):
    suite = make(arm={"examples": [{"text": "And this?", "scan": "terms.pdf", "label": "other"}]})

    def fingerprint():
        cli("check", suite, "--out", "out")
        return json.loads(Path("out/run-data/run.json").read_text())["record"]["arms"][0][
            "fingerprint"
        ]

    before = fingerprint()
    assert all(b64(PDF) in str(seen.body["messages"][0]) for seen in server.take())
    Path("suite/terms.pdf").write_bytes(PDF + b"!")
    assert fingerprint() != before


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("gone.png", "is no file"),
        ("../outside.png", "leads out of the suite's folder"),
        ("link.png", "leads out of the suite's folder"),
        ("cases.jsonl", "is not a PNG"),
        ("huge.png", "over the limit of 20 MB"),
        ("https://example.com/a.png", "is an address"),
        ("", "no text and no file"),
    ],
)
def test_a_bad_file_is_refused_before_any_call(cli, server, make, cell, words):
    Path("outside.png").write_bytes(PNG)
    Path("suite/link.png").symlink_to("../outside.png")
    with Path("suite/huge.png").open("wb") as file:
        file.write(PNG)
        file.truncate(20_000_001)
    ran = cli("check", make(["cat-0.png", cell], text=None))
    assert (ran.code, server.take()) == (2, [])
    assert words in ran.said
    assert "cannot be read" not in ran.said


@pytest.mark.parametrize(
    ("model", "words"),
    [("local", "reads only text"), ("python:app.py:blind", "cannot take the files")],
)
def test_an_arm_that_cannot_take_files_is_refused(cli, server, make, model, words):
    Path("suite/app.py").write_text("def blind(text): return 'billing'")
    ran = cli("check", make(candidates={"new": {"model": model}}))
    assert (ran.code, server.take()) == (2, [])
    assert words in ran.said


def test_a_function_gets_the_bytes(make):
    Path("suite/app.py").write_text("def see(attachments): return attachments[0]['data']")
    result = noworse.check(make(arm={"model": "python:app.py:see", "base_url": None}))
    assert result.outcomes()["answer"].to_list() == [b64(PNG + b"\0"), b64(PNG + b"\1")]


def test_a_column_of_images_that_no_arm_sends_gets_a_warning(make):
    def codes(suite):
        return [notice.code for notice in noworse.check(suite).notices]

    assert "files_not_sent" in codes(make(arm={"attach": None}))
    assert "files_not_sent" not in codes(make())
    assert "files_not_sent" not in codes(make(["handbook.pdf"] * 2, arm={"attach": None}))


def test_the_judge_sees_each_cases_files(cli, server, make):
    judge = {"model": "openai:j", "base_url": server.url, "metrics": "correctness"}
    cli("check", make(judge=judge))
    asked = [str(seen.body) for seen in server.take() if seen.body["model"] == "j"]
    assert {(b64(PNG + b"\0") in body, b64(PNG + b"\1") in body) for body in asked} == {
        (True, False),
        (False, True),
    }


def test_against_a_ref_both_sides_get_todays_files(cli, server, make):
    make()
    for command in ("init -q -b main", "add -A", "commit -qm first"):
        git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *command.split()]
        subprocess.run(git, check=True)
    Path("suite/cat-0.png").write_bytes(PNG + b"\7")
    Path("suite/new.png").write_bytes(PNG + b"\10")
    Path("suite/cat-1.png").unlink()
    cli("check", make(["cat-0.png", "new.png"], arm={"model": "openai:n"}), "--against", "main")
    sent = [
        (s.body["model"], s.body["messages"][-1]["content"][0]["image_url"]["url"])
        for s in server.take()
    ]
    todays = [f"data:image/png;base64,{b64(PNG + last)}" for last in (b"\7", b"\10")]
    assert sorted(sent) == sorted((model, url) for model in "mn" for url in todays)


@pytest.mark.slow
def test_the_page_shows_files_from_inside_itself_up_to_its_limit(cli, make, page, monkeypatch):
    monkeypatch.setattr("noworse.reports.page.previews.MOST_BYTES", len(PNG + PDF) + 1)
    name = "<b onclick=alert(1)>.pdf"
    Path("suite", name).write_bytes(PDF)
    cli("check", make([["cat-0.png", name], "cat-1.png"]), "--out", "out")
    page.goto(Path("out/report.html").absolute().as_uri())
    expect(page.locator(".files img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator(".files a")).to_have_text(name)
    expect(page.locator(".files span")).to_contain_text("cat-1.png (not shown")
    assert page.errors == []


def test_a_name_whose_accents_were_saved_apart_finds_its_file(server, make):
    Path("suite/café.png").write_bytes(PNG)
    noworse.check(make(["cafe\u0301.png"]))
    assert b64(PNG) in str(server.take()[0].body)
