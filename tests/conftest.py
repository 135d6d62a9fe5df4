import gc
import os
import sys
from functools import cache
from pathlib import Path

# Before the heavy imports. Many images turn bytecode off, and then each of the hundreds of
# processes that the tests start would compile Polars, SciPy and noworse again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# There is a worker for each core already, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(50_000)  # as the command does

import pytest
import typer.main
from hypothesis import HealthCheck, settings
from support.browser import open_page
from support.command import Command
from support.server import ScriptedServer

from noworse.cli import main

# Or each call would build its command's parser again.
main.application = cache(main.application)
typer.main.get_command = cache(typer.main.get_command)

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

PUBLIC_DATA = (
    os.environ.get("NOWORSE_PUBLIC_DATA") and Path(os.environ["NOWORSE_PUBLIC_DATA"]).resolve()
)


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks the vendors' SDKs again


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")) or name in (
            "NOWORSE_DIR",
            "NOWORSE_PYTHON",
            "COLUMNS",
            "FORCE_COLOR",
            "DISPLAY",
            "BROWSER",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def cli(capsys):
    return Command(capsys)


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def page():
    with open_page() as opened:
        yield opened


@pytest.fixture
def public_data():
    if not PUBLIC_DATA:
        pytest.skip("NOWORSE_PUBLIC_DATA names no folder of public data")
    return PUBLIC_DATA


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr("noworse.running.runner._FIRST_BACKOFF", 0.0001)
