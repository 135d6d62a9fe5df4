"""Any text stays text, by GitHub's own Markdown parser."""

import random

import pytest
from support.markdown import Rendered, assert_inert

from noworse.reports.markdown import code, prose, table
from noworse.reports.screen import printable

PIECES = [
    *"@#`|\\*_~[]()<>!&$:/.-+=\"'%;?,{}^1a ",
    *(" ", " ", " ", "\n", "\r", "\t", "\x00", "\x1b", "\u202e", "\u00a0", "。", "退款", "\ud800"),
    *(
        "--watch a=b",
        "@someone",
        "#12",
        "GH-12",
        "team/desk#3",
        "deadbeef1",
        ":tada:",
        "$x$",
        "&#64;",
        "&commat;",
    ),
    *("https://example.com", "www.example.com", "a@example.com", "![a](b)", "[a]: b", "[^1]"),
    *(
        "<img src=x>",
        "<!--",
        "</details>",
        "```",
        "`" * 90,
        "`a b`",
        "---",
        "1.",
        "2)",
        "[ ]",
        "**",
    ),
]


@pytest.mark.slow
def test_random_text_is_shown_whole_and_does_nothing():
    chance = random.Random(0)
    for _ in range(5_000):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 8)))
        if not text.strip():
            continue
        expected = printable(" ".join(text.split()))
        for markdown, tags in (
            (prose(text), ["p"]),
            (code(text), ["p"]),
            (f"before\n\n- {prose(text)}", ["p", "ul", "li"]),
            (table([text], []), ["table", "thead", "tr", "th"]),
        ):
            rendered = assert_inert(markdown)
            assert [tag for tag in rendered.tags if tag != "code"] == tags, text
            shown = rendered.text.removeprefix("before").strip()
            assert shown.replace("`", "") == expected.replace("`", ""), text
        assert Rendered(code(text)).text.strip() == expected


def test_the_check_sees_what_entities_let_through():
    for escaped in ("&#64;someone", "\\#12", "www.example.com"):
        with pytest.raises(AssertionError):
            assert_inert(escaped)


def test_ordinary_words_stay_plain():
    plain = "no-examples fell (93.8% → 9.4%), by -84.4: isn't that 1,000 退款?"
    assert prose(plain) == plain
    assert prose("Try --margin 0.16 --watch a=b") == "Try `--margin 0.16 --watch a=b`"
    assert prose("Ask @ana, or list it under `watch`.") == "Ask `@ana`, or list it under `watch`."
