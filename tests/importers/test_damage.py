"""Whatever is done to a log, the result is a verdict or a message that names the file."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.logs import lm_eval_rows, load, members_of, save_archive, saved

import noworse

LOGS = {
    "inspect": lambda: load("inspect-without"),
    "promptfoo": lambda: load("promptfoo"),
    "pydantic": lambda: load("pydantic-without"),
    "lm-eval": lm_eval_rows,
}
DELETE = object()
ODD = [DELETE, None, True, -1, 0, 7, 10**30, 1e300, float("nan"), "", "x", "\ud83d", [], [[]], {}]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def survives(*files, **options):
    try:
        noworse.compare(*files, **options)
    except noworse.InputError as error:
        return str(error)
    return None


@pytest.mark.slow
@pytest.mark.parametrize("tool", LOGS)
@settings(max_examples=100)
@given(random=st.randoms(use_true_random=True))
def test_any_value_may_be_wrong_or_absent(tool, random):
    log = LOGS[tool]()
    for _ in range(3):
        holder, key = random.choice(list(places(log)))
        if (odd := random.choice(ODD)) is DELETE:
            del holder[key]
        else:
            holder[key] = json.loads(json.dumps(odd))
    logs = [log] if tool == "promptfoo" else [log, LOGS[tool]()]
    message = survives(*saved(*logs))
    assert message is None or "old.json" in message


@pytest.mark.slow
@settings(max_examples=100)
@given(random=st.randoms(use_true_random=True))
def test_any_byte_of_an_archive_may_be_wrong(random):
    data = bytearray(save_archive("a.eval", members_of(load("inspect-with"))).read_bytes())
    # The index of the members is at the end.
    data[-random.randrange(1, random.choice([400, len(data)]))] = random.randrange(256)
    Path("a.eval").write_bytes(data)
    message = survives("a.eval")
    assert message is None or "a.eval" in message


def test_a_message_has_file_place_cause_and_fix(cli):
    log = load("inspect-with")
    log["samples"][1]["epoch"] = "first"
    assert cli.refuses("compare", *saved(log)).startswith(
        "Error: old.json, sample 2 is not as Inspect writes it: expected `int`, got `str` at "
        "`epoch`. Have Inspect write the file again"
    )


def test_files_that_were_cut_short(cli):
    files = [*saved(load("promptfoo"), lm_eval_rows()), save_archive("a.eval", [("x", {})])]
    for file in files:
        file.write_bytes(file.read_bytes()[:-30])
        assert file.name in cli.refuses("compare", file)
