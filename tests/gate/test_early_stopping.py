import random
from collections import Counter
from math import log

import numpy as np
import polars as pl
import pytest
from support.data import by_slice, read_csv, suite, tickets
from support.server import completion, failure

import noworse
from benchmarks import early_stopping
from benchmarks.guarantees import Truth, exceeds_promise
from noworse.stats.sequential import anytime_interval, log_evidence


def number(seen):
    return int(seen.text.split()[1])


def test_an_e_value_averages_one_under_its_null():
    """By enumeration: 12 changes that are -1 with chance 0.15 and +1 with chance 0.05."""
    from scipy.stats import multinomial

    mean = sum(
        multinomial.pmf([broke, fixed, 12 - broke - fixed], 12, [0.15, 0.05, 0.8])
        * np.exp(log_evidence(np.array([-1.0] * broke + [1.0] * fixed), 12, above=-0.1))
        for broke in range(13)
        for fixed in range(13 - broke)
    )
    assert mean == pytest.approx(1)


def test_looking_after_every_case_stays_within_the_level():
    runs = np.random.default_rng(0).choice([-1.0, 0.0, 1.0], (150, 120), p=[0.15, 0.8, 0.05])
    fooled = [
        any(log_evidence(run[:n][run[:n] != 0], n, above=-0.1) >= log(10) for n in range(1, 121))
        for run in runs
    ]
    assert 0 < np.mean(fooled) <= 0.1


def test_the_interval_holds_the_mean_and_narrows():
    wide, narrow = (anytime_interval(np.array([-1.0] * k), 10 * k, 0.015) for k in (5, 500))
    assert wide[0] < narrow[0] < -0.1 < narrow[1] < wide[1]


@pytest.mark.slow
def test_it_ends_soon_and_is_rarely_wrong():
    harmless, harmed, at_margin = (
        early_stopping.simulate(truth, 40) for truth in early_stopping.TRUTHS[:3]
    )
    assert harmless.median_share_asked <= 0.17
    assert (harmed.blocks, harmed.median_share_asked <= 0.07) == (1, True)
    assert not exceeds_promise(harmless.blocks, 40)
    assert not exceeds_promise(at_margin.ships, 40)


@pytest.mark.slow
def test_a_drop_at_the_margin_rarely_ships():
    assert not exceeds_promise(
        early_stopping.simulate(Truth("drop", (400,), drop=0.05), 200).ships, 200
    )


@pytest.mark.slow
def test_an_early_ship_skips_cases_and_says_what_it_leaves_open(cli, server):
    suite(server, tickets(2000))
    ran = cli("check", "--stop-early", "--out", "run")
    asked = len(server.take()) // 2
    assert (ran.code, asked < 300) == (0, True)
    assert f"Stopped early, after {asked} of 2,000 cases" in ran.said
    assert "a full run could still find a smaller one" in ran.said
    assert "missing" not in ran.said
    assert Counter(row["outcome"] for row in read_csv("run/cases.csv")) == {
        "both_right": asked,
        "skipped": 2000 - asked,
    }
    stored = pl.read_parquet("run/run-data/answers.parquet")["status"].value_counts()
    assert dict(stored.iter_rows()) == {"answered": 2 * asked, "skipped": 4000 - 2 * asked}
    [candidate] = noworse.check(stop_early=True).candidates
    assert (candidate.missing, candidate.skipped, server.seen) == (0, 2000 - asked, [])


@pytest.mark.slow
def test_the_order_depends_on_the_seed_and_not_on_the_file(server):
    def asked(cases, seed):
        noworse.check(suite(server, cases), stop_early=True, seed=seed, fresh=True)
        return {seen.text for seen in server.take()}

    cases = tickets(1000)
    assert asked(cases, 0) == asked(cases[::-1], 0) != asked(cases, 1)


@pytest.mark.slow
def test_a_worse_candidate_stops_while_the_other_goes_on(server):
    server.script = lambda seen: "billing" if seen.system == "bad" else seen.label
    result = noworse.check(
        suite(
            server, tickets(1000), candidates={n: {"prompt": {"text": n}} for n in ("bad", "good")}
        ),
        stop_early=True,
    )
    calls = Counter(seen.system for seen in server.seen)
    assert [candidate.verdict for candidate in result.candidates] == ["block", "ship"]
    assert calls["bad"] < 80 < calls["good"] <= calls["old"] < 400
    assert result.regressions()["gold"].unique().to_list() == ["shipping"]


def test_a_drop_over_the_tolerance_does_not_stop_as_safe(server):
    server.script = lambda seen: (
        "x" if seen.system == "new" and number(seen) % 10 == 0 else seen.label
    )
    result = noworse.check(
        suite(server, tickets(1000), margin=0.3, slice_margin=0.5), stop_early=True
    )
    assert result.verdict == "block"


def test_a_set_that_runs_out_gets_the_ordinary_result(server):
    server.script = lambda seen: "x" if seen.system == "new" and number(seen) < 2 else seen.label
    path = suite(server, tickets(80))
    assert noworse.check(path, stop_early=True).candidates == noworse.check(path).candidates


@pytest.mark.slow
def test_answers_that_are_nearly_all_cached_are_all_used(server):
    noworse.check(suite(server, tickets(600)))
    result = noworse.check(suite(server, tickets(610)), stop_early=True)
    assert (result.verdict, result.candidates[0].skipped, len(server.seen)) == ("ship", 0, 1220)


@pytest.mark.slow
def test_a_rare_hard_slice_does_not_bias_the_overall_figures(server):
    """It is asked in full, though it is 5% of the set."""
    cases = [case | {"kind": "hard" if i < 200 else "easy"} for i, case in enumerate(tickets(4000))]
    server.script = lambda seen: "x" if number(seen) < 200 else seen.label
    slices = ["kind=easy", {"where": {"kind": "hard"}, "margin": 0.02}]
    result = noworse.check(suite(server, cases, slices=slices), stop_early=True)
    checks = by_slice(result)
    assert (checks["kind=hard"].n, result.verdict) == (200, "ship")
    assert sum(number(seen) < 200 for seen in server.seen) > len(server.seen) / 3
    for rate in (checks["overall"].baseline, *(arm.metrics[0].rate for arm in result.arms)):
        assert rate == pytest.approx(0.95, abs=0.04)


def test_must_pass_cases_are_all_asked_first(server):
    cases = [case | {"incident": i % 20 == 0} for i, case in enumerate(tickets(2000))]
    server.script = lambda seen: (
        "x" if seen.system == "new" and number(seen) == 1980 else seen.label
    )
    result = noworse.check(
        suite(server, cases, slices=[{"where": {"incident": True}, "must_pass": True}]),
        stop_early=True,
    )
    assert (result.verdict, by_slice(result)["incident=true"].n) == ("block", 100)
    assert len(server.seen) < 300


@pytest.mark.slow
@pytest.mark.parametrize(
    ("minimum", "verdict", "is_cut"),
    [(0.5, "ship", True), (0.99, "block", True), (0.8, "ship", False), (0.801, "block", False)],
)
def test_skipped_cases_do_not_count_toward_a_minimum(server, minimum, verdict, is_cut):
    server.script = lambda seen: "x" if number(seen) % 5 == 0 else seen.label
    result = noworse.check(
        suite(server, tickets(600), minimums={"label": minimum}), stop_early=True
    )
    assert (result.verdict, result.candidates[0].skipped > 0) == (verdict, is_cut)


@pytest.mark.slow
def test_clusters_are_asked_whole(server):
    cases = [case | {"user": f"u{i // 5}"} for i, case in enumerate(tickets(3000))]
    result = noworse.check(suite(server, cases, cluster="user", slices=[]), stop_early=True)
    assert set(Counter(number(seen) // 5 for seen in server.seen).values()) == {10}
    assert by_slice(result)["overall"].n == len(server.seen) / 10 > 73


@pytest.mark.parametrize("status", [400, 401])
def test_a_failure_is_still_missing(server, status):
    server.script = lambda seen: failure(status) if len(server.seen) == 100 else seen.label
    assert noworse.check(suite(server, tickets(2000)), stop_early=True).verdict == "incomplete"


@pytest.mark.slow
def test_a_router_can_stop_early(server):
    cases = [
        case | {"channel": random.Random(i).choice("ab")} for i, case in enumerate(tickets(1500))
    ]
    candidates = {
        "small": {"model": "openai:s"},
        "mixed": {"route": {"cases": [{"where": {"channel": "a"}, "arm": "small"}]}},
    }
    [mixed] = noworse.check(
        suite(server, cases, candidates=candidates), arms="mixed", stop_early=True
    ).candidates
    assert (mixed.verdict, mixed.missing, mixed.skipped > 1000) == ("ship", 0, True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_large_cluster_that_is_not_yet_drawn_keeps_a_check_open(server, seed):
    cases = [case | {"account": "big" if i < 160 else i} for i, case in enumerate(tickets(600))]
    server.script = lambda seen: "x" if seen.system == "new" and number(seen) < 160 else seen.label
    result = noworse.check(
        suite(server, cases, cluster="account", slices=[]), stop_early=True, seed=seed
    )
    assert result.verdict == "inconclusive"


@pytest.mark.slow
def test_a_budget_is_judged_on_every_case(server):
    def priced(seen):
        return completion(
            seen.label,
            usage={"prompt_tokens": 100_000 if number(seen) == 7 else 10, "completion_tokens": 0},
        )

    server.script = priced
    path = suite(
        server,
        tickets(500),
        baseline={"price": {"input": 1, "output": 0}},
        budget={"cost_per_1k": 0.1},
    )
    result = noworse.check(path, stop_early=True)
    assert (result.verdict, result.candidates[0].skipped) == ("block", 0)
