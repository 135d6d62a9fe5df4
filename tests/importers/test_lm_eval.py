import pytest
from support.logs import compare, lm_eval_rows, save, saved, tallies

import noworse


def test_each_filter_is_a_metric_and_the_folder_names_the_model():
    old = save("big/samples_sums_1.jsonl", lm_eval_rows())
    new = save("small/samples_sums_2.jsonl", lm_eval_rows((0, 1, 0)))
    result = noworse.compare(old, new, slices="subject")
    assert result.baseline == "big"
    assert tallies(result) == {"exact_match,strict": (3, 1, 0), "exact_match,loose": (3, 1, 0)}
    assert 'The filter strict took "0".' in result.regressions()["reason"]


@pytest.mark.parametrize("key", ["doc_hash", "target_hash"])
def test_hashes_must_agree(cli, key):
    new = lm_eval_rows(filters=["strict"])
    new[1][key] = "other"
    said = cli.refuses("compare", *saved(lm_eval_rows(filters=["strict"]), new))
    assert "new.jsonl, line 2 and old.jsonl, line 2 have different hashes" in said


def test_a_filter_cut_short_is_missing():
    assert compare(lm_eval_rows()[:-1], lm_eval_rows()[:-1]).verdict == "incomplete"


def test_older_rows_without_filter_or_metrics(cli):
    rows = lm_eval_rows()
    for row in rows:
        del row["filter"], row["metrics"]
    assert tallies(compare(rows[:3], rows[:3])) == {"exact_match": (3, 0, 0)}
    assert "line 1 and line 4" in cli.refuses("compare", *saved(rows))


def test_multiple_choice_and_a_metric_that_is_a_pair(cli):
    rows = lm_eval_rows(filters=["none"])
    for row in rows:
        row["filtered_resps"] = [["-2.5", "False"], ["-0.5", "True"]]
        row["arguments"] = {"gen_args_0": {"arg_1": " A"}, "gen_args_1": {"arg_1": " B"}}
        row |= {"metrics": ["exact_match", "f1"], "f1": [1, 0]}
    assert "--score exact_match" in cli.refuses("compare", *saved(rows))
    assert set(compare(rows, score="exact_match").outcomes()["answer"]) == {"B"}


def choosing(target, requests, likeliest):
    [row] = lm_eval_rows([0], filters=["none"])
    row["target"] = target
    row["filtered_resps"] = [[str(-abs(n - likeliest)), "False"] for n in range(len(requests))]
    row["arguments"] = {
        f"gen_args_{n}": {"arg_0": context, "arg_1": ending}
        for n, (context, ending) in enumerate(requests)
    }
    return [row]


CITIES = [("Capital:", " Rome"), ("Capital:", " Paris")]
NUMBERS = [("Sum:", " 1"), ("Sum:", " 2")]


@pytest.mark.parametrize(
    ("target", "requests", "likeliest", "shown"),
    [
        ("1", CITIES, 0, ("Paris", "Rome")),
        (1, NUMBERS, 0, ("2", "1")),
        ("1", NUMBERS, 1, ("1", "2")),
        ("0", [*CITIES, ("", " Rome"), ("", " Paris")], 2, ("Rome", "Paris")),
        ("won.", [("So Mara", " won."), ("So Maria", " won.")], 1, ("won.", "Maria")),
    ],
)
def test_choices_are_shown_in_words(target, requests, likeliest, shown):
    new = choosing(target, requests, likeliest)
    [broken] = compare([new[0] | {"exact_match": 1.0}], new).regressions().to_dicts()
    assert (broken["gold"], broken["candidate_answer"]) == shown


def test_arms_may_word_their_choices_differently():
    letters = [("Capital:", " A"), ("Capital:", " B")]
    result = compare(choosing("1", CITIES, 0), choosing("1", letters, 0))
    assert tallies(result) == {"exact_match": (1, 0, 0)}
