"""What an HTTP error means for the run: try again, give up on the case, or stop."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from noworse.records.wording import shortened
from noworse.targets.protocol import CallError, Failure

_SPENT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "_spend_limit_",
    "_usage_limit_",
    "credit balance is too low",
    "specified api usage limits",
)
_BAD_KEY = ("invalid_api_key", "authentication_error", "api key not valid", "api_key_invalid")
# Gemini's and Bedrock's. Another client may have printed the JSON with other quotes.
_DAILY_QUOTA = re.compile(r"quotaid\W+\w*perday|too many tokens per day")
_RETRY_DELAY = re.compile(r"retrydelay\W+(\d+(?:\.\d+)?)s")
_TYPE_STATUS = {"rate_limit": 429, "overloaded": 529, "invalid_request": 400}


def http_error(status: int, headers: Mapping[str, str], body: bytes) -> CallError:
    text = body[:20_000].decode(errors="replace")
    said = f"HTTP {status}: {shortened(_message(body) or text, 300)}".removesuffix(": ")
    error = _classify(status, said, text.lower(), headers)
    error.status = status
    return error


def exception_error(
    said: str, status: int | None, headers: Mapping[str, str] | None = None, body: str = ""
) -> CallError:
    """An exception from someone else's client, with the HTTP status that it carried, if any."""
    text, said = f"{said} {body}".lower(), shortened(said, 400)
    if status is None:
        return CallError(said, Failure.THIS_CASE)
    return _classify(status, said, text, headers or {})


def error_in_reply(error: Any) -> CallError:
    """Some gateways have sent status 200 before the model fails."""
    text = msgspec.json.encode(error).decode().lower()
    code = error.get("code") if isinstance(error, dict) else None
    by_type = next((status for name, status in _TYPE_STATUS.items() if name in text), 500)
    status = int(str(code)) if str(code).isdecimal() and 400 <= int(str(code)) < 600 else by_type
    return _classify(status, f"Error in the reply: {shortened(_describe(error), 300)}", text, {})


def is_filtered(body: Any) -> bool:
    """Some vendors refuse a prompt with an error, which is that case's outcome all the same."""
    try:
        parsed = msgspec.json.decode(body) if isinstance(body, bytes) else body
        error = parsed["error"]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, KeyError, TypeError):
        return False
    return is_refusal(error.get("code") if isinstance(error, dict) else None, _describe(error))


def is_refusal(code: Any, message: str) -> bool:
    """Azure's, OpenAI's and xAI's. The codes of the last two have other uses."""
    message = message.lower()
    return (
        code == "content_filter"
        or (code == "invalid_prompt" and ("flagged" in message or "safety" in message))
        or "violates usage guidelines" in message
    )


def _classify(status: int, said: str, body: str, headers: Mapping[str, str]) -> CallError:
    wait = _retry_after(headers)
    if wait is None and (delay := _RETRY_DELAY.search(body)):
        wait = float(delay[1])

    def stop(advice: str) -> CallError:
        return CallError(f"{said.rstrip('.')}. {advice}", Failure.EVERY_CASE)

    if any(sign in body for sign in _SPENT) or (status == 402 and wait is None):
        return stop("The quota or credit is spent: add some, and run again.")
    if status == 429 and _DAILY_QUOTA.search(body):
        return stop("The daily quota is spent: raise it, or run again tomorrow.")
    if "function tools with reasoning_effort are not supported" in body:
        return stop(
            "Write `model: openai-responses:NAME`. Or, if the model has it and your product uses "
            "it, set `reasoning_effort: none` in `params`."
        )
    if status == 403 and ("moderation" in body or "flagged" in body):
        return CallError(said, Failure.THIS_CASE)
    if status in (401, 403, 407) or any(sign in body for sign in _BAD_KEY):
        return stop("Check the key, and `api_key_env`.")
    if status in (404, 405, 501) or 300 <= status < 400:
        return stop("Check the model's name, and `base_url`.")
    if headers.get("x-should-retry") == "false":
        return CallError(said, Failure.THIS_CASE)
    if status in (402, 429, 529):
        return CallError(said, Failure.THROTTLED, wait)
    if status in (408, 409) or status >= 500 or headers.get("x-should-retry") == "true":
        return CallError(said, Failure.PASSING, wait)
    return CallError(said, Failure.THIS_CASE)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0.0)
        except (KeyError, ValueError):
            continue
    try:
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0.0)
    except (KeyError, ValueError):
        return None


def _message(body: bytes) -> str | None:
    try:
        return _describe(msgspec.json.decode(body))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def _describe(error: Any) -> str:
    if isinstance(error, list) and error:
        return _describe(error[0])
    if isinstance(error, dict):
        for key in ("error", "message", "detail", "msg"):
            if error.get(key):
                return _describe(error[key])
    return error if isinstance(error, str) else msgspec.json.encode(error).decode()
