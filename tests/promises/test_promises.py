"""Programs written against a release keep working, and what it stored is tested as it was."""

import hashlib
from pathlib import Path

import pytest
from promises.surface import RESULTS, commands, offered, promised

from noworse.api import GateOptions
from noworse.cli.flags import _GATE_FLAGS, _VERDICT_FLAGS
from noworse.records.settings import Gate

FORMATS = Path(__file__).parents[1] / "formats"
SAMPLES = {"format-1": "c2166b07bc01cdfbde7d83d325560b9a4d16b8c7f4d7da6d216f78eb0ffd5261"}


@pytest.mark.slow
def test_nothing_that_was_promised_is_gone():
    assert sorted(promised() - offered()) == [], "Programs rely on these. Put them back."


@pytest.mark.slow
def test_all_that_is_offered_is_promised():
    assert sorted(offered() - promised()) == [], "Run: uv run python tests/promises/surface.py"


def test_every_command_with_json_has_its_keys_listed():
    with_json = {
        name for name, command in commands() if any("--json" in one.opts for one in command.params)
    }
    assert with_json == {name.partition(" --")[0] for name in RESULTS}


def test_a_suite_python_and_the_command_line_take_the_same_gate():
    assert set(GateOptions.__annotations__) == set(Gate.model_fields)
    # --must-pass is short for a slice, and label_slices has no flag.
    flags = {*_GATE_FLAGS, *_VERDICT_FLAGS}
    # --confirm makes calls, so it is a flag of `check` alone.
    assert flags - {"must_pass"} == set(Gate.model_fields) - {"label_slices", "confirm"}


def digest(folder):
    files = sorted(
        (path.relative_to(folder).as_posix(), hashlib.sha256(path.read_bytes()).hexdigest())
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    )
    return hashlib.sha256(repr(files).encode()).hexdigest()


def test_no_sample_of_a_stored_format_is_written_again():
    assert {folder.name: digest(folder) for folder in FORMATS.glob("format-*")} == SAMPLES
