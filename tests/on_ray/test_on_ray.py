"""Python arms on real Ray processes. These need the extra `ray`."""

import json
import secrets
import signal
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.command import start, wait_until
from support.data import write
from support.ray_cluster import NODE_KEY, Cluster, descendants
from support.repository import begin

pytestmark = pytest.mark.skipif(
    find_spec("ray") is None or sys.platform != "linux", reason="needs the extra `ray`, on Linux"
)

APP = """\
import importlib, os, pathlib, time

NODE = os.environ.get("NODE", "here")

def note(log, what):
    with open(log, "a") as file:
        print(what, file=file)

def answer(text, log, pause):
    note(log, f"{NODE}:{os.getpid()}")
    time.sleep(pause)
    number = int(text)
    if number == 0:
        print("key", os.environ.get("NODE_KEY"), "mine", os.environ.get("MINE"))
    if number % importlib.import_module("rules").EVERY == 0:
        return pathlib.Path("wrong.txt").read_text()
    return "ab"[number % 2]
"""


def project(*, pause=0, more=""):
    log = Path("calls.log").absolute()
    return {
        ".gitignore": "calls.log\n",
        "app.py": APP,
        "rules.py": "EVERY = 20",
        "wrong.txt": "a",
        "cases.jsonl": [{"id": n, "text": str(n), "label": "ab"[n % 2]} for n in range(60)],
        "noworse.yaml": f"""\
cases: cases.jsonl
{more}
baseline:
  model: python:app.py:answer
  depends_on: [wrong.txt, rules.py]
  params: {{log: {log}, pause: {pause}}}
""",
    }


def calls():
    return Path("calls.log").read_text().split() if Path("calls.log").exists() else []


def checks(result):
    return result["verdict"], [(one["missing"], one["checks"]) for one in result["candidates"]]


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    with closing(Cluster()) as cluster:
        cluster.start()
        yield cluster


def test_two_nodes_give_the_same_result_also_when_one_is_killed(cli, cluster, monkeypatch):
    monkeypatch.setenv("MINE", "stays-here")
    begin(project(pause=0.1))
    write("rules.py", "EVERY = 3")
    write("wrong.txt", "c")
    against = ("check", "--against", "main", "--json")

    on_ray = cli(*against, "--ray", cluster.address)
    assert {call.partition(":")[0] for call in calls()} == {"head", "second"}
    assert len(set(calls())) == 4, "one process for each side on each node"
    assert "key [secret hidden] mine None" in on_ray.err
    assert NODE_KEY not in on_ray.said
    overall = on_ray.json["candidates"][0]["checks"][0]
    assert (overall["baseline"], overall["candidate"]) == pytest.approx((1, 2 / 3))

    assert checks(cli(*against).json) == checks(on_ray.json)
    assert len(calls()) == 120, "the answers from Ray are reused without it"
    assert checks(cli(*against, "--fresh").json) == checks(on_ray.json)

    Path("calls.log").unlink()
    running = start(*against, "--fresh", "--ray", cluster.address)
    wait_until(lambda: sum("second" in c for c in calls()) > 10 or running.poll() is not None)
    cluster.kill("second")
    out, err = running.communicate(timeout=120)
    assert "A Ray worker was lost" in err
    assert checks(json.loads(out)) == checks(on_ray.json)


def test_a_local_instance_times_out_calls_and_ends_with_ctrl_c(monkeypatch):
    for name, content in project(pause=600, more="ray: true\ntimeout: 1\nconcurrency: 1").items():
        write(name, content)
    monkeypatch.setenv("NODE", "local")

    running = start("check", "--json")
    wait_until(lambda: len(set(calls())) > 1 or running.poll() is not None)
    assert calls()[0].startswith("local"), "variables reach a local worker"
    started = descendants(running.pid)
    assert len(started) > 4
    running.send_signal(signal.SIGINT)
    out, _ = running.communicate(timeout=60)
    assert (running.returncode, out) == (130, "")
    wait_until(lambda: not any(map(is_running, started)))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
