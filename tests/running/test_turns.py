import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.command import start, wait_until
from support.data import suite, tickets, write

import noworse
from noworse.cli.main import run


@pytest.fixture
def go_on(server):
    """The server answers six calls, and holds the rest until this is set."""
    event = threading.Event()

    async def held(seen):
        if len(server.seen) > 6:
            await asyncio.to_thread(event.wait)
        return seen.label

    suite(server, concurrency=1)
    server.script = held
    yield event
    event.set()


def test_a_second_caller_waits_and_pays_nothing(server, go_on, caplog):
    with ThreadPoolExecutor(2) as threads:
        runs = [threads.submit(noworse.check) for _ in range(2)]
        wait_until(lambda: "Another run is using .noworse" in caplog.text)
        go_on.set()
    assert sorted(run.result().arms[1].usage.cached for run in runs) == [0, 8]
    assert len(server.seen) == 16


@contextmanager
def waiting(server, go_on, caplog, second):
    """The block runs while `second` waits for a run of noworse.yaml."""
    with ThreadPoolExecutor(2) as threads:
        try:
            threads.submit(noworse.check)
            wait_until(lambda: len(server.seen) > 6)
            future = threads.submit(second)
            wait_until(lambda: "Another run" in caplog.text or future.done())
            yield future
        finally:
            go_on.set()


def test_a_program_that_was_edited_during_the_wait_is_not_asked(server, go_on, caplog):
    write("app.py", "def answer(text): return 'billing'")
    arm = {"model": "python:app.py:answer", "depends_on": "app.py"}
    write("own.yaml", {"cases": "cases.jsonl", "baseline": arm})
    with waiting(server, go_on, caplog, lambda: noworse.check("own.yaml")) as second:
        write("app.py", "def answer(text): return text.split()[-1]")
    assert "app.py changed while this run waited" in str(second.exception())


def test_two_runs_at_once_are_one_look_at_a_blind_set(server, go_on, caplog):
    suite(server, concurrency=1, blind=True)
    with waiting(server, go_on, caplog, noworse.check) as second:
        pass
    assert "This repeats the first look" in " ".join(str(second.result()).split())
    assert len(list(Path("noworse-ledger").glob("*look*.json"))) == 1


def test_a_blind_set_that_was_seen_during_the_wait_needs_spend(server, go_on, caplog):
    suite(server, blind=True, candidates={"other": {"prompt": {"text": "other"}}})
    Path("noworse.yaml").rename("other.yaml")
    suite(server, concurrency=1, blind=True)
    with waiting(server, go_on, caplog, lambda: noworse.check("other.yaml")) as second:
        pass
    assert "is another look" in str(second.exception())


def test_counting_tokens_waits_for_no_run(server, go_on, caplog):
    arm = {"model": "anthropic:m", "base_url": server.origin, "price": {"input": 1, "output": 1}}
    write("other.yaml", {"cases": "cases.jsonl", "baseline": arm})
    held, arguments = server.script, ["cost", "other.yaml", "--tokenizer", "provider"]
    server.script = lambda s: {"input_tokens": 9} if "count" in s.path else held(s)
    with waiting(server, go_on, caplog, lambda: run(arguments)) as second:
        assert second.result(timeout=0) == 0


@pytest.mark.parametrize("concurrency", [1, 2])
def test_a_function_may_run_a_check_of_its_own(server, concurrency):
    suite(server)

    def answer(text):
        return noworse.check().verdict

    outer = {"cases": tickets(1), "baseline": {"model": answer}, "timeout": "20s", "retries": 0}
    assert noworse.check(outer, concurrency=concurrency).arms[0].missing == 0


@pytest.mark.slow
def test_a_program_may_run_a_check_of_its_own(server):
    suite(server)
    write("app.py", "import noworse; print(noworse.check().verdict)")
    arm = {"model": f"command:{sys.executable} app.py"}
    outer = {"cases": tickets(1), "baseline": arm, "timeout": "30s", "retries": 0}
    assert noworse.check(outer).arms[0].missing == 0


@pytest.mark.slow
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_second_process_waits_until_the_first_ends_or_dies(server, go_on, is_killed):
    first = start("check")
    wait_until(lambda: len(server.seen) > 6)
    second = start("check")
    assert "Waiting for it to end" in second.stderr.readline()
    if is_killed:
        first.kill()
    go_on.set()
    for process in (first, second):
        process.communicate()
    assert second.returncode == 3
    assert len(server.seen) == 16 + is_killed
