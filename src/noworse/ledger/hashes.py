"""Cases as hashes that survive re-saving, reordering and renumbering."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import msgspec

from noworse.ledger.events import CaseList
from noworse.records.cases import CaseSet, content_hash
from noworse.records.labels import fold
from noworse.records.tables import column_key

_DIGITS = 16
_LONGEST_ID = 64


def seen_keys(cases: CaseSet) -> list[str]:
    """Other columns may come and go, and punctuation may change, and it is still that question."""
    column = cases.text_column or cases.table.find("messages")
    if column not in cases.input_columns:
        column = max(
            cases.input_columns, key=lambda name: cases.inputs[name].n_unique(), default=None
        )
    texts = cases.inputs[column].fill_null("") if column else cases.ids
    texts = cases.with_digests(texts)
    bare = texts.str.normalize("NFKC").str.replace_all(r"[\p{P}\p{Z}\p{C}]", "")
    return [
        content_hash(fold(text) or name)[:_DIGITS]
        for text, name in zip(bare, cases.ids, strict=True)
    ]


def case_list(cases: CaseSet, *, with_labels: bool = True) -> CaseList:
    rows = sorted(
        zip(input_keys(cases), gold_keys(cases), seen_keys(cases), short_ids(cases), strict=True)
    )
    inputs, golds, seen, ids = map(list, zip(*rows, strict=True))
    return CaseList(seen=seen, inputs=inputs, golds=golds if with_labels else [], ids=ids)


def input_keys(cases: CaseSet) -> list[str]:
    return [_hash(case.content or {"id": case.id}, cases.text_column) for case in cases]


def gold_keys(cases: CaseSet) -> list[str]:
    return [_hash(case.gold, None) for case in cases]


def content_columns(cases: CaseSet) -> list[str]:
    return sorted({column_key(name) for name in (*cases.input_columns, *cases.gold_columns)})


def content_keys(cases: CaseSet, columns: Collection[str]) -> list[str]:
    """A different one for each case, from its values in these columns. Twins go by their ids."""
    keys, seen = [""] * len(cases), Counter[str]()
    for case in sorted(cases, key=lambda case: case.id):
        values = {**case.content, **case.gold}
        kept = {name: text for name, text in values.items() if column_key(name) in columns}
        key = _hash(kept if case.inputs else kept | {"id": case.id}, cases.text_column)
        seen[key] += 1
        keys[case.row] = key if seen[key] == 1 else f"{key}-{seen[key]}"
    return keys


def short_ids(cases: CaseSet) -> list[str]:
    """An id with a space or an @ may be the case's text, which the ledger does not keep."""
    return [
        name
        if len(name) <= _LONGEST_ID and re.fullmatch(r"[\w./:#-]+", name, re.ASCII)
        else f"h{content_hash(name)[:15]}"
        for name in cases.ids
    ]


def _hash(values: Mapping[str, str], text_column: str | None) -> str:
    spelled = (
        (column_key(name), _spelled(text, is_text=name == text_column))
        for name, text in values.items()
    )
    return content_hash(sorted(pair for pair in spelled if pair[1]))[:_DIGITS]


def _spelled(text: str, *, is_text: bool) -> str:
    """A spreadsheet rewrites true as TRUE and 1.0 as 1, and writers space JSON differently."""
    text = text.replace("\r\n", "\n").strip()
    if is_text:
        return text
    if text.startswith(("[", "{")):
        try:
            return msgspec.json.encode(msgspec.json.decode(text), order="sorted").decode()
        except (msgspec.DecodeError, RecursionError):
            return text
    if fold(text) in ("true", "false"):
        return fold(text)
    return text.rstrip("0").removesuffix(".") if re.fullmatch(r"-?\d+\.\d+", text) else text
