"""Both vendors' batch APIs on the scripted server. All that passes is held to the SDKs' types."""

import json
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes
from functools import cache
from re import fullmatch

from aiohttp import web
from anthropic.types import messages as anthropic
from openai import types as openai
from pydantic import TypeAdapter

from support.server import Seen, completion, failure
from support.wire import FORMATS, item, message, response, spelled_out

_ENDPOINTS = {path: (params, reply) for path, params, reply, _ in FORMATS.values()}
_MESSAGES = "/v1/messages"
_adapter = cache(TypeAdapter)


def _held_to(kind, value):
    """Unknown keys would be dropped, and so show as a difference."""
    assert spelled_out(_adapter(kind).validate_python(value)).keys() == value.keys()
    return value


@dataclass
class Batch:
    id: str
    endpoint: str
    lines: dict
    """The requests, by custom id."""
    metadata: dict | None = None
    created: float = field(default_factory=time.time)
    state: str = "in_progress"
    error: dict | None = None
    results: list = field(default_factory=list)


class Vendor:
    """`answer` is given a request, and returns a text, an HTTP status, "expired" or "canceled"."""

    def __init__(self, server):
        self.server, server.script = server, self.handle
        self.answer = lambda seen: seen.label
        self.batches, self.files = {}, {}
        self.live = []
        self.is_holding = False
        """Whether batches stay in progress."""
        self.queue = None
        """The most lines that may be in progress."""
        self.rewrite = lambda lines: lines
        self.page = 100

    @property
    def lines(self):
        """All that was accepted, and so may be billed."""
        accepted = (batch for batch in self.batches.values() if batch.state != "failed")
        return [body for batch in accepted for body in batch.lines.values()]

    @property
    def paid(self):
        return len(self.live) + len(self.lines)

    def handle(self, seen):
        path, is_post = seen.http.path, seen.http.method == "POST"
        if path in _ENDPOINTS:
            self.live.append(seen.body)
            reply = self._reply(path, seen.body)
            return failure(reply) if isinstance(reply, int) else reply
        if path == "/v1/files":
            return self._upload(seen)
        if path in ("/v1/batches", f"{_MESSAGES}/batches"):
            return self._create(path, seen.body) if is_post else self._list(path, seen.http.query)
        found = fullmatch(r"/v1/(?:messages/batches|batches|files)/(\w+?)(_out|_err)?(/\w+)?", path)
        if not (batch := self.batches.get(found[1])):
            return failure(404, "No such batch")
        if found[3]:
            assert found[3] == ("/results" if batch.endpoint == _MESSAGES else "/content")
            lines = self.rewrite(self._file(batch, found[2]))
            texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
            return web.Response(text="".join(f"{text}\n" for text in texts))
        if batch.state == "in_progress" and not self.is_holding:
            self.end(batch)
        return self._shown(batch)

    def end(self, batch, state="completed"):
        batch.state = state
        for custom_id, body in reversed(batch.lines.items() if state == "completed" else {}):
            reply = self._reply(batch.endpoint, body)
            if reply == "expired":
                batch.state = "expired"
            batch.results.append({"custom_id": custom_id} | _result(batch.endpoint, reply))
        if batch.endpoint == _MESSAGES and state == "cancelled":
            result = _result(_MESSAGES, "canceled")
            batch.results = [{"custom_id": custom_id} | result for custom_id in batch.lines]
        for line in batch.results if batch.endpoint == _MESSAGES else ():
            anthropic.MessageBatchIndividualResponse.model_validate(line)

    def _reply(self, endpoint, body):
        turns = body.get("messages") or body["input"]
        shared = body.get("instructions") or "".join(b["text"] for b in body.get("system", ()))
        turns = [{"role": "system", "content": shared}, *turns] if shared else turns
        seen = Seen(endpoint, {}, json.dumps(body | {"messages": turns}).encode(), None)
        said = self.answer(seen)
        if not isinstance(said, str) or said in ("expired", "canceled"):
            return said
        replies = {_MESSAGES: message(said), "/v1/responses": response(item(said))}
        reply = replies.get(endpoint) or completion(said)
        _ENDPOINTS[endpoint][1].model_validate(reply)
        return reply

    def _upload(self, seen):
        head = f"content-type: {seen.headers['content-type']}\r\n\r\n".encode()
        parts = {
            part.get_param("name", header="content-disposition"): part
            for part in message_from_bytes(head + seen.raw).get_payload()
        }
        assert parts.keys() == openai.FileCreateParams.__annotations__.keys() - {"expires_after"}
        assert parts["file"].get_filename().endswith(".jsonl")
        self.files[name := f"file{len(self.files)}"] = parts["file"].get_payload(decode=True)
        file = {
            "id": name,
            "object": "file",
            "bytes": len(self.files[name]),
            "created_at": 1,
            "filename": parts["file"].get_filename(),
            "purpose": parts["purpose"].get_payload(),
            "status": "processed",
        }
        assert openai.FileObject.model_validate(file).purpose == "batch"
        return file

    def _create(self, path, body):
        if path == "/v1/batches":
            endpoint = _held_to(openai.BatchCreateParams, body)["endpoint"]
            given = [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
            assert {(line["method"], line["url"]) for line in given} == {("POST", endpoint)}
            assert len({line["body"]["model"] for line in given}) == 1
            lines = {g["custom_id"]: _held_to(_ENDPOINTS[endpoint][0], g["body"]) for g in given}
        else:
            endpoint, given = _MESSAGES, _held_to(anthropic.BatchCreateParams, body)["requests"]
            lines = {line["custom_id"]: line["params"] for line in given}
        assert len(lines) == len(given)
        assert all(fullmatch(r"[a-zA-Z0-9_-]{1,64}", custom_id) for custom_id in lines)
        batch = self.add(endpoint, lines, body.get("metadata"))
        waiting = sum(len(b.lines) for b in self.batches.values() if b.state == "in_progress")
        if self.queue is not None and waiting > self.queue:
            batch.state = "failed"
            batch.error = {"code": "token_limit_exceeded", "message": "Enqueued token limit"}
        return self._shown(batch)

    def add(self, endpoint, lines, metadata=None):
        name = f"b{len(self.batches)}"
        self.batches[name] = Batch(name, endpoint, lines, metadata)
        return self.batches[name]

    def _list(self, path, query):
        kind = openai.BatchListParams if path == "/v1/batches" else anthropic.BatchListParams
        _held_to(kind, dict(query))
        names = list(reversed(self.batches))
        if last := query.get("after") or query.get("after_id"):
            names = names[names.index(last) + 1 :]
        shown = [self._shown(self.batches[name]) for name in names[: self.page]]
        return {"data": shown, "has_more": len(names) > self.page}

    def _file(self, batch, suffix):
        def is_good(line):
            return (line["response"] or {}).get("status_code") == 200

        return [line for line in batch.results if not suffix or is_good(line) == (suffix == "_out")]

    def _shown(self, batch):
        if batch.endpoint == _MESSAGES:
            created = datetime.fromtimestamp(batch.created, UTC).isoformat().replace("+00:00", "Z")
            counts = dict.fromkeys(["canceled", "errored", "expired", "succeeded"], 0)
            shown = {
                "id": batch.id,
                "type": "message_batch",
                "created_at": created,
                "expires_at": created,
                "processing_status": "in_progress" if batch.state == "in_progress" else "ended",
                "request_counts": counts | {"processing": len(batch.lines)},
                "results_url": f"{self.server.origin}/elsewhere",
            }
            assert not anthropic.MessageBatch.model_validate(shown).model_extra
            return shown
        shown = {
            "id": batch.id,
            "object": "batch",
            "completion_window": "24h",
            "created_at": int(batch.created),
            "endpoint": batch.endpoint,
            "input_file_id": "file0",
            "metadata": batch.metadata,
            "status": batch.state,
            "request_counts": {
                "completed": len(self._file(batch, "_out")),
                "failed": len(self._file(batch, "_err")),
                "total": len(batch.lines),
            },
            "errors": batch.error and {"object": "list", "data": [batch.error]},
            "output_file_id": f"{batch.id}_out" if self._file(batch, "_out") else None,
            "error_file_id": f"{batch.id}_err" if self._file(batch, "_err") else None,
        }
        assert not openai.Batch.model_validate(shown).model_extra
        return shown


def _result(endpoint, reply):
    if endpoint == _MESSAGES:
        if isinstance(reply, int):
            kind = "invalid_request_error" if reply == 400 else "api_error"
            error = {"type": "error", "error": {"type": kind, "message": "it failed"}}
            return {"result": {"type": "errored", "error": error}}
        is_message = isinstance(reply, dict)
        return {
            "result": {"type": "succeeded", "message": reply} if is_message else {"type": reply}
        }
    if reply == "expired":
        return {"id": "r", "response": None, "error": {"code": "batch_expired", "message": "late"}}
    body = {"error": {"message": "it failed"}} if isinstance(reply, int) else reply
    status = reply if isinstance(reply, int) else 400 if "error" in reply else 200
    return {"id": "r", "response": {"status_code": status, "body": body}, "error": None}
