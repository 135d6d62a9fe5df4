"""A suite from logs of real requests."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from noworse.commands.importing.choosing import choose, read_filters
from noworse.commands.importing.expectation import (
    OWN_COLUMNS,
    PREFERENCE,
    Expect,
    expectation,
)
from noworse.commands.importing.merging import Cases, split
from noworse.commands.importing.result import Imported
from noworse.commands.importing.spool import Spool, spooled
from noworse.commands.importing.traffic_notices import about_the_baseline, about_the_cases
from noworse.commands.importing.writing import Content, json_lines, write_suite
from noworse.errors import InputError
from noworse.files.text import display
from noworse.importers.traffic.shape import Json
from noworse.records.arms import LOCAL
from noworse.records.model_names import CHEAP_MODEL
from noworse.records.tables import column_key
from noworse.records.wording import counted, listed
from noworse.suite.columns import ALL_USUAL_NAMES

_CASES, _LOGGED = "cases.jsonl", "logged.jsonl"
_PROMPT, _TOOLS = "prompt.md", "tools.json"
_REPLIES_LOOKED_AT = 2000
_COMMENT = """\
Real requests, with no labels. The baseline sends them as production did.
Make your change in {edit}, or give the candidate another `model` or `params`.
To protect groups of users, name columns of cases.jsonl, as in `slices: [{columns}]`."""
_ON_FREE_TEXT = f"""
The replies are free text. Choose the better ones with `noworse label`, or have a model
choose them, with `judge: {CHEAP_MODEL}`."""


def import_traffic(
    sources: Sequence[Path], folder: Path, *, where: Sequence[str], sample: int | None
) -> Imported:
    filters = read_filters(where)
    with spooled(list({path.resolve(): path for path in sources}.values())) as spool:
        _refuse_empty(spool, sources)
        applications = choose(spool, filters)
        cases = Cases(spool, sample)
        replies = list(islice((case.reply for case in cases if case.reply), _REPLIES_LOOKED_AT))
        expect = expectation(replies, offers_tools=bool(cases.setup.tools))
        gold = [expect] if isinstance(expect, str) else list(expect)
        columns = _metadata_columns(cases.keys, gold)
        suite, files = _suite(cases, expect), _files(cases, columns)
        candidate = suite["candidates"]["candidate"]
        edit = candidate.get("prompt") or candidate["tools"]

        notices = [*about_the_baseline(cases, suite["baseline"]["model"]), *about_the_cases(cases)]
        sliceable = [*([] if expect == PREFERENCE else gold), *islice(columns.values(), 2)]
        comment = _COMMENT.format(edit=edit, columns=", ".join(sliceable) or "COLUMN")
        if expect == PREFERENCE:
            comment += _ON_FREE_TEXT
        return Imported(
            sources=list(spool.formats),
            folder=display(folder),
            files=write_suite(folder, suite, files, comment=comment),
            cases=cases.size,
            calls=cases.calls,
            applications=applications,
            skipped=spool.skipped,
            edit=edit,
            unlabelled=True,
            notices=notices,
        )


def _refuse_empty(spool: Spool, sources: Sequence[Path]) -> None:
    if spool.one("SELECT 1 FROM calls"):
        return
    reasons = [
        f"{one.reason} ({counted(one.count, 'time')}"
        + (f", first at {one.places[0]})." if one.places else ").")
        for one in spool.skipped
    ]
    formats = (
        "It reads OpenTelemetry, Langfuse, LangSmith and LiteLLM logs, batch files, and lines "
        'such as {"model": "...", "messages": [...]}.'
    )
    start = f"There is no request to import in {listed(map(display, sources))}."
    raise InputError(" ".join([start, *reasons, formats]))


def _metadata_columns(keys: Sequence[str], gold: Sequence[str]) -> dict[str, str]:
    """A logged `label` or `text` must not pass for the gold or the input."""
    taken = set(map(column_key, (*OWN_COLUMNS, *ALL_USUAL_NAMES, *gold)))
    columns = {}
    for key in keys:
        column = key
        while column_key(column) in taken:
            column = f"metadata.{column}"
        taken.add(column_key(column))
        columns[key] = column
    return columns


def _edits_prompt(cases: Cases) -> bool:
    """With tools and no prompt that the model reads, the tools are what there is to edit."""
    return not cases.setup.tools or (bool(cases.prompt) and cases.setup.provider != LOCAL)


def _suite(cases: Cases, expect: Expect) -> Json:
    setup = cases.setup
    model = f"{setup.provider}:{setup.model}" if setup.model else CHEAP_MODEL
    baseline: Json = {"model": LOCAL if setup.provider == LOCAL else model}
    candidate: Json = {}
    if cases.prompt:
        baseline["prompt"] = f"baseline-{_PROMPT}"
    if _edits_prompt(cases):
        candidate["prompt"] = f"candidate-{_PROMPT}"
    if setup.tools:
        baseline["tools"], candidate["tools"] = f"baseline-{_TOOLS}", f"candidate-{_TOOLS}"
    if cases.has_history:
        baseline["conversation"] = "messages"
    elif split(next(iter(cases)).turns)[1].lstrip().startswith("["):
        baseline["input"] = "{{ text }}"  # or a transcript in the text would pass for turns
    if setup.params:
        baseline["params"] = setup.params
    return {
        "cases": _CASES,
        "unlabelled": True,
        "expect": expect,
        **({"cluster": "session"} if cases.has_sessions else {}),
        **({"weight": "count"} if cases.has_repeats else {}),
        "baseline": baseline,
        "candidates": {"candidate": candidate},
    }


def _files(cases: Cases, columns: dict[str, str]) -> dict[str, Content]:
    files: dict[str, Content] = {_CASES: json_lines(_case_rows(cases, columns))}
    if cases.replies:
        files[_LOGGED] = json_lines(_logged_rows(cases))
    if cases.prompt:
        files[f"baseline-{_PROMPT}"] = cases.prompt.encode()
    if _edits_prompt(cases):
        files[f"candidate-{_PROMPT}"] = cases.prompt.encode()
    if cases.setup.tools:
        tools = msgspec.json.format(msgspec.json.encode(cases.setup.tools)) + b"\n"
        files |= {f"baseline-{_TOOLS}": tools, f"candidate-{_TOOLS}": tools}
    return files


def _case_rows(cases: Cases, columns: dict[str, str]) -> Iterator[Json]:
    for case in cases:
        earlier, text = split(case.turns)
        yield {
            "id": case.id,
            "text": text,
            **({"messages": earlier} if cases.has_history else {}),
            **{column: case.metadata.get(key, "") for key, column in columns.items()},
            **({"session": case.session} if cases.has_sessions else {}),
            "count": case.count,
        }


def _logged_rows(cases: Cases) -> Iterator[Json]:
    for case in cases:
        row: Json = {"id": case.id, "output": ""}
        if case.reply:
            row |= {"output": case.reply.text, "finish_reason": case.reply.finish_reason}
            row |= {"tool_calls": case.reply.tool_calls} if cases.setup.tools else {}
        else:
            row["error"] = "The log has no reply."
        yield row | {"source": case.place}
