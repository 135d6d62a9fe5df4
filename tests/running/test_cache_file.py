"""The cache on a read-only, damaged or unsuitable disk."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.data import suite, tickets

CACHE = Path(".noworse/cache.sqlite")


@pytest.fixture
def filled(cli, server):
    suite(server)
    code = cli("check").code
    server.take()
    return code


@pytest.fixture
def read_only(filled, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may always write


def files():
    return {path: path.read_bytes() for path in CACHE.parent.rglob("*") if path.is_file()}


def test_a_read_only_cache_is_used_and_left_alone(cli, server, filled, read_only):
    before = files()
    assert cli("plan", "--json").json["run"]["calls"] == 0
    assert (cli("check").code, server.take()) == (filled, [])
    suite(server, tickets(10))
    cli("check")
    cli("check")
    assert len(server.take()) == 4
    assert files() == before


def test_a_read_only_cache_keeps_the_answers_of_a_killed_run(cli, server, read_only):
    CACHE.rename("whole.sqlite")
    with closing(sqlite3.connect("whole.sqlite")) as whole, closing(sqlite3.connect("a")) as live:
        live.execute("PRAGMA journal_mode = WAL")
        whole.backup(live)
        for suffix in ("", "-wal", "-shm"):
            shutil.copy(f"a{suffix}", f"{CACHE}{suffix}")
    assert "Error" not in cli("check").said
    assert server.seen == []


def test_a_damaged_read_only_cache_costs_no_call(cli, server, read_only):
    CACHE.write_bytes(b"not a database" * 99)
    assert "cache.sqlite cannot be read" in cli.refuses("check")
    assert server.seen == []


@pytest.mark.parametrize("value", ["'soon'", "x'ff'", "1e300", "-1e300"])
def test_a_damaged_value_costs_only_its_own_answer(cli, server, filled, value):
    columns = ["key", "reply", "time", "run", "latency_ms", "checksum", "source"]
    with closing(sqlite3.connect(CACHE)) as cache, cache:
        for row, column in enumerate(columns, 1):
            cache.execute(f"UPDATE replies SET {column} = {value} WHERE rowid = {row}")
    assert cli("check").code == filled
    assert len(server.take()) == 6  # the source is only a name to list it under
    assert cli("cache", "show", "--json").json["answers"] == 22
    assert cli("cache", "clear", "--all", "--json").json["answers"] == 0


def test_a_damaged_start_of_an_unfinished_run_begins_it_anew(cli, server, filled, monkeypatch):
    monkeypatch.setattr("noworse.running.cache.Cache.finish_run", lambda *_: None)
    cli("check", "--fresh")
    with closing(sqlite3.connect(CACHE)) as cache, cache:
        assert cache.execute("UPDATE open_runs SET started = 'soon'").rowcount == 1
    assert cli("check", "--fresh").code == filled


@pytest.mark.parametrize("kind", ["SQLITE_IOERR_SHMMAP", "SQLITE_IOERR_LOCK", "SQLITE_PROTOCOL"])
def test_a_network_disk_is_not_called_full_or_damaged(cli, filled, monkeypatch, kind):
    def fail(*_, **__):
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorname = kind
        raise error

    monkeypatch.setattr(sqlite3, "connect", fail)
    assert "a folder on a local disk" in cli.refuses("check")
    assert "network disk" in cli.refuses("cache", "clear", "--all")
    assert CACHE.exists()
