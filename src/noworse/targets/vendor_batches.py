"""OpenAI's and Anthropic's batch APIs."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from noworse.records.wording import shortened
from noworse.targets.batch_api import (
    CLOCK_SLACK,
    BatchApi,
    FullQueueError,
    Outcome,
    Status,
    decoded,
    id_of,
    segment,
)
from noworse.targets.http_errors import error_in_reply, http_error, is_filtered
from noworse.targets.protocol import CallError, Failure
from noworse.targets.reply_json import Json

_EXPIRED, _CANCELLED = "The batch expired first", "The batch was cancelled first"


class OpenAIBatches(BatchApi):
    most_lines, most_bytes = 50_000, 200_000_000
    path, cursor = "/batches", "after"

    def line(self, custom_id: str, request: bytes) -> bytes:
        line = {"custom_id": custom_id, "method": "POST", "url": f"/v1{self._model_path}"}
        return msgspec.json.encode(line | {"body": msgspec.Raw(request)})

    async def prepare(self, name: str, lines: Sequence[bytes]) -> bytes:
        file = (f"noworse-{name}.jsonl", b"\n".join([*lines, b""]))
        uploaded = await self._connection.upload("/files", {"purpose": "batch"}, *file)
        return msgspec.json.encode(
            {
                "input_file_id": decoded(uploaded, id_of),
                "endpoint": f"/v1{self._model_path}",
                "completion_window": "24h",
                "metadata": {"noworse": name},
            }
        )

    def _created(self, batch: Json) -> float:
        return float(batch["created_at"])

    def _may_be(self, batch: Json, name: str, size: int, sent: float) -> bool:
        return (batch.get("metadata") or {}).get("noworse") == name

    def _status(self, batch: Json) -> Status:
        state, fault = batch["status"], None
        if state == "failed":
            error = ((batch.get("errors") or {}).get("data") or [{}])[0]
            is_full = error.get("code") == "token_limit_exceeded"
            said = f"The batch failed: {shortened(error.get('message') or 'no reason given', 300)}"
            fault = (FullQueueError if is_full else CallError)(said, Failure.EVERY_CASE)
        elif state in ("expired", "cancelled"):
            fault = CallError(_EXPIRED if state == "expired" else _CANCELLED, Failure.PASSING)
        files = filter(None, [batch.get("output_file_id"), batch.get("error_file_id")])
        paths = [f"/files/{segment(file)}/content" for file in files]
        answered = int((batch.get("request_counts") or {}).get("completed") or 0)
        return Status(state == "completed" or fault is not None, paths, fault, answered)

    def _outcome(self, line: Json) -> Outcome:
        if not (response := line.get("response")):
            unasked = {"batch_expired": _EXPIRED, "batch_cancelled": _CANCELLED}
            said = unasked.get(line["error"].get("code"))
            return CallError(said, Failure.PASSING) if said else error_in_reply(line["error"])
        status, body = response["status_code"], msgspec.json.encode(response["body"])
        return body if status == 200 or is_filtered(body) else http_error(status, {}, body)


class AnthropicBatches(BatchApi):
    most_lines, most_bytes = 100_000, 256_000_000
    path, cursor = "/v1/messages/batches", "after_id"

    def line(self, custom_id: str, request: bytes) -> bytes:
        return msgspec.json.encode({"custom_id": custom_id, "params": msgspec.Raw(request)})

    async def prepare(self, name: str, lines: Sequence[bytes]) -> bytes:
        return b'{"requests":[%b]}' % b",".join(lines)

    def _created(self, batch: Json) -> float:
        return datetime.fromisoformat(batch["created_at"]).timestamp()

    def _may_be(self, batch: Json, name: str, size: int, sent: float) -> bool:
        """A batch has no name here. Only the ids in its results show whose it is."""
        is_near = abs(self._created(batch) - sent) <= CLOCK_SLACK
        return is_near and sum(batch["request_counts"].values()) == size

    def _status(self, batch: Json) -> Status:
        # Not its `results_url`, which could take the key to a host that the suite does not name.
        results = f"{self.path}/{segment(batch['id'])}/results"
        return Status(batch["processing_status"] == "ended", [results])

    def _outcome(self, line: Json) -> Outcome:
        result = line["result"]
        if result["type"] == "succeeded":
            return msgspec.json.encode(result["message"])
        if result["type"] == "errored":
            return error_in_reply(result["error"]["error"])
        return CallError(_EXPIRED if result["type"] == "expired" else _CANCELLED, Failure.PASSING)
