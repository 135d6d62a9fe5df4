"""The `label` scorer: the answer must be the gold label, not merely contain it."""

from collections.abc import Iterable

from noworse.records.labels import NONE, fold_typography, label_key
from noworse.records.tables import column_key
from noworse.scoring.replies import answer_in, json_fields

_WRAPPING = " \t\r\n\"'`*.!“”‘’„«»「」『』。｡\uff01\uff0e"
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
        self._plainly = {fold_typography(key): label for key, label in self._known.items()}

    def read(self, text: str, *, one_of_several: bool = False) -> str | None:
        """The label that `text` gives, if any. With several fields it must be a JSON object."""
        if not one_of_several and (label := self._match(text)):
            return label
        text = answer_in(text).conclusion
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
        if bare and (label := self._known.get(label_key(bare, exact=False))):
            return label
        return self._plainly.get(fold_typography(text)) or self._plainly.get(fold_typography(bare))
