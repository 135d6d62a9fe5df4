"""A planned live test, and files of outcomes for it."""

from pathlib import Path

import noworse

SALT = "5eed"
RATE = ("--metric", "replied", "--rate", "20%", "--effect", "20%")  # takes 182
AMOUNT = ("--metric", "spent", "--sd", "1000", "--effect", "800")  # takes 60


def plan(cli, *flags, name="t", code=0):
    ran = cli("ab", "plan", name, "--variable", "cheap model", *flags)
    assert ran.code == code, ran.said
    return ran


def ids_in(arm, n, salt=SALT):
    return [i for i in range(1, 4 * n + 50) if noworse.assign(i, salt, ["A", "B"]) == arm][:n]


def write_outcomes(a, b, *, metric="replied", separator=",", arms=("A", "B")):
    """The values of each arm, under ids that the hash gives to it."""
    rows = [("id", "arm", metric)]
    for side, arm, values in zip("AB", arms, (a, b), strict=True):
        rows += [(i, arm, v) for i, v in zip(ids_in(side, len(values)), values, strict=True)]
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    (path := Path("outcomes.csv")).write_text(text, encoding="utf-8")
    return path


def yes(count, of):
    return [1] * count + [0] * (of - count)
