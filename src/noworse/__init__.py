"""Is a change to a prompt, tool or model no worse for any group of users?

The names in `__all__` are the public API. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from noworse.errors import InputError
from noworse.records.assignment import assign

if TYPE_CHECKING:
    from noworse.api import Result, check, compare
    from noworse.records.results import Candidate, Check

__all__ = ["Candidate", "Check", "InputError", "Result", "assign", "check", "compare"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `noworse --help` does not wait for Polars.
    if name in __all__:
        module = "records.results" if name in ("Candidate", "Check") else "api"
        return getattr(import_module(f"noworse.{module}"), name)
    raise AttributeError(f"module 'noworse' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
