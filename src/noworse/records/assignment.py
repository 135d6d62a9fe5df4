"""Which arm of a live test an id is in. Production calls this: keep to the standard library."""

import hashlib
import re
from collections.abc import Sequence
from numbers import Integral
from uuid import UUID

from noworse.errors import InputError

_WHOLE_WITH_POINT = re.compile(r"-?[0-9]+\.0")
_LARGEST_EXACT_FLOAT = 2**53


def assign(id: str | int | UUID, salt: str, arms: Sequence[str]) -> str:
    """The arm for this id, as `noworse ab assign` gives it. `noworse ab plan` prints the salt.

    It is the first of the two arms if the SHA-256 of `SALT:ID` in UTF-8 starts with a hex digit
    from 0 to 7. The id is trimmed, and 1, "1" and "1.0" are the same id.
    """
    if not isinstance(salt, str) or not salt:
        raise InputError("salt: give the text that `noworse ab plan` printed.")
    if isinstance(arms, str) or not isinstance(arms, Sequence) or len(arms) != 2:
        raise InputError('arms: give two names in the order of the plan, as in ("A", "B").')
    return arms[arm_index(id_text(id), salt)]


def arm_index(text: str, salt: str) -> int:
    # Running tests depend on this: it can never change.
    return hashlib.sha256(f"{salt}:{text}".encode()).digest()[0] >> 7


def id_text(id: object) -> str:
    # pandas turns a column of whole numbers into floats as soon as one is absent.
    if isinstance(id, float) and id.is_integer() and abs(id) < _LARGEST_EXACT_FLOAT:
        id = int(id)
    is_usable = isinstance(id, str | Integral | UUID) and not isinstance(id, bool)
    if not is_usable or not (text := str(id).strip()):
        raise InputError(f"id: {id!r} cannot be split on. Give text, a whole number or a UUID.")
    return text[:-2] if _WHOLE_WITH_POINT.fullmatch(text) else text
