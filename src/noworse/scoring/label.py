"""The `label` scorer: the answer must be the gold label, not merely contain it."""

from collections.abc import Iterable

from noworse.records.labels import NONE, label_key
from noworse.records.tables import column_key
from noworse.scoring.replies import json_fields, without_fence, without_reasoning

_WRAPPING = " \t\r\n\"'`*.!“”‘’「」。"
_WORDS_FOR_NONE = ("none", "null")


class LabelReader:
    def __init__(self, field: str, labels: Iterable[str], *, exact: bool) -> None:
        """`labels` are those known to exist; the first spelling of each is kept."""
        self._field = column_key(field)
        self._exact = exact
        self._known = {NONE: NONE}
        expects_none = False
        for label in labels:
            expects_none |= label == NONE
            self._known.setdefault(label_key(label, exact=exact), label)
        if expects_none:
            self._known = dict.fromkeys(_WORDS_FOR_NONE, NONE) | self._known

    def read(self, text: str, *, one_of_several: bool = False) -> str | None:
        """The label that `text` gives, if any. With several fields it must be a JSON object."""
        if not one_of_several and (label := self._match(text)):
            return label
        text = without_fence(without_reasoning(text))
        if (fields := json_fields(text)) is not None:
            if self._field in fields:
                return self._match(fields[self._field])
            if len(fields) == 1 and not one_of_several:
                return self._match(*fields.values())
        return self._match(text) if text and not one_of_several else None

    def _match(self, text: str) -> str | None:
        if (label := self._known.get(label_key(text, exact=self._exact))) or self._exact:
            return label
        # A leading dot may be part of a number: ".5" is not "5".
        bare = text.rstrip(_WRAPPING).lstrip(_WRAPPING.replace(".", "").replace("!", ""))
        return self._known.get(label_key(bare, exact=False)) if bare else None
