"""`confirm`, against a model that is unsteady on a few cases."""

from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from support.data import read_csv, suite, tickets, write
from support.judging import literal_judge, questions
from support.server import completion, failure

import noworse
from noworse.project.loosening import changes_since
from noworse.project.stored_runs import read_run
from noworse.project.workspace import Workspace
from noworse.records.settings import Gate

PRICE = {"price": {"request": 0.01}}
# Wrong only in its first answer, while the baseline is right only in its first four.
NOISE = {("new", 0): 0, ("old", 4): 0, ("old", 5): 0, ("old", 6): 0, ("old", 7): 0}


def unsteady(server, wrong):
    """`wrong(arm, case, repeat)` says which answers are wrong, or gives the reply."""
    asked = Counter()

    def script(seen):
        key = seen.system, int(seen.text.split()[1])
        asked[key] += 1
        outcome = wrong(*key, asked[key] - 1)
        return {False: seen.label, True: "other"}[outcome] if type(outcome) is bool else outcome

    server.script = script


def noisy(arm, case, repeat):
    return case < 3 and (arm, repeat) in NOISE


def one_flaky_one_steady(arm, case, repeat):
    return arm == "new" and (case == 5 or (case, repeat) == (1, 0))


def small(server, count=20, **keys):
    keys = {"slices": [], "concurrency": 1, "retries": 0} | keys
    return suite(server, keys.pop("cases", tickets(count)), baseline=PRICE, **keys)


def overall(result, candidate=0):
    return result["candidates"][candidate]["checks"][0]


@pytest.mark.slow
def test_a_suspect_screen_offers_it_first_and_it_clears_noise(cli, server):
    small(server, allow_thin=True)
    unsteady(server, noisy)
    first = cli("check")
    assert first.code == 3
    assert (
        "Ways forward: - Tell noise from harm: --confirm asks the 3 cases that changed 7 more "
        "times (42 calls, about $0.42)."
    ) in first.said
    server.take()
    result = cli("check", "--confirm", ".", "--json").json
    assert len(server.take()) == 42
    assert result["exit_code"] == 0
    # 4 and 7 right: (7 * 4 - 4 * 1) / (7 * 4 + 4 * 1).
    assert (overall(result)["fixed"], overall(result)["broke"]) == (3 * 0.75, 0)
    assert (overall(result)["baseline"], overall(result)["candidate"]) == (1, 0.85)
    usage = result["arms"][1]["usage"]
    assert (usage["answers"], usage["cost"], usage["cost_per_1k"]) == (41, 0.41, 10)
    assert overall(cli("check", "--confirm", "8", "--json").json) == overall(result)
    assert not server.take()
    cli("check", "--repeats", "2")
    assert len(server.take()) == 2 * 17


def test_every_report_puts_steady_cases_first(cli, server):
    small(server, confirm=4)
    unsteady(server, one_flaky_one_steady)
    said = cli("check", "--out", "run").said
    words = "1 is steady (worse in most answers) and 1 flaky"
    assert words in said
    assert said.index("t005 shipping → other (steady") < said.index("t001 shipping → other (flaky")
    assert words in Path("run/junit.xml").read_text()
    assert words in Path("run/report.html").read_text()
    assert "1 is steady" in Path("run/summary.md").read_text()
    broken = read_csv("run/regressions.csv")
    assert [(row["id"], row["steadiness"], float(row["candidate_score"])) for row in broken] == [
        ("t005", "steady", 0),
        ("t001", "flaky", 0.75),
    ]
    assert pl.read_parquet("run/run-data/answers.parquet").height == 40 + 12
    assert [arm.answers.frame.height for arm in read_run(Path("run")).arms] == [20, 20]
    assert "confirm: 8" not in cli("plan", "--run", "run").said


@pytest.mark.parametrize(("case", "status"), [("t001", "safe"), ("t005", "worse")])
def test_a_must_pass_case_blocks_only_if_it_is_steady(server, case, status):
    path = small(server, confirm=4, slices=[{"where": {"id": case}, "must_pass": True}])
    unsteady(server, one_flaky_one_steady)
    checks = noworse.check(path).candidates[0].checks
    assert [check.status for check in checks if check.must_pass] == [status]


def test_a_stop_is_incomplete_and_the_next_run_pays_only_for_the_rest(cli, server):
    small(server, confirm=8, allow_thin=True, missing="wrong")
    unsteady(server, noisy)
    stopped = cli("check", "--fresh", "--max-cost", "0.555")
    assert (stopped.code, len(server.take())) == (4, 55)
    assert "new is missing further answers to 2 cases" in stopped.said
    assert (cli("check", "--fresh").code, len(server.take())) == (0, 82 - 55)


@pytest.mark.parametrize("failing", ["old", "new"])
def test_a_case_whose_further_answers_fail_stays_broken(server, failing):
    def wrong(arm, case, repeat):
        return failure(400) if repeat and arm == failing else (arm, case) == ("new", 1)

    path = small(server, 150, confirm=2)
    unsteady(server, wrong)
    [candidate] = noworse.check(path).candidates
    assert (candidate.verdict, candidate.missing, candidate.checks[0].broke) == ("incomplete", 1, 1)
    assert noworse.check(path, missing="wrong").candidates[0].checks[0].broke == 1


def test_further_answers_count_only_for_the_candidate_and_metric_that_differed(server):
    def wrong(arm, case, repeat):
        is_wrong = case == 0 and (arm == "new" or (arm == "other" and repeat > 0))
        return f"{'x' if is_wrong else 'good'} {'x' if repeat and arm != 'old' else 'fine'}"

    path = small(
        server,
        cases=[case | {"a": "good", "b": "fine"} for case in tickets(5)],
        expect={"a": "contains", "b": "contains"},
        candidates={name: {"prompt": {"text": name}} for name in ("new", "other")},
        confirm=3,
    )
    unsteady(server, wrong)
    new, other = noworse.check(path).candidates
    assert [check.broke for check in (*new.checks, *other.checks)] == [1, 0, 0, 0]
    assert Counter(seen.system for seen in server.seen) == {"old": 7, "new": 7, "other": 5}


def test_the_judge_grades_the_further_answers(server):
    asked = Counter()

    def script(seen):
        if seen.body["model"] == "judge":
            return literal_judge(seen)
        asked[seen.system, seen.text] += 1
        number, repeat = seen.text.split()[-1], asked[seen.system, seen.text]
        facts = f"fact {number}a. fact {number}b"
        return f"No idea, take {repeat}" if (seen.system, number) == ("new", "1") else facts

    server.script = script
    cases = [{"text": case["question"], "key_points": case["key_points"]} for case in questions()]
    judge = {"model": "openai:judge", "base_url": server.url, "metrics": "correctness"}
    path = small(server, cases=cases, judge=judge, confirm=3)
    result = noworse.check(path)
    assert (result.candidates[0].confirmed.steady, result.candidates[0].missing) == (1, 0)
    assert result.judge.usage.calls == 4 + 3
    server.take()
    assert noworse.check(path).candidates == result.candidates
    assert not server.seen


def test_a_first_answer_from_another_version_is_not_confirmed(cli, server):
    small(server, 4)
    unsteady(server, noisy)
    cli("check")
    server.script = lambda seen: completion(seen.label, model="m-2")
    held = cli("check", "--confirm", "2")
    assert held.code == 4
    assert "Another version of the model gave the cached first answer" in held.said


def test_stopping_early_confirms_each_batch(server):
    path = small(server, 400, confirm=3, concurrency=8)
    unsteady(server, lambda arm, case, repeat: arm == "new" and case % 2 == 0)
    [candidate] = noworse.check(path, stop_early=True).candidates
    assert (candidate.verdict, candidate.missing) == ("block", 0)
    assert candidate.skipped > 200
    assert candidate.confirmed.steady == candidate.broken_cases
    assert len(server.seen) == 2 * (400 - candidate.skipped) + 4 * candidate.broken_cases


def test_only_the_given_order_is_asked_again(server):
    path = suite(server, baseline={"options": ["billing", "shipping"]}, orders=2, confirm=3)
    server.script = lambda seen: (
        "billing" if seen.system.startswith("new") and "ticket 1 " in seen.text else seen.label
    )
    assert noworse.check(path).candidates[0].confirmed.steady == 1
    assert len(server.seen) == 8 * 2 * 2 + 2 * 2


def test_a_router_is_confirmed_through_the_arm_that_it_draws_on(server):
    route = {"route": {"cases": [{"where": {"side": "odd"}, "arm": "new"}]}}
    cases = [case | {"side": ("even", "odd")[i % 2]} for i, case in enumerate(tickets(20))]
    candidates = {"new": {"prompt": {"text": "new"}}, "mix": route}
    path = small(server, cases=cases, confirm=4, candidates=candidates)
    unsteady(server, lambda arm, case, repeat: arm == "new" and case < 2)
    [mix] = noworse.check(path, arms="mix").candidates
    assert (mix.confirmed.cases, mix.confirmed.steady, mix.missing) == (1, 1, 0)
    assert len(server.seen) == 40 + 6


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"repeats": 2}, "`repeats` asks every case again"),
        ({"candidates": {"new": {"answers": "new.csv"}}}, "new is a file of answers"),
        (
            {"unlabelled": True, "cases": [*tickets(3), {"id": "u", "text": "ticket 9 billing"}]},
            "unlabelled cases have no first scores",
        ),
    ],
)
def test_where_it_cannot_work_the_flag_is_refused_and_the_key_gives_way(cli, server, keys, reason):
    write("new.csv", [{"id": case["id"], "predicted": "billing"} for case in tickets(4)])
    small(server, 4, confirm=8, **keys)
    refused = cli("check", "--confirm")
    assert (refused.code, server.seen) == (2, [])
    assert reason in refused.said
    assert (
        f"`confirm` does not apply to new, since {reason}." in cli("check", "--json").json["notes"]
    )


def test_a_router_that_falls_back_is_held_against_the_answers_that_it_shares():
    def scripted(answers):
        given = iter(answers)
        return lambda text: next(given) if text == "hard" else {"answer": "b", "confidence": 1}

    sure, unsure = ({"answer": "b", "confidence": confidence} for confidence in (1, 0))
    route = {"default": "small", "below": {"confidence": 0.5, "arm": "baseline"}}
    keys = {
        "cases": [{"text": "hard", "label": "a"}, {"text": "easy", "label": "b"}],
        "baseline": {"model": scripted("aba")},
        "candidates": {
            "small": {"model": scripted([sure, unsure, unsure])},
            "mix": {"route": route},
        },
    }
    [mix] = noworse.check(keys, arms="mix", confirm=3, concurrency=1).candidates
    # Over all pairs, its copy of the baseline's third answer would beat the baseline's second.
    assert (mix.checks[0].broke, mix.confirmed.flaky + mix.confirmed.steady) == (1, 1)


def test_graded_scores_take_the_mean_over_the_pairs_that_differ():
    def scripted(*scores):
        given = iter(scores)
        return lambda text: str(next(given))

    keys = {
        "cases": [{"text": "one", "quality": "high"}],
        "expect": {"quality": lambda answer: float(answer)},
        "baseline": {"model": scripted(0.9, 0.5)},
        "candidates": {"new": {"model": scripted(0.5, 0.2)}},
    }
    [check] = noworse.check(keys, confirm=2).candidates[0].checks
    assert check.change == pytest.approx(-(0.4 + 0.7 + 0.3) / 3)


@pytest.mark.slow
def test_the_page_filters_steady_and_flaky_cases(server, page):
    unsteady(server, one_flaky_one_steady)
    noworse.check(small(server, confirm=4), out="out")
    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.locator("#list article b").all_inner_texts() == ["t005", "t001"]
    page.get_by_role("button", name="Flaky 1").click()
    assert page.locator("#list article b").all_inner_texts() == ["t001"]


def test_files_cannot_be_asked_again():
    rows = [{"id": 1, "score": 1}]
    with pytest.raises(noworse.InputError, match="files cannot be asked"):
        noworse.compare(rows, rows, confirm=8)


def test_a_template_confirms_nothing_while_its_arms_are_local(cli):
    cli("init", "triage", ".")
    assert "`confirm` adds" not in cli("check", "--dry-run").said
    path = Path("noworse.yaml")
    path.write_text(path.read_text().replace("model: local", "model: openai:m"))
    assert "`confirm` adds 7 calls to each arm" in cli("check", "--dry-run").said


def test_shrink_uses_first_answers(cli, server):
    path = suite(
        server, tickets(40), baseline={"prompt": {"text": "# A\nkeep\n\n# B\ndrop"}}, confirm=8
    )
    server.script = lambda seen: seen.label if "keep" in (seen.system or "") else "other"
    assert cli("shrink", str(path), "--allow-thin").code == 0
    assert set(Counter(seen.raw for seen in server.seen).values()) == {1}


def test_ablate_uses_first_answers(cli, server):
    small(server, 4, confirm=8)
    server.script = lambda seen: seen.label if seen.system and "old" in seen.system else "other"
    assert cli("ablate").code == 0
    assert len(server.seen) == 8


@pytest.mark.parametrize(
    ("now", "loosened"),
    [
        ({}, ["confirm (8) is gone"]),
        ({"confirm": 2}, ["confirm went from 8 to 2"]),
        ({"confirm": 9}, []),
        ({"repeats": 8}, []),
    ],
)
def test_fewer_answers_loosen_the_gate(server, now, loosened):
    layout = Workspace.at(small(server, **now), {}).layout
    assert list(changes_since(Gate(confirm=8, slices=[]), layout)) == loosened


def test_plan_names_the_cheapest_way(cli, server):
    small(server, 200)
    ways = cli("plan", "--flip-rate", "10%", "--json").json["ways"]
    assert [(way["way"], way["calls"]) for way in ways[:2]] == [("confirm", 680), ("repeats", 1200)]
    assert [way["way"] for way in ways[2:]] == ["unlabelled", "cases"]
    assert "by labels and then by calls: confirm: 8." in cli("plan", "--flip-rate", "10%").said


def test_an_earlier_version_of_the_labels_is_confirmed_too(cli, server):
    """Case 5 differs only under the earlier label."""
    small(server, allow_thin=True, confirm=8)
    unsteady(server, lambda *asked: noisy(*asked) or asked == ("new", 5, 0))
    cli("set", "freeze")
    cli("set", "relabel", "t005", "refund", "--why", "r", "--arbiter", "lead")
    result = cli("check", "--json").json
    assert (result["verdict"], result["exit_code"]) == ("inconclusive", 0)
    assert [own["verdict"] for own in result["set"]["versions"]] == ["inconclusive"] * 2
    assert len(server.seen) == 2 * (20 + 4 * 7)


@pytest.mark.slow
def test_noise_does_not_block_under_an_earlier_version_alone(cli, server):
    small(server, 40, confirm=8)
    unsteady(server, lambda arm, case, repeat: case < 9 and (arm, repeat) in NOISE)
    cli("set", "freeze")
    cli("set", "relabel", "t030", "refund", "--why", "r", "--arbiter", "lead")
    versions = cli("check", "--json").json["set"]["versions"]
    assert [own["verdict"] for own in versions] == ["ship", "ship"]
