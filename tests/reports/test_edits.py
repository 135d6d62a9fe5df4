from support.data import suite

from noworse.reports.edits import edits_between


def lines(old, new):
    [edit] = edits_between({"model": "m", "prompt": old}, {"model": "m", "prompt": new})
    return edit.lines


def test_the_end_of_a_very_long_line_is_shown():
    (_, old), (_, new) = lines("word " * 2000 + "yes", "word " * 2000 + "no")
    assert (old[0], old[-8:], new[-7:]) == ("…", "word yes", "word no")


def test_a_rewritten_prompt_shows_its_new_text():
    shown = lines(
        *("\n".join(f"{w} {n}" for n in range(size)) for w, size in (("a", 320), ("b", 9)))
    )
    assert shown[-2:] == [("added", "b 8"), ("gap", "29 more lines")]


def test_a_route_is_a_change():
    route = {"steps": [("every case", "small")], "below": (0.8, "large")}
    [edit] = edits_between({"model": "m"}, {"route": route})
    assert edit.lines == [
        ("added", "every case → small"),
        ("added", "below a confidence of 0.8 → large"),
    ]


def test_the_terminal_shows_what_differs(cli, server):
    old, new = ({"prompt": {"text": "Same line.\n" + "word " * 900 + end}} for end in ("yes", "no"))
    suite(server, baseline=old, candidates={"edit": new})
    ran = cli("check")
    assert "prompt - …word word word word yes + …word word word word no" in ran.said.replace(
        "… ", "…"
    )
    assert "Same line" not in ran.said
