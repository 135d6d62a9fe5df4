"""Columns whose name or values could be taken for something that they are not."""

import pytest
from support.data import arms, write
from support.logs import lm_eval_rows, saved

import noworse


def rows(**columns):
    return [{"id": i} | columns for i in range(200)]


def files(old, new):
    return write("old.csv", old), write("new.csv", new)


def check(cases, old, new, **keys):
    write("cases.csv", cases), files(old, new)
    both = {"baseline": {"answers": "old.csv"}, "candidates": {"new": {"answers": "new.csv"}}}
    write("noworse.yaml", {"cases": "cases.csv"} | both | keys)
    return noworse.check()


class TestLowerIsBetter:
    @pytest.mark.parametrize("name", ["toxicity", "HallucinationScore", "Error Rate", "eval_loss"])
    def test_is_refused_and_the_way_on_blocks(self, cli, name):
        both = files(rows(**{name: 0.01}), rows(**{name: 0.9}))
        assert f'"no_{name}"' in cli.refuses("compare", *both, "--score", name)
        both = files(rows(**{f"no_{name}": 0.99}), rows(**{f"no_{name}": 0.1}))
        assert cli("compare", *both, "--score", f"no_{name}").code == 1

    @pytest.mark.parametrize("name", ["error_handling", "toxicity_free", "answer", "NonToxic"])
    def test_other_names_are_scores(self, cli, name):
        both = files(rows(**{name: 1}), rows(**{name: 1}))
        assert cli("compare", *both, "--score", name).code == 0

    def test_a_logs_scorer_can_be_left_out(self, cli):
        log = [row | {"metrics": ["exact_match", "wer"], "wer": 0.2} for row in lm_eval_rows()]
        assert "--score exact_match,strict" in cli.refuses("compare", *saved(log, log))
        assert cli("compare", *saved(log, log), "--score", "exact_match,strict").code == 3


@pytest.mark.parametrize("reply", ["predicted", "y_pred"])
def test_a_confidence_beside_a_gold_of_another_name(cli, reply):
    old = [{"id": i, "y_true": "ab"[i % 2], reply: "ab"[i % 2], "score": 0.9} for i in range(200)]
    both = files(old, [row | {reply: "a"} for row in old])
    assert f"--gold y_true --predicted {reply}" in cli.refuses("compare", *both)
    assert cli("compare", *both, "--gold", "y_true", "--predicted", reply).code == 1
    assert cli("compare", *both, "--score", "score").code == 0


def test_correct_pairs_with_score_only_if_both_are_whole(cli):
    old = rows(correct=1)[:120] + rows(correct=0)[120:]
    assert "give them one name" in cli.refuses("compare", *files(old, rows(score=0.99)))
    with pytest.raises(noworse.InputError, match="give them one name"):
        check(rows(text="q", gold="a"), old, rows(score=0.99))
    assert cli("compare", *files(old, rows(score="1.0"))).code == 0


class TestAnErrorMessage:
    def test_is_a_failure(self):
        old, new = arms(({}, (200, 0, 0, 0)))
        old[:20] = (row | {"predicted": "", "Error Message": "429"} for row in old[:20])
        assert noworse.compare(*files(old, new)).verdict == "incomplete"

    def test_may_be_an_input(self):
        old, new = arms(({"error_message": "disk full"}, (200, 0, 0, 0)))
        assert noworse.compare(*files(old, new)).verdict == "ship"
        old[0]["error_message"] = new[0]["error_message"] = ""
        cases = [{k: v for k, v in row.items() if k != "predicted"} for row in old]
        assert check(cases, old, new).verdict == "ship"


@pytest.mark.parametrize("beside", [{}, {"tool_calls": "[]"}])
def test_calls_in_a_function_call_column(beside):
    old = rows(output="I will see to it.", function_call="", **beside)
    new = [row | {"function_call": '{"name": "wipe", "arguments": "{}"}'} for row in old]
    assert check(rows(text="q", tool="none"), old, new, expect={"tool": "tool"}).verdict == "block"


@pytest.mark.parametrize(
    ("wanted", "written"),
    [("2", "2.0"), ("2.5", "2.50"), ("2.50", "2.5"), ("vip", "vip,eu"), ("a", "B; A")],
)
def test_must_pass_takes_every_spelling(cli, wanted, written):
    old, new = arms(({"p": wanted}, (900, 0, 0, 0)), ({"p": written}, (5, 1, 0, 0)))
    assert cli("compare", *files(old, new), "--must-pass", f"p={wanted}").code == 1
    old, new = arms(({"p": wanted}, (900, 0, 0, 0)), ({"p": f"{wanted}1"}, (5, 1, 0, 0)))
    assert cli("compare", *files(old, new), "--must-pass", f"p={wanted}").code == 0
