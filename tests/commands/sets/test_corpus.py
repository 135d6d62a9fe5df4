import pytest
from support.data import write

WRAPPED = """# Leave

Staff get **25 days** of paid leave, and inter-
national trips need
the lead’s approval. Mind the carpet.
"""
CHINESE = "报销须在３０天内提\n交，逾期不予受理。宠物不得入内。"


def lint(cli, corpus, **key):
    write(
        "cases.jsonl",
        [{"id": "q1", "question": "q", "must": "x", "should_refuse": "absent_terms" in key} | key],
    )
    write(
        "noworse.yaml",
        {"cases": "cases.jsonl", "expect": {"must": "contains"}, "baseline": {"model": "openai:m"}},
    )
    findings = cli("set", "lint", "--corpus", corpus, "--json").json["findings"]
    return [finding["message"] for finding in findings if finding["severity"] == "error"]


@pytest.fixture
def documents():
    write("docs/leave.md", WRAPPED)
    write("docs/zh/报销.txt", CHINESE)
    return "docs"


@pytest.mark.parametrize(
    "sentence",
    [
        "Staff get 25 days of paid leave.",
        "International trips need the lead's approval.",
        "报销须在30天内提交,逾期不予受理.",
    ],
)
def test_evidence_is_found_however_it_is_wrapped(cli, documents, sentence):
    assert lint(cli, documents, evidence=[sentence]) == []


@pytest.mark.parametrize(
    ("sentence", "nearest"),
    [
        ("Staff get 28 days of paid leave.", "leave.md, line 3"),
        ("Staff get 2", "leave.md, line 3"),
        ("Staff get 2.5 days", "leave.md, line 3"),
        ("报销须在60天内提交", "报销.txt, line 1"),
    ],
)
def test_wrong_evidence_names_the_case_and_the_nearest_passage(cli, documents, sentence, nearest):
    [message] = lint(cli, documents, evidence=[sentence])
    assert message.startswith("Case q1: its evidence")
    assert nearest in message


@pytest.mark.parametrize("overlap", [0, 9, 25])
def test_chunk_borders_do_not_matter(cli, overlap):
    text = "Refunds are paid within fourteen days of the return, to the card that was used."
    chunks = [
        {"source": "a", "chunk_index": i, "content": text[i * 7 : i * 7 + 7 + overlap]}
        for i in range(12)
    ]
    corpus = write("chunks.jsonl", chunks[::-1])
    assert lint(cli, corpus, evidence=[text]) == []
    assert len(lint(cli, corpus, absent_terms=["fourteen days of the return, to the card"])) == 1


def test_absent_terms_are_whole_words(cli, documents):
    assert lint(cli, documents, absent_terms="pet, parking") == []
    found = lint(cli, documents, absent_terms=["Trip", "paid  leave", "宠物", "提交"])
    assert len(found) == 4
    assert '报销.txt, line 2: "宠物不得入内。"' in found[2]


def test_what_cannot_be_searched_is_said(cli, documents):
    write("docs/scan.pdf", b"%PDF")
    lint(cli, documents, absent_terms=["x"])
    assert "Not searched: docs/scan.pdf" in cli("set", "lint", "--corpus", documents).said
    assert "no text to search" in cli.refuses("set", "lint", "--corpus", "docs/scan.pdf")
