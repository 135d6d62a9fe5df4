"""Writes a project that holds everything noworse stores: python tests/formats/write_sample.py DIR

Run it once for each new format version, and commit the folder. Never rewrite an older one.
"""

import os
import sys
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.data import tickets, write
from support.judging import judged_suite, literal_judge, questions
from support.live import RATE, SALT, write_outcomes, yes
from support.server import ScriptedServer
from support.wire import FORMATS

from noworse.cli.main import run
from noworse.commands.review.steps import Reviewing, ReviewOptions


def noworse(*arguments):
    assert run([str(argument) for argument in arguments]) in (0, 1, 3), arguments


def write_sample(server):
    write("pyproject.toml", "")
    judged_suite(server, questions(2), {0: "trivia"}, blind=True)
    noworse("set", "freeze", "--arms")
    noworse("predict", "it falls", "--verdict", "block")
    noworse("check")
    noworse("set", "relabel", "q01", 'key_points=["fact 1a"]', "--why", "r", "--arbiter", "lead")
    noworse("check")
    noworse("review", "--grades", write("grades.csv", [{"id": "q01", "grade": "correct"}]))
    noworse("decide", "roaming-agent", "--accept", "--why", "cheaper")
    reviewing = Reviewing(Path("noworse.yaml"), ReviewOptions())
    reviewing.save(reviewing.graded(next(iter(reviewing.dealt)), "partial"))

    replies = {path: reply for path, _, _, reply in FORMATS.values()}
    server.script = lambda seen: (
        literal_judge(seen) if seen.body["model"] == "j" else replies[seen.path]
    )
    write("tickets.jsonl", tickets(2))
    write("app.py", "def pick(text):\n    return text.split()[-1]\n")
    arms = {name: {"model": f"{name}:m", "base_url": server.url} for name in FORMATS}
    arms["own"] = {"model": "python:app.py:pick", "depends_on": "app.py"}
    baseline = {"model": "local", "options": ["billing", "shipping"]}
    noworse(
        "check",
        write(
            "providers.yaml", {"cases": "tickets.jsonl", "baseline": baseline, "candidates": arms}
        ),
    )

    with patch("secrets.token_hex", lambda size: SALT if size > 4 else os.urandom(size).hex()):
        noworse("ab", "plan", "t", "--variable", "the model", *RATE)
    noworse("ab", "analyze", "t", write_outcomes(yes(20, 100), yes(45, 100)))
    for page in Path("state").rglob("report.html"):
        page.unlink()  # large, and never read back


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    os.environ["NOWORSE_DIR"] = "state"
    with ScriptedServer() as running:
        write_sample(running)
