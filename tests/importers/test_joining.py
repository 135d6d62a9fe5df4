import pytest
from support.data import arms, by_slice, write

import noworse

HEAD = "id,gold,predicted\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            HEAD + "1,a,a\n2,a,a\n\n 1 ,a,b\n",
            HEAD + "1,a,a\n",
            'old.csv: line 2 and line 5 have the id "1"',
        ),
        (
            HEAD + "1,a,a\n2,a,a\n",
            HEAD + "2,b,b\n1,A,a\n",
            'new.csv, line 2 gives case "2" the gold "b", but old.csv, line 3',
        ),
        (HEAD + "1,a,a\n1.1,a,a\n", HEAD + "1.0,a,a\n", 'the id "1.0" where old.csv has "1"'),
        (HEAD + "1,a,a\n", HEAD + "1.000,a,a\n", 'the id "1.000" where old.csv has "1"'),
        (HEAD + f"{2**53},a,a\n", HEAD + f"{2**53}.0,a,a\n", "Keep the id column as text"),
        (HEAD + "007,a,a\nx,a,a\n", HEAD + "7,a,a\nx,a,a\n", 'the id "7" where old.csv has "007"'),
        (HEAD + "x,a,a\n", HEAD + "y,a,a\n", "no case in common"),
        (HEAD + "1,1,1.0\n", HEAD + "1,1,1\n", 'answers "1.0", where the label is "1"'),
        ("gold,predicted\na,a\n", "gold,predicted\na,a\n", "never by position"),
        ("text,score\nhi,1\nhi,0\n", "text,score\nhi,1\n", "line 2 and line 3 have the same input"),
        ("id,gold,label,predicted\n1,a,a,a\n", HEAD + "1,a,a\n", "Choose with `--gold gold`"),
        (
            "id,gold,output,predicted\n1,a,a,a\n",
            HEAD + "1,a,a\n",
            "Choose with `--predicted predicted`",
        ),
        (
            "id,gold,output,correct\n1,4,four,1\n",
            "id,gold,output,correct\n1,4,4,1\n",
            "`--predicted output` or `--score correct`",
        ),
        ("id,label,reply\n1,a,a\n", "id,label,reply\n1,a,b\n", "no column of answers or scores"),
        ("id,predicted\n1,a\n", "id,predicted\n1,a\n", "has no gold column"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_files_that_do_not_fit_are_refused(cli, old, new, message):
    assert message in cli.refuses("compare", write("old.csv", old), write("new.csv", new))


def test_ids_that_the_set_lacks_are_named(cli):
    answers = write("a.csv", "id,predicted\n1,a\nstray,a\n")
    said = cli.refuses("compare", answers, "--cases", write("set.csv", "id,gold\n1,a\n"))
    assert 'that set.csv lacks: "stray" (the first is on line 3)' in said


def test_an_answer_file_with_other_gold_than_the_set_is_refused(cli):
    answers = write("a.csv", "id,expected,predicted\n1,b,b\n")
    assert 'the expected "b"' in cli.refuses(
        "compare", answers, "--cases", write("set.csv", "id,label\n1,a\n")
    )


def test_a_copy_of_the_gold_is_not_taken_for_the_answers(cli):
    cases = write("set.csv", "id,label\n1,a\n2,b\n")
    copy = write("a.csv", "id,label,reply\n1,a,b\n2,b,a\n")
    assert 'with the answers in "reply"' in cli.refuses("compare", copy, copy, "--cases", cases)
    answers = write("b.csv", "id,label\n1,a\n2,a\n")
    assert (
        cli("compare", answers, "--cases", cases, "--json").json["arms"][0]["metrics"][0]["rate"]
        == 0.5
    )


def test_files_must_agree_on_a_slice_column():
    before, after = arms(({"g": "x"}, (5, 0, 0, 0)))
    after[3]["g"] = "y"
    assert noworse.compare(before, after).verdict == "inconclusive"
    with pytest.raises(noworse.InputError, match='gives case "c0003" the g "y"'):
        noworse.compare(before, after, slices="g")


@pytest.mark.parametrize("with_cases", [False, True])
def test_without_ids_rows_are_joined_by_their_input(with_cases):
    before, after = arms(({}, (5, 2, 1, 0)))
    cases = (
        [{key: row[key] for key in ("id", "text", "gold")} for row in before]
        if with_cases
        else None
    )
    before, after = (
        [{k: v for k, v in row.items() if k != "id"} for row in side] for side in (before, after)
    )
    check = by_slice(noworse.compare(before, after[::-1], cases=cases))["overall"]
    assert (check.n, check.broke, check.fixed) == (8, 2, 1)


def test_another_input_under_the_same_id_gets_a_warning():
    before, after = arms(({}, (4, 0, 0, 0)))
    after[0]["text"] = "reworded"
    assert "different cases are being compared" in noworse.compare(before, after).warnings[0]


def test_unusual_columns_are_named_and_reported():
    rows = [{"Row Key": "k", "q": "hi", "truth": "a", "said": "A."}]
    result = noworse.compare(rows, id="row_key", text="q", gold="truth", predicted="said")
    assert result.outcomes()["id", "text", "outcome"].rows() == [("k", "hi", "right")]
    assert result.notes == ("Columns: joined by Row Key; gold from truth, answers from said.",)


def test_arms_in_folders_are_named_by_them():
    before, after = arms(({}, (4, 0, 0, 0)))
    result = noworse.compare(write("v1/out.csv", before), write("v2/out.csv", after))
    assert [arm.name for arm in result.arms] == ["v1", "v2"]
