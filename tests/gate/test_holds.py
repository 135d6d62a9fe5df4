"""Runs whose figures look harmless only because cases dropped out of the proof."""

import json

import pytest
from support.data import arms, by_slice, scored, suite, tickets, write

import noworse

LENIENT = {"missing": "wrong", "allow_thin": True}


def failing(rows, which):
    return [row | {"error": "HTTP 500"} if i in which else row for i, row in enumerate(rows)]


def outcome(result):
    holds = {check.held_by for check in result.candidates[0].checks} - {None}
    return result.verdict, result.exit_code, *holds


class TestWhatTheBaselineLacks:
    @pytest.mark.parametrize(("lacking", "exit_code"), [(7, 0), (8, 4), (149, 4)])
    def test_a_twentieth_may_be_left_out(self, lacking, exit_code):
        old, new = arms(({}, (150 - lacking, lacking, 0, 0)))
        result = noworse.compare(failing(old, range(150 - lacking, 150)), new, **LENIENT)
        assert result.exit_code == exit_code

    def test_no_more_than_the_margin(self):
        old, new = arms(({}, (970, 30, 0, 0)))
        result = noworse.compare(failing(old, range(970, 1000)), new, margin=0.02, **LENIENT)
        assert outcome(result) == ("incomplete", 4, "baseline_missing")

    @pytest.mark.parametrize("role", ["slices", "watch"])
    def test_a_whole_slice(self, role):
        old, new = arms(({"g": "y"}, (0, 10, 0, 0)), ({"g": "x"}, (400, 0, 0, 0)))
        result = noworse.compare(failing(old, range(10)), new, **LENIENT, **{role: "g"})
        assert outcome(result) == ("incomplete", 4, "baseline_missing")
        assert "lacks too many answers on g=y" in " ".join(str(result).split())

    @pytest.mark.parametrize(("first", "exit_code"), [((0, 1, 0, 0), 4), ((1, 0, 0, 0), 0)])
    def test_a_case_that_must_pass(self, first, exit_code):
        old, new = arms(({"g": "y"}, first), ({"g": "y"}, (40, 0, 0, 0)), ({}, (200, 0, 0, 0)))
        must = [{"where": {"g": "y"}, "must_pass": True}]
        result = noworse.compare(failing(old, [0]), new, slices=must, missing="wrong")
        assert result.exit_code == exit_code


class TestABaselineThatCannotBeRead:
    @pytest.mark.parametrize("right", [20, 120])
    def test_holds_a_candidate_that_may_be_worse(self, right):
        result = noworse.compare(*arms(({}, (0, 0, right, 200 - right))), allow_thin=True)
        assert outcome(result) == ("inconclusive", 3, "baseline_unreadable")
        assert "the set-up looks broken" in " ".join(str(result).split())

    def test_does_not_hold_one_that_cannot_be_worse(self):
        assert outcome(noworse.compare(*arms(({}, (0, 0, 200, 0))))) == ("ship", 0)

    def test_scores_that_are_all_zero(self):
        result = noworse.compare(scored([0] * 200), scored([1] * 20 + [0] * 180))
        assert outcome(result) == ("inconclusive", 3, "baseline_unreadable")

    def test_one_slice_of_empty_answers(self):
        old, new = arms(({"gold": "rare"}, (0, 40, 0, 0)), ({}, (2000, 0, 0, 0)))
        old[:40] = (row | {"predicted": ""} for row in old[:40])
        new[:40] = (row | {"predicted": "a"} for row in new[:40])
        assert by_slice(noworse.compare(old, new))["gold=rare"].status == "suspect"

    def test_a_slice_that_is_beyond_both_arms_is_no_fault(self):
        old, new = arms(({"gold": "rare"}, (0, 0, 0, 40)), ({}, (200, 0, 0, 0)))
        assert outcome(noworse.compare(old, new)) == ("ship", 0)

    def test_a_hard_task_in_free_text_is_no_fault(self):
        assert outcome(noworse.compare(*arms(({}, (50, 10, 80, 60))))) == ("ship", 0)


def answers_suite(cases, old, new, **keys):
    write("cases.jsonl", [{"id": i, "text": f"q{i}"} | case for i, case in enumerate(cases)])
    for name, answers in (("old", old), ("new", new)):
        write(f"{name}.jsonl", [{"id": i, "predicted": one} for i, one in enumerate(answers)])
    files = {"baseline": {"answers": "old.jsonl"}, "candidates": {"new": {"answers": "new.jsonl"}}}
    write("noworse.yaml", {"cases": "cases.jsonl"} | files | keys)


@pytest.mark.parametrize("scorer", ["label", "contains"])
@pytest.mark.parametrize("lost", ["", "NaN", "Error: 429"])
@pytest.mark.parametrize(
    ("wrong", "expected"), [(0, ("ship", 0)), (3, ("inconclusive", 3, "baseline_unreadable"))]
)
def test_a_baseline_that_lost_many_answers_hides_no_harm(scorer, lost, wrong, expected):
    old = [lost] * 120 + ["yes"] * 80
    new = ["other" if i % 10 < wrong else "yes" for i in range(200)]
    answers_suite([{"gold": "yes"}] * 200, old, new, expect={"gold": scorer})
    assert outcome(noworse.check()) == expected


def test_a_few_answers_left_to_compare_hold_no_mended_format():
    old = ["It is yes, I think"] * 170 + ["yes"] * 30
    answers_suite([{"gold": "yes"}] * 200, old, ["yes"] * 195 + ["It is yes"] * 5)
    assert outcome(noworse.check()) == ("ship", 0)


@pytest.mark.parametrize(
    ("empty", "expected"), [(1, ("ship", 0)), (200, ("inconclusive", 3, "empty_answers"))]
)
def test_saying_nothing_does_not_pass_a_ban(empty, expected):
    new = [""] * empty + ["Hi."] * (200 - empty)
    answers_suite([{"ban": "refund"}] * 200, ["Hello."] * 200, new, expect={"ban": "not_contains"})
    assert outcome(noworse.check(allow_thin=True)) == expected


@pytest.mark.parametrize("broken", [0, 3])
def test_a_doubt_holds_a_watched_slice_even_if_it_is_suspect_already(broken):
    cases = [{"ban": "refund", "team": "small" if i < 25 else "large"} for i in range(3000)]
    new = ["refund"] * broken + [""] * 20 + ["Hi."] * (2980 - broken)
    answers_suite(cases, ["Hello."] * 3000, new, expect={"ban": "not_contains"}, watch=["team"])
    assert outcome(noworse.check()) == ("inconclusive", 3, "empty_answers")


class TestAListOfCalls:
    CALLS = [{"name": name, "arguments": {}} for name in ("book", "pay")]  # noqa: RUF012

    def lists(self, gold, old=2, **keys):
        old, new = json.dumps(self.CALLS[:old]), json.dumps(self.CALLS[:1], indent=1)
        answers_suite(
            [{"calls": gold}] * 100, [old] * 100, [new] * 100, expect={"calls": "tool"}, **keys
        )

    def test_is_asked_about_when_its_meaning_decides(self, cli):
        self.lists(self.CALLS)
        assert outcome(noworse.check(allow_thin=True)) == ("inconclusive", 3, "list_gold")
        assert 'write the gold as {"any": [...]}, {"all"' in cli("check").said

    def test_is_asked_about_in_stored_runs_too(self, cli):
        self.lists(self.CALLS)
        cli("check", "--out", "run")
        result = noworse.compare("run", "run", arms=["baseline", "new"])
        assert outcome(result) == ("inconclusive", 3, "list_gold")

    @pytest.mark.parametrize(("key", "verdict"), [("any", "ship"), ("all", "block")])
    def test_is_settled_by_saying_which(self, key, verdict):
        self.lists({key: self.CALLS})
        assert noworse.check().verdict == verdict

    def test_keeps_its_meaning_where_both_arms_pick_one(self):
        self.lists(self.CALLS, old=1)
        assert outcome(noworse.check()) == ("ship", 0)


@pytest.mark.slow
def test_accepting_some_incidents_does_not_accept_another(cli, server):
    def breaking(*numbers):
        server.script = lambda seen: (
            "x" if seen.system == "new" and int(seen.text.split()[1]) in numbers else seen.label
        )
        cli("cache", "clear", "--all")
        return cli("check", "--allow-thin").code

    cases = [case | {"source": "incident" * (i < 3)} for i, case in enumerate(tickets(200))]
    suite(server, cases, slices=[{"where": {"source": "incident"}, "must_pass": True}])
    assert breaking(1, 2) == 1
    cli("decide", "new", "--accept", "--why", "x")
    assert (breaking(1, 2), breaking(2), breaking(0), breaking(0, 1)) == (0, 0, 1, 1)


@pytest.mark.parametrize("missing", ["incomplete", "wrong"])
def test_grades_picked_by_hand_settle_nothing_until_all_are_in(cli, missing):
    def grade(rows):
        # Eleven cases broke, and as many were fixed.
        wrong = {"new": range(11), "baseline": range(11, 22)}
        grades = [
            {"id": i, "arm": arm, "grade": "incorrect" if i in own else "correct"}
            for i in rows
            for arm, own in wrong.items()
        ]
        cli("review", "--grades", write("grades.csv", grades))
        return noworse.check()

    old, new = ([f"{arm} {i}" for i in range(51)] for arm in ("old", "new"))
    cases = [{"reference": "r"}] * 51
    answers_suite(cases, old, new, expect={"reference": "human"}, missing=missing)
    cli("check")
    assert outcome(grade(range(11))) == ("incomplete", 4, "ungraded")
    assert outcome(grade(range(11, 51))) == ("inconclusive", 3)


def test_a_drop_in_readable_answers_is_called_one_of_format():
    old, new = arms(({}, (160, 40, 0, 0)), ({"gold": "b"}, (200, 0, 0, 0)))
    said = "may be one of format: candidate has 40 unparsable answers."
    assert said in " ".join(str(noworse.compare(old, new)).split())
    wrong = [row | {"predicted": "b"} if row["predicted"] == "other" else row for row in new]
    assert "format" not in str(noworse.compare(old, wrong))


def test_parts_of_cases_are_not_shown_as_broken_cases():
    def rows(wrong):
        return [
            {"id": i, "epoch": epoch, "score": int(i >= wrong or epoch)}
            for i in range(40)
            for epoch in range(2)
        ]

    screen = " ".join(str(noworse.compare(rows(0), rows(10), repeats=2)).split())
    assert "interval lost gained" in screen
    assert "counts 0.5 there, and as one broken case" in screen
