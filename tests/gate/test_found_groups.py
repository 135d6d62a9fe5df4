import random
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML
from support.data import arms, read_csv, suite, write
from support.inbox import WORDS, inbox
from support.unlabelled import label_to_the_end, with_labels

import noworse


def found(old, new, **gate):
    return noworse.compare(old, new, **gate).candidates[0].found


def files(old, new):
    return write("old.csv", old), write("new.csv", new)


def plain(values, is_broken, name="channel"):
    """300 cases without text. Apart from those that break, 30 are fixed."""
    cases = [{"id": f"c{i}", name: values(i)} for i in range(300)]
    old = [case | {"score": int(i % 10 != 9 or is_broken(i))} for i, case in enumerate(cases)]
    return old, [case | {"score": int(not is_broken(i))} for i, case in enumerate(cases)]


@pytest.mark.parametrize("topic", ["german", "chinese"])
def test_a_small_group_in_another_language_holds_the_verdict(topic):
    old, new, ids = inbox([topic])
    assert noworse.compare(old, new, discover=False).verdict == "ship"
    result = noworse.compare(old, new, allow_thin=True)
    [group] = result.candidates[0].found
    assert (result.verdict, result.exit_code) == ("inconclusive", 3)
    assert (set(group.ids), group.by, group.broke, group.change) == (ids[topic], "text", 24, -1)
    words = group.description.removeprefix("24 cases with ").split(", ")
    assert "Chinese" in group.description or set(words) <= set(WORDS[topic].lower().split())


def test_two_groups_are_told_apart():
    old, new, ids = inbox(["german", "chinese"], cases=2000)
    assert sorted(sorted(g.ids) for g in found(old, new)) == sorted(map(sorted, ids.values()))


def test_the_order_of_the_rows_and_the_format_change_nothing():
    old, new, _ = inbox(size=11, columns=lambda _, luck: {"amount": luck.randrange(500)})
    before = found(old, new)
    random.Random(1).shuffle(old)
    assert before
    assert found(write("old.jsonl", old), write("new.csv", new[::-1])) == before


def test_a_column_is_preferred_and_its_line_can_be_pasted(cli):
    old, new, ids = inbox(
        columns=lambda topic, _: {"lang": "de: #1" if topic == "german" else "en"}
    )
    [group] = found(old, new)
    assert (group.by, group.slice, set(group.ids)) == ("column", {"lang": "de: #1"}, ids["german"])
    line = " ".join(cli("compare", *files(old, new)).out.split()).split("`")[1]
    named = noworse.compare(old, new, **YAML(typ="safe").load(line))
    assert (named.verdict, named.candidates[0].found) == ("block", ())


@pytest.mark.parametrize(
    ("values", "trait"),
    [
        (lambda i: f'["t{i % 4}", "{"vip" if i < 15 else "x"}"]', "channel=vip"),
        (lambda i: f'{{"plan": "{"pro" if i < 15 else "free"}", "n": "u{i}"}}', "channel.plan=pro"),
        (lambda i: i * 2.5, "channel 0 to 35"),
        (lambda i: f"{date(2025, 1, 1) + timedelta(i)}T10:00", "channel 2025-01-01 to 2025-01-15"),
    ],
)
def test_tags_paths_numbers_and_dates_make_groups(values, trait):
    [group] = found(*plain(values, lambda i: i < 15))
    assert group.description == f"15 cases with {trait}"


def test_numbers_in_ids_texts_and_row_counts_are_no_group():
    assert not found(*arms(({}, (0, 20, 0, 0)), ({}, (900, 0, 30, 0))))
    assert not found(*plain(lambda i: i, lambda i: i < 15, "row"))


@pytest.mark.parametrize("name", ["old_correct", "baseline_answer", "confidence"])
def test_a_column_about_an_answer_is_no_group(name):
    assert not found(*plain(lambda i: i < 15, lambda i: i < 15, name))


def test_a_column_that_one_arm_alone_has_is_no_group():
    old, new = plain(lambda i: i < 15, lambda i: i < 15, "retried")
    assert found(old, new)
    assert not found([{"id": row["id"], "score": row["score"]} for row in old], new)


def test_a_cluster_or_a_repeated_input_is_one_piece_of_evidence():
    old, new, ids = inbox(columns=lambda t, luck: {"user": t if t == "german" else luck.random()})
    assert not found(old, new, cluster="user")
    for row in (*old, *new):
        row["text"] = "ich kann nicht" if row["id"] in ids["german"] else row["text"]
    assert not found(*([{**row, "user": ""} for row in rows] for rows in (old, new)))


def test_a_drop_all_over_has_no_group_and_one_within_it_has():
    old, new, ids = inbox()
    luck = random.Random(0)
    worse = [row | {"predicted": "b"} if luck.random() < 0.15 else row for row in new]
    [group] = found(old, worse)
    assert set(group.ids) == ids["german"]
    assert not found(*([r for r in rows if r["id"] not in ids["german"]] for rows in (old, worse)))


@pytest.mark.parametrize(
    ("flags", "code", "groups"),
    [
        ([], 3, 1),
        (["--allow-thin"], 3, 1),
        (["--discover", "report"], 0, 1),
        (["--discover", "off"], 0, 0),
    ],
)
def test_the_reports_agree_with_the_exit_code(cli, tmp_path, flags, code, groups):
    ran = cli("compare", *files(*inbox()[:2]), "--out", tmp_path / "run", *flags)
    junit = ElementTree.parse(tmp_path / "run/junit.xml").getroot()
    assert (ran.code, int(junit.get("failures"))) == (code, code // 3)
    for report in (
        ran.out,
        *((tmp_path / "run" / f).read_text() for f in ("summary.md", "junit.xml")),
    ):
        assert ("24 cases with" in report) == bool(groups)


def test_a_ship_says_what_was_searched(monkeypatch):
    old, new, _ = inbox([], columns=lambda topic, _: {"topic": topic})
    assert (
        "Searched the text and topic: no harmed group stands out."
        in noworse.compare(old, new).notes
    )
    monkeypatch.setattr("noworse.gate.groups.search.MOST_TEXTS", 500)
    assert "the text of a sample of 500 cases" in " ".join(noworse.compare(old, new).notes)


def test_another_mode_is_refused(cli):
    ran = cli("compare", *files(*arms(({}, (5, 0, 0, 0)))), "--discover", "maybe")
    assert ran.code == 2
    assert "write on, report or off" in ran.said


def checked(cli, server, broken, *flags):
    """Against a candidate that breaks these topics, and mends more of the others."""
    rows, _, ids = inbox(["german", "chinese"], size=12, cases=400)
    suite(server, [{"id": r["id"], "text": r["text"], "label": "a"} for r in rows])
    harmed = {r["text"] for r in rows if any(r["id"] in ids[topic] for topic in broken)}
    mended = {r["text"] for r in rows[::12] if not any(r["id"] in own for own in ids.values())}
    server.script = lambda seen: "ab"[seen.text in (harmed if "new" in seen.system else mended)]
    return cli("check", "--fresh", *flags)


@pytest.mark.slow
def test_an_acceptance_covers_just_that_group(cli, server):
    assert checked(cli, server, ["german"]).code == 3
    assert "(found)" in cli("decide", "new", "--accept", "--why", "We leave Germany.").said
    assert checked(cli, server, ["german"]).code == 0
    assert checked(cli, server, ["chinese"]).code == 3


def test_a_run_that_stopped_early_says_that_it_made_no_search(cli, server):
    assert "No search for unnamed groups was made" in checked(cli, server, [], "--stop-early").said


def unlabelled(topic, truth):
    old, new, ids = inbox([topic], noise=0.002)
    for rows in (old, new):
        for row in rows:
            row["predicted"] = row["predicted"] if int(row["id"][1:]) % 250 else "c"
            del row["gold"]
    return (old, new), {row["id"]: truth for row in old}, ids[topic]


@pytest.mark.parametrize("topic", ["german", "chinese"])
def test_unlabelled_cases_do_not_ship_while_their_disputes_gather(topic):
    both, truth, ids = unlabelled(topic, "a")
    gate = {"label_slices": False}
    assert with_labels(both, {}, discover=False, **gate).verdict == "ship"
    first = with_labels(both, {}, **gate)
    assert first.verdict == "incomplete"
    assert set(first.candidates[0].labelling.next) <= ids
    assert label_to_the_end(both, truth, **gate)[0].verdict == "block"


@pytest.mark.parametrize("truth", ["b", "(neither)"])
def test_a_gathering_that_is_harmless_ships_however_small(truth):
    both, truth, _ = unlabelled("german", truth)
    assert label_to_the_end(both, truth, label_slices=False)[0].verdict == "ship"


def test_the_harmed_subject_of_mmlu_pro_is_found_from_its_text(public_data):
    old, new = (
        read_csv(public_data / f"mmlu_pro/gemini-1.5-{n}-002.csv") for n in ("flash", "pro")
    )
    subject = {row["id"]: row["category"] for row in old}
    result = noworse.compare(*([row | {"category": ""} for row in rows] for rows in (old, new)))
    first = result.candidates[0].found[0]
    assert result.verdict == "inconclusive"
    assert sum(subject[i] in ("math", "chemistry") for i in first.ids) > first.n / 2


def test_the_better_model_of_bfcl_has_no_group(public_data):
    old, new = (public_data / f"bfcl/Qwen3-{name}.csv" for name in ("4B-Instruct-2507", "8B"))
    assert not found(old, new)
