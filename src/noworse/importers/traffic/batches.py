"""The input and result files of OpenAI's and Anthropic's batches, which join on `custom_id`."""

from noworse.importers.traffic.replies import reply_of
from noworse.importers.traffic.requests import call_of
from noworse.importers.traffic.shape import BatchResult, Entry, Json, UnusableError

NAME = "batch files"
_CHAT_PATHS = ("/chat/completions", "/responses")


def fits(record: Json) -> bool:
    return "custom_id" in record and bool(record.keys() & {"body", "params", "response", "result"})


def read(row: Json) -> Entry:
    batch_id = str(row["custom_id"])
    match row:
        case {"url": str(path)} if not path.endswith(_CHAT_PATHS):
            raise UnusableError("It is not a chat request")
        case {"body": body}:
            call = call_of(body, None)
        case {"params": body}:
            call = call_of(body, None, provider="anthropic")
        case {"response": {"status_code": 200, "body": reply}} | {"result": {"message": reply}}:
            return BatchResult(batch_id=batch_id, reply=reply_of(reply))
        case _:
            return BatchResult(batch_id=batch_id, reply=None)
    call.batch_id = batch_id
    return call
