from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.why import SETTINGS, trial
from noworse.commands.why.changes import Changes
from noworse.records.arms import Arm
from noworse.records.places import Place
from noworse.records.tools import Tool

CASES = SimpleNamespace(label_fields=["l"], picked_fields=["l"], tool_field=None, text_column="t")
_SENTENCES = ["Be brief.", "Be very brief.", "Use English!", "# Rules", "- one", "请回答。", "Why?"]
texts = st.lists(
    st.tuples(st.sampled_from(_SENTENCES), st.sampled_from([" ", "\n", "\n\n", ""])), max_size=6
).map(lambda parts: "".join(a + b for a, b in parts))
names = st.sampled_from("abc")
schemas = st.dictionaries(
    names, st.fixed_dictionaries({}, optional={"description": texts.filter(bool)})
)


def arm(**parts):
    return Arm(name="a", place=Place(Path()), **({"model": "openai:m"} | parts))


arms = st.builds(
    arm,
    model=st.sampled_from(["openai:m", "openai:n"]),
    prompt=texts.map(lambda text: text or None),
    params=st.dictionaries(names, st.integers(0, 1)),
    options=st.dictionaries(names, texts.map(str.strip), min_size=1).map(lambda own: {"l": own}),
    examples=st.lists(st.fixed_dictionaries({"t": names, "l": names}), max_size=5).map(tuple),
    tools=st.dictionaries(names, st.tuples(texts, schemas)).map(
        lambda own: tuple(
            Tool(name=name, description=text, parameters={"properties": schema})
            for name, (text, schema) in own.items()
        )
    ),
)


@pytest.mark.slow
@settings(max_examples=60)
@given(arms, arms, st.randoms())
def test_undoing_all_gives_the_baseline_and_none_the_candidate(old, new, rng):
    changes = Changes(old, new, CASES)
    every = set(range(len(changes.all)))
    for undone, wanted in ((every, old), (set(), new)):
        built = changes.undoing(undone, "a")
        assert (built, list(built.options["l"])) == (wanted, list(wanted.options["l"]))
    tools = changes.undoing({n for n in every if rng.random() < 0.5}, "a").tools
    assert len({tool.name for tool in tools}) == len(tools)


def test_each_sentence_is_a_change_and_a_moved_one_is_one():
    old = arm(prompt="First this. Be brief. Use English. Sign off. Never guess.")
    new = arm(prompt="Be very brief. Use English. Sign off. First this. Add a joke.")
    changes = Changes(old, new, CASES)
    assert {
        change.name.split()[0]: changes.undoing({n}, "a").prompt
        for n, change in enumerate(changes.all)
    } == {
        "moved": "First this. Be very brief. Use English. Sign off. Add a joke.",
        "reworded": "Be brief. Use English. Sign off. First this. Add a joke.",
        "removed": "Be very brief. Use English. Sign off. Never guess. First this. Add a joke.",
        "added": "Be very brief. Use English. Sign off. First this. ",
    }


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_search_is_right_nine_times_in_ten_with_noise(setting):
    assert sum(trial(setting, seed)[0] for seed in range(50)) >= 45
