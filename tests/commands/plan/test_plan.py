import numpy as np
import pytest
from support.data import arms, suite, tickets, write
from support.server import failure

from benchmarks import planning
from noworse.gate.status import Rule
from noworse.stats.paired_tests import mcnemar_one_sided
from noworse.studies.plan import chance_safe


@pytest.mark.parametrize(("margin", "cases"), [("10%", 35), ("5%", 73), ("3%", 125), ("2%", 189)])
def test_with_no_flips_it_asks_for_the_published_sizes(cli, margin, cases):
    assert (
        cli("plan", "--slices", 0, "--flip-rate", 0, "--margin", margin, "--json").json["add"]
        == cases
    )


@pytest.mark.parametrize(("n", "flips"), [(40, 0.06), (150, 0.2), (3000, 0.5)])
def test_the_enumerated_power_is_the_simulated_one(n, flips):
    rule = Rule(margin=0.1, tolerance=0.01, min_cases=30, level=0.95)
    tables = (
        np.random.default_rng(0).multinomial(n, [flips / 2, flips / 2, 1 - flips], 6000).tolist()
    )
    passed = [
        rule.is_safe(broke, fixed, n)
        and not ((broke - fixed) / n > 0.01 and mcnemar_one_sided(broke, fixed) <= 0.05)
        for broke, fixed, _ in tables
    ]
    assert chance_safe(n, flips, rule, 1) == pytest.approx(np.mean(passed), abs=0.02)


@pytest.mark.slow
def test_a_set_of_the_planned_size_ships_a_harmless_change():
    _, _, ships = planning.ships_when_grown([9, *[36] * 11], runs=300)
    assert 0.75 <= ships <= 0.9


def test_a_suite_is_planned_with_its_calls_and_cost_and_no_call(cli, server):
    suite(server, tickets(70), baseline={"price": {"request": 0.01}}, repeats=2)
    plan = cli("plan", "--flip-rate", "0", "--json").json
    overall, billing, _ = plan["slices"]
    assert (billing["cases"], billing["add"], overall["add"]) == (35, 0, 3)
    assert billing["rules_out"] == pytest.approx(3.8415 / (35 + 3.8415), abs=1e-4)
    assert plan["run"] == {"calls": 280, "cost": pytest.approx(2.8)}
    assert plan["run_after"] == {"calls": 292, "cost": pytest.approx(2.92)}
    assert server.seen == []


@pytest.mark.slow
def test_flip_rates_come_from_the_last_run(cli, server):
    suite(server, tickets(200))
    assumed = cli("plan", "--json").json
    server.script = lambda seen: (
        "other"
        if int(seen.text.split()[1]) % 10 == (2 if seen.system == "new" else 4)
        else seen.label
    )
    cli("check")
    measured = cli("plan", "--json").json
    assert (assumed["flip_rates"], measured["flip_rates"]) == ("assumed", "from .noworse/runs/0001")
    overall, billing, shipping = (piece["flip_rate"] for piece in measured["slices"])
    assert shipping < overall == 0.2 < billing
    assert measured["add"] > assumed["add"]
    assert measured["run"]["calls"] == 0


@pytest.mark.parametrize(
    "reply",
    [
        lambda seen: "Sorry." if seen.system == "broken" else seen.label,
        lambda seen: "billing" if seen.system == "broken" else seen.label,
        lambda seen: seen.label if seen.text.split()[1].endswith("0") else "Sorry.",
        lambda seen: failure(400) if seen.text.split()[1].endswith(("0", "1")) else seen.label,
    ],
    ids=["unparsable", "one label", "both unparsable", "failing"],
)
def test_a_broken_run_gives_no_flip_rate(cli, server, reply):
    suite(server, tickets(40))
    cli("check")
    suite(server, tickets(40), candidates={"new": {"prompt": {"text": "broken"}}})
    server.script = reply
    cli("check", "--fresh")
    assert cli("plan", "--json").json["flip_rates"] == "from .noworse/runs/0001"
    named = cli("plan", "--run", ".noworse/runs/0002", "--json").json
    assert named["flip_rates"].startswith("assumed, since")
    assert named["slices"][0]["flip_rate"] == 0.06


def test_real_harm_is_not_taken_for_noise(cli):
    old, new = arms(({}, (600, 370, 30, 0)))
    cli("compare", write("old.csv", old), write("new.csv", new), "--out", "run")
    assert cli("plan", "--size", 100, "--run", "run", "--json").json["slices"][0][
        "flip_rate"
    ] == pytest.approx(0.06, abs=0.002)


def test_watched_slices_need_no_cases_and_crossed_columns_share_them(cli, server):
    cases = [
        case | {"channel": "web" if i < 10 else "mail", "rare": i == 0}
        for i, case in enumerate(tickets(20))
    ]
    suite(server, cases, slices=["label", "channel"], watch=["rare"], margin=0.2)
    plan = cli("plan", "--flip-rate", "0", "--json").json
    assert {p["slice_name"]: p["add"] for p in plan["slices"] if p["add"]} == {
        "overall": 50,
        "label=billing": 25,
        "label=shipping": 25,
        "channel=web": 25,
        "channel=mail": 25,
    }


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "There is no suite"),
        (["--size", "many"], "a number of cases"),
        (["--size", "9", "--power", "80"], "write 0.8"),
    ],
)
def test_bad_input(cli, flags, cause):
    assert cause in cli.refuses("plan", *flags)
