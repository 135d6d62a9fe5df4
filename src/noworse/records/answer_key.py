"""What a case with a free-text answer may carry, to say what a right answer is."""

from collections.abc import Mapping
from dataclasses import dataclass

from noworse.records.labels import fold

REFERENCE, KEY_POINTS, EVIDENCE = "reference", "key_points", "evidence"
SHOULD_REFUSE, ABSENT_TERMS = "should_refuse", "absent_terms"
KEY_ROLES = (REFERENCE, KEY_POINTS, EVIDENCE, SHOULD_REFUSE, ABSENT_TERMS)
TO_BE_REFUSED = "(should be refused)"
TO_FILL_IN = "NEW"
"""In a printed `set relabel`, what stands for the right value."""

_TRUTHS: Mapping[str, bool] = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "x", "是"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "", "否"), False),
}


def truth_of(text: str) -> bool | None:
    """None if it is neither a yes nor a no. A blank is a no."""
    return _TRUTHS.get(fold(text))


@dataclass(frozen=True, kw_only=True)
class AnswerKey:
    reference: str = ""
    key_points: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    should_refuse: bool = False
    absent_terms: tuple[str, ...] = ()

    @property
    def points(self) -> tuple[str, ...]:
        """What a right answer states. Without key points, that is one point."""
        if self.should_refuse:
            return ()
        return self.key_points or tuple(filter(None, [self.reference or " ".join(self.evidence)]))
