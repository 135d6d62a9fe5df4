"""Our own parsers on seeded nonsense: no traceback, and what each promises still holds."""

import json
import random
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise

import pytest
from support.data import write

from noworse import InputError
from noworse.commands.ab.values import read_amounts
from noworse.commands.sets.lint_corpus import corpus_findings
from noworse.files.corpus import Chunk, Corpus, read_corpus
from noworse.files.json_columns import tidy_columns
from noworse.files.json_records import decode_json, filled_lines, table_from_records
from noworse.files.tables import read_table
from noworse.files.tool_file import read_tool_file
from noworse.files.yaml_file import read_yaml
from noworse.records.arms import Arm
from noworse.records.metric_kinds import LABEL
from noworse.records.metrics import Metric
from noworse.scoring.briefs import rubric_brief
from noworse.scoring.calls import mark_calls
from noworse.scoring.conclusions import concluded_number
from noworse.scoring.kinds.json_schema import schema
from noworse.scoring.kinds.label import LabelReader
from noworse.scoring.kinds.number import number
from noworse.scoring.numbers import gold_number
from noworse.scoring.phrases import Matching
from noworse.scoring.picks import picked_letter
from noworse.scoring.rulings import read_ruling
from noworse.scoring.written_calls import calls_made
from noworse.suite.answer_keys import items
from noworse.suite.blocks import Blocks
from noworse.suite.cases import load_cases
from noworse.suite.outline import outline, sentences
from noworse.targets.logprobs import with_confidence
from noworse.targets.protocol import Reply

ROUNDS = 1
COMMON = [*" \n\t\r.,:-\"'\\()[]{}|*`aé退1", "😀", "\0", "\u2028", "\\ud83d", "1e" + "9" * 30]
PROSE = ["# A\n", "## b\n", "\n\n", "<a>\n", "</a>\n", '<b name="x">', "</b>", "```\n", "- ", "。"]
PROSE += ["One two. ", "e.g. ", "3. ", "<!--", "<script>", "[a](b)", "> "]
PAY = '{"name": "pay", "arguments": {"a": 1}}'


def texts(count, pieces=(), seeds=("",)):
    """Each is a seed with a few pieces put in, or written over a part of it."""
    rng = random.Random(0)
    for _ in range(count * ROUNDS):
        text = rng.choice(seeds)
        for _ in range(rng.randint(1, 4 if text else 14)):
            at = rng.randint(0, len(text)) if seeds[0] else len(text)
            piece = rng.choice(pieces if pieces and rng.random() < 0.6 else COMMON)
            text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 3]) :]
        yield text


def cases_of(*rows):
    table, metrics = read_table(list(rows)), [Metric("label", LABEL, "label")]
    return load_cases(table, id_column="id", text_column=None, metrics=metrics, exact=False)


def lint(evidence, *documents):
    cases = cases_of({"id": 1, "label": "a", "key_points": "a", "evidence": [evidence]})
    corpus = Corpus("docs", [Chunk(str, text) for text in documents], [])
    return [finding.rule for finding in corpus_findings(cases, corpus)]


def amount(text, mark=None):
    return read_amounts(read_table([{"x": text}]), "x", mark)[0]


def test_a_label_is_a_known_one_or_none():
    reader = LabelReader("label", ["pay", "5"], exact=False)
    seeds = ['{"label": "pay"}', "<think>5</think>pay", "```json\n5\n```", "pay"]
    for text in texts(3000, ["<think>", "</think>", "```"], seeds):
        assert reader.read(text) in ("pay", "5", "(none)", None), text


@pytest.mark.slow
def test_numbers():
    mark = number("12", "5%")
    for text in texts(3000, [*"0123456789eE$%²−=", "answer", "1,000", " million"]):
        assert mark(text).value in (0, 1), text
        with suppress(ValueError):
            gold, given = gold_number(text), concluded_number(text)
            assert given is None or given.face == gold, text


def test_a_number_survives_any_usual_way_to_write_it():
    rng = random.Random(0)
    for _ in range(100 * ROUNDS):
        value = Decimal(rng.randint(-(10 ** rng.randint(1, 12)), 10**6)) / 100
        group, point = rng.choice([",.", ".,", " ,", "'.", ("", "."), ("", ",")])
        text = f"{value:,.2f}".translate(str.maketrans({",": group, ".": point}))
        assert concluded_number(f"2 steps.\nThe answer is {text}.").value == value, text
        assert amount(rng.choice(["{} €", "${}", " {} "]).format(text)) == float(value), text


def test_amounts():
    for text in texts(300, [*"0123456789e$€", "USD", ",000"], ["1,234.5", "(5)"]):
        with suppress(InputError):
            assert abs(amount(text)) < 1e100 or not text.strip(), text


@pytest.mark.filterwarnings("error")
def test_tool_calls():
    seeds = [PAY, f"[{PAY}]", "pay(a=1)", "pay(a='x', b=[1]) | find", '{"tool_calls": [null]}']
    for text in texts(3000, ['"function":', '"name":', "null", "=", "**", "if"], seeds):
        for made in (calls_made(None, text, "tool"), calls_made(text, "", "tool")):
            mark, answer = mark_calls(PAY, made, exact=False)
            assert f"{mark.reason}{answer}".encode(), text
            assert not mark.value or answer.lower() == "pay", text


def test_a_ruling_is_only_ever_the_verdict_that_was_written():
    seeds = ['{"reason": "fine", "verdict": "fail"}', '<think>pass</think>{"verdict": "fail"}']
    for text in texts(3000, ['"verdict": "pass",', "```", "NaN", "</think>"], seeds):
        verdict, fault = read_ruling(rubric_brief("r"), text)
        assert f"{verdict}{fault}".encode(), text
        assert fault or f'"{verdict["verdict"]}' in text or verdict["verdict"] == "fail", text


def test_a_confidence_is_a_probability():
    rng = random.Random(0)
    odd = [0, -0.1, -9999, 1, float("nan"), float("inf"), -float("inf")]
    for text in texts(2000, ["</think>"], ['{"a": "x", "b": 1}', "x"]):
        tokens = [
            {"token": text[i : i + 4], "logprob": rng.choice(odd) if i % 5 == 0 else -0.1}
            for i in range(0, len(text), 4)
        ]
        reply = with_confidence(Reply(text=text), tokens, rng.choice([[], ["a"], ["a", "b"]]))
        assert reply.confidence is None or 0 <= reply.confidence <= 1, tokens


@pytest.mark.filterwarnings("error")
def test_items_of_an_answer_key():
    for text in texts(3000, [], ["['a', 'b']", '["a", 1]', "- a\n- b"]):
        assert all(item.encode() and item == item.strip() for item in items(text)), text


def check_parts(parts, start, end):
    assert all(start <= part.start < part.end <= end for part in parts)
    assert all(one.end <= other.start for one, other in pairwise(parts))
    for part in parts:
        check_parts(part.children, part.start, part.end)


def test_parts_nest_and_never_overlap():
    for text in texts(3000, PROSE):
        check_parts(outline(text), 0, len(text))
        assert "".join(text[p.start : p.end] for p in sentences(text)).strip() == text.strip()


def test_each_block_is_found_by_its_name_and_takes_only_its_own_text():
    cases = cases_of({"id": 1, "label": "a"})
    for text in texts(500, PROSE):
        blocks = Blocks(Arm(name="a", prompt=text, place=None), cases)
        for name, block in blocks.all.items():
            assert blocks.select(name, "drop") == {name: [block]}, text
            rest = text[: block.start] + text[block.end :]
            assert (blocks.without([name]).prompt or "").split() == rest.split(), text


def test_evidence_that_is_a_document_is_found():
    for text in texts(150, PROSE):
        assert "evidence_not_found" not in lint(f"A {text} z", "Before.", f"A {text} z"), text
        assert lint("Not there.", f"{text} z") == ["evidence_not_found"], text


@pytest.mark.slow
def test_both_readers_of_json_lines_agree():
    seeds = ['{"a":1,"b":"x"}\n{"a":2.50}\n', '{"a":{"b":[]}}\r\n{"c":null,"a":true}\r\n{}']
    pieces = ["\n", "\n", "\r", " ", '{"a":3}', '"a":-0,', '"B":1e2,', "\ufeff"]
    tidy = 0
    for text in [*texts(1200, pieces, seeds), '{"a":1}{"a":2}\n\n{"a":3}', '{"a":\n1}{"a":2}']:
        if (frame := tidy_columns(path := write("a.jsonl", text))) is not None:
            records = (decode_json(line, "a", number) for number, line in filled_lines(path))
            slow = table_from_records("a", records).frame
            assert slow.equals(read_table(path).frame), text
            assert len(slow) == len(frame), text
            tidy += 1
    assert tidy > 25


@pytest.mark.parametrize(
    ("name", "seed", "read"),
    [
        ("a.csv", 'id,text,n\n1,"a, b",2\n2,c,\n', lambda path: read_table(path).position(0)),
        ("a.yaml", 'a: &a {b: "c", d: [1]}\ne:\n  <<: *a\n', lambda p: read_yaml(p, typed=True)),
        ("a.json", '[{"name": "a", "parameters": {"type": "object"}}]', read_tool_file),
        ("a.html", "<p>a<script>b</script><!-- c -->&amp;</p>", read_corpus),
    ],
    ids=["table", "yaml", "tools", "page"],
)
def test_a_damaged_file_is_read_or_named(name, seed, read):
    for text in texts(100, ["!!int ", "&#99999999999;", "\\UFFFFFFFF", '"', "? ", ";"], [seed]):
        message = name
        try:
            read(write(name, text))
        except InputError as error:
            message = str(error)
        assert name in message, text


def test_what_the_fuzzing_found():
    assert concluded_number("1e1000") is None
    assert number("1", "")("9" * 1_100_000).kind == "unparsable"
    assert schema('{"multipleOf": 0.1}')("1" * 400).kind == "unparsable"
    assert items("[1e99999999999999999999]") == ("[1e99999999999999999999]",)
    deep = json.dumps({"name": "pay", "arguments": '{"a":' + "[" * 150 + "]" * 150 + "}"})
    for call in (deep, "pay(a='\\ud83d')", f"pay(a=0x{'f' * 5000})"):
        mark, _ = mark_calls(PAY, calls_made(None, call, "tool"), exact=False)
        assert mark.reason == "It gives arguments that are not a JSON object"
    with pytest.raises(InputError, match="is not a number"):
        amount("1€50")
    page = write("a.html", "a<script src='x'/>b<script>c</script >d<!-- e")
    assert read_corpus(page).chunks[0].text.split() == ["a", "b", "d"]


@pytest.mark.slow
def test_long_repeats_do_not_make_a_pattern_backtrack():
    """Each of these would take many minutes if one did."""
    n = 400_000
    assert Matching(exact=False).found(["a"], '\\"' * n, whole_numbers=True) == []
    for piece in ("answer: A or ", "\\boxed{", " ", "<answer>"):
        assert picked_letter(piece * (150_000 // len(piece)), {}) is None
    assert len(outline("`" * n + "x`")) == 1
    assert lint("a b", "a" + "\n" * n + "b") == []
    for opening in ("<!--", "<script>"):
        assert read_corpus(write("a.html", "a" + opening * n)).chunks[0].text.strip() == "a"
    with pytest.raises(InputError, match="is not a number"):
        amount("(1" + " " * n + "x")
