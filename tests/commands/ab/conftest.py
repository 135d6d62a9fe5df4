import secrets
from types import SimpleNamespace

import pytest
from support.live import SALT


@pytest.fixture(autouse=True)
def _known_salt(monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    known = SimpleNamespace(token_hex=lambda _: SALT)
    monkeypatch.setattr("noworse.commands.ab.plan.secrets", known)


@pytest.fixture
def random_salt(_known_salt, monkeypatch):
    monkeypatch.setattr("noworse.commands.ab.plan.secrets", secrets)
