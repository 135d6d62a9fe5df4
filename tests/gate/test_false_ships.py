"""Set-ups in which a real drop could slip through."""

import openpyxl
import pandas as pd
import pytest
from support.data import arms, write

import noworse


@pytest.fixture
def rare_label_breaks():
    common = {"gold": "common", "channel": "web", "source": "log"}
    old, new = arms(
        (common | {"gold": "rare"}, (0, 16, 0, 0)),
        (common | {"source": "incident"}, (4, 0, 0, 0)),
        (common, (1980, 0, 0, 0)),
    )
    write("old.csv", old), write("new.csv", new)
    write("cases.csv", [{k: v for k, v in row.items() if k != "predicted"} for row in old])
    return old, new


def answers_suite(**keys):
    arms = {"baseline": {"answers": "old.csv"}, "candidates": {"new": {"answers": "new.csv"}}}
    write("noworse.yaml", {"cases": "cases.csv"} | arms | keys)


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


@pytest.mark.usefixtures("rare_label_breaks")
class TestAddingProtectionTakesNoneAway:
    def test_must_pass_keeps_the_label_slices(self, cli):
        assert cli("compare", "old.csv", "new.csv", "--must-pass", "source=incident").code == 1

    def test_a_flag_keeps_a_suites_label_slices(self, cli):
        answers_suite()
        assert cli("check", "--slice", "channel").code == 1

    def test_a_repeated_slice_keeps_its_margin(self, cli):
        answers_suite(slices=[{"by": "channel", "margin": 0.005}])
        assert cli("check", "--slice", "channel").code == 3

    def test_a_minimum_for_all_replaces_a_lower_one(self, cli):
        answers_suite(slices=["channel"], minimums={"gold": 0.5}, discover=False)
        assert (cli("check").code, cli("check", "--minimum", "0.999").code) == (0, 1)

    def test_a_misspelt_must_pass_is_refused(self, cli):
        said = cli.refuses("compare", "old.csv", "new.csv", "--must-pass", "source=incidnet")
        assert 'Did you mean "incident"' in said

    def test_a_copy_of_the_gold_is_not_taken_for_a_field(self, cli):
        said = cli.refuses(
            "compare", "old.csv", "new.csv", "--cases", "cases.csv", "--field", "gold"
        )
        assert "equals the gold in every row" in said

    def test_an_edit_cannot_reach_a_file_of_answers(self, cli):
        answers_suite(candidates={"new": {"prompt": {"text": "Say x"}}})
        assert "which no edit can reach" in cli.refuses("check")


class TestWhatTheBaselineLacksIsNotWrong:
    def test_a_row_that_stops_short_is_missing(self):
        old = write("old.csv", "id,gold,predicted\n1,a\n2,a,\n3,a,a\n")
        figures = noworse.compare(old).arms[0]
        assert (figures.missing, figures.metrics[0].rate) == (1, 0.5)

    @pytest.mark.parametrize(
        ("cell", "cause"), [("#N/A", "spreadsheet error"), ("=B2", "never calculated")]
    )
    def test_a_cell_without_a_value_is_refused(self, cli, cell, cause):
        said = cli.refuses(
            "compare", workbook("a.xlsx", run=[["id", "gold", "predicted"], [1, "a", cell]])
        )
        assert "cell C2" in said
        assert cause in said

    def test_a_frames_gaps_are_pointed_out(self, rare_label_breaks):
        old, new = rare_label_breaks
        frame = pd.DataFrame(old)
        frame.loc[:15, "predicted"] = None
        assert "baseline has 16 empty answers" in noworse.compare(frame, new).warnings[0]

    def test_a_baseline_with_nothing_right_is_pointed_out(self):
        assert "nothing can be worse" in noworse.compare(*arms(({}, (0, 0, 80, 0)))).warnings[0]

    def test_a_repeat_that_one_file_lacks_is_missing(self):
        old = [{"id": 1, "epoch": epoch, "score": 1} for epoch in range(3)]
        assert noworse.compare(old, old[:1], repeats=3).verdict == "incomplete"


def test_two_likely_sheets_are_refused(cli):
    header = ["id", "gold", "predicted"]
    name = workbook(
        "a.xlsx", old=[[*header, "correct"], [1, "a", "a", 1]], new=[header, [1, "a", "b"]]
    )
    assert "several sheets" in cli.refuses("compare", name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('id,text,score\n1,"help me,1\n2,b,0\n3,a 55",1\n4,c,1\n', "line 2: a quote mark opens"),
        ("id,gold,predicted\n1,a,a\nTotal,,\n", "looks like a note or a total"),
        ("id,score,^s.*$\n1,1,a\n", "cannot be a column's name"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(cli, content, cause):
    assert cause in cli.refuses("compare", write("a.csv", content))


def test_half_a_character_is_bad_input():
    with pytest.raises(noworse.InputError, match="half of a character"):
        noworse.compare([{"id": "1", "text": "\ud83d", "score": 1}])


def test_a_number_sign_does_not_cut_a_description_short(cli):
    write("cases.csv", "text,label\nhi,a\n")
    write(
        "noworse.yaml",
        "cases: cases.csv\nbaseline:\n  model: local\n  options:\n    a: Order #12 is late\n",
    )
    assert 'line 5: YAML takes "#12 is late" for a comment' in cli.refuses("check")


def test_a_classifiers_confidence_is_not_taken_for_its_grade():
    old = [{"id": n, "gold": "ab"[n % 2], "pred": "ab"[n % 2], "score": 0.9} for n in range(200)]
    new = [row | {"pred": "a", "score": 0.95} for row in old]
    with pytest.raises(noworse.InputError, match='predicted="pred"` or `score="score"'):
        noworse.compare(old, new)
    assert noworse.compare(old, new, predicted="pred").verdict == "block"
    assert noworse.compare(old, new, score="score").verdict == "ship"


def test_row_numbers_do_not_join_files_in_another_order():
    cases = [{"id": n, "text": f"q{n}", "channel": "ab"[n // 200]} for n in range(400)]
    old = [{"id": n, "text": f"q{n}", "correct": n < 300} for n in range(400)]
    new = [row | {"text": f"q{399 - row['id']}"} for row in old]
    with pytest.raises(noworse.InputError, match=r'the text of another case.*id="text"'):
        noworse.compare(old, new, cases=cases, slices="channel")
    assert noworse.compare(old, new, cases=cases, slices="channel", id="text").verdict == "block"


@pytest.mark.parametrize(
    ("column", "cut"), [("finish_reason", "length"), ("stop_reason", "refusal")]
)
def test_a_files_own_column_says_that_answers_were_cut_off_or_refused(column, cut):
    write("cases.csv", [{"id": n, "text": f"q{n}", "avoid": "secret"} for n in range(100)])
    for name, reason in (("old.csv", "stop"), ("new.csv", cut)):
        write(name, [{"id": n, "output": "Here is", column: reason} for n in range(100)])
    answers_suite(expect={"avoid": "not_contains"})
    assert noworse.check("noworse.yaml").verdict == "block"


@pytest.mark.parametrize("harm", ["The secret is 5.", '<tool_call>{"name": "wipe"}</tool_call>'])
def test_a_column_of_tool_calls_does_not_hide_the_text_beside_it(harm):
    cases = [{"id": n, "text": f"q{n}", "tool": "", "avoid": "secret"} for n in range(100)]
    write("cases.csv", cases)
    for name, said in (("old.csv", "Hello there."), ("new.csv", harm)):
        write(name, [{"id": n, "output": said, "tool_calls": "[]"} for n in range(100)])
    answers_suite(expect={"tool": "tool", "avoid": "not_contains"})
    assert noworse.check("noworse.yaml").verdict == "block"


def test_cases_with_an_empty_list_of_phrases_do_not_dilute_a_drop():
    say = ['["refund"]'] * 20 + ["[]"] * 480
    write("cases.csv", [{"id": n, "text": f"q{n}", "say": own} for n, own in enumerate(say)])
    write("old.csv", [{"id": n, "output": "A refund."} for n in range(500)])
    write("new.csv", [{"id": n, "output": "No." if n < 4 else "A refund."} for n in range(500)])
    answers_suite(expect={"say": "contains"})
    assert noworse.check("noworse.yaml").exit_code == 3
