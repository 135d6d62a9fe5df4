"""When two spellings are the same label or slice value."""

import unicodedata
from collections.abc import Callable

import polars as pl

NONE = "(none)"
UNLABELLED = "?"
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc\u2032", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")  # these are not seen at all
)


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def fold_typography(text: str) -> str:
    """`fold`, with typographic quotes and hyphens as plain ones."""
    return fold(text.translate(_PLAIN_MARKS))


def label_key(text: str, *, exact: bool) -> str:
    """Labels with equal keys match."""
    return (text if exact else fold(text)) if text.strip() else NONE


def map_distinct(values: pl.Series, convert: Callable[[str], str | None]) -> pl.Series:
    """Convert each distinct value once. Nulls stay null."""
    distinct = values.drop_nulls().unique()
    changed = {row: new for row, old in enumerate(distinct) if (new := convert(old)) != old}
    if not changed:
        return values
    before, after = distinct.gather(list(changed)), pl.Series(changed.values(), dtype=pl.String)
    is_changed = values.is_in(before.implode())
    return edited_where(values, is_changed, lambda own: own.replace(before, after))


def edited_where(
    texts: pl.Series, chosen: pl.Series, edit: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """The other texts keep sharing their memory, where `when` would copy them all."""
    rows = chosen.arg_true()
    return texts.clone().scatter(rows, edit(texts.gather(rows))) if len(rows) else texts


def unify(values: pl.Series, *, exact: bool) -> pl.Series:
    """Write each label in its commonest spelling, and empty ones as `(none)`."""
    values = values.fill_null("")
    counts = values.alias("value").value_counts()
    spellings = {NONE: NONE}
    for value in counts.sort("count", "value", descending=[True, False])["value"]:
        spellings.setdefault(label_key(value, exact=exact), value if exact else value.strip())
    chosen = {value: spellings[label_key(value, exact=exact)] for value in counts["value"]}
    respelled = {value: spelling for value, spelling in chosen.items() if value != spelling}
    return values.replace(respelled) if respelled else values


def name_key(name: str) -> str:
    """`Case ID`, `case-id` and `case_id` are one name."""
    return "_".join(fold(name).replace("-", " ").replace("_", " ").split())
