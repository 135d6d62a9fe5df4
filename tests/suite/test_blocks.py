import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data import suite, tickets, write

import noworse
from noworse.suite.outline import outline, sentences

PROMPT = """# Triage

You sort tickets for a shop.

## Rules
Be brief.

```
# not a heading

<rules>
```

## Examples
Some that were hard.

### Refunds
One.

### Fraud
Two.

<context name="Opening hours">
Nine to five.
</context>
"""
ARM = {
    "prompt": "prompt.md",
    "options": {"billing": "Money, e.g. a bill. Not refunds!", "shipping": None},
    "examples": [
        {"text": "late", "label": "shipping"},
        {"text": "a", "label": "billing"},
        {"text": "b", "label": "billing"},
    ],
    "input": "Ticket: {{ text }}\n\nThink it over first.",
}


@pytest.fixture
def sent(server):
    def request(**candidate):
        write("prompt.md", PROMPT)
        noworse.check(
            suite(server, tickets(1), baseline=ARM, candidates={"new": candidate}, concurrency=1)
        )
        return server.take()[-1]

    return request


def test_blocks_are_listed_with_names_and_tokens(cli, server):
    write("prompt.md", PROMPT)
    suite(server, baseline=ARM)
    blocks = {block["name"]: block for block in cli("blocks", "--json").json["blocks"]}
    assert list(blocks) == [
        "prompt/you-sort-tickets-for",
        "prompt/rules",
        "prompt/examples",
        "prompt/examples/some-that-were-hard",
        "prompt/examples/refunds",
        "prompt/examples/fraud",
        "prompt/examples/fraud/two",
        "prompt/examples/fraud/opening-hours",
        "options/billing/1",
        "options/billing/2",
        "examples/shipping/1",
        "examples/billing/2",
        "examples/billing/3",
        "input/think-it-over-first",
    ]
    assert blocks["options/billing/1"]["text"] == "Money, e.g. a bill."
    assert blocks["prompt/examples"]["tokens"] > blocks["prompt/examples/refunds"]["tokens"] > 0
    assert "a rough estimate" in cli("blocks").said
    assert server.seen == []


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("One two.\n\n\nThree\nfour.\n", ["One two", "Three"]),
        ("- First rule\n- Second rule", ["First rule", "Second rule"]),
        ("<role>Sort.</role>\n<rules>\n# Tone\nCalm.\n</rules>", ["role", "rules"]),
        ("<all>\n<a>x</a>\n<a>y</a>\n</all>\n", ["a", "a"]),
        ("<b>Bold</b> starts this.\n\nUse <answer> tags.", ["b Bold b starts", "Use answer tags"]),
        ("# 规则\n简短。\n# 例子\n无", ["规则", "例子"]),
        ("", []),
    ],
)
def test_outline(text, titles):
    assert [part.title for part in outline(text)] == titles


def test_sentences():
    text = "Costs 3.5 USD, i.e. little. Ask Dr. Who? 退款。不是发票。\n- a list item\n- another"
    assert [text[part.start : part.end].strip() for part in sentences(text)] == [
        "Costs 3.5 USD, i.e. little.",
        "Ask Dr. Who?",
        "退款。",
        "不是发票。",
        "- a list item",
        "- another",
    ]


LINES = st.sampled_from(
    ["# a", "## b", "<x>", "</x>", "<y>z</y>", "<y>", "</y>", "```", "", " ", "text"]
)


@given(st.lists(st.lists(LINES, max_size=25).map("\n".join), min_size=20, max_size=20))
def test_parts_nest_and_never_overlap(texts):
    def holds(parts, start, end):
        for part in parts:
            assert start <= part.start < part.end <= end
            holds(part.children, part.start, part.end)
            start = part.end

    for text in texts:
        holds(outline(text), 0, len(text))


def test_dropping_a_section_takes_its_heading_and_nothing_else(sent):
    assert sent(drop="prompt/examples").system.startswith(
        PROMPT[: PROMPT.index("## Examples")] + "Reply"
    )
    assert sent(drop=["Refunds", "Opening hours"]).system.startswith(
        PROMPT.replace("### Refunds\nOne.\n\n", "").partition("<context")[0]
    )


def test_examples_sentences_and_fixed_input_can_go(sent):
    request = sent(drop=["examples/billing", "options/billing/1", "input/*"])
    assert [turn["content"] for turn in request.body["messages"][1:]] == [
        "Ticket: late",
        "shipping",
        "Ticket: ticket 0 about billing",
    ]
    assert "- billing: Not refunds!\n" in request.system


def test_replace(sent):
    write("short.md", "From a file.\n")
    request = sent(
        replace={
            "rules": "No rules.",
            "refunds": {"file": "short.md"},
            "examples/shipping/1": "lost",
        }
    )
    assert (
        "shop.\n\nNo rules.\n\n## Examples\nSome that were hard.\n\nFrom a file.\n\n### Fraud"
        in request.system
    )
    assert request.body["messages"][1]["content"].startswith("Ticket: lost")


def test_a_candidates_edits_follow_the_baselines(server):
    arm = {"prompt": {"text": "a\n\nb\n\nc"}, "drop": "a"}
    noworse.check(
        suite(
            server,
            tickets(1),
            baseline=arm,
            candidates={"more": {"drop": "b"}, "none": {"drop": None}},
        )
    )
    assert {seen.system for seen in server.seen} == {"b\n\nc", "c", "a\n\nb\n\nc"}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"drop": "prompt/rulez"}, 'Did you mean "prompt/rules"'),
        ({"drop": "examples/refund*x"}, "no block is named"),
        ({"drop": "examples"}, "could be prompt/examples or examples/*"),
        ({"replace": {"examples/billing": "x"}}, "names 2 blocks"),
        ({"drop": "prompt/examples", "replace": {"refunds": "x"}}, "already covers"),
    ],
)
def test_a_name_that_does_not_fit_is_an_error(cli, server, edit, cause):
    write("prompt.md", PROMPT)
    suite(server, baseline=ARM, candidates={"new": edit})
    assert cause in cli.refuses("check")
    assert server.seen == []
