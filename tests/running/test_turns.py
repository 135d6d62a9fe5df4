import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.command import start, wait_until
from support.data import suite

import noworse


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
