import asyncio
import json
import re
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import noworse
from noworse.errors import as_arguments

ROWS = [{"id": n, "text": f"case {n}", "gold": "ab"[n % 2], "mode": "x"} for n in range(40)]
MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NOWORSE_DIR", raising=False)


def right(text):
    return "ab"[int(text.split()[1]) % 2]


async def right_later(text):
    await asyncio.sleep(0)
    return {"answer": right(text)}


def by_mode(text, mode):
    return right(text) if mode == "good" else "c"


class App:
    def __call__(self, case):
        return right(case["text"])

    def answer(self, text):
        return right(text)


def suite(candidate, **more):
    arms = {"baseline": {"model": right}, "candidates": {"new": {"model": candidate}}}
    return {"cases": ROWS, **arms, **more}


def rates(result):
    return [arm.metrics[0].rate for arm in result.arms]


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize(
    "model", [right, right_later, App(), App().answer, partial(by_mode, mode="good")]
)
def test_any_callable_answers_and_is_never_unchanged(model, concurrency):
    result = noworse.check(suite(model), concurrency=concurrency)
    assert rates(result) == [1, 1]
    assert not result.candidates[0].unchanged


@pytest.mark.parametrize("kind", [iter, pl.DataFrame, pd.DataFrame])
def test_rows_and_frames(kind):
    assert rates(noworse.check(suite(lambda text: "a", cases=kind(ROWS)))) == [1, 0.5]


def test_paths_are_from_the_working_folder():
    pl.DataFrame(ROWS).write_csv("cases.csv")
    assert rates(noworse.check(suite(right, cases=Path("cases.csv")))) == [1, 1]


def test_lambdas_share_nothing_within_a_run_or_between_runs():
    prints = []
    for said, rate in (("a", 0.5), ("c", 0)):
        given = suite(lambda text, said=said: said, baseline={"model": lambda text: right(text)})
        result = noworse.check(given, out=said)
        assert (result.verdict, rates(result)) == ("block", [1, rate])
        record = json.loads(next(Path(said).rglob("run.json")).read_text())["record"]
        prints += [arm["fingerprint"] for arm in record["arms"]]
    assert len(set(prints)) == 4
    with closing(sqlite3.connect(".noworse/cache.sqlite")) as cache:
        assert cache.execute("SELECT count(*) FROM replies").fetchone() == (0,)


def test_inside_a_running_loop_and_on_one_loop():
    loops = set()

    async def model(text):
        loops.add(asyncio.get_running_loop())
        return right(text)

    async def notebook():
        return noworse.check(suite(model))

    assert rates(asyncio.run(notebook())) == rates(noworse.check(suite(model))) == [1, 1]
    assert len(loops) == 1


@pytest.mark.parametrize("error", [KeyError("boom"), SystemExit("boom"), TimeoutError("boom")])
@pytest.mark.parametrize("is_async", [False, True])
def test_an_exception_is_a_missing_answer(error, is_async):
    def model(text):
        if text == "case 3":
            raise error
        return right(text)

    async def later(text):
        return model(text)

    result = noworse.check(suite(later if is_async else model))
    assert not result
    assert result.arms[1].missing == 1
    assert "boom" in repr(result)


def test_concurrency_is_reached_and_not_passed():
    running, counts, pair = [], [], threading.Barrier(2)

    def model(text):
        running.append(text)
        counts.append(len(running))
        pair.wait(10)
        time.sleep(0.001)
        running.remove(text)
        return right(text)

    assert rates(noworse.check({"cases": ROWS, "baseline": {"model": model}}, concurrency=2)) == [1]
    assert max(counts) == 2


@pytest.mark.slow
def test_a_call_that_hangs_is_given_up():
    over = threading.Event()

    def model(text):
        if text == "case 3":
            over.wait()
        return right(text)

    result = noworse.check(suite(model, timeout=1, retries=0))
    over.set()
    assert result.arms[1].missing == 1


def test_functions_as_scorers():
    async def same(answer, gold):
        return answer == gold

    expect = {"gold": same, "brevity": lambda answer: len(answer) == 1}
    result = noworse.check(suite(lambda text: "long", expect=expect))
    assert [[m.rate for m in arm.metrics] for arm in result.arms] == [[1, 1], [0, 0]]
    assert not noworse.check(suite(right, expect={"gold": lambda answer, gold: 1 / 0}))


def test_no_acceptance_covers_a_run_with_a_function(cli):
    cases = pl.DataFrame(ROWS)
    cases.write_csv("cases.csv")
    cases.select("id", predicted="gold").write_csv("old.csv")
    cases.select("id", predicted=pl.lit("a")).write_csv("new.csv")
    files = {
        "cases": "cases.csv",
        "baseline": {"answers": "old.csv"},
        "candidates": {"new": {"answers": "new.csv"}},
    }
    Path("noworse.yaml").write_text(json.dumps(files))
    assert cli("set", "freeze").code == 0
    assert cli("check").code == 1
    assert cli("decide", "new", "--accept", "--why", "cheaper").code == 0
    assert noworse.check(files)
    assert not noworse.check(files | {"expect": {"gold": lambda answer, gold: answer == gold}})


def test_a_function_as_the_judge():
    def judge(text, prompt):
        return {"reason": "read", "verdict": "fail" if "wrong one" in text else "pass"}

    config = {"model": judge, "metrics": [], "rubrics": {"fine": {"text": "It is fine."}}}
    assert rates(noworse.check(suite(lambda text: "wrong one", judge=config))) == [1, 0]


@pytest.mark.parametrize(
    ("more", "arguments", "said"),
    [
        ({}, {"against": "main"}, "`against=` reads the suite's file"),
        ({}, {"ray": True}, "cannot run on Ray"),
        ({}, {"slice_margin": 5}, "`slice_margin=`: rates are fractions"),
        ({}, {"noise": True, "arms": "new"}, "`against=`, `arms=` and `stop_early=True`"),
        ({"baseline": {"modle": "local"}}, {}, "The suite, baseline.modle: unknown key"),
        ({"candidates": {"new": right}}, {}, "candidates.new: a function can only be a `model`"),
        ({"candidates": {"new": {"prompt": {"text": "Hi"}}}}, {}, "cannot read"),
        ({"cases": "none.csv"}, {}, "in the working folder"),
        ({"cases": [ROWS[0], ROWS[0]]}, {}, 'suite["cases"]'),
        ({"baseline": {"model": lambda text, gold: gold}}, {}, "which an arm never sees"),
        ({"margin": object()}, {}, "The suite, margin: "),
    ],
)
def test_refusals(more, arguments, said):
    with pytest.raises(noworse.InputError, match=re.escape(said)):
        noworse.check(suite(right, **more), **arguments)


def test_only_our_own_flags_are_respelt():
    kept = '"--out", `noworse check --out x`, --json and a--out'
    assert as_arguments(f"{kept}: --out DIR.", {"out": str}) == f"{kept}: `out=DIR`."
    assert as_arguments("`--out my run`", {"out": str}) == '`out="my run"`'


@pytest.mark.slow
def test_nothing_for_showing_is_loaded_early():
    code = "import sys, noworse.api; print({'jinja2', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_manual():
    names = {}
    for block in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        exec(block, names)
    assert names["result"].verdict == "block"
    assert rates(names["scored"]) == [1, 0.5]
