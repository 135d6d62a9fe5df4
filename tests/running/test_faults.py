import asyncio
import json
import random
import signal
from collections import Counter

import pytest
from aiohttp import web
from support.command import start, wait_until
from support.data import suite, tickets
from support.server import failure

import noworse


@pytest.mark.slow
@pytest.mark.parametrize(
    "header", [{"retry-after-ms": "600", "retry-after": "0"}, {"retry-after": "0.6"}]
)
def test_it_waits_as_long_as_it_is_told(server, header):
    server.script = lambda seen: (
        failure(429, headers=header) if len(server.seen) == 1 else seen.label
    )
    assert noworse.check(suite(server, tickets(1), candidates={})).arms[0].missing == 0
    assert server.seen[1].time - server.seen[0].time >= 0.6


@pytest.mark.parametrize(
    ("status", "error", "advice"),
    [
        (401, {}, "Check the key"),
        (429, {"type": "insufficient_quota"}, "quota or credit is spent"),
        (429, {"code": "project_spend_limit_exceeded"}, "quota or credit is spent"),
        (
            429,
            {"details": {"error_code": "enforced_spend_limit_reached"}},
            "quota or credit is spent",
        ),
        (429, {"headers": {"retry-after": "86400"}}, "run again then"),
        (404, {}, "Check the model's name"),
    ],
)
def test_a_hopeless_error_stops_at_once_and_keeps_finished_work(cli, server, status, error, advice):
    server.script = lambda seen: failure(status, **error) if len(server.seen) > 6 else seen.label
    suite(server, tickets(50), concurrency=1)
    ran = cli("check", "--missing", "wrong")
    assert (ran.code, len(server.take())) == (4, 7)
    assert advice in ran.said
    server.script = lambda seen: seen.label
    cli("check", "--concurrency", "8", "--max-age", "0")
    assert len(server.seen) == 94


def test_a_parameter_that_every_call_trips_on_stops_the_run(server):
    server.script = lambda seen: failure(400, "Unsupported parameter: temperature")
    assert "Unsupported parameter" in noworse.check(suite(server, tickets(500))).warnings[0]
    assert len(server.seen) < 60


@pytest.mark.slow
def test_concurrency_backs_off_under_429_and_recovers(server, no_waiting):
    in_flight, widths = 0, []

    async def limited(seen):
        nonlocal in_flight
        if in_flight >= 4 and len(widths) < 300:
            return failure(429)
        in_flight += 1
        widths.append(in_flight)
        await asyncio.sleep(0.02)
        in_flight -= 1
        return seen.label

    server.script = limited
    assert noworse.check(suite(server, tickets(400), concurrency=16)).verdict == "ship"
    assert len(server.seen) - 800 < 100  # with no backing off there would be thousands
    assert max(widths[300:]) > 8


def test_a_server_that_is_down_stops_the_run(server, no_waiting):
    path = suite(server, tickets(500), baseline={"base_url": server.url})
    server.stop_listening()
    assert "Cannot connect to 127.0.0.1" in noworse.check(path).warnings[0]


@pytest.mark.slow
def test_ctrl_c_keeps_the_calls_in_flight_and_resumes(server):
    async def slowly(seen):
        await asyncio.sleep(0.2)
        return seen.label

    server.script = slowly
    suite(server, tickets(80))
    for interruption in (signal.SIGINT, signal.SIGTERM):
        enough = len(server.seen) + 12
        process = start("check")
        wait_until(lambda enough=enough: len(server.seen) >= enough)
        process.send_signal(interruption)
        _, said = process.communicate()
        assert (process.returncode, "Traceback" in said) == (130, False)
        assert "run the same command to go on" in said
    server.script = lambda seen: seen.label
    assert noworse.check().verdict == "ship"
    assert len(server.seen) == 160


def test_progress_is_plain_lines_off_a_terminal(cli, server, monkeypatch):
    monkeypatch.setattr("noworse.cli.progress._SECONDS_BETWEEN_LINES", 0)
    server.script = lambda seen: failure(400) if len(server.seen) == 1 else seen.label
    suite(server, baseline={"price": {"request": 0.1}}, concurrency=1)
    assert "\n3/16 calls, 0 cached, 1 error, $0.20, 0:00:" in cli("check").err


class FaultyModel:
    """Its answers depend on the request alone. About one try in 25 goes wrong."""

    def __init__(self):
        self.random = random.Random(0)
        self.faults = Counter()
        self.answered = Counter()

    @staticmethod
    def answer(seen):
        return "other" if random.Random(seen.raw).random() < 0.05 else seen.label

    async def __call__(self, seen):
        if self.random.random() > 0.04:
            self.answered[seen.raw] += 1
            return self.answer(seen)
        fault = self.random.choices(
            ["429", "500", "reset", "cut", "half", "inside", "hang"], [5] * 6 + [1]
        )[0]
        self.faults[fault] += 1
        if fault in ("429", "500"):
            return failure(int(fault), headers={"retry-after-ms": "2"})
        if fault == "half":
            return web.Response(body=b'{"choices": [{"message": {"content": "bil')
        if fault == "inside":
            return {"error": {"code": 502, "message": "the provider is down"}}
        if fault == "hang":
            await asyncio.sleep(600)
        if fault == "cut":
            seen.http.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{")
        seen.http.transport.abort()
        return web.Response()


def findings(result):
    """Without the one figure that depends on the clock."""
    candidates = [candidate | {"latency_ratio": None} for candidate in result["candidates"]]
    return result["verdict"], candidates, [arm["metrics"] for arm in result["arms"]]


@pytest.mark.slow
def test_faults_and_twenty_kills_change_nothing(server, monkeypatch):
    concurrency, kills = 32, 20
    suite(server, tickets(5000), concurrency=concurrency, timeout=3, retries=10)
    server.script = model = FaultyModel()
    for moment in sorted(random.Random(1).sample(range(9900), kills)):
        before = len(server.seen)
        with start("check") as process:
            wait_until(lambda m=moment, b=before: len(model.answered) >= m and len(server.seen) > b)
            process.kill()
        assert process.returncode == -signal.SIGKILL
    result = json.loads(start("check", "--json").communicate()[0])
    assert len(model.faults) == 7
    assert len(model.answered) == 10_000
    assert model.answered.total() - 10_000 <= kills * concurrency

    server.script = model.answer
    monkeypatch.setenv("NOWORSE_DIR", "clean")
    assert findings(result) == findings(noworse.check().to_dict())
