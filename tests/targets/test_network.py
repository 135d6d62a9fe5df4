"""Keys, proxies and certificates."""

import json
import ssl
from pathlib import Path

import polars as pl
import pytest
import trustme
import truststore
from aiohttp import web
from support.data import suite, tickets, write
from support.server import ScriptedServer, completion, failure

import noworse
from noworse.targets.http import _trusted

KEY = "Zk3-Secret-9f8e7d6c"


def everything_stored():
    files = [path for path in Path(".noworse").rglob("*") if path.is_file()]
    assert any(path.name == "run.json" for path in files)
    return b"".join(
        repr(pl.read_parquet(path).rows()).encode()
        if path.suffix == ".parquet"
        else path.read_bytes()
        for path in files
    )


@pytest.mark.parametrize(
    "arm",
    [
        {"api_key_env": "GATE"},
        {"base_url": "{url}?api-key=" + KEY},
        {"base_url": "{url}?key=${GATE}"},
        {"base_url": "http://me:" + KEY + "@{host}/v1"},
        {"headers": {"x-api-key": KEY}},
        {"headers": {"authorization": "Bearer ${GATE}"}},
        {"headers": {"cookie": f"lang=en; session={KEY}"}},
        {"headers": {"cookie": "session=${GATE}; lang=en"}},
        {"headers": {"authorization": f"Token {KEY}"}},
        {"params": {"api_key": KEY}},
        {"params": {"data_sources": [{"parameters": {"authentication": {"key": KEY}}}]}},
        {"params": {"api_keys": [KEY]}},
        {"params": {"extra": [{"name": "x-api-key", "value": KEY}]}},
        {"params": {"tools": [{"server_url": "https://mcp.example/?token=" + KEY}]}},
        {"model": "{url}?token=" + KEY},
        {"model": f"command:python leak.py --token {KEY}"},
        {"model": "python:leak.py:answer"},
    ],
    ids=str,
)
def test_a_key_appears_nowhere_even_when_it_is_echoed(cli, server, monkeypatch, arm):
    monkeypatch.setenv("MY_TOKEN" if "python:" in arm.get("model", "") else "GATE", KEY)
    write(
        "leak.py",
        "import os, sys\ndef answer(text):\n    print(key := os.environ['MY_TOKEN'])\n"
        "    if '0' in text: raise ValueError(key)\n    return key\n"
        "if __name__ == '__main__':\n    print(sys.argv)\n    sys.exit(str(sys.argv) if 't000' in "
        "input() else 0)",
    )
    server.script = lambda seen: (
        failure(400, f"bad {KEY}") if b"ticket 0" in seen.raw else completion(KEY)
    )
    places = {"{url}": server.url, "{host}": server.origin.removeprefix("http://")}
    for name in arm.keys() & {"model", "base_url"}:
        for mark, place in places.items():
            arm = arm | {name: arm[name].replace(mark, place)}
    suite(server, tickets(2), baseline=arm, candidates={})
    commands = [["check", "--dry-run"], ["check", "--dry-run", "--json"], ["check"], ["cache"]]
    said = " ".join(cli(*command).said for command in commands)
    assert "[secret hidden]" in said
    assert KEY not in said
    assert KEY.encode() not in everything_stored()


@pytest.mark.parametrize(
    "spelling",
    [
        r"Zk3\/Secret+9f8e7d6c=",
        r"Zk3\\\/Secret+9f8e7d6c=",
        r"Zk3/Secret\u002B9f8e7d6c\u003d",
        r"\u005ak3/Secret+9f8e7d6c=",
        "Zk3/Secret%2b9f8e7d6c%3D",
        "Zk3%252FSecret%252B9f8e7d6c%253D",
        "Zk3&#x2F;Secret&#43;9f8e7d6c=",
    ],
)
def test_a_key_is_hidden_however_a_server_escapes_it(cli, server, monkeypatch, spelling):
    monkeypatch.setenv("GATE", "Zk3/Secret+9f8e7d6c=")
    server.script = lambda seen: web.Response(
        text=json.dumps(completion("KEY") | {"error": None}).replace("KEY", spelling)
        if "0" in seen.text
        else f'{{"error": "bad {spelling}"}}',
        status=200 if "0" in seen.text else 400,
    )
    suite(server, tickets(2), baseline={"api_key_env": "GATE"}, candidates={})
    assert "bad [secret hidden]" in cli("check").said
    assert b"9f8e7d6c" not in everything_stored()


def test_a_candidates_listed_key_is_in_no_report(cli, server):
    server.script = lambda seen: seen.raw.decode() if b"data_sources" in seen.raw else seen.label
    sources = [{"parameters": {"authentication": {"key": KEY}}}]
    suite(server, candidates={"new": {"params": {"data_sources": sources}}})
    said = cli("check").said + cli("check", "--json").said + cli("log").said
    assert "BLOCK" in said
    assert KEY.encode() not in said.encode() + everything_stored()


def test_a_login_is_hidden_as_the_header_spells_it(cli, server):
    server.script = lambda seen: failure(400, seen.headers["authorization"])
    suite(server, tickets(1), baseline={"base_url": server.url.replace("//", f"//me:{KEY}@")})
    assert "Basic [secret hidden]" in cli("check").said


def test_data_in_a_list_is_not_taken_for_a_key(cli, server):
    params = {"stop_tokens": ["<|im_end|>"], "books": [{"author": "Jane Austen"}]}
    suite(server, baseline={"params": params})
    assert "hidden" not in cli("check", "--dry-run").said


def test_a_new_key_keeps_the_cache(server, monkeypatch):
    for key in ("first-key-123", "second-key-456"):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        noworse.check(suite(server, baseline={"headers": {"x-auth": "${OPENAI_API_KEY}"}}))
    assert {seen.headers["authorization"] for seen in server.seen} == {"Bearer first-key-123"}


@pytest.mark.parametrize("place", ["header", "address", "service"])
def test_arms_that_differ_only_in_what_is_named_like_a_key_are_each_asked(server, place):
    def arm(route):
        url = f"{server.url}?routing_key={route}"
        return {
            "header": {"headers": {"x-portkey-config": route}},
            "address": {"base_url": url},
            "service": {"model": url, "base_url": None, "depends_on": "cases.jsonl"},
        }[place]

    def answer(seen):
        is_bad = "bad" in (seen.headers.get("x-portkey-config"), seen.http.query.get("routing_key"))
        label = "other" if is_bad else "billing" if b"billing" in seen.raw else "shipping"
        return web.Response(text=label) if place == "service" else label

    server.script = answer
    for before, after, rates in [("good", "bad", [1, 0]), ("bad", "fine", [0, 1])]:
        result = noworse.check(suite(server, baseline=arm(before), candidates={"new": arm(after)}))
        assert not result.candidates[0].unchanged
        assert [own.metrics[0].rate for own in result.arms] == rates
    assert len(server.seen) == 24


def test_another_provider_inherits_no_key_header_or_price(server, monkeypatch):
    monkeypatch.setenv("GATE", KEY)
    baseline = {"api_key_env": "GATE", "headers": {"x-team": "a"}, "price": {"request": 1}}
    candidates = {"new": {"model": "vllm:m", "base_url": server.url + "/other"}}
    result = noworse.check(suite(server, tickets(1), baseline=baseline, candidates=candidates))
    theirs = next(seen for seen in server.seen if "other" in seen.path)
    assert not theirs.headers.keys() & {"authorization", "x-team"}
    assert [arm.usage.cost for arm in result.arms] == [1, None]


@pytest.mark.parametrize("key", ["base_url", "model"])
@pytest.mark.parametrize(("host", "is_sent"), [("127.0.0.1", True), ("localhost", False)])
def test_a_key_is_inherited_only_on_the_same_host(server, monkeypatch, key, host, is_sent):
    monkeypatch.setenv("GATE", KEY)
    server.script = lambda seen: "billing"
    baseline = {
        "api_key_env": "GATE",
        "headers": {"x-team": "a"},
        "base_url": None,
        key: server.url,
    }
    candidates = {"new": {key: server.url.replace("127.0.0.1", host) + "/other"}}
    noworse.check(suite(server, tickets(1), baseline=baseline, candidates=candidates))
    theirs = next(seen for seen in server.seen if "other" in seen.path)
    assert [name in theirs.headers for name in ("authorization", "x-team")] == [is_sent] * 2


def test_a_redirect_is_not_followed(server):
    with ScriptedServer() as other:
        server.script = lambda seen: failure(307, headers={"location": other.url})
        assert noworse.check(suite(server)).verdict == "incomplete"
        assert other.seen == []


def test_the_environments_proxy_is_used_unless_it_is_excluded(server, monkeypatch):
    with ScriptedServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        noworse.check(suite(server))
        assert (len(proxy.seen), len(server.take())) == (0, 16)
        monkeypatch.setenv("no_proxy", "")
        noworse.check(fresh=True)
        assert (len(proxy.seen), server.seen) == (16, [])


def test_a_socks_proxy_is_refused_before_any_call(cli, server, monkeypatch):
    with ScriptedServer() as proxy:
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("http_proxy", proxy.origin.replace("http", "socks5"))
        suite(server)
        assert "speaks SOCKS" in cli.refuses("check")
        assert (proxy.seen, server.seen) == ([], [])


def test_a_mac_asks_the_systems_store(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    assert type(_trusted()) is truststore.SSLContext


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variable", "system"), [("SSL_CERT_FILE", "Linux"), ("REQUESTS_CA_BUNDLE", "Darwin")]
)
def test_a_private_authority_is_trusted_only_when_named(monkeypatch, variable, system):
    monkeypatch.setattr("platform.system", lambda: system)
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ScriptedServer(context) as server:
        assert "set SSL_CERT_FILE" in noworse.check(suite(server)).warnings[0]
        monkeypatch.setenv(variable, str(write("ca.pem", authority.cert_pem.bytes())))
        assert noworse.check().candidates[0].missing == 0


@pytest.mark.parametrize(
    ("model", "load"),
    [
        ("python:app.py:answer", "open('.env').read().split('=')[1].strip()"),
        ("command:python app.py", "open('.env').read().split('=')[1].strip()"),
        ("python:app.py:answer", "os.environ.setdefault('A_KEY', open('vault').read())"),
    ],
)
def test_a_key_that_a_program_loads_by_itself_is_hidden_too(cli, server, model, load):
    write(*((".env", f"A_KEY={KEY}\n") if ".env'" in load else ("vault", KEY)))
    write(
        "app.py",
        f"import os\ndef answer(text): raise ValueError({load})\nif __name__ == '__main__': "
        f"answer('')",
    )
    suite(server, tickets(1), baseline={"model": model}, candidates={})
    assert "ValueError: [secret hidden]" in cli("check").said
    assert KEY.encode() not in everything_stored()
