"""What a user should know of a suite that came from a log."""

from collections import Counter
from collections.abc import Iterator

from noworse.commands.importing.merging import Cases, LoggedCase
from noworse.importers.traffic.contexts import LOOKS_LIKE_A_KEY
from noworse.importers.traffic.shape import as_string
from noworse.records.arms import LOCAL
from noworse.records.notices import Notice, note, warning
from noworse.records.wording import counted, listed, quoted
from noworse.studies.personal_data import personal_data
from noworse.suite.parts import readable

_CASES_NAMED = 3


def about_the_baseline(cases: Cases, model: str) -> Iterator[Notice]:
    setup = cases.setup
    if not setup.model:
        yield warning("model_unknown", f"The log names no model. Put yours in place of {model}.")
    elif setup.unknown_provider:
        yield warning(
            "provider_unknown",
            f"The log names the provider {quoted(setup.unknown_provider)}, and the suite has "
            f"{model} in its place. Correct `model` and `base_url` before you run it.",
        )
    elif model != LOCAL:
        yield note(
            "usual_address",
            f"The baseline is {model}, at that provider's usual address. If production calls "
            "another, add `base_url`.",
        )
    if cases.calls_set_otherwise:
        yield warning(
            "settings_differ",
            f"The baseline has the commonest model, tools and settings, and "
            f"{counted(cases.calls_set_otherwise, 'call')} had others. To keep to one model, add "
            "--where model=NAME.",
        )
    if setup.left_out:
        yield warning(
            "settings_left_out",
            f"Not copied from the requests: {listed(map(quoted, setup.left_out), most=10)}. If the "
            "model needs one, add it to `params`.",
        )
    if cases.prompt_varies:
        yield warning(
            "prompt_varies",
            "The system prompt varies, so each case keeps its own, under `messages`. A candidate's "
            "prompt is sent before that one, and does not replace it.",
        )


def about_the_cases(cases: Cases) -> Iterator[Notice]:
    yield from _private_data(cases)
    if cases.keys_left_out:
        yield note(
            "metadata_left_out",
            "Metadata that is private, long or different in each call was left out: "
            f"{listed(map(quoted, cases.keys_left_out), most=10)}.",
        )
    if lacking := cases.size - cases.replies:
        yield note("replies_absent", f"The log has no reply for {counted(lacking, 'case')}.")


def _private_data(cases: Cases) -> Iterator[Notice]:
    counts, named = Counter[str](), dict[str, list[str]]()
    for case in cases:
        for kind in _kinds_in("\n".join(_texts(case))):
            counts[kind] += 1
            if counts[kind] <= _CASES_NAMED:
                named.setdefault(kind, []).append(case.id)
    places = [
        (kind, f"{counted(n, 'case')} ({', '.join(named[kind])}{', …' * (n > _CASES_NAMED)})")
        for kind, n in counts.items()
    ]
    shared = f"{cases.prompt}\n{as_string(cases.setup.tools)}"
    places += [(kind, "the prompt or the tools") for kind in _kinds_in(shared)]
    for kind, where in places:
        yield warning(
            "personal_data",
            f"What looks like {kind} is in {where}. Redact it before the suite goes to a provider "
            "or into git.",
        )


def _kinds_in(text: str) -> list[str]:
    return personal_data(text) + (["an API key"] if LOOKS_LIKE_A_KEY.search(text) else [])


def _texts(case: LoggedCase) -> Iterator[str]:
    yield from case.metadata.values()
    for turn in case.turns:
        yield readable(turn.get("content"))
        yield from (call["function"]["arguments"] for call in turn.get("tool_calls", ()))
    if case.reply:
        yield case.reply.text
        yield as_string(case.reply.tool_calls)
