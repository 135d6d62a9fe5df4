import pytest
from support.data import arms, by_slice, scored

import noworse


def overall(counts, **gate):
    return by_slice(noworse.compare(*arms(({}, counts)), slices=[], **gate))["overall"]


@pytest.mark.parametrize(
    ("counts", "gate", "status"),
    [
        ((73, 0, 0, 0), {}, "safe"),
        ((72, 0, 0, 0), {}, "thin"),
        ((9, 0, 20, 0), {}, "thin"),
        ((10, 0, 20, 0), {}, "safe"),
        ((9, 0, 20, 0), {"min_cases": 29}, "safe"),
        ((95, 5, 0, 0), {}, "worse"),  # p = 1/32
        ((76, 4, 0, 0), {}, "suspect"),  # p = 1/16, and a drop of exactly the margin
        ((77, 4, 0, 0), {}, "thin"),
        ((8, 2, 0, 0), {}, "thin"),
        ((7, 3, 0, 0), {}, "suspect"),
        ((990, 10, 0, 0), {}, "safe"),  # real, and exactly the tolerance
        ((989, 11, 0, 0), {}, "worse"),  # real, though within the margin
        ((989, 11, 0, 0), {"tolerance": "2%"}, "safe"),
        ((0, 0, 0, 200), {}, "suspect"),
    ],
)
def test_status(counts, gate, status):
    assert overall(counts, **gate).status == status


def test_holm_is_over_all_of_a_candidates_checks():
    result = noworse.compare(
        *arms(({"g": "x"}, (45, 5, 0, 0)), ({"g": "y"}, (500, 0, 0, 0))), slices="g"
    )
    check = by_slice(result)["g=x"]
    assert (check.status, check.p_adjusted) == ("suspect", pytest.approx(3 / 32))


def test_improved_mirrors_worse():
    assert overall((95, 0, 5, 0)).improved
    assert not overall((96, 0, 4, 0)).improved
    assert not overall((990, 0, 10, 0)).improved


@pytest.mark.parametrize(
    ("counts", "allow_thin", "verdict", "code"),
    [
        ((100, 0, 0, 0), False, "ship", 0),
        ((9, 0, 0, 0), False, "inconclusive", 3),
        ((9, 0, 0, 0), True, "inconclusive", 0),
        ((7, 3, 0, 0), True, "inconclusive", 3),
        ((0, 0, 0, 200), True, "inconclusive", 3),
        ((80, 20, 0, 0), True, "block", 1),
    ],
)
def test_verdict_and_exit_code(counts, allow_thin, verdict, code):
    result = noworse.compare(*arms(({}, counts)), allow_thin=allow_thin)
    assert (result.verdict, result.exit_code) == (verdict, code)


@pytest.mark.parametrize("counts", [(12, 0, 0, 0), (18, 1, 1, 0), (17, 3, 0, 0), (56, 3, 1, 0)])
def test_the_cases_needed_settle_a_check_when_they_behave_alike(counts):
    n, needed = sum(counts), overall(counts).cases_needed
    times = -(-(n + needed) // n)
    assert overall([count * times for count in counts]).status in ("safe", "worse")
    assert overall([count * (times - 1) for count in counts]).status in ("thin", "suspect")


def test_a_broken_set_up_shows_sample_answers():
    screen = str(noworse.compare(*arms(({}, (0, 0, 0, 50)))))
    assert "neither arm gets any case right" in screen
    assert 'gold "a", answered "other"' in screen


def test_several_candidates_widen_the_intervals_and_the_worst_decides():
    before, same = arms(({}, (80, 0, 0, 0)))
    _, bad = arms(({}, (60, 20, 0, 0)))
    assert noworse.compare(before, same).verdict == "ship"
    result = noworse.compare(before, same, bad, same[1:])
    assert [c.verdict for c in result.candidates] == ["inconclusive", "block", "incomplete"]
    assert (result.verdict, result.candidates[0].level) == ("block", 1 - 0.05 / 3)
    assert noworse.compare(before, same, same[1:]).exit_code == 4


def test_allow_thin_does_not_excuse_a_later_candidate_that_is_suspect():
    before, same = arms(({}, (10, 0, 0, 0)))
    assert (
        noworse.compare(before, same, arms(({}, (7, 3, 0, 0)))[1], allow_thin=True).exit_code == 3
    )


class TestMissing:
    @pytest.mark.parametrize(
        "spoil",
        [
            lambda rows: rows[1:],
            lambda rows: [rows[0] | {"error": "HTTP 500"}, *rows[1:]],
            lambda rows: [{k: v for k, v in rows[0].items() if k != "predicted"}, *rows[1:]],
        ],
    )
    @pytest.mark.parametrize("side", [0, 1])
    def test_is_incomplete_in_either_arm(self, spoil, side):
        both = list(arms(({}, (100, 0, 0, 0))))
        both[side] = spoil(both[side])
        result = noworse.compare(*both, allow_thin=True)
        check = by_slice(result)["overall"]
        assert (result.exit_code, result.candidates[0].missing) == (4, 1)
        assert (check.n, check.cases, check.broke, check.fixed) == (99, 100, 0, 0)

    def test_does_not_hide_a_block(self):
        before, after = arms(({}, (80, 20, 0, 0)))
        assert noworse.compare(before, after[1:]).verdict == "block"

    def test_claims_no_gain(self):
        before, after = arms(({}, (1, 0, 1, 0)))
        after[1] |= {"error": "HTTP 500"}
        screen = str(noworse.compare(before, after))
        assert "1 of 2 scored" in screen
        assert "No gain is claimed" in screen

    def test_wrong_counts_the_candidates_and_leaves_out_the_baselines(self):
        before, after = arms(({}, (300, 0, 0, 0)))
        result = noworse.compare(before[3:], after[:-2], missing="wrong")
        check, candidate = by_slice(result)["overall"], result.candidates[0]
        assert (check.n, check.broke, candidate.counted_wrong, candidate.left_out) == (297, 2, 2, 3)
        assert result.verdict == "ship"
        assert "2 cases counted wrong, and 3 left out" in str(result)

    def test_wrong_does_not_pass_a_run_with_nothing_to_compare(self):
        before, after = arms(({}, (0, 200, 0, 0)))
        failed = [row | {"error": "HTTP 500"} for row in before]
        result = noworse.compare(failed, after, missing="wrong", allow_thin=True)
        assert (result.verdict, result.exit_code) == ("incomplete", 4)

    def test_wrong_does_not_keep_a_budget_with_no_answer(self):
        failed = [row | {"error": "HTTP 500"} for row in arms(({}, (200, 0, 0, 0)))[0]]
        result = noworse.compare(failed, missing="wrong", budget={"cost_per_1k": 1})
        assert (result.verdict, result.exit_code) == ("incomplete", 4)

    def test_a_slice_that_one_arm_lacks_whole_stays_a_check(self):
        before, after = arms(({"g": "x"}, (200, 0, 0, 0)), ({"g": "y"}, (40, 0, 0, 0)))
        result = noworse.compare(before[:200], after, slices="g", missing="wrong")
        assert (by_slice(result)["g=y"].status, result.verdict) == ("thin", "incomplete")

    @pytest.mark.parametrize(("minimum", "verdict"), [(0.9, "incomplete"), (0.91, "block")])
    def test_counts_as_right_against_a_minimum(self, minimum, verdict):
        before, after = arms(({}, (90, 0, 0, 10)))
        assert noworse.compare(before, after[20:], minimums={"gold": minimum}).verdict == verdict


class TestOneArm:
    @pytest.mark.parametrize(
        ("minimums", "verdict"),
        [({}, "measured"), ({"gold": 0.8}, "ship"), ({"gold": 0.81}, "block")],
    )
    def test_verdict(self, minimums, verdict):
        assert noworse.compare(arms(({}, (8, 0, 0, 2)))[0], minimums=minimums).verdict == verdict

    def test_coverage(self):
        rows = arms(({}, (10, 0, 0, 0)))[0]
        cases = [{"id": row["id"], "gold": "a"} for row in rows]
        assert noworse.compare(rows[1:], cases=cases).verdict == "incomplete"
        counted = noworse.compare(rows[1:], cases=cases, missing="wrong", minimums={"gold": 0.95})
        assert (counted.verdict, counted.arms[0].metrics[0].rate) == ("block", 0.9)

    def test_figures(self):
        rows = [
            {"id": i, "gold": gold, "predicted": answer}
            for i, (gold, answer) in enumerate(zip("aabb", ["a", "a", "a", "junk"], strict=True))
        ]
        figures = noworse.compare(rows).arms[0].metrics[0]
        assert [(c.label, c.precision, c.recall, c.f1) for c in figures.classes] == [
            ("a", pytest.approx(2 / 3), 1, 0.8),
            ("b", 0, 0, 0),
        ]
        assert figures.macro_f1 == 0.4
        assert [(m.gold, m.answer, m.count) for m in figures.misses] == [
            ("b", "a", 1),
            ("b", "junk", 1),
        ]
        assert (round(figures.low, 4), round(figures.high, 4)) == (0.1500, 0.8500)


class TestFractionalScores:
    def test_losses_and_gains_are_summed(self):
        check = by_slice(noworse.compare(scored([1, 0.5, 0.25, 1]), scored([0.5, 0.25, 1, 1])))[
            "overall"
        ]
        assert (check.broke, check.fixed, check.change) == (0.75, 0.75, 0)

    def test_many_small_losses_are_worse(self):
        result = noworse.compare(scored([0.9] * 20), scored([0.8, 0.85] * 10))
        assert by_slice(result)["overall"].p_adjusted == pytest.approx(2**-20)
        assert result.verdict == "block"

    @pytest.mark.parametrize(("credit", "rate"), [(None, 0.5), (0.5, 0.625)])
    def test_words(self, credit, rate):
        result = noworse.compare(
            scored(["Correct", "partial", "incorrect", True]), partial_credit=credit
        )
        assert result.arms[0].metrics[0].rate == rate

    def test_a_case_counts_once_with_its_mean_over_repeats(self):
        before = [{"id": i, "repeat": r, "score": 1} for i in range(3) for r in range(4)]
        after = [row | {"score": int(row["id"] > 0 or row["repeat"] > 0)} for row in before]
        result = noworse.compare(before, after)
        check = by_slice(result)["overall"]
        assert (check.n, check.broke, result.arms[1].metrics[0].unstable) == (3, 0.25, 1)
        assert noworse.compare(before, after[1:]).verdict == "incomplete"


class TestClusters:
    def test_copies_of_a_few_cases_are_not_many_cases(self):
        groups = [({"thread": f"t{i}"}, (20, 0, 0, 0)) for i in range(10)]
        assert noworse.compare(*arms(*groups)).verdict == "ship"
        check = by_slice(noworse.compare(*arms(*groups), cluster="thread"))["overall"]
        assert (check.n, check.cases, check.status) == (10, 200, "thin")

    def test_one_large_broken_cluster_is_never_safe(self):
        groups = [({"thread": ""}, (300, 0, 0, 0)), ({"thread": "big"}, (0, 50, 0, 0))]
        result = noworse.compare(*arms(*groups), cluster="thread", slices=[], allow_thin=True)
        check = by_slice(result)["overall"]
        assert check.low > -0.05
        assert (check.n, check.status, check.held_by, result.exit_code) == (
            301,
            "suspect",
            "drop_by_case",
            3,
        )


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ({"margin": 5}, "write 0.05 or 5%"),
        ({"slice_margin": "1"}, "for 1 point write 0.01"),
        ({"margin": float("nan")}, "not a rate"),
        ({"margin": 0}, "rule out a drop of 0"),
        ({"minimums": {"label": 0.5}}, 'no metric. Use "gold"'),
        ({"missing": "skip"}, "'incomplete' or 'wrong'"),
        ({"margn": 0.1}, 'Did you mean "margin"'),
        ({"cluster": "nope"}, 'no column "nope"'),
        ({"traffic": {"shares": {"gold": {"b": 0.5}}}}, "no case has"),
    ],
)
def test_bad_settings(gate, message):
    with pytest.raises(noworse.InputError, match=message):
        noworse.compare(*arms(({}, (5, 0, 0, 0))), **gate)
